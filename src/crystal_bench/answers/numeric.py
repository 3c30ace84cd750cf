"""Grade an answer whose gold is one number."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from crystal_bench.answers.dates import without_dates
from crystal_bench.answers.free_text import terms
from crystal_bench.answers.quantities import Quantity, find_quantities, names_magnitude
from crystal_bench.answers.stance import HEDGE, is_denied
from crystal_bench.answers.units import PERCENT, convert, is_money

ABSOLUTE_TOLERANCE = Fraction(5, 100)
RELATIVE_TOLERANCE = Fraction(10, 100)

_COUNTED_THINGS = re.compile(r"(?: (?!or\b|and\b|pi\b)[^\W\d_]{2,}+(?:\^\{?[23]\}?)?){0,3}+")
_FORMULA = re.compile(
    r"\\(?!approx)[a-zA-Z]|[√π^!]|\d ?[-+*/×÷:] ?[\d(]|\d[a-z]\b|\bpi\b|sqrt|\b[a-z] ?[-+*/] ?\d|\d ?[-+*/] ?[a-z]\b"
)
_STATES_RESULT = re.compile(
    r"(?:\b(?:is|are|was|were|be|equals|total of|get|gives?)|:)(?: about| approximately| exactly)? $"
)
_BOUND = re.compile(
    r"(?:\b(?:(?:more|less|fewer|greater) than|at (?:least|most)|over|under|up to|before|after|until)|[<>≤≥]) ?$",
    re.IGNORECASE,
)
_LISTED = re.compile(r" ?(?:[,;/-]|,? ?(?:and|to))? ?")
_RESULT_SIGN = re.compile(r"(?<![<>!])=|≈|\\approx")
_YEAR_PHRASE = re.compile(r"\b(?:in|for|of|by|since) $", re.IGNORECASE)


def sole_quantity(text: str) -> Quantity | None:
    """Return the number if the text is nothing else, apart from what it counts."""
    found = find_quantities(text)
    if len(found) != 1 or text[: found[0].start].strip("+ ") or re.match(r"0\d", text):
        return None
    return found[0] if _COUNTED_THINGS.fullmatch(text, found[0].end) else None


def result_part(answer: str) -> str:
    """Return what follows the last equals sign, unless the answer offers alternatives."""
    return (
        answer
        if HEDGE.search(answer) or re.search("=.*(?:[,;] |and ).*=", answer)
        else _RESULT_SIGN.split(answer)[-1].strip()
    )


def is_formula(answer: str) -> bool:
    """True when the numbers in an answer are parts of an expression, so none of them is its value."""
    answer = without_dates(answer)
    for quantity in reversed(find_quantities(answer)):
        answer = f"{answer[: quantity.start]}{'-' if quantity.value < 0 else ''}1{answer[quantity.end :]}"
    return bool(_FORMULA.search(answer.rstrip("!") if " " in answer else answer))


def stated_quantity(answer: str, question: str, unit: str | None) -> Quantity | None:
    """Return the one number that a sentence gives as its result, or None if it gives none or several."""
    if "year" not in question.lower():
        answer = without_dates(answer)
    found = [
        quantity
        for quantity in _with_parts_added(answer, find_quantities(answer))
        if not is_denied(answer, quantity.start, quantity.end)
        and not re.search(r"[^\W\d]-?$", answer[: quantity.start])
    ]
    if _distinct(found) > 1:
        neighbours = pairwise(found)
        listed = any(_LISTED.fullmatch(answer, a.end, b.start) and not _is_date(answer, a) for a, b in neighbours)
        if listed or HEDGE.search(answer):
            return None
        given = {quantity.value for quantity in find_quantities(question)}
        counted = re.search(r"how many (\w+)", question.lower())
        for keep in (
            lambda q: answer.count("(", 0, q.start) == answer.count(")", 0, q.start),
            lambda q: q.value not in given,
            lambda q: unit and q.unit == unit,
            lambda q: counted and terms(answer[q.end :]).startswith(terms(counted[1])),
            lambda q: _is_date(answer, q) == bool(re.search(r"(?:wh\w+|the) year|^when", question.lower())),
            lambda q: _STATES_RESULT.search(answer, 0, q.start),
        ):
            found = list(filter(keep, found)) or found
    if _distinct(found) != 1 or _BOUND.search(answer, 0, found[0].start):
        return None
    return None if re.match(r" or (?:more|less|fewer)|\+", answer[found[0].end :]) else found[0]


def same_number(answer: Quantity, gold: Quantity, question: str = "", tolerance: bool = False) -> bool:
    for reading in _readings(answer, gold, question):
        error = abs(reading.value - gold.value)
        if not error or _is_rounding(reading, gold):
            return True
        # A gold of 6.46 stands for 84/13: here the gold is the side that was rounded.
        if not reading.last_place and 0 < gold.last_place <= Fraction(1, 100) and _is_rounding(gold, reading):
            return True
        if tolerance and error <= max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * abs(gold.value)):
            return True
    return False


def _readings(answer: Quantity, gold: Quantity, question: str) -> list[Quantity]:
    """Return the answer in the gold's unit. A side that names no unit can be read in more than one way."""
    if answer.unit and gold.unit:
        value = convert(answer.value, answer.unit, gold.unit)
        above = convert(answer.value + answer.last_place, answer.unit, gold.unit)
        return [] if value is None or above is None else [replace(answer, value=value, last_place=above - value)]
    scales = [Fraction(1)]
    if gold.unit == PERCENT and abs(answer.value) < 1:
        scales.append(Fraction(100))
    if answer.unit == PERCENT and abs(gold.value) <= 1:
        scales.append(Fraction(1, 100))
    if answer.magnitude > gold.magnitude == 1 and names_magnitude(question, answer.magnitude):
        scales.append(Fraction(1, answer.magnitude))
    if gold.magnitude > answer.magnitude == 1 and names_magnitude(question, gold.magnitude):
        scales.append(Fraction(gold.magnitude))
    return [replace(answer, value=answer.value * scale, last_place=answer.last_place * scale) for scale in scales]


def _is_rounding(rounded: Quantity, exact: Quantity) -> bool:
    """A rounding must keep enough to tell answers apart: "0" would otherwise fit every small gold."""
    error = abs(rounded.value - exact.value)
    if 2 * error > rounded.last_place or not rounded.value:
        return False
    if (is_money(exact.unit) or is_money(rounded.unit)) and rounded.magnitude == 1:
        return rounded.last_place <= Fraction(1, 100)
    is_halfway = 2 * error == rounded.last_place
    two_digits = abs(rounded.value) >= 10 * rounded.last_place
    if rounded.has_decimals:
        return two_digits or (error <= RELATIVE_TOLERANCE * abs(exact.value) and not is_halfway)
    return two_digits and not is_halfway


def _with_parts_added(answer: str, quantities: list[Quantity]) -> list[Quantity]:
    """Read "1 hour 30 minutes" as one amount."""
    if len(quantities) == 2 and (big := quantities[0]).unit and (small := quantities[1]).unit:
        part = convert(small.value, small.unit, big.unit)
        if part is not None and 0 < part < 1 and part < small.value and answer[big.end : small.start] in (" ", " and "):
            return [replace(big, value=big.value + part, end=small.end, last_place=Fraction(0))]
    return quantities


def _distinct(quantities: list[Quantity]) -> int:
    """Count the different amounts: "1.5 km, 1500 m" is one."""
    return len(quantities[:1]) + sum(not same_number(other, quantities[0]) for other in quantities[1:])


def _is_date(answer: str, quantity: Quantity) -> bool:
    return bool(re.fullmatch(r"(?:19|20)\d\d", quantity.text) and _YEAR_PHRASE.search(answer, 0, quantity.start))
