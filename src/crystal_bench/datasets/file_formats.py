"""Read a file of records, in any supported format, as rows under our field names."""

import json
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from crystal_bench.datasets.spreadsheets import Record, read_separated, read_workbook
from crystal_bench.errors import InputError, some_of
from crystal_bench.scoring.inputs.columns import Columns, Row

_NOT_UTF_8 = "line {} is not UTF-8 text. Save the file as UTF-8 (in Excel: CSV UTF-8)."
_LONGEST_LINE = 64_000_000


def read_table(path: Path, columns: Columns, most_rows: int | None = None) -> list[Row]:
    reader = _READERS.get(path.suffix.lower())
    with naming_the_file(path):
        if not path.exists():
            raise InputError("no such file.")
        if reader is None:
            raise InputError(f"this file type is not supported. Save it as one of {', '.join(_READERS)}.")
        records = list(islice(reader(path, columns), most_rows and most_rows + 1))
        if most_rows and len(records) > most_rows:
            raise InputError(f"it has more than {most_rows:,} rows, which is the limit here.")
        return to_table(records, columns)


def to_table(records: list[Record], columns: Columns) -> list[Row]:
    if not records:
        raise InputError("it has no rows.")
    headers = dict.fromkeys(tuple(record) for _, record in records)
    names = dict.fromkeys(name for header in headers for name in header)
    columns.check(next((header for header in headers if columns.fits(header)), names))
    return [columns.row(record, place) for place, record in records]


@contextmanager
def naming_the_file(path: Path) -> Iterator[None]:
    """Turn every way in which a file can be unreadable into one message that names it."""
    try:
        yield
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}: {_NOT_UTF_8.format(line)}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, ValueError, KeyError, RecursionError, zipfile.BadZipFile, ParseError) as error:
        raise InputError(f"{path}: it cannot be read as {path.suffix or 'a file'} ({error}).") from error


def load_json(text: str, first_line: int = 1, keep_spelling: bool = True) -> Any:
    """With `keep_spelling`, decimals stay text: 2.50 says more about rounding than 2.5."""
    try:
        return json.loads(
            text,
            parse_float=str if keep_spelling else float,
            parse_constant=lambda _: None,
            object_pairs_hook=_without_repeats,
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {first_line + error.lineno - 1} is not valid JSON ({error.msg}, column {error.colno}). "
            "A .jsonl file holds one object on each line, and a .json file one value in all."
        ) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]
        raise InputError(f"duplicate keys in one JSON object: {some_of(repeated)}. Keep one of each.")
    return record


def _record(value: Any, columns: Columns) -> dict[str, Any]:
    """A bare text is a response, and a bare list is steps."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict) and "id" in columns.find(value[0]):
        return value[0]
    are_steps = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return {columns.names[(are_steps and columns.bare_list) or columns.required[0]][0]: value}


def json_lines(path: Path, keep_spelling: bool = True) -> Iterator[tuple[str, Any]]:
    with path.open(encoding="utf-8", errors="surrogateescape") as file:
        for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE + 1), ""), start=1):
            if len(line) > _LONGEST_LINE:
                raise InputError(f"line {number} has over {_LONGEST_LINE:,} characters, which is the limit for a line.")
            if re.search("[\udc80-\udcff]", line):
                raise InputError(_NOT_UTF_8.format(number))
            if line := line.strip("\ufeff \t\n"):
                yield f"line {number}", load_json(line, number, keep_spelling)


def _read_json_lines(path: Path, columns: Columns) -> Iterator[Record]:
    for place, value in json_lines(path):
        if isinstance(value, list) and sum(isinstance(item, dict) and columns.fits(item) for item in value) > 1:
            raise InputError(f"{place} holds a list of rows. Name the file .json, or put one row on each line.")
        yield place, _record(value, columns)


def _read_json(path: Path, columns: Columns) -> Iterator[Record]:
    value = load_json(path.read_bytes().decode("utf-8-sig"))
    if isinstance(value, dict) and columns.fits(value):
        cells = [list(cell.values()) if isinstance(cell, dict) else cell for cell in value.values()]
        by_column = all(isinstance(cell, list) for cell in cells) and len({len(cell) for cell in cells}) == 1
        value = [dict(zip(value, row, strict=True)) for row in zip(*cells, strict=True)] if by_column else [value]
    elif isinstance(value, dict):
        wrapped = [
            v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict) and columns.fits(v[0])
        ]
        value = wrapped[0] if len(wrapped) == 1 else value
    if isinstance(value, dict):
        for key, item in value.items():
            record = _record(item, columns)
            yield f"key {key!r}", record if "id" in record else {"id": key, **record}
    elif isinstance(value, list):
        yield from ((f"item {number}", _record(item, columns)) for number, item in enumerate(value, start=1))
    else:
        raise InputError("it holds a single value. Give a list of rows, or an object with a row for each id.")


def _read_parquet(path: Path, columns: Columns) -> Iterator[Record]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        header = file.schema_arrow.names
        columns.check(header)
        wanted = columns.to_read(file.schema_arrow)
        rows = (row for batch in file.iter_batches(256, columns=wanted) for row in batch.to_pylist())
        yield from ((f"row {number}", dict.fromkeys(header) | row) for number, row in enumerate(rows, start=1))


_READERS: dict[str, Callable[[Path, Columns], Iterator[Record]]] = {
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".json": _read_json,
    ".csv": read_separated,
    ".tsv": read_separated,
    ".xlsx": read_workbook,
    ".parquet": _read_parquet,
}
FILE_TYPES = tuple(_READERS)
