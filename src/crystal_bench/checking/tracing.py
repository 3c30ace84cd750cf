"""Stage 6: follow a response's numbers through the ledger, and see which of the reference's its calculations reach."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from crystal_bench.checking.claims import Claim
from crystal_bench.checking.givens import constants, rate_factors
from crystal_bench.checking.ledger import UNCONFIRMED, Ledger, Origin, Result
from crystal_bench.checking.reference import Fact, Reference
from crystal_bench.checking.values import Value, among

# A valid route rests on the numbers that the reference rests on. Equal ones are told apart badly, so not on all.
_SHARE_OF_ROOTS = 0.8
_MOST_WAYS_WITH_THE_SAME_NUMBERS = 2


@dataclass(frozen=True)
class Trace:
    """What a response's numbers show. Positions are those of its sentences."""

    results: Mapping[int, tuple[Result, ...]]
    """The numbers that each sentence works out."""
    reached: Mapping[Fact, int]
    """The reference's calculations whose value the response works out from traced numbers, or states on top of them."""
    route: Origin | None
    """What the result rests on, if true calculations lead all the way to it."""
    stray: tuple[int, ...]
    """The sentence of each number that is worked out, is not the reference's, and leads to none that is."""
    on_the_way: frozenset[float]
    """The sizes of the numbers that lead to one of the reference's."""
    dead_ends: int
    """How many calculations are stray, or rest on numbers from nowhere."""


def trace(claims: Mapping[int, Claim], confirmed: set[int], false: set[int], reference: Reference) -> Trace:
    """`confirmed` and `false` are the sentences that the reader found to agree and to conflict with the reference."""
    walk = _Walk(reference)
    results = {at: walk.sentence(at, claim, at in confirmed, at in false) for at, claim in claims.items()}
    tried = _tried_in_turn(results)
    reached = {fact: position for fact, position in walk.reached.items() if position not in tried}
    route = walk.route if reference.result in reached else None
    strays, on_the_way = _strays(results, set(reached.values()), reference)
    untraced = (at for at, found in results.items() for one in found if one.untraced and at not in reached.values())
    return Trace(results, reached, route, strays, on_the_way, (Counter(strays) | Counter(untraced)).total())


class _Walk:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        words = " ".join([reference.task.text, *(fact.claim.plain for fact in reference.facts)])
        self._ledger = Ledger(reference.task.given, constants(words), fewest_roots=False)
        read = (value for fact in reference.facts for value in fact.values if value in reference.observed)
        self._rates = {factor.size: rate for rate in read for factor in rate_factors(rate) if factor.size < 2}
        self.reached: dict[Fact, int] = {}
        self.route: Origin | None = None

    def sentence(self, position: int, claim: Claim, is_confirmed: bool, is_false: bool) -> tuple[Result, ...]:
        for value in claim.told if is_confirmed and not claim.computes else ():
            self._take_as_stated(value)
        goal = self._reference.result
        if goal and not is_false and among(goal.values[-1], claim.told) and self._has_grounds_for(goal):
            self.reached.setdefault(goal, position)
        results = self._ledger.work(claim, self._source)
        for result in () if is_false else results:
            for fact in self._calculations_of(result.value):
                if self._reaches(result, fact):
                    self.reached.setdefault(fact, position)
                    self.route = result.origin if fact is self._reference.result else self.route
        return tuple(result for result in results if result.is_final and claim.computes)

    def _take_as_stated(self, value: Value) -> None:
        """A number that the reference bears out comes from where the reference has it from."""
        if not self._reference.is_result(value):
            for fact in self._calculations_of(value):
                self._ledger.know(value, fact.origin)
        if value in self._reference.observed:
            self._ledger.know(value, Origin(True, frozenset({value.size})))

    def _source(self, value: Value) -> Origin | None:
        """Find a source for an operand that the response has not introduced."""
        reference = self._reference
        if value in reference.observed and not reference.is_result(value):
            return self._ledger.know(value, Origin(True, frozenset({value.size})))
        if rate := self._rates.get(value.size):
            return self._ledger.know(value, Origin(True, frozenset({rate.size})))
        if self._ledger.origin(value) is None and not reference.is_result(value):
            origins = map(self._in_the_head, self._calculations_of(value))
            if origin := next(filter(None, origins), None):
                return self._ledger.know(value, origin)
        return None

    def _in_the_head(self, fact: Fact) -> Origin | None:
        """One of the reference's calculations may go unshown, where the response has all its operands."""
        origin = Origin.joined(self._ledger.origin(one) or self._unstated(one) for one in fact.operands)
        return origin if fact.operands and origin.confirmed else None

    def _unstated(self, value: Value) -> Origin:
        """An operand that the reference never states either, such as the 180 degrees of a line, is common knowledge."""
        is_background = value in self._reference.observed and not self._reference.by_value.find(value)
        return Origin(True, frozenset({value.size})) if is_background else UNCONFIRMED

    def _has_grounds_for(self, result: Fact) -> bool:
        """Stating the answer shows no work, unless what it follows from has been read or worked out before it."""
        task = self._reference.task
        roots = [Value.computed(size) for size in result.origin.roots]
        for needed in (result.operands, [root for root in roots if root in self._reference.observed]):
            origins = [self._ledger.origin(one) or self._unstated(one) for one in needed if one not in task.numbers]
            if Origin.joined(origins).confirmed and any(self._is_own(one) for one in needed):
                return True
        return False

    def _is_own(self, value: Value) -> bool:
        origin = self._ledger.origin(value)
        return bool(origin and origin.roots) and value not in self._reference.task.numbers

    def _calculations_of(self, value: Value) -> list[Fact]:
        facts = dict.fromkeys(self._reference.by_value.find(value))
        return [fact for fact in facts if fact.kind == "calculation" and among(value, fact.values)]

    def _reaches(self, result: Result, fact: Fact) -> bool:
        value, origin, is_result = result.value, result.origin, fact is self._reference.result
        if is_result and value.is_common and not result.is_final:
            return False
        roots = fact.origin.roots - {value.size}
        shared = len(roots & origin.roots)
        if self._reference.has_algebra and not is_result and result.is_final and (shared > 1 or not value.is_common):
            # Algebra can seldom be traced, but a response does not come to such a number by chance.
            return True
        is_direct = origin.length <= max(fact.origin.length + 2, 1.5 * fact.origin.length) or result.how == "solved"
        return origin.confirmed and origin.length > 1 and is_direct and shared >= _SHARE_OF_ROOTS * len(roots)


def _strays(
    results: Mapping[int, tuple[Result, ...]], reaching: set[int], reference: Reference
) -> tuple[tuple[int, ...], frozenset[float]]:
    strays, needed = [], set[float]()
    for position in reversed(list(results)):
        for result in reversed(results[position]):
            by_chance = result.value.is_common and result.how == "calculated" and position not in reaching
            if (result.value in reference.numbers and not by_chance) or result.value.size in needed:
                needed.update(operand.size for operand in result.operands)
            else:
                strays.append(position)
    return tuple(strays), frozenset(needed)


def _tried_in_turn(results: Mapping[int, tuple[Result, ...]]) -> set[int]:
    """Two numbers that are added, subtracted and multiplied in turn are tried, and not used."""
    ways: dict[tuple[float, ...], dict[float, int]] = defaultdict(dict)
    for position, found in results.items():
        for result in (one for one in found if len(one.operands) == 2):
            ways[tuple(sorted(operand.size for operand in result.operands))][result.value.size] = position
    return {at for found in ways.values() if len(found) > _MOST_WAYS_WITH_THE_SAME_NUMBERS for at in found.values()}
