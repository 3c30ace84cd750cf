"""A number as the checker compares it, and an index that finds its other spellings in constant time."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Generic, TypeVar

from crystal_bench.text.quantities import Quantity
from crystal_bench.text.rounding import roundings
from crystal_bench.text.units import PERCENT, base_amount

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Value:
    amount: float
    text: str
    unit: str | None = None
    magnitude: int = 1
    """The thousand of "540 thousand", which a chart's axis may give once for all its numbers."""

    @classmethod
    def of(cls, quantity: Quantity) -> "Value":
        return cls(float(quantity.value), quantity.text, quantity.unit, quantity.magnitude)

    @classmethod
    def computed(cls, amount: float) -> "Value":
        return cls(amount, f"{amount:.6g}" if abs(amount) < 1e6 else f"{amount:.12g}")

    @property
    def size(self) -> float:
        """Without its sign, which a subtraction hides, and without floating-point noise."""
        return _tidy(abs(self.amount))

    @property
    def is_common(self) -> bool:
        """Two texts share a small whole number by chance."""
        return self.size <= 12 and self.size.is_integer() and not self.unit

    def same_size(self, other: "Value") -> bool:
        if self.size in _spellings(other.size, other.unit, other.magnitude) or other.size in _spellings(
            self.size, self.unit, self.magnitude
        ):
            return True
        in_base_units = _in_base_units(self.size, self.unit)
        return in_base_units is not None and in_base_units == _in_base_units(other.size, other.unit)

    def same(self, other: "Value") -> bool:
        """Equal in any spelling, unit or rounding. 5 cm is not 5 m, and -5 is not 5."""
        if (self.amount < 0) != (other.amount < 0) or not self.same_size(other):
            return False
        one, two = _in_base_units(self.size, self.unit), _in_base_units(other.size, other.unit)
        return not (one and two and one[1] == two[1]) or math.isclose(one[0], two[0], rel_tol=0.05)


class ValueIndex(Generic[_Item]):
    """Items by a value's size. A rounding finds the exact value, and the exact value its roundings."""

    def __init__(self, entries: Iterable[tuple[Value, _Item]] = ()) -> None:
        self._by_size: dict[Hashable, list[_Item]] = {}
        self._by_spelling: dict[Hashable, list[_Item]] = {}
        for value, item in entries:
            self.add(value, item)

    def add(self, value: Value, item: _Item) -> None:
        self._by_size.setdefault(value.size, []).append(item)
        for key in _other_keys(value):
            self._by_spelling.setdefault(key, []).append(item)

    def find(self, value: Value, most: int = 8) -> list[_Item]:
        """Return the latest few of each spelling, so that a value said a thousand times costs no more."""
        found = self._by_size.get(value.size, [])[-most:] + self._by_spelling.get(value.size, [])[-most:]
        for key in _other_keys(value):
            found += (self._by_spelling if isinstance(key, tuple) else self._by_size).get(key, [])[-most:]
        return found

    def __contains__(self, value: Value) -> bool:
        return bool(self.find(value, 1))


def index_of(values: Iterable[Value]) -> ValueIndex[Value]:
    return ValueIndex((value, value) for value in values)


def among(value: Value, others: Iterable[Value]) -> bool:
    return any(value.same(other) for other in others)


def combinations_of(values: Sequence[Value]) -> dict[float, tuple[Value, ...]]:
    """Return the sizes that one operation on two of the values gives, each with the first pair that gives it."""
    found: dict[float, tuple[Value, ...]] = {}
    for one, other in combinations(values, 2):
        a, b = one.size, other.size
        products = (a * b, a / b, b / a) if a and b and 1 not in (a, b) else ()
        shares = (a * b / 100,) if PERCENT in (one.unit, other.unit) else ()
        for amount in (a + b, a - b, *products, *shares):
            found.setdefault(_tidy(abs(amount)), (one, other))
    return found


def _other_keys(value: Value) -> Iterator[Hashable]:
    yield from _spellings(value.size, value.unit, value.magnitude)[1:]
    if in_base_units := _in_base_units(value.size, value.unit):
        yield in_base_units


@lru_cache(maxsize=65_536)
def _spellings(size: float, unit: str | None, magnitude: int) -> tuple[float, ...]:
    """The size, its roundings that keep two digits, and the number without its percent sign or magnitude."""
    unscaled = _tidy(size / (100 if unit == PERCENT else magnitude if magnitude >= 1000 else 1))
    return tuple(dict.fromkeys([size, *roundings(size), unscaled]))


@lru_cache(maxsize=65_536)
def _in_base_units(size: float, unit: str | None) -> tuple[float, str] | None:
    found = base_amount(unit) if unit else None
    return (_tidy(size * found[0]), found[1]) if found else None


@lru_cache(maxsize=65_536)
def _tidy(amount: float) -> float:
    return float(f"{amount:.11g}")
