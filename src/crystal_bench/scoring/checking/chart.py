"""The table behind a picture, indexed so that a look-up costs the same whatever its size."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from crystal_bench.records import Table
from crystal_bench.scoring.checking.values import Value
from crystal_bench.scoring.grading.gold import is_a_spreadsheet_error
from crystal_bench.scoring.text.quantities import Quantity, find_quantities, names_magnitude
from crystal_bench.scoring.text.spelling import plain
from crystal_bench.scoring.text.units import PERCENT
from crystal_bench.scoring.text.words import FUNCTION_WORDS, terms

_WORD = re.compile(r"\d++(?:[.,]\d++)*+(?:s\b)?|[^\W\d_]++(?:'s)?")
# A row may be named "May", "US" or "A", and these are not that name.
_PLAIN_ENGLISH = re.compile(r"(?:may|us|it|other|a)\b|A (?!(?:is|was|ha[sd]|and|at|\w+e?s)\b)[a-z]")
_VALUE = re.compile(r"(?!(?:19|20)\d\d)\W?[\d.,]+%?")
_LONGEST_NAME = 10

_Name = tuple[str, ...]


class Mention(NamedTuple):
    start: int
    end: int
    is_a_row: bool
    position: int


@dataclass(frozen=True)
class Series:
    """A column of numbers, by row. `scale` is the thousand of "Sales in thousands"."""

    name: str
    cells: dict[int, Value]
    scale: int
    is_a_share: bool
    by_size: tuple[int, ...]
    """The rows from the lowest to the highest, without a total."""

    def holds(self, row: int, said: Quantity, tolerance: float) -> bool:
        """A number may be rounded, or off by the tolerance's share of the axis, which starts at 0."""
        axis = max(0, self.cells[self.by_size[-1]].amount) - min(0, self.cells[self.by_size[0]].amount)
        cell, factor = self.cells[row].amount, self.factor(row, said)
        error = abs(float(said.value) * factor - cell)
        is_rounded = 2 * error <= said.last_place * factor and error <= abs(cell) / 20
        return is_rounded or error <= tolerance * axis or math.isclose(error, 0, abs_tol=1e-9 * axis)

    def factor(self, row: int, said: Quantity) -> float:
        """What brings a number to the table's unit. If it names no scale, the nearest that the chart allows."""
        cell = self.cells[row]
        if said.magnitude > 1:
            # A header does not always name its scale.
            is_unnamed = self.scale == cell.magnitude == 1 and abs(cell.amount) < said.magnitude / 100
            return 1 / (said.magnitude if is_unnamed else self.scale)
        factors = {1, 1 / self.scale, cell.magnitude, *[100] * (self.is_a_share and said.unit != PERCENT)}
        if said.unit == PERCENT and cell.unit != PERCENT and self.cells[self.by_size[-1]].amount <= 1:
            factors.add(0.01)
        if said.unit and cell.unit and (ratio := Value(1, unit=said.unit).in_unit(cell.unit)):
            return ratio / self.scale
        return min(factors, key=lambda factor: abs(float(said.value) * factor - cell.amount))


@dataclass(frozen=True)
class Chart:
    rows: tuple[str, ...]
    series: tuple[Series, ...]
    names: dict[_Name, tuple[bool, int]]
    """The words of each row's and series' name, with whether it is a row, and its position."""
    header_words: frozenset[str]
    amounts: frozenset[float]

    def mentions(self, text: str) -> Iterator[Mention]:
        """Find the names in a text, the longest first."""
        words = [(word.start(), word.end(), term) for word in _WORD.finditer(text) if (term := terms(word[0]))]
        while words:
            runs = (words[:length] for length in range(_LONGEST_NAME, 0, -1))
            run = next((run for run in runs if tuple(term for *_, term in run) in self.names), None)
            if run and not (len(run) == 1 and _PLAIN_ENGLISH.match(text, run[0][0])):
                yield Mention(run[0][0], run[-1][1], *self.names[tuple(term for *_, term in run)])
            words = words[len(run) if run else 1 :]

    def cell_name(self, row: int, series: Series) -> str:
        return f"{series.name} for {self.rows[row]}" if len(self.series) > 1 else self.rows[row]


@lru_cache(maxsize=64)
def read_chart(table: Table) -> Chart:
    header, *body = _with_one_header(_with_names_first(table))
    series = tuple(filter(None, (_series(header[column], body, column) for column in range(1, len(header)))))
    rows = tuple(row[0].strip("* ") for row in body)
    names = [(_name(row), (True, position)) for position, row in enumerate(rows)]
    # "Orlando, FL" and "Federer (Switzerland)" also go by their first part.
    names += [
        (_name(re.split(r", | \(", row)[0]), (True, at)) for at, row in enumerate(rows) if re.search(r", | \(", row)
    ]
    if len(series) > 1:
        full = [_name(re.sub(r"\(.*| in [^()]*$", "", one.name)) for one in series]
        # "Sales 2021" and "Sales 2022" are told apart by their years.
        shared = set(full[0]).intersection(*full)
        names += [(tuple(word for word in name if word not in shared), (False, at)) for at, name in enumerate(full)]
    counts = Counter(name for name, _ in names)
    unique = {name: place for name, place in names if name and counts[name] == 1}
    amounts = frozenset(cell.amount for one in series for cell in one.cells.values())
    return Chart(rows, series, unique, frozenset(terms(" ".join(header)).split()) - FUNCTION_WORDS, amounts)


def _with_names_first(table: Table) -> Table:
    """If the first column holds values, the rows' names are in the first one that holds words."""
    columns = list(zip_longest(*table, fillvalue=""))
    worded = (column for column in columns if all(re.search(r"[^\W\d]{2}", cell) for cell in column[1:]))
    if not all(map(_VALUE.fullmatch, columns[0][1:])) or not (names := next(worded, None)):
        return table
    # A data frame's index has no title.
    return tuple(zip(names, *(column for column in columns if column is not names and column[0]), strict=True))


def _with_one_header(table: Table) -> list[tuple[str, ...]]:
    """A header may be absent, or run over two rows."""
    runs_on = not all(table[0]) and all(re.fullmatch(r"\D{4,}|%", cell) for cell in table[1][1:])
    height = 0 if any(map(_VALUE.fullmatch, table[0][1:])) else 2 if runs_on else 1
    titles = zip_longest(*table[:height], [""] * len(table[0]), fillvalue="")
    return [tuple(" ".join(parts).strip() for parts in titles), *table[height:]]


def _name(text: str) -> _Name:
    return tuple(filter(None, (terms(word) for word in _WORD.findall(plain(text)))))


def _series(name: str, body: list[tuple[str, ...]], column: int) -> Series | None:
    texts = {
        position: plain(row[column])
        for position, row in enumerate(body)
        if column < len(row) and not is_a_spreadsheet_error(row[column])
    }
    cells = {row: Value.of(found[0]) for row, text in texts.items() if len(found := find_quantities(text)) == 1}
    if not cells:
        return None
    # "Length (cm)" and "Length in cm" give the unit once for all cells.
    if units := [one.unit for one in find_quantities(re.sub(r"^.*(?:\(| in )", "1 ", name)) if one.start == 0]:
        cells = {row: replace(cell, unit=cell.unit or units[0]) for row, cell in cells.items()}
    scale = next((size for size in (10**12, 10**9, 10**6, 10**3) if names_magnitude(name, size)), 1)
    is_a_share = bool(re.search(r"(?i)%|percent", name)) or any(cell.unit == PERCENT for cell in cells.values())
    bars = [row for row in cells if not re.fullmatch(r"(?i)total|sum|all|overall", body[row][0])] or list(cells)
    return Series(name, cells, scale, is_a_share, tuple(sorted(bars, key=lambda row: cells[row].amount)))
