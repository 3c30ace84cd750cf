"""Keep text that others wrote from steering a terminal, a page that shows Markdown, or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

# Control characters but for tabs and line feeds, and the marks that reverse the order of what follows.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# GitHub makes links and mentions of these even when they are escaped. An invisible joiner after them prevents that.
_OPENS_A_LINK = re.compile(r"@|#(?=\w)|:(?=//)|\bwww(?=\.)|\bgh-(?=\d)", re.IGNORECASE)


def printable(value: object) -> str:
    return _STEERING.sub("\ufffd", str(value).replace("\r\n", "\n"))


def markdown_text(text: object) -> str:
    """Keep a text as text in Markdown, inside a table too."""
    escaped = re.sub(r"([\\`*_<>\[\]|&$~])", r"\\\1", printable(" ".join(str(text).split())))
    return _OPENS_A_LINK.sub("\\g<0>\u2060", escaped)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    first, *lines = (f"| {' | '.join(map(markdown_text, cells))} |" for cells in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *lines])


def markdown_code(text: str) -> str:
    """For a text that people copy, which must gain no joiner."""
    return f"`{printable(' '.join(text.replace('`', ' ').split()))}`"


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)))
    writer.writeheader()
    writer.writerows({name: _as_text(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _as_text(value: Any) -> Any:
    may_be_a_formula = isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value)
    return f"'{value}" if may_be_a_formula and not re.fullmatch(r"-[\d.]+", value) else value
