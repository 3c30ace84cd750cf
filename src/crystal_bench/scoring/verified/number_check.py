"""Follow a response's numbers: which are confirmed, which of the reference's they reach, and which are wrong."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from crystal_bench.records import StepCheck
from crystal_bench.scoring.verified.asides import RESTATES, rival_values
from crystal_bench.scoring.verified.claims import Claim, Reading
from crystal_bench.scoring.verified.facts import Fact, Reference
from crystal_bench.scoring.verified.givens import constants
from crystal_bench.scoring.verified.ledger import UNCONFIRMED, Ledger, Origin, Result
from crystal_bench.scoring.verified.statements import Infer, is_denial
from crystal_bench.scoring.verified.subjects import (
    belongs_elsewhere,
    comparison,
    is_on_its_subject,
    is_said_of,
    misreading,
    other_measure,
)
from crystal_bench.scoring.verified.values import Value, ValueIndex, among, index_of

# A valid route uses the numbers that the reference uses. Equal numbers are told apart badly, so not all are asked for.
_SHARE_OF_ROOTS = 0.8
_MOST_STRAY_NUMBERS = 1


@dataclass
class Trace:
    """What a response's numbers show, by the position of their sentence."""

    results: dict[int, list[Result]] = field(default_factory=lambda: defaultdict(list))
    stated: dict[Fact, int] = field(default_factory=dict)
    checks: dict[int, StepCheck] = field(default_factory=dict)
    worked_out: bool = False
    """Whether true calculations lead all the way to the reference's result."""
    comes_to_it: bool = False
    """Whether a calculation or an equation gives that result, traced or not."""
    goes_on: bool = False
    """Whether the chain's last calculation gives another number, so that it only passed the result."""
    on_route: float = 1.0
    """The share of the numbers that it arrives at which are traced and used, or are the reference's."""

    def backwards(self) -> Iterator[tuple[int, Result]]:
        """Yield the numbers that sentences arrive at, from the last."""
        for position in sorted(self.results, reverse=True):
            yield from ((position, result) for result in reversed(self.results[position]) if result.is_final)


class NumberCheck:
    def __init__(self, claims: Sequence[Claim], asides: Mapping[int, str], reference: Reference, infer: Infer) -> None:
        self._claims, self._asides, self._reference, self._infer = claims, asides, reference, infer
        task, facts = reference.task, reference.facts
        words = " ".join([task.text, *(fact.claim.plain for fact in facts if reference.is_plain_arithmetic)])
        self._ledger = Ledger(task.given, constants(words), {root for fact in facts for root in fact.roots})
        self._own_constants = index_of(constants(" ".join(claim.plain for claim in claims)))
        self._by_formula = {
            formula: fact for fact in facts if fact.kind == "formula" for formula in fact.claim.formulas - task.formulas
        }
        self._rivals = rival_values(claims, asides)
        self._misplaced: ValueIndex[Value] = ValueIndex()
        self._trace = Trace()

    def run(self) -> Trace:
        measures: dict[str, list[tuple[int, Value]]] = defaultdict(list)
        for position, claim in enumerate(self._claims):
            if position not in self._asides:
                before = len(self._ledger.assignments)
                self._follow(position, claim)
                for name, value in self._ledger.assignments[before:]:
                    measures[name].append((position, value))
            elif self._asides[position] == RESTATES:
                self._ledger.work(claim, self._vouch)
            else:
                for value in claim.values:
                    self._ledger.know(value, UNCONFIRMED)
        for name, found in measures.items():
            if reason := other_measure(name, [value for _, value in found], self._reference):
                self._reject(found[0][0], StepCheck("rejected", reason, kind="contradiction"))
        self._check_ending()
        self._trace.on_route = self._share_on_route()
        if self._reference.is_plain_arithmetic and not self._trace.worked_out:
            self._reject_numbers_from_nowhere()
        return self._trace

    def _follow(self, position: int, claim: Claim) -> None:
        if claim.fault:
            self._reject(position, StepCheck("rejected", claim.fault, kind="false calculation"))
        if claim.computes:
            self._work(position, claim)
        strays = [one for one in claim.values if not self._ledger.origin(one) and one not in self._reference.numbers]
        shares_subjects = len({reading.subject for reading in claim.readings}) < len(claim.readings)
        is_guess = position in self._rivals or (len(strays) > _MOST_STRAY_NUMBERS and shares_subjects)
        for reading in claim.readings:
            if not (claim.plans and reading.value.text[0].isalpha()):
                self._assert(position, claim, reading, is_guess)
        if not claim.computes:
            self._work(position, claim)
            if check := comparison(claim, self._reference):
                self._trace.checks[position] = check
        for fact in filter(None, map(self._by_formula.get, claim.formulas)):
            self._credit(position, fact, f"has the formula of reference step {fact.step + 1}")

    def _work(self, position: int, claim: Claim) -> None:
        results = self._ledger.work(claim, self._vouch)
        shown = [result for result in results if result.is_final and (result.work or result.how != "calculated")]
        if shown and shown[-1].origin.confirmed and shown[-1].origin.roots:
            self._trace.checks.setdefault(position, StepCheck("verified", _how_it_follows(shown[-1])))
        for result in results:
            self._arrive(position, claim, result)

    def _arrive(self, position: int, claim: Claim, result: Result) -> None:
        """Credit the reference's numbers that a result reaches, if it rests on what they rest on."""
        reference, value = self._reference, result.value
        self._trace.results[position].append(result)
        for fact in () if claim.fault else reference.facts_with(value):
            is_result = fact is reference.result
            # A gold such as 2√3 is a formula already, so writing it down is no calculation.
            is_pasted = (
                is_result and result.how == "calculated" and not result.work and reference.task.answer_is_formula
            )
            if (
                fact.kind in ("conclusion", "scene")
                or is_pasted
                or (is_result and value.is_common and not result.is_final)
            ):
                continue
            roots = fact.roots - {value.size}
            shared = len(roots & result.origin.roots)
            is_no_chance = shared > 1 or is_on_its_subject(value, frozenset(claim.content), fact)
            rests_on_the_same = shared >= _SHARE_OF_ROOTS * len(roots) and (bool(roots) or is_result or is_no_chance)
            if result.origin.confirmed and result.origin.roots and rests_on_the_same:
                self._credit(position, fact, _how_it_follows(result))
                self._credit_readings(position, result.origin)
                if is_result:
                    self._trace.worked_out, self._trace.stated[fact] = True, position
            elif (
                not is_result
                and not reference.is_plain_arithmetic
                and result.how != "asserted"
                and result.is_final
                and is_no_chance
            ):
                self._credit(position, fact, f"arrives at {value.text}, as reference step {fact.step + 1} does")

    def _credit_readings(self, position: int, origin: Origin) -> None:
        """Who gets the reference's value from its readings has read them."""
        for fact in self._reference.facts:
            value = fact.value if fact.kind == "reading" else None
            if value and value.size in origin.roots and value not in self._misplaced:
                self._trace.stated.setdefault(fact, position)

    def _assert(self, position: int, claim: Claim, reading: Reading, is_guess: bool) -> None:
        """Take a number that the sentence states, beside any that it works out."""
        reference, value = self._reference, reading.value
        facts, known = reference.facts_with(value), self._ledger.origin(value)
        tied = (
            []
            if claim.fault or is_guess
            else [fact for fact in facts if is_said_of(reading, claim, fact, reference, self._infer)]
        )
        for fact in (fact for fact in tied if fact.kind != "worked"):
            self._credit(position, fact, f"has {value.text}, as reference step {fact.step + 1} does")
        if readings := [fact for fact in tied if fact.kind == "reading"]:
            self._ledger.know(value, Origin(True, readings[0].roots))
            return
        if (claim.computes and known) or any(value.same_size(one.value) for one in self._trace.results[position]):
            return
        is_derived = value not in reference.task.numbers and bool(facts or known or self._in_the_head(value))
        wrong = None if tied else misreading(reading, claim, reference, is_derived, self._infer)
        if denied := next((fact for fact in facts if reading.negated and is_denial(claim, fact.claim)), None):
            wrong = f"denies {value.text}, which reference step {denied.step + 1} states"
        if wrong:
            self._reject(position, StepCheck("rejected", wrong, kind="misread fact"))
            self._ledger.distrust(value)
        words = frozenset(reading.subject)
        if (
            wrong
            or is_guess
            or (facts and not known and all(belongs_elsewhere(words, fact, reference) for fact in facts))
        ):
            self._misplaced.add(value, value)
        elif not reading.negated and (result := self._in_the_head(value)):
            self._ledger.know(value, result.origin)
            self._arrive(position, claim, result)
            return
        if not known:
            self._arrive(position, claim, Result(value, self._ledger.know(value, UNCONFIRMED), "asserted"))
            for fact in () if reference.is_plain_arithmetic else tied:
                if fact.kind == "worked" and fact is not reference.result:
                    self._credit(position, fact, f"has {value.text}, as reference step {fact.step + 1} does")

    def _in_the_head(self, value: Value) -> Result | None:
        """A new number counts as worked out if one of the reference's sums, or one operation, gives it."""
        reference, known = self._reference, self._ledger.origin(value)
        is_result = reference.is_result(value)
        if known and known.confirmed and (self._trace.worked_out or not is_result):
            return None
        as_the_reference = (
            Result(value, Origin.joined(map(self._known_or_background, fact.operands)), "implied", fact.operands)
            for fact in reference.facts_with(value)
            if fact.operands
        )
        # Among the many numbers of an algebra problem, some two always give a small one.
        by_chance = value.is_common and not reference.is_plain_arithmetic
        for result in (*as_the_reference, None if by_chance else self._ledger.implied(value)):
            if result and result.origin.confirmed:
                # An answer that has only the question's numbers before it is an asserted answer.
                earlier = (self._ledger.origin(one) for one in result.operands if one not in reference.task.numbers)
                if not is_result or not reference.task.text or any(origin and origin.roots for origin in earlier):
                    return result
        return None

    def _known_or_background(self, value: Value) -> Origin | None:
        is_background = value in self._reference.inputs and not self._is_reading(value)
        return self._ledger.origin(value) or (Origin(True, frozenset({value.size})) if is_background else None)

    def _is_reading(self, value: Value) -> bool:
        facts = self._reference.by_value.find(value)
        return any(fact.kind == "reading" and fact is not self._reference.result for fact in facts)

    def _vouch(self, value: Value) -> Origin | None:
        """Find a source for an operand that the chain has not introduced."""
        reference = self._reference
        if value in self._misplaced:
            return None
        if self._is_reading(value) or value in reference.inputs:
            return self._ledger.know(value, Origin(True, frozenset({value.size})))
        if not reference.is_result(value) and (result := self._in_the_head(value)):
            return self._ledger.know(value, result.origin, reusable=False)
        return UNCONFIRMED if value in self._own_constants or value in reference.numbers else None

    def _credit(self, position: int, fact: Fact, reason: str) -> None:
        self._trace.stated.setdefault(fact, position)
        self._trace.checks.setdefault(position, StepCheck("verified", reason))

    def _reject(self, position: int, check: StepCheck) -> None:
        """A sentence keeps the first fault that was found in it."""
        earlier = self._trace.checks.get(position)
        self._trace.checks[position] = earlier if earlier and earlier.outcome == "rejected" else check

    def _check_ending(self) -> None:
        reference, trace = self._reference, self._trace
        if not reference.result or not reference.result.value or not reference.task.answer:
            return
        for position in sorted(trace.results, reverse=True):
            found = [result for result in trace.results[position] if result.is_final and result.how != "asserted"]
            if reaching := [result for result in found if reference.is_result(result.value)]:
                trace.comes_to_it = any(result.origin.roots for result in reaching)
                if any(one.how != "implied" for one in reaching) or trace.stated.get(reference.result) == position:
                    return
            # A check of the result uses it, or comes back to a known number.
            uses_it = among(reference.result.value, self._claims[position].values)
            if not uses_it and any(one.how == "calculated" and not reference.knows(one.value) for one in found):
                trace.goes_on, trace.worked_out, trace.comes_to_it = True, False, False
                trace.stated.pop(reference.result, None)
                return

    def _share_on_route(self) -> float:
        used: set[float] = set()
        on_route: dict[float, bool] = defaultdict(bool)
        for _, result in self._trace.backwards():
            if result.value not in self._reference.task.numbers:
                size = result.value.size
                is_used = result.value in self._reference.numbers or (size in used and result.origin.confirmed)
                on_route[size] |= is_used
                used.update(operand.size for operand in result.operands if is_used)
        return sum(on_route.values()) / len(on_route) if on_route else 1.0

    def _reject_numbers_from_nowhere(self) -> None:
        """Only in a calculation that the chain's last one rests on."""
        needed: set[float] = set()
        for position, result in self._trace.backwards():
            if result.how == "calculated" and (not needed or result.value.size in needed):
                needed.update(operand.size for operand in result.operands)
                if result.unsourced and not self._claims[position].formulas:
                    reason = f"{result.unsourced[0].text} is not in the question, the reference or an earlier step"
                    self._reject(position, StepCheck("rejected", reason, kind="unsupported number"))


def _how_it_follows(result: Result) -> str:
    if result.work:
        return f"{result.work} is true, and its numbers are traced"
    if result.operands:
        return f"{result.value.text} can be worked out from {', '.join(operand.text for operand in result.operands)}"
    return f"{result.value.text} fits the chain's equations"
