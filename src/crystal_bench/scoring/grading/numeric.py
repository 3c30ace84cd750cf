"""Compare an answer's number with a gold that is one number."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from crystal_bench.scoring.grading.dates import without_dates
from crystal_bench.scoring.text.numerals import as_one_number
from crystal_bench.scoring.text.quantities import Quantity, find_quantities, names_magnitude
from crystal_bench.scoring.text.rounding import is_rounding, is_shortened_gold
from crystal_bench.scoring.text.units import PERCENT, convert, is_money


class AllowedError(NamedTuple):
    relative: Fraction = Fraction(0)
    absolute: Fraction = Fraction(0)


NO_ERROR = AllowedError()
PAPER_ERROR = AllowedError(Fraction(10, 100), Fraction(5, 100))

# " red cubes", " cm^2" or " 个"
_COUNTED_THINGS = re.compile(r"(?: (?!or\b|and\b|pi\b)(?:[^\W\d_]{2,}+|[^\W\x00-\u2fff])(?:\^\{?[23]\}?)?){0,3}+")
# \frac, 3 + 4, 2x, x - 1
_FORMULA = re.compile(
    r"\\(?!approx)[a-zA-Z]|[√π^!]|\d ?[-+*/×÷:] ?[\d(]|\d[a-z]\b|\bpi\b|sqrt|\bexp\("
    r"|\b[a-z] ?[-+*/] ?\d|\d ?[-+*/] ?[a-z]\b"
)
_ASKS_FOR_A_RATIO = re.compile(r"\b(?:ratio|times|factor|fraction|proportion|multiple)\b", re.IGNORECASE)
# Each pair holds the words for a direction, and for its opposite.
_OPPOSITES = [
    tuple(re.compile(rf"(?<![\w-])(?:{words})\b", re.IGNORECASE) for words in pair)
    for pair in (
        (
            r"increas\w+|up|upwards?|ris\w+|rose|gr[eo]w\w*|gain\w*|more|higher|above|profit|surplus",
            r"decreas\w+|down|downwards?|f[ae]ll\w*|drop\w*|declin\w+|reduc\w+|less|fewer|lower|below|loss|deficit",
        ),
        ("clockwise", "(?:counter|anti)[- ]?clockwise"),
        ("right", "left"),
        ("north", "south"),
        ("east", "west"),
        ("forwards?", "backwards?"),
        ("later|after|ahead", "earlier|before|ago|behind"),
        ("faster|longer|taller|larger|older|heavier", "slower|shorter|smaller|younger|lighter"),
        ("AD|CE", "BC|BCE"),
    )
]


def sole_quantity(text: str) -> Quantity | None:
    """Return the number if the text is nothing else, apart from what it counts."""
    if not text.isascii() or re.search(r",\d+ ?%", text):
        text = as_one_number(text)
    found = find_quantities(text)
    if len(found) != 1 or text[: found[0].start].strip("+ ") or re.match(r"0\d", text):
        return None
    return found[0] if _COUNTED_THINGS.fullmatch(text, found[0].end) else None


def is_formula(answer: str) -> bool:
    """True when the numbers in an answer are parts of an expression, so none of them is its value."""
    answer = without_dates(answer)
    for quantity in reversed(find_quantities(answer)):
        answer = f"{answer[: quantity.start]}{'-' if quantity.value < 0 else ''}1{answer[quantity.end :]}"
    return bool(_FORMULA.search(answer.rstrip("!") if " " in answer else answer))


def goes_the_other_way(answer: str, gold: str) -> bool:
    """True for "20% decrease" beside "20% increase"."""
    return any(
        ours.search(gold) and not theirs.search(gold) and theirs.search(answer)
        for pair in _OPPOSITES
        for ours, theirs in (pair, pair[::-1])
    )


def same_number(
    answer: Quantity, gold: Quantity, question: str = "", allowed: AllowedError = NO_ERROR, exact: bool = False
) -> bool:
    for reading in _readings(answer, gold, question):
        error = abs(reading.value - gold.value)
        if error <= max(allowed.absolute, allowed.relative * abs(gold.value)):
            return True
        if exact:
            continue
        in_cents = reading.magnitude == 1 and (is_money(gold.unit) or is_money(reading.unit))
        if is_rounding(reading.value, reading.last_place, gold.value, reading.has_decimals, in_cents):
            return True
        if reading.last_place < gold.last_place and is_shortened_gold(gold.value, gold.last_place, reading.value):
            return True
        has_more_digits = 0 < reading.last_place < gold.last_place < 1 and abs(gold.value) >= 10 * gold.last_place
        if has_more_digits and 2 * error < gold.last_place:
            return True
    return False


def is_exactly(one: Quantity | None, other: Quantity) -> bool:
    return one is not None and same_number(one, other) and same_number(other, one)


def _readings(answer: Quantity, gold: Quantity, question: str) -> list[Quantity]:
    """Return the answer in the gold's unit. A side that names no unit can be read in more than one way."""
    if answer.unit and gold.unit:
        value = convert(answer.value, answer.unit, gold.unit)
        above = convert(answer.value + answer.last_place, answer.unit, gold.unit)
        return [] if value is None or above is None else [replace(answer, value=value, last_place=above - value)]

    def is_a_share(number: Quantity) -> bool:
        """125% is 1.25, but 200% is not a count of 2."""
        return number.value.denominator > 1 or bool(_ASKS_FOR_A_RATIO.search(question))

    scales = [Fraction(1)]
    if gold.unit == PERCENT and is_a_share(answer):
        scales.append(Fraction(100))
    if answer.unit == PERCENT and (is_a_share(gold) or abs(gold.value) <= 1):
        scales.append(Fraction(1, 100))
    if answer.magnitude > gold.magnitude == 1 and names_magnitude(question, answer.magnitude):
        scales.append(Fraction(1, answer.magnitude))
    if gold.magnitude > answer.magnitude == 1 and names_magnitude(question, gold.magnitude):
        scales.append(Fraction(gold.magnitude))
    return [replace(answer, value=answer.value * scale, last_place=answer.last_place * scale) for scale in scales]
