"""Write a dataset folder. Until the new card replaces the old one, the earlier dataset stays whole."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from crystal_bench.datasets.card import CARD, FORMAT_VERSION, DatasetKind, Manifest, read_manifest, render_card
from crystal_bench.datasets.schema import Layout, Statistics
from crystal_bench.errors import InputError
from crystal_bench.files import naming
from crystal_bench.scoring.inputs.rows import picture_cells

_ROWS_IN_A_GROUP = 100
_BYTES_IN_A_GROUP = 32_000_000
_BYTES_IN_A_SHARD = 400_000_000

_Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Origin:
    kind: DatasetKind
    source: str
    revision: str | None = None


@contextmanager
def building(folder: Path) -> Iterator[None]:
    """Hold the folder's lock. Whoever keeps splits of the folder must take it before reading them."""
    folder = folder.resolve()
    lock = FileLock(folder.with_name(f".{folder.name}.lock"), is_singleton=True)
    try:
        held = lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another process is building {folder}. Wait for it to finish.") from error
    with held:
        yield


def write_dataset(
    splits: Mapping[str, Iterable[_Row]], folder: Path, origin: Origin, layout: Layout
) -> dict[str, Statistics]:
    folder = folder.resolve()
    staging = folder.with_name(f".{folder.name}.building")
    with building(folder), naming(folder):
        _check_replaceable(folder, origin)
        shutil.rmtree(staging, ignore_errors=True)
        (staging / "data").mkdir(parents=True)
        try:
            statistics = _write_staged(splits, staging, origin, layout)
            _forget_earlier_builds(folder)
            _publish(staging, folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return statistics


def _check_replaceable(folder: Path, origin: Origin) -> None:
    manifest = read_manifest(folder)
    if manifest is None and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(
            f"{folder} exists and is not a dataset that crystal built. Move it, or pick another with --out."
        )
    if manifest and manifest.kind not in ("sample", origin.kind):
        what = "your own dataset" if manifest.kind == "own" else "the benchmark"
        raise InputError(f"{folder} holds {what}. Remove it first, or pick another folder with --out.")


def _write_staged(
    splits: Mapping[str, Iterable[_Row]], staging: Path, origin: Origin, layout: Layout
) -> dict[str, Statistics]:
    digest = hashlib.sha256()
    statistics = {split: Statistics() for split in splits}

    def counted(split: str) -> Iterator[_Row]:
        digest.update(split.encode())
        for row in tqdm(splits[split], desc=f"Writing {split}", unit="row", delay=2, leave=False, disable=None):
            statistics[split].add(row)
            digest.update(json.dumps(row, default=lambda picture: hashlib.sha256(picture).hexdigest()).encode())
            yield row

    written = {split: _write_shards(counted(split), staging / "data", split, layout) for split in splits}
    content = digest.hexdigest()[:16]
    # The hash in each name lets old and new shards stand side by side until the card changes.
    shards = {
        split: [f"data/{path.rename(path.with_stem(f'{path.stem}-{content[:8]}')).name}" for path in paths]
        for split, paths in written.items()
    }
    rows = {split: counts.rows for split, counts in statistics.items()}
    manifest = Manifest(FORMAT_VERSION, origin.kind, origin.source, origin.revision, content, rows, shards)
    (staging / CARD).write_text(render_card(manifest, statistics, layout), "utf-8", newline="\n")
    return statistics


def _write_shards(rows: Iterator[_Row], folder: Path, split: str, layout: Layout) -> list[Path]:
    """Not `Dataset.to_parquet`: for 1 GB of pictures it takes three times the memory, and a second copy on disk."""
    import pyarrow
    import pyarrow.parquet

    paths: list[Path] = []
    groups, schema = _groups(rows), layout.features().arrow_schema
    for first in groups:
        paths.append(folder / f"{split}-{len(paths):05}.parquet")
        with pyarrow.parquet.ParquetWriter(paths[-1], schema) as writer:
            for group in chain([first], groups):
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
                if paths[-1].stat().st_size > _BYTES_IN_A_SHARD:
                    break
    if not paths:
        raise InputError(f"The {split} split has no rows.")
    return paths


def _groups(rows: Iterator[_Row]) -> Iterator[list[_Row]]:
    group: list[_Row] = []
    size = 0
    for row in rows:
        group.append(row)
        size += sum(len(cell["bytes"]) for cell in picture_cells(row))
        if len(group) == _ROWS_IN_A_GROUP or size > _BYTES_IN_A_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group


def _forget_earlier_builds(folder: Path) -> None:
    """From another folder, `load_dataset` falls back on whichever build of this name it has cached."""
    from datasets import config
    from datasets.naming import camelcase_to_snakecase

    shutil.rmtree(Path(config.HF_DATASETS_CACHE) / camelcase_to_snakecase(folder.name), ignore_errors=True)


def _publish(staging: Path, folder: Path) -> None:
    if not (folder / CARD).exists():
        if folder.exists():
            folder.rmdir()
        staging.rename(folder)
        return
    (folder / "data").mkdir(exist_ok=True)
    current = {shard.replace(folder / "data" / shard.name) for shard in list((staging / "data").iterdir())}
    (staging / CARD).replace(folder / CARD)
    for stale in set((folder / "data").glob("*.parquet")) - current:
        stale.unlink()
