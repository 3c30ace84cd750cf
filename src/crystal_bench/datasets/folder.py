"""What a built dataset folder says about itself. Its card's metadata is the one record of that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml

from crystal_bench.errors import InputError

DEFAULT_FOLDER = Path("crystal")
FORMAT_VERSION = 2
CARD = "README.md"
MANIFEST_KEY = "crystal_bench"

Kind = Literal["benchmark", "sample", "own"]


@dataclass(frozen=True, slots=True)
class Manifest:
    format: int
    kind: Kind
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


def shard_paths(folder: Path, manifest: Manifest, split: str) -> list[Path]:
    return [folder / shard for shard in manifest.shards[split]]
