"""Write a Markdown table's rows so that each can be read alone, as in "Day: Tuesday | Latency: 265 ms"."""

import re
from collections.abc import Iterator, Sequence

_RULE = re.compile(r"(?=.*\|)(?=.*--)[-:| ]++")
_BORDER = re.compile(r"(?<!\\)\|")
_BETWEEN_CELLS = " | "
# A header is written again in every row, so a long one could make a response grow without bound.
_LONGEST_COLUMN_NAME = 80


def with_column_names(lines: Sequence[str]) -> Iterator[str]:
    """Yield one text for each line. It is empty for a table's header and for the rule under that."""
    header: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if "|" not in line:
            header = []
            yield line
        elif _RULE.fullmatch(following.strip()) and not header:
            header = [name.strip("*: ") if len(name) <= _LONGEST_COLUMN_NAME else "" for name in _cells(line)]
            yield ""
        elif _RULE.fullmatch(line.strip()):
            yield ""
        elif header:
            cells = _cells(line)
            named = zip(header + [""] * len(cells), cells, strict=False)
            yield _BETWEEN_CELLS.join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
        else:
            yield line


def named_cells(step: str) -> list[tuple[str, str]]:
    """Return a row's column names and cells, or nothing if the step is no row. A heading is in the first name."""
    first, *others = step.split(_BETWEEN_CELLS)
    parts = [first.rpartition(": "), *(part.partition(": ") for part in others)]
    return [(name, cell) for name, _, cell in parts] if others and all(cell for _, _, cell in parts) else []


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _BORDER.split(row.strip().removeprefix("|").removesuffix("|"))]
