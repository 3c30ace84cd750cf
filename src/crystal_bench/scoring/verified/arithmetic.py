"""Decide whether the plain arithmetic that a sentence states is false. Any sound reading of it wins."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from crystal_bench.amounts.quantities import Quantity
from crystal_bench.amounts.rounding import is_within_last_place
from crystal_bench.amounts.units import base_amount
from crystal_bench.scoring.verified.equations import Equation
from crystal_bench.scoring.verified.expressions import Expression

_NUMBER = r"\d++(?:\.\d++)?"
_COMPARISON = re.compile(rf"(?:^|(?<=[a-z]{{3}} ))({_NUMBER}) ?([<>]) ?({_NUMBER})(?=$|[.,](?!\d))")
# 7 + 8 = 3 is true on a clock, and 11 + 1 = 100 in base 2.
OTHER_ARITHMETIC = re.compile(
    r"\\[pb]?mod|\\equiv|\bmod(?:ulo)?\b|\bbase[- ](?:\d|two|eight|[bn]\b)|\d_|\b(?:binary|operation|remainder)\b"
)
# "3 + 4 = 8, which is false" tests an equation, and does not assert it.
ONLY_TRIED = re.compile(
    r"\b(?:false|impossible|contradict\w*|absurd|untrue|incorrect|invalid|not (?:true|valid|possible|correct|hold))\b"
    r"|\\neq?\b|≠|!=|\bn(?:ot|'t) (?:satisf|work|a solution)",
    re.IGNORECASE,
)
_CHANGES_SCALE = re.compile(r"%|\b(?:percent\w*|cents?|thousand|[mb]illion|dozens?)\b|\d[kKM]\b", re.IGNORECASE)
_TIME = "[time]"
_SCALES = (12, 100, 10**3, 10**6, 10**9)
_RISE_BY_PERCENT = re.compile(r"[-+] ?[\d.]+ ?%$")


def false_statements(
    text: str, equations: Sequence[Equation], quantities: Sequence[Quantity]
) -> Iterator[tuple[Equation, str]]:
    """Yield each false equation, with what a reader can check."""
    states_something = equations or "<" in text or ">" in text
    if not states_something or OTHER_ARITHMETIC.search(text) or ONLY_TRIED.search(text):
        return
    for found in _COMPARISON.finditer(text):
        one, other = float(found[1]), float(found[3])
        if one > other if found[2] == "<" else one < other:
            yield (), f"{found[0]} is false"
    # In "1/2 inch = 20 miles", the sign gives a scale.
    scales, has_units = _scales(text, quantities), any(quantity.unit for quantity in quantities)
    for sides in equations:
        for left, right in pairwise(sides):
            if (
                left
                and right
                and left.computes
                and not (left.is_fraction and has_units)
                and not _holds(left, right, scales)
            ):
                yield sides, f"{left.text} is {left.value():.10g}, not {right.text}"
                break


def _is_near(amount: float, shown: Expression, worked: Expression) -> bool:
    """Allow the rounding that the result shows, and what rounded operands bring in."""
    value = shown.value()
    assert value is not None
    places = 9 if shown.computes else len(shown.numbers[0].text.partition(".")[2]) if shown.numbers else 9
    operands = (*worked.numbers, *(shown.numbers if shown.computes else ()))
    is_rough = any(re.search(r"\.\d\d", number.text) for number in operands) or "\\pi" in worked.text + shown.text
    relative = 5e-3 if is_rough else 1e-3 if 2 < places < 9 else 1e-9
    return is_within_last_place(value, places, amount) or math.isclose(amount, value, rel_tol=relative)


def _holds(left: Expression, right: Expression, scales: Sequence[float]) -> bool:
    amount = left.value()
    if amount is None or right.value() is None or _RISE_BY_PERCENT.search(left.text):
        return True
    if any(_is_near(amount * scale, right, left) for scale in scales):
        return True
    # People chain their work, as in 2 + 3 = 5 * 2 = 10, so the right side's first number may be the result.
    starts_with_result = right.computes and bool(re.match(r"[\d.,]+ ?[-+*/(]", right.text))
    return starts_with_result and math.isclose(amount, right.numbers[0].amount, rel_tol=1e-3)


def _scales(text: str, quantities: Sequence[Quantity]) -> list[float]:
    """Return the factors by which two sides may differ, as in 2 hours * 3 = 360 minutes."""
    sizes = {found for quantity in quantities if quantity.unit and (found := base_amount(quantity.unit))}
    ratios = [one / other for one, kind in sizes for other, other_kind in sizes if kind == other_kind and one != other]
    if any(kind == _TIME for _, kind in sizes):
        ratios += (60, 1 / 60)
    if _CHANGES_SCALE.search(text):
        ratios += [factor for scale in _SCALES for factor in (scale, 1 / scale)]
    return [1, *ratios]
