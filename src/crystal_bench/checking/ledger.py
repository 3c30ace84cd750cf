"""Trace each number of a chain to where it came from."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from crystal_bench.checking.arithmetic import Equation
from crystal_bench.checking.claims import Claim
from crystal_bench.checking.equations import Sides, is_work
from crystal_bench.checking.expressions import Expression, shape
from crystal_bench.checking.values import Value, ValueIndex, index_of

_RECENT_EQUATIONS = 6
_LONGEST = 10_000


@dataclass(frozen=True, slots=True)
class Origin:
    confirmed: bool
    """Whether true calculations lead to it from given, read and constant numbers."""
    roots: frozenset[float] = frozenset()
    """The sizes of the given and read numbers that it rests on."""
    length: int = 1
    """How many numbers went into it. With enough of them, any result can be reached."""

    @classmethod
    def joined(cls, origins: Iterable["Origin | None"]) -> "Origin":
        origins = list(origins)
        roots = frozenset(root for origin in origins if origin for root in origin.roots)
        length = min(_LONGEST, sum(origin.length for origin in origins if origin))
        return cls(all(origin and origin.confirmed for origin in origins), roots, length)


UNCONFIRMED = Origin(confirmed=False)


@dataclass(frozen=True, slots=True)
class Result:
    """A number that a sentence arrives at."""

    value: Value
    origin: Origin
    how: Literal["calculated", "solved", "algebra"]
    """"solved" satisfies an earlier equation. "algebra" comes from formulas that could not be followed."""
    operands: tuple[Value, ...] = ()
    untraced: tuple[Value, ...] = ()
    """The operands that are not confirmed."""
    work: str = ""
    """The calculation as it is written."""
    is_final: bool = True
    """False for a value on the way, such as the 9 of (16 - 7) * 2."""


@dataclass(frozen=True, slots=True)
class _Constraint:
    left: Expression
    right: Expression
    origin: Origin


Source = Callable[[Value], Origin | None]


class Ledger:
    """Equal numbers cannot be told apart. A number gets the roots of all that it may be, or else the fewest."""

    def __init__(self, given: Iterable[tuple[Value, float]], constants: Iterable[Value], fewest_roots: bool) -> None:
        self._known = ValueIndex((value, Origin(True, frozenset({size}))) for value, size in given)
        self._constants, self._fewest_roots = index_of(constants), fewest_roots
        self._constraints: dict[str, deque[_Constraint]] = defaultdict(lambda: deque(maxlen=_RECENT_EQUATIONS))
        self._variables: dict[str, tuple[float, Origin]] = {}

    def know(self, value: Value, origin: Origin) -> Origin:
        self._known.add(value, origin)
        return origin

    def origin(self, value: Value) -> Origin | None:
        found = self._known.find(value)
        confirmed = [origin for origin in found if origin.confirmed]
        if not confirmed:
            return Origin(True) if value in self._constants else Origin.joined(found) if found else None
        if self._fewest_roots:
            roots = frozenset() if value.size in (1, 2) else min((one.roots for one in confirmed), key=len)
            return Origin(True, roots, max(one.length for one in confirmed))
        return replace(Origin.joined(confirmed), length=min(one.length for one in confirmed))

    def work(self, claim: Claim, source: Source) -> list[Result]:
        """Follow a sentence's equations. `source` may vouch for a number that the ledger does not know."""
        results: list[Result] = []
        for equation in claim.equations:
            sides = equation.sides
            symbolic = [side for side in sides if side and side.variables]
            found = list(self._calculations(equation, source))
            if any(side.computes for side in symbolic):
                found += self._algebra(sides, source)
            elif symbolic:
                found += self._assign(symbolic[0], sides, found)
            results += found
        return results

    def _calculations(self, equation: Equation, source: Source) -> Iterator[Result]:
        sides, last = equation.sides, None
        # "x = 10 / 2" works a value out, though it has nothing that could be true or false.
        written = [side for side in sides if side and not side.variables]
        holds = equation.truth == "true" or len(written) == 1
        for side, following in pairwise([*sides, None]):
            if not (side and side.computes and (amount := side.value()) is not None):
                continue
            shown = following.value() if following and not following.computes else None
            value = Value(amount, side.text) if shown is None or not following else Value(shown, following.text)
            if last and last.origin.confirmed and math.isclose(last.value.amount, amount, rel_tol=1e-3):
                # Another spelling of what is already worked out.
                self.know(value, last.origin)
                yield replace(last, value=value)
                continue
            if not is_work(sides):
                # A fraction on its own is a number that is stated.
                continue
            origins = [self._source_of(number, source) for number in side.numbers]
            sources = list(zip(side.numbers, origins, strict=True))
            needed = Origin.joined(found for number, found in sources if side.depends_on(number))
            origin = replace(whole := Origin.joined(origins), confirmed=whole.confirmed and holds, roots=needed.roots)
            untraced = tuple(number for number, found in sources if not (found and found.confirmed))
            for part in side.parts():
                self.know(Value.computed(part), origin)
                yield Result(Value.computed(part), origin, "calculated", side.numbers, is_final=False)
            work = f"{side.text} = {following.text}" if following and not following.variables else side.text
            yield (last := Result(value, self.know(value, origin), "calculated", side.numbers, untraced, work))

    def _source_of(self, number: Value, source: Source) -> Origin | None:
        known = self.origin(number)
        return known if known and known.confirmed else source(number) or known

    def _algebra(self, sides: Sides, source: Source) -> Iterator[Result]:
        read = [side for side in sides if side]
        pairs = [(left, right) for left, right in pairwise(sides) if left and right] or [(side, side) for side in read]
        for left, right in pairs:
            variables, numbers = left.variables | right.variables, (*left.numbers, *right.numbers)
            earlier = [constraint for name in variables for constraint in self._constraints[name]]
            origin = self._follows(left, right, earlier) or Origin.joined(self._source_of(n, source) for n in numbers)
            origin = Origin(origin.confirmed, Origin.joined([origin, *(one.origin for one in earlier)]).roots)
            for number in numbers:
                if not (known := self.origin(number)) or (origin.confirmed and not known.confirmed):
                    self.know(number, origin)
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

    def _assign(self, name: Expression, sides: Sides, calculated: list[Result]) -> Iterator[Result]:
        """Take "x = 5" or "x = 10 / 2"."""
        number = next((side for side in reversed(sides) if side and side.value() is not None), None)
        if number is None or (amount := number.value()) is None or not isinstance(name.root, str):
            return
        variable, value = name.root, Value(amount, number.text)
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
