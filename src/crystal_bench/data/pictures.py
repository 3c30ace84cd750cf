"""Fetch one row's picture at a time, so that memory does not grow with the dataset."""

import threading
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from crystal_bench.data.folder import read_manifest, shard_paths
from crystal_bench.data.hub_source import explaining_hub_errors, open_source
from crystal_bench.data.images import image_bytes
from crystal_bench.data.references import Location, is_file_name, pick_split
from crystal_bench.data.tables import read_table

# From a row's position to its picture's stored bytes, or None.
Pictures = Callable[[int], bytes | None]


def open_pictures(location: Location) -> Pictures:
    name = location.resolved()
    path = Path(name)
    if is_file_name(name):
        cells = [row.values.get("image") for row in read_table(path, location.columns).rows]
        return lambda position: image_bytes(cells[position], path.parent)
    if manifest := read_manifest(path):
        return _from_shards(shard_paths(path, manifest, pick_split(name, location.split, manifest.rows)))
    import datasets

    source = open_source(name)
    split = pick_split(name, location.split, source.splits)
    with explaining_hub_errors(name):
        saved = datasets.load_from_disk(name) if source.is_saved else None
        rows = datasets.load_dataset(name, revision=source.revision, split=split) if saved is None else saved
    rows = rows[split] if isinstance(rows, dict) else rows
    column = location.columns.find(rows.column_names).get("image")
    return lambda position: image_bytes(rows.data[column][position].as_py(), path) if column else None


def _from_shards(paths: list[Path]) -> Pictures:
    import pyarrow.parquet

    files = [pyarrow.parquet.ParquetFile(path) for path in paths]
    groups = [(file, group) for file in files for group in range(file.num_row_groups)]
    starts = [0, *accumulate(file.metadata.row_group(group).num_rows for file, group in groups)]
    lock = threading.Lock()

    @lru_cache(maxsize=2)
    def read_group(index: int) -> Any:
        file, group = groups[index]
        return file.read_row_group(group, columns=["image"])["image"]

    def picture(position: int) -> bytes | None:
        index = bisect_right(starts, position) - 1
        with lock:
            return image_bytes(read_group(index)[position - starts[index]].as_py())

    return picture
