"""Trace each number of a chain to where it came from."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from crystal_bench.scoring.verified.claims import Claim, is_work
from crystal_bench.scoring.verified.equations import Equation
from crystal_bench.scoring.verified.expressions import Expression, shape
from crystal_bench.scoring.verified.values import Value, ValueIndex, index_of

# How far back a step may reach without showing its work.
_RECENT_NUMBERS = 12
_RECENT_EQUATIONS = 6


@dataclass(frozen=True, slots=True)
class Origin:
    confirmed: bool
    """Whether true calculations lead to it from given, read and constant numbers."""
    roots: frozenset[float] = frozenset()
    """The sizes of the given and read numbers that it rests on."""

    @classmethod
    def joined(cls, origins: Iterable["Origin | None"]) -> "Origin":
        origins = list(origins)
        roots = frozenset(root for origin in origins if origin for root in origin.roots)
        return cls(all(origin and origin.confirmed for origin in origins), roots)


UNCONFIRMED = Origin(confirmed=False)


@dataclass(frozen=True, slots=True)
class Result:
    """A number that a sentence arrives at."""

    value: Value
    origin: Origin
    how: Literal["calculated", "solved", "algebra", "implied", "asserted"]
    """"solved" satisfies an earlier equation. "algebra" comes from formulas that could not be followed."""
    operands: tuple[Value, ...] = ()
    unsourced: tuple[Value, ...] = ()
    """The operands that come from nowhere."""
    work: str = ""
    """The calculation as it is written, if it has a result written after it."""
    is_final: bool = True
    """False for a value on the way, such as the 9 of (16 - 7) * 2."""


@dataclass(frozen=True, slots=True)
class _Constraint:
    left: Expression
    right: Expression
    origin: Origin


Source = Callable[[Value], Origin | None]


class Ledger:
    """`watched` are sizes that count as roots wherever they come from."""

    def __init__(
        self,
        given: Iterable[tuple[Value, float]],
        constants: Iterable[Value],
        watched: Collection[float] = (),
        fewest_roots: bool = False,
    ) -> None:
        self._known: ValueIndex[Origin] = ValueIndex()
        self._constants = list(constants)
        self._is_constant, self._watched = index_of(self._constants), watched
        self._fewest_roots = fewest_roots
        self._false: set[float] = set()
        self._given: dict[float, Origin] = {}
        self._recent: dict[float, Origin] = {}
        self._constraints: dict[str, deque[_Constraint]] = defaultdict(lambda: deque(maxlen=_RECENT_EQUATIONS))
        self._variables: dict[str, tuple[float, Origin]] = {}
        self.assignments: list[tuple[str, Value]] = []
        for value, size in given:
            self._known.add(value, origin := Origin(True, frozenset({size})))
            if value.size == size and len(self._given) < 2 * _RECENT_NUMBERS:
                self._given[size] = origin

    def know(self, value: Value, origin: Origin, reusable: bool = True) -> Origin:
        if value.size in self._watched:
            origin = Origin(origin.confirmed, origin.roots | {value.size})
        self._known.add(value, origin)
        if origin.confirmed and origin.roots and reusable:
            self._recent.pop(value.size, None)
            self._recent[value.size] = origin
            if len(self._recent) > _RECENT_NUMBERS:
                del self._recent[next(iter(self._recent))]
        return origin

    def distrust(self, value: Value) -> None:
        """What rests on a false number is not confirmed, even where a true one has the same size."""
        self._false.add(value.size)

    def origin(self, value: Value) -> Origin | None:
        """Equal numbers cannot be told apart, so a number has the roots of all that it may be."""
        if value.size in self._false:
            return UNCONFIRMED
        found = self._known.find(value)
        confirmed = [origin for origin in found if origin.confirmed]
        if not confirmed and value in self._is_constant:
            return Origin(True, frozenset({value.size}).intersection(self._watched))
        if self._fewest_roots and confirmed:
            return Origin(True, frozenset() if value.size in (1, 2) else min((one.roots for one in confirmed), key=len))
        return Origin.joined(confirmed or found) if found else None

    def implied(self, value: Value) -> Result | None:
        """Find the one operation that a writer did in the head."""
        known = self._given | self._recent
        factors = known | {one.size: Origin(True) for one in self._constants if one.size > 1 and one.size not in known}
        size = value.size
        for one in reversed(known):
            partners = [(known, size - one), (known, one - size), (known, size + one)]
            partners += [({1.0: Origin(True)}, abs(size - one)), ({1.0: Origin(True)}, size + one)] * (
                not one.is_integer()
            )
            if one and size:
                partners += [(factors, size / one), (factors, one / size)]
                partners += [(known, 100 * size / one)] * (100 in factors)
            for pool, amount in partners:
                other = Value.computed(amount)
                if amount > 0 and other.size in pool and size not in (one, other.size):
                    origin = Origin.joined([known[one], pool[other.size]])
                    return Result(value, origin, "implied", (Value.computed(one), other))
        return None

    def work(self, claim: Claim, source: Source) -> list[Result]:
        """Follow a sentence's equations. `source` may vouch for a number that the ledger does not know."""
        results: list[Result] = []
        for sides in claim.equations:
            is_false = sides in claim.false_equations
            symbolic = [side for side in sides if side and side.variables]
            found = list(self._calculations(sides, source, is_false))
            if any(side.computes for side in symbolic):
                found += self._algebra(sides, source)
            elif symbolic:
                found += self._assign(symbolic[0], sides, found)
            results += found
        return results

    def _calculations(self, sides: Equation, source: Source, is_false: bool) -> Iterator[Result]:
        last: Result | None = None
        for side, following in pairwise([*sides, None]):
            if not (side and side.computes and (amount := side.value()) is not None):
                continue
            shown = following.value() if following and not following.computes else None
            value = Value(amount, side.text) if shown is None or not following else Value(shown, following.text)
            if last and last.origin.confirmed and math.isclose(last.value.amount, amount, rel_tol=1e-3):
                # Another spelling of what is already worked out.
                self.know(value, last.origin)
                yield replace(last, value=value, unsourced=())
                continue
            if not is_work(sides):
                # A fraction on its own is a number that is stated.
                continue
            origins = {number: self._source_of(number, source) for number in side.numbers}
            needed = [origin for number, origin in origins.items() if side.depends_on(number)]
            confirmed = Origin.joined(origins.values()).confirmed and not is_false
            origin = Origin(confirmed, Origin.joined(needed).roots)
            unsourced = tuple(number for number, found in origins.items() if found is None)
            for number in unsourced:
                self.know(number, UNCONFIRMED)
            for part in side.parts():
                self.know(Value.computed(part), origin, reusable=False)
                yield Result(Value.computed(part), origin, "calculated", side.numbers, is_final=False)
            work = f"{side.text} = {following.text}" if following and not following.variables else ""
            last = Result(value, self.know(value, origin), "calculated", side.numbers, unsourced, work)
            if is_false:
                self.distrust(value)
            yield last

    def _source_of(self, number: Value, source: Source) -> Origin | None:
        known = self.origin(number)
        if (known and known.confirmed) or number.size in self._false:
            return known
        return source(number) or known

    def _algebra(self, sides: Equation, source: Source) -> Iterator[Result]:
        read = [side for side in sides if side]
        pairs = [(left, right) for left, right in pairwise(sides) if left and right] or [(side, side) for side in read]
        for left, right in pairs:
            variables, numbers = left.variables | right.variables, (*left.numbers, *right.numbers)
            earlier = [constraint for name in variables for constraint in self._constraints[name]]
            origin = self._follows(left, right, earlier) or Origin.joined(self._source_of(n, source) for n in numbers)
            origin = Origin(origin.confirmed, Origin.joined([origin, *(one.origin for one in earlier)]).roots)
            for number in numbers:
                if not (known := self.origin(number)) or (origin.confirmed and not known.confirmed):
                    self.know(number, origin, reusable=False)
                    is_side = any(side.root is number for side in (left, right))
                    yield Result(number, origin, "solved" if origin.confirmed else "algebra", is_final=is_side)
            for name in variables:
                self._constraints[name].append(_Constraint(left, right, origin))

    def _follows(self, left: Expression, right: Expression, earlier: list[_Constraint]) -> Origin | None:
        """An equation follows if it only regroups its left side, restates an earlier one, or uses solved values."""
        from_left = Origin.joined(map(self.origin, left.numbers))
        if (
            from_left.confirmed
            and left is not right
            and shape(left, right) is None
            and left.value_somewhere(0) is not None
        ):
            return from_left
        if left.variables and not right.variables and self._holds(left, right, {}):
            return Origin.joined([from_left, *(self._variables[name][1] for name in left.variables)])
        own = shape(left, right)
        return next(
            (one.origin for one in earlier if own and one.origin.confirmed and shape(one.left, one.right) == own), None
        )

    def _assign(self, name: Expression, sides: Equation, calculated: list[Result]) -> Iterator[Result]:
        """Take "x = 5" or "x = 10 / 2"."""
        number = next((side for side in reversed(sides) if side and side.value() is not None), None)
        if number is None or (amount := number.value()) is None or not isinstance(name.root, str):
            return
        variable, value = name.root, Value(amount, number.text)
        self.assignments.append((variable, value))
        constraints = [one for one in self._constraints[variable] if shape(one.left, one.right)]
        satisfied = [
            one for one in constraints if one.origin.confirmed and self._holds(one.left, one.right, {variable: amount})
        ]
        origin = self.origin(value) or UNCONFIRMED
        if satisfied:
            origin = self.know(value, Origin(True, Origin.joined(one.origin for one in constraints).roots))
            yield Result(value, origin, "solved")
        elif constraints:
            roots = Origin.joined([origin, *(one.origin for one in constraints)]).roots
            origin = self.know(value, Origin(bool(calculated) and origin.confirmed, roots))
            yield Result(value, origin, "calculated" if origin.confirmed else "algebra")
        self._variables[variable] = amount, origin

    def _holds(self, left: Expression, right: Expression, solution: dict[str, float]) -> bool:
        known = {name: self._variables[name][0] for name in left.variables | right.variables if name in self._variables}
        one, other = left.value(known | solution), right.value(known | solution)
        return one is not None and other is not None and math.isclose(one, other, rel_tol=1e-4, abs_tol=1e-9)
