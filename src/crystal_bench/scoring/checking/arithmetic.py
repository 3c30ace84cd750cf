"""Decide whether each equation of a sentence is true, false or unchecked. Only a true one confirms anything."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from crystal_bench.scoring.checking.equations import Sides
from crystal_bench.scoring.checking.expressions import Expression, evaluate
from crystal_bench.scoring.text.numerals import NUMBER
from crystal_bench.scoring.text.quantities import Quantity
from crystal_bench.scoring.text.rounding import is_within_last_place
from crystal_bench.scoring.text.units import base_amount

Truth = Literal["true", "false", "unchecked"]

_COMPARISON = re.compile(rf"(?:^|(?<=[a-z]{{3}} ))({NUMBER}) ?([<>]) ?({NUMBER})(?=$|[.,](?!\d))")
_PLUS_A_PERCENTAGE = re.compile(r"^([^%]+?) ?([-+]) ?([\d.]+) ?%$")
_ROUGHLY = re.compile(r"≈|\\approx")
_MODULUS = re.compile(r"mod(?:ulo)?\W{0,3}([1-9]\d{0,8})")
_OTHER_SCALE = re.compile(r"%|\b(?:percent\w*|cents?|thousand|[mb]illion|dozens?)\b|(?-i:\d[kKM]\b)", re.IGNORECASE)
_SCALES = (12, 100, 10**3, 10**6, 10**9)


@dataclass(frozen=True, slots=True)
class Equation:
    sides: Sides
    truth: Truth
    fault: str = ""
    """For a false one, what a reader can check: "24 + 5 is 29, not 30"."""


def decide(text: str, found: Sequence[Sides], quantities: Sequence[Quantity]) -> Iterator[Equation]:
    """No word excuses a false equation. One with an unknown, or a sound reading that cannot be tested, is unchecked."""
    for one, sign, other in _COMPARISON.findall(text):
        smaller, larger = (float(side.replace(",", "")) for side in ((one, other) if sign == "<" else (other, one)))
        if smaller > larger:
            yield Equation((), "false", f"{one} {sign} {other} is false")
    scales = _scales(text, quantities) if found else []
    has_units = any(quantity.unit for quantity in quantities)
    modulus = _MODULUS.search(text)
    for sides in found:
        links = [(left, right) for left, right in pairwise(sides) if left and right and left.computes]
        links = [link for link in links if not (modulus and _are_congruent(*link, int(modulus[1])))]
        truths = [(_truth(left, right, scales, has_units), left, right) for left, right in links]
        false = [(left, right) for truth, left, right in truths if truth == "false"]
        if faults := [_fault(*link) for link in false if not (_ROUGHLY.search(text) and _is_a_round_figure(*link))]:
            yield Equation(sides, "false", faults[0])
        else:
            numeric = [truth for truth, left, right in truths if not (left.variables or right.variables)]
            yield Equation(sides, "true" if set(numeric) == {"true"} else "unchecked")


def _fault(left: Expression, right: Expression) -> str:
    if left.adds_unlike_scales and (total := evaluate(left.root, in_base_units=True)) is not None:
        return f"in the unit of its result, the left side is {total / right.numbers[0].scale:.10g}, not {right.text}"
    return f"{left.text} is {left.value():.10g}, not {right.text}"


def _are_congruent(left: Expression, right: Expression, modulus: int) -> bool:
    return ((left.value() or 0) - (right.value() or 0)) % modulus == 0


def _is_a_round_figure(left: Expression, right: Expression) -> bool:
    """1,234 + 2,345 ≈ 3,600 is no error, and no proof either."""
    amount, zeros = left.value(), re.fullmatch(r"[\d,]*?[1-9]([0,]+)", right.text)
    if amount is None or zeros is None:
        return False
    return is_within_last_place(right.numbers[0].amount, -zeros[1].count("0"), amount)


def _truth(left: Expression, right: Expression, scales: Sequence[float], has_units: bool) -> Truth:
    amount, shown = left.value(), right.value()
    if amount is None or shown is None:
        return "unchecked"
    if (rise := _PLUS_A_PERCENTAGE.match(left.text)) and len(left.numbers) == 2:
        # $80 + 10% is $88.
        scales = [*scales, left.numbers[0].amount * (1 + float(rise[2] + rise[3]) / 100) / (amount or 1)]
    amounts = [amount * scale for scale in scales]
    if left.adds_unlike_scales and (total := evaluate(left.root, in_base_units=True)) is not None:
        amounts += [total / number.scale for number in (*left.numbers, *right.numbers)]
    if near := [one for one in amounts if _is_near(one, right, left)]:
        # 17 / 5 = 3 may count whole buses. That is no error, and no proof either.
        return "true" if any(math.isclose(one, shown, rel_tol=0.05) for one in near) else "unchecked"
    # In "1/2 inch = 20 miles", the sign gives a map's scale.
    is_a_map_scale = left.is_fraction and has_units
    is_unclear = left.adds_unlike_scales and not _is_a_plain_sum_with_units(left, right)
    return "unchecked" if rise or is_a_map_scale or is_unclear else "false"


def _is_a_plain_sum_with_units(left: Expression, right: Expression) -> bool:
    """Beside 2 hours and 30 minutes, a bare number may be either, and a product may hide a rate."""
    only_adds = re.fullmatch(r"[-+\d., ]+", left.text) and len(right.numbers) == 1
    return bool(only_adds) and all(number.scale != 1 for number in (*left.numbers, *right.numbers))


def _is_near(amount: float, shown: Expression, worked: Expression) -> bool:
    """Allow the rounding that the result shows, and what rounded operands bring in."""
    value = shown.value()
    assert value is not None
    places = 9 if shown.computes else len(shown.numbers[0].text.partition(".")[2]) if shown.numbers else 9
    operands = (*worked.numbers, *(shown.numbers if shown.computes else ()))
    # Sums are exact, and an amount such as 185.00 is not rounded.
    is_rounded = any(re.search(r"\.\d\d", one.text) and not one.amount.is_integer() for one in operands)
    is_rough = (is_rounded and bool(re.search(r"[*/^(\\]", worked.text))) or "\\pi" in worked.text + shown.text
    relative = 5e-3 if is_rough else 1e-3 if 2 < places < 9 else 1e-9
    return is_within_last_place(value, places, amount) or math.isclose(amount, value, rel_tol=relative)


def _scales(text: str, quantities: Sequence[Quantity]) -> list[float]:
    """Return the factors by which two sides may differ, as in 2 hours * 3 = 360 minutes."""
    sizes = {found for quantity in quantities if quantity.unit and (found := base_amount(quantity.unit))}
    ratios = [one / other for one, kind in sizes for other, other_kind in sizes if kind == other_kind and one != other]
    if any(kind == "[time]" for _, kind in sizes):
        ratios += (60, 1 / 60)
    if _OTHER_SCALE.search(text):
        ratios += [factor for scale in _SCALES for factor in (scale, 1 / scale)]
    return [1, *ratios]
