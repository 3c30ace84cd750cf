"""Fetch one row's pictures at a time, so that memory does not grow with the dataset."""

import threading
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from crystal_bench.datasets.card import read_manifest
from crystal_bench.datasets.file_formats import read_table
from crystal_bench.datasets.location import Location, explaining_hub_errors, is_file_name, open_source, pick_split
from crystal_bench.images import read_pictures
from crystal_bench.scoring.inputs.columns import Row
from crystal_bench.scoring.inputs.rows import is_picture_column, picture_cells

_PictureReader = Callable[[int], list[bytes]]


class Pictures:
    """Nothing is opened until the first picture is asked for."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._reader: _PictureReader | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pictures, (self._location,)

    def of_row(self, position: int) -> list[bytes]:
        with self._lock:
            self._reader = self._reader or _open(self._location)
            return self._reader(position)


def row_pictures(row: Row) -> list[Any]:
    return picture_cells(row.others | row.values)


def _open(location: Location) -> _PictureReader:
    name = location.resolved()
    path = Path(name)
    if is_file_name(name):
        rows = read_table(path, replace(location.columns, reads_bytes=True))
        return lambda position: read_pictures(row_pictures(rows[position]), location.images or path.parent, path.parent)
    if manifest := read_manifest(path):
        return _from_shards(
            [path / shard for shard in manifest.shards[pick_split(name, location.split, manifest.rows)]]
        )
    return _from_dataset(name, location)


def _from_dataset(name: str, location: Location) -> _PictureReader:
    import datasets

    source = open_source(name)
    split = pick_split(name, location.split, source.splits)
    with explaining_hub_errors(name):
        saved = datasets.load_from_disk(name) if source.is_saved else None
        rows = datasets.load_dataset(name, revision=source.revision, split=split) if saved is None else saved
    rows = rows[split] if isinstance(rows, dict) else rows
    found = location.columns.find(rows.column_names)
    columns = {name: name for name in rows.column_names} | found

    def pictures(position: int) -> list[bytes]:
        row = {
            field: rows.data[column][position].as_py() for field, column in columns.items() if is_picture_column(field)
        }
        return read_pictures(picture_cells(row), Path(name))

    return pictures


def _from_shards(paths: list[Path]) -> _PictureReader:
    import pyarrow.parquet

    files = [pyarrow.parquet.ParquetFile(path) for path in paths]
    groups = [(file, group) for file in files for group in range(file.num_row_groups)]
    starts = [0, *accumulate(file.metadata.row_group(group).num_rows for file, group in groups)]

    @lru_cache(maxsize=2)
    def read_group(index: int) -> Any:
        file, group = groups[index]
        return file.read_row_group(group, columns=list(filter(is_picture_column, file.schema_arrow.names)))

    def pictures(position: int) -> list[bytes]:
        index = bisect_right(starts, position) - 1
        return read_pictures(picture_cells(read_group(index).slice(position - starts[index], 1).to_pylist()[0]))

    return pictures
