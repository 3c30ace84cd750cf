"""Read a reference's `table` cell: the data behind its picture."""

import csv
import io
import json
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.records import Table
from crystal_bench.scoring.inputs.cells import cell_text, native
from crystal_bench.scoring.inputs.columns import Row

_MOST_CELLS = 100_000
_FILE_NAME = re.compile(r"[^\n]+\.(?:[ct]sv|xlsx?)", re.IGNORECASE)


def with_table_file_read(row: Row, folder: Path) -> Row:
    """Only a caller who trusts the row with `folder` asks for this. A name may not leave it, and a Path may."""
    cell = row.values.get("table")
    if not isinstance(cell, os.PathLike) and not (isinstance(cell, str) and _FILE_NAME.fullmatch(cell.strip())):
        return row
    path = folder / (cell.strip().replace("\\", "/") if isinstance(cell, str) else cell)
    if isinstance(cell, str) and not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The table {cell!r} is outside {str(folder.resolve())!r}. Move it there.")
    owner = f"The table {str(path)!r}" + (f" of {row.place}" if row.place else "")
    if not path.is_file() or not path.stat().st_size:
        raise InputError(f"{owner} does not exist, or is empty.")
    try:
        return replace(row, values=row.values | {"table": path.read_text("utf-8-sig") + "\n"})
    except UnicodeDecodeError as error:
        raise InputError(f"{owner} is not UTF-8 text. Save it as CSV (in Excel: CSV UTF-8).") from error


def data_table(cell: Any, owner: str) -> Table:
    """Take CSV text, or rows as lists or as mappings. The first column names the rows."""
    cell = cell.to_dict("records") if hasattr(cell, "itertuples") else native(cell)
    if isinstance(cell, str):
        try:
            cell = json.loads(cell) if re.match(r"\s*\[\s*[\[{\]]", cell) else _separated(cell)
        except (ValueError, RecursionError, csv.Error) as error:
            raise InputError(f"{owner} has a table that is neither valid JSON nor CSV ({error}).") from error
    rows = [native(row) for row in cell] if isinstance(cell, list | tuple) else [cell] * (cell is not None)
    if rows and all(isinstance(row, Mapping) for row in rows):
        rows = [list(rows[0]), *([row.get(name) for name in rows[0]] for row in rows)]
    texts = [tuple(map(cell_text, row if isinstance(row, list | tuple) else [row])) for row in rows]
    # A title or a note has one cell, and the rule under a Markdown header has no word.
    table = tuple(row for row in texts if sum(bool(re.search(r"\w", text)) for text in row) > 1 or _is_a_header(row))
    if any(map(any, texts)) and len(table) < 2:
        raise InputError(
            f"{owner} has a table without a header and a row of values: {str(cell)[:60]!r}. Give CSV text or a list of "
            "rows; an upload or a dataset cannot name a file. If the column means something else, rename it."
        )
    if sum(map(len, table)) > _MOST_CELLS:
        raise InputError(f"{owner} has a table of over {_MOST_CELLS:,} cells, which is the limit.")
    return table


def as_csv(table: Table) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(table)
    return text.getvalue()


def _is_a_header(row: tuple[str, ...]) -> bool:
    """The corner above the rows' names is often empty."""
    return len(row) == 2 and not row[0] and bool(row[1])


def _separated(text: str) -> list[list[str]]:
    lines = [line.strip(" |") + "\n" for line in text.splitlines()]
    separator = max("\t;|,", key=lambda sign: sum(sign in line for line in lines))
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    # Where semicolons separate, the comma is the decimal sign.
    return [[re.sub(r"^(-?\d+),(\d+%?)$", r"\1.\2", one) for one in row] for row in rows] if separator == ";" else rows
