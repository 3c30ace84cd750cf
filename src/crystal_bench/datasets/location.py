"""Where references are: a file, a dataset folder or the Hub."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crystal_bench.datasets.file_formats import FILE_TYPES
from crystal_bench.datasets.folder import DEFAULT_FOLDER, read_manifest
from crystal_bench.datasets.hub_source import UPSTREAM, is_hub_id
from crystal_bench.errors import InputError, some_of
from crystal_bench.scoring.inputs.columns import REFERENCES, Columns


@dataclass(frozen=True, slots=True)
class Location:
    """Where references are. Without a name, that is the benchmark, and never the sample."""

    name: str | None = None
    split: str | None = None
    columns: Columns = REFERENCES
    images: Path | None = None
    """The folder that holds a file's pictures. The default is the file's own."""

    def resolved(self) -> str:
        if self.name is None:
            manifest = read_manifest(DEFAULT_FOLDER)
            return str(DEFAULT_FOLDER) if manifest and manifest.kind == "benchmark" else UPSTREAM
        path = Path(self.name)
        loose = [file for suffix in FILE_TYPES if (file := path / f"references{suffix}").is_file()]
        return str(loose[0]) if len(loose) == 1 and not read_manifest(path) else self.name


def is_file_name(name: str) -> bool:
    path = Path(name)
    return not path.is_dir() and (path.suffix.lower() in FILE_TYPES or not is_hub_id(name))


def pick_split(name: str, split: str | None, splits: Mapping[str, Any]) -> str:
    chosen = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if chosen not in splits:
        raise InputError(f"{name} has no {chosen!r} split. It has {some_of(splits)}; pick one with --split.")
    return chosen
