"""Plain Python rows from lists, Datasets and DataFrames."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.images import is_encoded_picture
from crystal_bench.scoring.inputs.cells import list_cell, native

_PICTURE_COLUMN = re.compile(r"images?|image[ _-]?(\d+)", re.IGNORECASE)


def is_dataset(values: Any) -> bool:
    return hasattr(values, "select_columns") and isinstance(values.column_names, list)


def text_columns(schema: Any) -> list[str]:
    """Return the names of an Arrow schema's columns that hold no bytes."""
    return [column.name for column in schema if "binary" not in str(column.type)]


def is_picture_column(name: object) -> bool:
    return bool(_PICTURE_COLUMN.fullmatch(str(name).strip()))


def picture_cells(row: Mapping[str, Any]) -> list[Any]:
    """Return a row's pictures, unread: from `images`, or else from `image`, `image_1`, `image_2` and so on."""
    numbered = sorted(
        (int(found[1]), name) for name in row if (found := _PICTURE_COLUMN.fullmatch(str(name).strip())) and found[1]
    )
    named = {str(name).strip().lower(): row[name] for name in row if is_picture_column(name)}
    singles = [named.get("image"), *(row[name] for _, name in numbered)]
    return _cells(named.get("images")) or _cells(singles)


def as_rows(values: Any, name: str) -> list[Any]:
    """List the items of a sequence, a Dataset or a DataFrame. A Dataset's images are left out, and never decoded."""
    if is_dataset(values):
        values = values.select_columns(
            text_columns(values.features.arrow_schema) if values.features else values.column_names
        )
    elif hasattr(values, "itertuples"):
        values = values.to_dict("records")
    elif isinstance(values, Mapping) and _is_by_column(values):
        values = [dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)]
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list with one item for each question, not a {type(values).__name__}.")
    return [
        {key: cell if is_picture_column(key) else native(cell) for key, cell in row.items()}
        if isinstance(row, Mapping)
        else native(row)
        for row in values
    ]


def _is_by_column(values: Mapping[str, Any]) -> bool:
    """A slice of a Dataset is a mapping of columns. One row is not, though its steps are a list."""
    are_columns = all(isinstance(cells, Iterable) and not isinstance(cells, str) for cells in values.values())
    return are_columns and ("reference_steps" in values or {"question", "answer"} <= values.keys())


def _cells(value: Any) -> list[Any]:
    if isinstance(value, str):
        lines = [line.strip() for line in value.splitlines() if line.strip()]
        # Base64 may be wrapped over many lines.
        if lines and is_encoded_picture(lines[0]) and not any(map(is_encoded_picture, lines[1:])):
            return ["".join(lines)]
        return list_cell(value) if value.lstrip().startswith("[") else lines
    if getattr(value, "ndim", None) == 1 or isinstance(value, list | tuple):
        return [cell for item in value for cell in _cells(item)]
    return [] if value is None or (isinstance(value, float) and value != value) else [value]
