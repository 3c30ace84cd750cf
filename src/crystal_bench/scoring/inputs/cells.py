"""Read one cell, whether it holds a Python value or the text that a spreadsheet or a text box makes of one."""

import json
import math
import re
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.scoring.text.latex import as_json_string

_ITEM_NUMBER = re.compile(r"(?im)(?:^ *+|(?<=[.;!?] ))(?:(\d++)[.)]|step (\d++)[.):])(?=[ ]++\S|[^\W\d])")
_ITEM_MARK = re.compile(r"(?:[-*•]|\d++[.)]) ++")
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_LIST_ITEM = re.compile(_QUOTED, re.DOTALL)
_INNER_LIST = re.compile(rf"\[(?:{_QUOTED}|[^\]])*+\]?", re.DOTALL)
_NAMED_LIST = re.compile(rf"\{{\s*+(?:{_QUOTED})\s*+:\s*+(\[.*\])\s*+\}}", re.DOTALL)
# Python prints a no-break space as \xa0.
_PYTHON_ESCAPE = re.compile(r"\\\\|\\x([\da-f]{2})")


def native(value: Any) -> Any:
    """Turn NumPy values into Python's own, and NaN into None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and value != value else value


def canonical_id(value: Any) -> str:
    """7, "7" and a spreadsheet's 7.0 are one id."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value).strip())


def cell_text(value: Any) -> str:
    return "" if native(value) is None else canonical_id(value)


def amount(value: Any) -> float | None:
    try:
        number = float(native(value))
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number < math.inf else None


def whole_number(value: Any) -> int | None:
    number = amount(value)
    return int(number) if number is not None and number.is_integer() else None


def refuse_token_ids(value: Any, name: str) -> None:
    first = value
    while isinstance(first := native(first), list | tuple) and first and not isinstance(first[0], str):
        if all(isinstance(native(item), int | float) for item in first):
            raise InputError(
                f"{name} is a list of numbers, such as token ids. Decode them first, with "
                "tokenizer.batch_decode(ids, skip_special_tokens=True)."
            )
        first = first[0]


def list_cell(value: Any) -> Any:
    """Read a list that sits in one text: as JSON, as Python or NumPy prints it, numbered, or as lines."""
    if not isinstance(value, str):
        return native(value)
    text = named[1] if (named := _NAMED_LIST.fullmatch(value.strip())) else value.strip()
    if re.fullmatch(r"\[[-\d.,\s]*\]", text):
        return [item for item in re.split(r",?\s+" if " " in text else ",", text[1:-1]) if item]
    if re.match(r"""\[\s*["']""", text):
        if not re.fullmatch(r"\[[\s,]*\]", _LIST_ITEM.sub("", text)):
            raise InputError(
                f"the list {text[:60]!r} is broken. Close its quotes and brackets, or put one item on each line."
            )
        return [_list_item(item) for item in _LIST_ITEM.findall(text)]
    if len(numbered := _numbered_items(text)) > 1 or (numbered and re.match(r"\S+ ", text) and "\n" not in text):
        return numbered
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    marks = [_ITEM_MARK.match(line) for line in lines]
    return [line[mark.end() :] for line, mark in zip(lines, marks, strict=True) if mark] if all(marks) else lines


def lists_cell(value: Any) -> Any:
    """Read lists within a list, as JSON or Python prints them, or lists that an empty line parts."""
    if not isinstance(value, str):
        return native(value)
    text = value.strip()
    parts = _INNER_LIST.findall(text[1:]) if re.match(r"\[\s*[\[\]]", text) else re.split(r"\n\s*\n", text)
    return [list_cell(part) for part in parts if part.strip()]


def _numbered_items(text: str) -> list[str]:
    """Only 1, 2, 3 in turn are marks, each at the start of a line or of a sentence. "1: 2" is a ratio."""
    marks: list[re.Match[str]] = []
    for mark in _ITEM_NUMBER.finditer(text):
        if (mark[1] or mark[2]) == str(len(marks) + 1) and (marks or not mark.start()):
            marks.append(mark)
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    return [" ".join(text[mark.end() : end].split()) for mark, end in zip(marks, ends, strict=False)]


def _list_item(literal: str) -> str:
    body = _PYTHON_ESCAPE.sub(lambda found: f"\\u00{found[1]}" if found[1] else found[0], literal[1:-1])
    return str(json.loads(as_json_string(body), strict=False))
