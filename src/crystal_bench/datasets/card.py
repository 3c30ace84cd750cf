"""A built dataset's card. Its metadata is the one record of what the folder holds, for us and for `load_dataset`."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from crystal_bench.datasets.schema import Layout, Statistics
from crystal_bench.errors import InputError
from crystal_bench.scoring.inputs.rows import text_columns
from crystal_bench.scoring.text.printable import markdown_text

DEFAULT_FOLDER = Path("crystal")
FORMAT_VERSION = 2
CARD = "README.md"
MANIFEST_KEY = "crystal_bench"

DatasetKind = Literal["benchmark", "sample", "own"]

_TITLES = {
    "benchmark": "CRYSTAL",
    "sample": "crystal-bench built-in sample (not CRYSTAL)",
    "own": "Reasoning-step dataset",
}


@dataclass(frozen=True, slots=True)
class Manifest:
    format: int
    kind: DatasetKind
    source: str
    revision: str | None
    content: str
    rows: dict[str, int]
    shards: dict[str, list[str]]


def read_manifest(folder: Path) -> Manifest | None:
    """Return None for a folder that this project did not build."""
    card = folder / CARD
    text = card.read_text("utf-8", errors="replace") if card.is_file() else ""
    if not text.startswith("---\n") or f"\n{MANIFEST_KEY}:" not in text:
        return None
    try:
        stored = yaml.safe_load(text.partition("\n---\n")[0])[MANIFEST_KEY]
        if stored["format"] > FORMAT_VERSION:
            raise InputError(f"{folder} has format {stored['format']}, from a newer release. Upgrade crystal-bench.")
        return Manifest(**stored)
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise InputError(
            f"{card}: its {MANIFEST_KEY!r} metadata is damaged. Remove the folder and build it again."
        ) from error


def render_card(manifest: Manifest, statistics: Mapping[str, Statistics], layout: Layout) -> str:
    configs = _configs(manifest, statistics, layout)
    metadata = {
        "pretty_name": _TITLES[manifest.kind],
        **({"license": "cc-by-nc-sa-4.0"} if manifest.kind == "benchmark" else {}),
        "task_categories": ["visual-question-answering"],
        "configs": configs,
        MANIFEST_KEY: asdict(manifest),
    }
    templates = Environment(
        loader=PackageLoader("crystal_bench.datasets"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["as_text"] = markdown_text
    body = templates.get_template("card.md.jinja").render(
        title=_TITLES[manifest.kind], manifest=manifest, statistics=statistics, configs=configs, layout=layout
    )
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---\n\n{body}"


def _configs(manifest: Manifest, statistics: Mapping[str, Statistics], layout: Layout) -> list[dict[str, Any]]:
    """Every config reads the same shards, so none costs disk space."""
    configs: dict[str, dict[str, Any]] = {}

    def add(name: str, splits: list[str], **options: Any) -> None:
        while name in configs:
            name += "_"
        configs[name] = {
            "config_name": name,
            # `datasets` keys its cache on this metadata alone: without the hash, a rebuilt folder gives the old rows.
            "description": f"{_TITLES[manifest.kind]}, content {manifest.content}",
            "data_files": [{"split": split, "path": list(manifest.shards[split])} for split in splits],
            **options,
        }

    add("default", list(statistics), default=True)
    add("text", list(statistics), columns=text_columns(layout.features().arrow_schema))
    for column in ("difficulty", "source"):
        for value in sorted({value for counts in statistics.values() for value in getattr(counts, column)}):
            splits = [split for split, counts in statistics.items() if value in getattr(counts, column)]
            add(re.sub(r"[^\w-]+", "_", value), splits, filters=[[column, "==", value]])
    return list(configs.values())
