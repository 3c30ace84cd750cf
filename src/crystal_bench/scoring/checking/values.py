"""A number as the checker compares it: in any spelling, unit or rounding."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from crystal_bench.scoring.text.quantities import Quantity
from crystal_bench.scoring.text.rounding import roundings
from crystal_bench.scoring.text.units import PERCENT, base_amount


@dataclass(frozen=True, slots=True)
class Value:
    amount: float
    text: str = ""
    unit: str | None = None
    magnitude: int = 1
    """The thousand of "540 thousand", which a chart's axis may give once for all its numbers."""
    scale: float = 1
    """In a formula, the amount is the digits alone. Times this, it is in base units."""

    @classmethod
    def of(cls, quantity: Quantity) -> "Value":
        return cls(float(quantity.value), quantity.text, quantity.unit, quantity.magnitude)

    def same(self, other: "Value") -> bool:
        """0.5 L is 500 mL, but 5 cm is not 5 m."""
        if (converted := self.in_unit(other.unit)) is not None:
            return math.isclose(converted, other.amount, rel_tol=1e-6)
        return self._stands_for(other) or other._stands_for(self)

    def in_unit(self, unit: str | None) -> float | None:
        """None unless that is another unit of the same kind."""
        one, two = (base_amount(name) if name else None for name in (self.unit, unit))
        return self.amount * one[0] / two[0] if one and two and one[1] == two[1] and self.unit != unit else None

    def _stands_for(self, other: "Value") -> bool:
        """True if this is the other number, rounded to two digits or more, or without its percent sign or magnitude."""
        unscaled = other.amount / (100 if other.unit == PERCENT else other.magnitude if other.magnitude >= 1000 else 1)
        rounded = (math.copysign(amount, other.amount) for amount in roundings(abs(other.amount)))
        return any(math.isclose(self.amount, amount) for amount in (other.amount, unscaled, *rounded))


def among(value: Value, others: Iterable[Value]) -> bool:
    return any(value.same(other) for other in others)
