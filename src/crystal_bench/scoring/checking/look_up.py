"""Hold a sentence against the table: a cell's value, the highest and the lowest, and a comparison of two rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

from crystal_bench.records import Reading
from crystal_bench.scoring.checking.chart import Chart, Mention, Series
from crystal_bench.scoring.checking.claims import read_claim
from crystal_bench.scoring.checking.values import Value
from crystal_bench.scoring.text.quantities import Quantity, find_quantities
from crystal_bench.scoring.text.words import FUNCTION_WORDS, terms

_CLAUSE_END = re.compile(r"[,;] |\b(?:and|while|whereas|but|so|then|which|before|after|compared)\b")
_JOINER = re.compile(r"(?:,|,? and|,? or) ")
_EXTREME = re.compile(
    r"\b(?:(?P<high>highest|largest|greatest|tallest|biggest|maximum|(?<!at )most|peak(?:ed|ing)|peaks(?= at| in)"
    r"|(?<=its |the )peak)|lowest|smallest|shortest|minimum|fewest|(?<!at )least)\b",
    re.IGNORECASE,
)
_CHANGE = r"(?:(?:in|de)crease|decline|growth|change|drop|rise|jump)"
_ONLY_AMONG_SOME = re.compile(
    r"(?i)^of (?!all)|\b(?:(?:fou|fif|six|seven|eigh|nin)r?th|next"
    r"|among|between|these|those|two|three|since|until|one of)\b"
)
_COMPARES = re.compile(
    r"\b(?:(?P<high>higher|larger|greater|taller|bigger|more)|lower|smaller|shorter|less|fewer)\b(?: \w+){0,2} than\b"
)
# With one of these, a number is worked out from cells, or is not said to be a cell's.
_DERIVED = re.compile(
    r"\b(?:total|sum|average|mean|median|difference|gap|ratio|combined|together|times|range|axis|between|minus|plus"
    rf"|not|no|if|would|or|{_CHANGE} (?:of|is|was)|(?:\w+est|most)(?: [\w-]+)? {_CHANGE})\b|n't"
    r"|(?<!followed )\bby \D{0,14}(?!(?:19|20)\d\d\b)(?<!\d)\d"
    r"|\d\S* (?:\w+ )?(?:more|less|fewer|higher|lower|points)\b",
    re.IGNORECASE,
)
_BOUND = re.compile(
    r"(?<!just )(?<!slightly )\b(?:(?P<above>over|above|more than|exceed\w*|at least)|under|below|less than|at most) $"
)
_GOES_ON = re.compile(r"\W*(?:at|with|reaching|when)\b")
_RANK = re.compile(r"(?i)\b(?:(second)|(third))[ -]$")
_RESTATED = re.compile(r"(?<=\d) \((?:or )?[\d.]+%\)")
_SMALL_COUNT = 100
_GIVES_A_VALUE = re.compile(r"(?:\b(?:is|at|reaches|about)|=) $")
_YEAR = re.compile(r"(?:1[89]|20)\d\d")


class TableVerdict(NamedTuple):
    is_true: bool | None
    """None for a number or a claim that the table does not settle."""
    reason: str = ""
    reading: Reading | None = None


@dataclass
class _Clause:
    start: int
    end: int = 0
    rows: list[int] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    numbers: list[Quantity] = field(default_factory=list)


@dataclass(frozen=True)
class LookUp:
    chart: Chart
    question: str
    tolerance: float

    @cached_property
    def asked(self) -> list[Mention]:
        return list(self.chart.mentions(self.question))

    def verdicts(self, text: str) -> Iterator[TableVerdict]:
        asked_rows = {one.position for one in self.asked if one.is_a_row}
        asked_series = {one.position for one in self.asked if not one.is_a_row} or range(len(self.chart.series))
        series = [self.chart.series[position] for position in asked_series if len(asked_series) == 1]
        text, earlier, was_an_extreme = _RESTATED.sub("", text), _Clause(0), False
        for clause in self._clauses(text):
            words = text[clause.start : clause.end]
            is_extreme = bool(self._foreign(_EXTREME, words))
            # "In 2021," leads up to its number, and "Zoo had 30 and Museum 45" keeps its year.
            leads_up = not earlier.numbers and (not was_an_extreme or bool(_GOES_ON.match(words)))
            clause.rows = clause.rows or earlier.rows * (leads_up or bool(clause.series))
            # A question about one quarter is answered with "North: 160".
            clause.rows = clause.rows or list(asked_rows) * (len(asked_rows) == 1 and bool(clause.series))
            series = clause.series or series
            computes, is_the_extremes_value = read_claim(words).computes, is_extreme and not clause.rows
            is_about_cells = not (computes or self._foreign(_DERIVED, words))
            # "Of March and April, April is the highest" is about those two, and so is a reply to such a question.
            is_of_all_rows = len(asked_rows) < 2 and not _ONLY_AMONG_SOME.search(text)
            if is_about_cells and len(series) == 1:
                yield from self._on_order(clause, series[0], text, is_of_all_rows)
            if len(clause.numbers) == 1 and re.search(r"\b(?:each|both|all)\b", words):
                clause.numbers *= max(1, len(clause.rows))
            cells = [(row, one) for row, one in product(clause.rows, series) if row in one.cells]
            if is_about_cells and len(cells) == len(clause.numbers) == len(clause.rows) * len(series):
                yield from (
                    self._on_a_value(*cell, said, text) for cell, said in zip(cells, clause.numbers, strict=True)
                )
            elif clause.numbers and not (is_the_extremes_value or computes):
                yield TableVerdict(None)
            earlier, was_an_extreme = clause, is_extreme

    def _foreign(self, pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
        """In a chart of the "minimum wage" or the "total population", those words only name what is drawn."""
        return [found for found in pattern.finditer(text) if terms(found[0]) not in self.chart.header_words]

    def _clauses(self, text: str) -> Iterator[_Clause]:
        mentions = list(self.chart.mentions(text))
        blanked = list(text)
        for one in mentions:
            blanked[one.start : one.end] = "_" * (one.end - one.start)
        numbers = [one for one in find_quantities("".join(blanked)) if not re.fullmatch("(?i)one|half", one.text)]
        values = [one for one in numbers if not _YEAR.fullmatch(one.text) or _GIVES_A_VALUE.search(text, 0, one.start)]
        parts: list[Mention | Quantity] = [*mentions, *values]
        parts.sort(key=lambda part: part.start)
        # "March and April" is one list, and so is "30 and 48".
        lists = [
            (a.end, b.start)
            for a, b in pairwise(parts)
            if type(a) is type(b) and _JOINER.fullmatch(text, a.end, b.start)
        ]
        kept = [*lists, *((part.start, part.end) for part in parts)]
        cuts = [cut.start() for cut in _CLAUSE_END.finditer(text) if not any(a <= cut.start() < b for a, b in kept)]
        for start, end in pairwise([0, *cuts, len(text)]):
            clause = _Clause(start, end)
            for part in (part for part in parts if start <= part.start < end):
                if isinstance(part, Quantity):
                    clause.numbers.append(part)
                elif part.is_a_row:
                    clause.rows.append(part.position)
                else:
                    clause.series.append(self.chart.series[part.position])
            if re.search(r"\w{4}", _CLAUSE_END.sub("", text[start:end])) or clause.rows or clause.numbers:
                yield clause

    def _on_a_value(self, row: int, series: Series, said: Quantity, text: str) -> TableVerdict:
        name, cell = self.chart.cell_name(row, series), series.cells[row]
        is_right = series.holds(row, said, self.tolerance)
        bound = _BOUND.search(text, 0, said.start)
        if not is_right and bound and bool(bound["above"]) == (cell.amount > said.value * series.factor(row, said)):
            return TableVerdict(None)
        if not is_right and self._counts_something_else(said, cell, text):
            return TableVerdict(None)
        read = f"{bound[0] if bound else ''}{said.text}"
        reason = f"{name} is {cell.text}" + ("" if read == cell.text else f", and was read as {read}")
        if is_right and not series.holds(row, said, 0):
            reason += ", which is within the tolerance"
        return TableVerdict(is_right, reason, Reading(name, cell.text, read, is_right))

    def _counts_something_else(self, said: Quantity, cell: Value, text: str) -> bool:
        """True for "April has 30 days", if neither the table nor the question speaks of days."""
        is_a_small_count = said.value < _SMALL_COUNT and not said.has_decimals and not (said.unit and cell.unit)
        counted = re.match(r"[\w-]++ ([a-z]++)", text[said.start :]) if is_a_small_count else None
        known = {*self.chart.header_words, *terms(self.question).split(), *FUNCTION_WORDS, "while", "but", "so"}
        return counted is not None and terms(counted[1]) not in known

    def _on_order(self, clause: _Clause, series: Series, text: str, is_of_all_rows: bool) -> Iterator[TableVerdict]:
        words, cells = text[clause.start : clause.end], series.cells
        rows = [row for row in clause.rows if row in cells]

        def fact_of(row: int, link: str = " is") -> str:
            return f"{self.chart.cell_name(row, series)}{link} {cells[row].text}"

        if len(extremes := self._foreign(_EXTREME, words)) == 1 and is_of_all_rows:
            kind, sign = ("highest", 1) if extremes[0]["high"] else ("lowest", -1)
            rank = _RANK.search(words, 0, extremes[0].start())
            ahead = (rank and rank.lastindex) or 0
            kind = f"{rank[0].lower() if rank else ''}{kind}"
            places = (min(ahead + place, len(series.by_size)) for place in (1, max(1, len(rows))))
            first, last = (series.by_size[-place if sign > 0 else place - 1] for place in places)
            low, high = sorted(cells[row].amount for row in (first, last))
            fact = f"the {kind} is {fact_of(first, ', with')}"
            if others := [row for row in rows if not low <= cells[row].amount <= high]:
                yield TableVerdict(False, f"{fact_of(others[0])}, and {fact}")
            elif rows:
                yield TableVerdict(True, fact)
            elif len(clause.numbers) == 1:
                yield self._on_a_value(first, series, clause.numbers[0], text)
        elif len(rows) == 2 and not clause.numbers[2:] and (comparison := _COMPARES.search(words)):
            more, fewer = rows if comparison["high"] else rows[::-1]
            yield TableVerdict(cells[more].amount > cells[fewer].amount, f"{fact_of(rows[0])}, and {fact_of(rows[1])}")
