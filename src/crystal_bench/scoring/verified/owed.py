"""Work out what a response owes each of the reference's facts, given what it has shown."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from crystal_bench.records import StepCheck
from crystal_bench.scoring.verified.facts import Fact, Reference
from crystal_bench.scoring.verified.number_check import Trace

# Formulas and arguments differ from writer to writer, so only this share of them is owed, and at least two.
_SHARE_OF_A_ROUTE = 1 / 3
_FEWEST_OF_A_ROUTE = 2
# An argument owes its conclusion, at this share of its own weight.
_SHARE_FOR_A_CONCLUSION = 1 / 4
_CREDIT_FOR_AN_UNTRACED_RESULT = 0.5
_NOT_FOUND = "the rules could not find it in the response"
_NOT_OWED = {
    "given": "it restates, plans, or explains the reference's own way",
    "scene": "it only sets the scene",
    "conclusion": "it is the answer, which is graded apart",
}


class Owed:
    """`stated` gives the step that establishes a fact, and `denied` why a fact that was said does not count."""

    def __init__(
        self,
        reference: Reference,
        trace: Trace,
        stated: Mapping[Fact, int],
        denied: Mapping[Fact, str],
        other_ending: str | None,
    ) -> None:
        self._reference, self._trace, self._denied, self._other_ending = reference, trace, denied, other_ending
        self._stated = {fact: step for fact, step in stated.items() if not (other_ending and fact is reference.result)}
        self._has_own_route = trace.worked_out and reference.result in self._stated
        route = [fact for fact in reference.facts if fact.kind in ("formula", "argument")]
        unmet = [fact for fact in route if fact not in stated]
        enough = max(min(_FEWEST_OF_A_ROUTE, len(route)), _SHARE_OF_A_ROUTE * len(route))
        shortfall = max(0.0, enough - (len(route) - len(unmet)))
        self._weights = dict.fromkeys(unmet, shortfall / max(1, len(unmet)))
        conclusions = [fact for fact in reference.facts if fact.kind == "conclusion"]
        self._concludes = any(fact in stated for fact in conclusions)
        argues = len(route) > 1 and any(fact.kind == "argument" for fact in route) and not reference.result
        if argues and conclusions and not self._concludes:
            self._weights[conclusions[-1]] = _SHARE_FOR_A_CONCLUSION * len(route)

    def checks(self) -> tuple[StepCheck, ...]:
        """Return one check for each step of the reference."""
        reference = self._reference
        by_step: dict[int, list[StepCheck]] = defaultdict(list)
        for fact in reference.facts:
            by_step[fact.step].append(self._check(fact))
        checks = [_for_the_step(by_step[step]) for step in range(reference.length)]
        last = reference.result.step if reference.result else reference.length - 1
        if self._other_ending:
            checks[last] = replace(checks[last], outcome="rejected", reason=self._other_ending, concludes=True)
        elif checks[last].outcome == "verified" and (reference.result or self._concludes):
            checks[last] = replace(checks[last], concludes=True)
        return tuple(checks)

    def _check(self, fact: Fact) -> StepCheck:
        if fact in self._stated:
            return StepCheck("verified", f"by step {self._stated[fact] + 1}", owed=1, earned=1)
        result, is_plain = self._reference.result, self._reference.is_plain_arithmetic
        weight = self._weights.get(fact, fact.kind not in ("given", "scene", "conclusion"))
        if not weight:
            why = "enough of the argument is there" if fact in self._weights else _NOT_OWED[fact.kind]
            return StepCheck("ignored", why)
        if self._has_own_route and not (fact.kind == "reading" and result and fact.roots <= result.roots):
            # Outside plain arithmetic a traced route may be chance, so it excuses only as much as can be followed.
            if is_plain or self._trace.on_route == 1:
                return StepCheck("ignored", "the chain reaches the result by its own route")
            reason = "not found, and the chain's own route could be followed only in part"
            return StepCheck("rejected", reason, owed=weight * (1 - self._trace.on_route))
        if fact is result and not self._other_ending:
            return self._unproven_result()
        reason = self._denied.get(fact) or (
            f"no step gives {fact.value.text} for the same thing" if fact.value else _NOT_FOUND
        )
        is_missing = fact.kind in ("reading", "observation") or (fact.kind == "worked" and is_plain)
        return StepCheck("rejected", reason, owed=weight, kind="missing step" if is_missing else None)

    def _unproven_result(self) -> StepCheck:
        """The chain ends on the result, and its way there could not be traced. Only algebra excuses that."""
        if not self._reference.is_plain_arithmetic:
            if not self._trace.goes_on and any(fact.kind in ("reading", "worked", "formula") for fact in self._stated):
                return StepCheck("verified", "the chain ends on it", owed=1, earned=1)
            if self._trace.comes_to_it or any(check.outcome == "verified" for check in self._trace.checks.values()):
                credit = _CREDIT_FOR_AN_UNTRACED_RESULT * self._trace.on_route
                return StepCheck(
                    "rejected", "reached, but by work that could be traced only in part", owed=1, earned=credit
                )
        return StepCheck("rejected", "stated, but not worked out from traced numbers", owed=1, kind="missing step")


def _for_the_step(checks: list[StepCheck]) -> StepCheck:
    by_strength = sorted(checks, key=lambda check: ("rejected", "verified", "ignored").index(check.outcome))
    first = by_strength[0] if checks else StepCheck("ignored", "it states nothing")
    owed, earned = (float(sum(getattr(check, side) or 0 for check in checks)) for side in ("owed", "earned"))
    return replace(first, owed=owed, earned=earned)
