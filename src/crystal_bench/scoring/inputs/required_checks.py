"""Read a reference's `required_checks` cell."""

import json
import re
from ast import literal_eval
from collections.abc import Iterator, Mapping
from typing import Any

from crystal_bench.errors import InputError, located
from crystal_bench.records import MAX_REQUIRED_CHECKS, RequiredCheck
from crystal_bench.scoring.inputs.cells import list_cell, native

# The colon of 10:30 ends no name.
_NAMED = re.compile(r"(.{1,80}?)\s*(?:[:：](?!\d)|(?<!\d):)\s*(.+)", re.DOTALL)


def required_checks(cell: Any, owner: str) -> tuple[RequiredCheck, ...]:
    """Take a mapping of name to statement, its JSON, or `Name: statement` in a list or in lines."""
    with located(owner):
        checks = tuple(RequiredCheck(*(" ".join(str(part).split()) for part in pair)) for pair in _pairs(cell))
    names = [check.name for check in checks]
    if len(checks) > MAX_REQUIRED_CHECKS:
        raise InputError(f"{owner} has {len(checks)} required checks, and the limit is {MAX_REQUIRED_CHECKS}.")
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{owner} has two required checks named {twice[0]!r}. Give each a name of its own.")
    return checks


def _pairs(cell: Any) -> Iterator[tuple[Any, Any]]:
    cell = native(cell)
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        cell = _mapping(cell)
    if isinstance(cell, Mapping):
        # In a Dataset, a row has None under the names that only other rows use.
        yield from ((name, text) for name, text in cell.items() if str(native(text) or "").strip())
        return
    items = list_cell(cell) or ()
    for item in items if isinstance(items, list | tuple) else [items]:
        if isinstance(item, Mapping) and item.keys() == {"name", "statement"}:
            yield item["name"], item["statement"]
        elif isinstance(item, list | tuple) and len(item) == 2:
            yield item[0], item[1]
        elif isinstance(item, str) and (named := _NAMED.fullmatch(item.strip())):
            yield named[1], named[2]
        elif item:
            raise InputError(
                f"the required check {str(item)[:60]!r} has no name. Write each on its own line, as Name: statement."
            )


def _mapping(text: str) -> Any:
    try:
        return json.loads(text, strict=False) if re.match(r'\s*\{\s*["}]', text) else literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f"the required checks {text[:60]!r} are broken. Mend the JSON, or write lines of Name: statement."
        ) from None
