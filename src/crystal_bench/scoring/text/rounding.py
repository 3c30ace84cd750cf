"""What counts as a rounding of a number.

It imports nothing from the package, because the formula worker runs it by its path.
"""

from fractions import Fraction

Real = Fraction | float

_MOST_PLACES = 4
_CENT = Fraction(1, 100)
_LARGEST_RELATIVE_ERROR = Fraction(1, 10)


def is_rounding(shown: Real, last_place: Real, exact: Real, has_decimals: bool, is_money: bool = False) -> bool:
    """A rounding must keep enough to tell answers apart: "0" would otherwise fit every small number.

    `last_place` is the value of the last digit that is shown. Money must keep its cents.
    """
    error = _size(shown - exact)
    if 2 * error > last_place or not shown:
        return False
    if is_money:
        return last_place <= _CENT
    is_halfway, has_two_digits = 2 * error == last_place, _size(shown) >= 10 * last_place
    if has_decimals:
        return has_two_digits or (error <= _LARGEST_RELATIVE_ERROR * _size(exact) and not is_halfway)
    return has_two_digits and not is_halfway


def is_shortened_gold(gold: Real, last_place: Real, exact: Real) -> bool:
    """A gold of 6.46 stands for 84/13. With three decimals or more, it may have been cut off and not rounded."""
    if not 0 < last_place <= _CENT:
        return False
    lost = _size(exact) - _size(gold)
    is_cut_off = last_place < _CENT and _size(gold) >= 1_000 * last_place and 0 <= lost < last_place
    return is_rounding(gold, last_place, exact, has_decimals=True) or (is_cut_off and (gold < 0) == (exact < 0))


def is_within_last_place(shown: float, places: int, exact: float) -> bool:
    """Work on the way may be rounded either way, as 17 / 5 is to 3 or to 4."""
    return bool(abs(shown - exact) < 10**-places * (1 - 1e-9))


def roundings(size: float) -> list[float]:
    """Return the shorter numbers that stand for this one: those that keep two digits."""
    return [float(round(size, places)) for places in range(_MOST_PLACES + 1) if size >= 10 ** (1 - places)]


def _size(number: Real) -> Real:
    """The type checker loses the type in `abs` of a union."""
    return -number if number < 0 else number
