"""Put the findings on a response's sentences together, into a check for each of its steps."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crystal_bench.records import StepCheck
from crystal_bench.scoring.checker import Findings
from crystal_bench.scoring.verified.asides import asides
from crystal_bench.scoring.verified.claims import read_claim
from crystal_bench.scoring.verified.departure import departure
from crystal_bench.scoring.verified.ending import closing_option, other_ending
from crystal_bench.scoring.verified.facts import Fact, Reference
from crystal_bench.scoring.verified.layout import sentences
from crystal_bench.scoring.verified.number_check import NumberCheck, Trace
from crystal_bench.scoring.verified.owed import Owed
from crystal_bench.scoring.verified.statements import Infer
from crystal_bench.scoring.verified.values import among
from crystal_bench.scoring.verified.word_check import Said

_NAMES_ITS_ANSWER = re.compile(r"\banswer\b|\b(?:correct|best) (?:option|choice)\b|\\boxed", re.IGNORECASE)
_LONGEST_BARE_ANSWER = 4


class _Finding(NamedTuple):
    check: StepCheck
    is_open: bool
    """Whether the sentence leaves a number or a formula unconfirmed."""


class ChainCheck:
    """One response against one reference. Positions are those of the response's sentences."""

    def __init__(self, steps: Sequence[str], reference: Reference) -> None:
        found = sentences(steps)
        self.reference, self._length = reference, len(steps)
        self._claims, self._steps = [read_claim(text) for _, text in found], [step for step, _ in found]
        self._asides = asides(self._claims, reference)
        self.live = {position: claim for position, claim in enumerate(self._claims) if position not in self._asides}

    def trace(self, infer: Infer) -> Trace:
        return NumberCheck(self._claims, self._asides, self.reference, infer).run()

    def findings(self, chain: int, trace: Trace, said: Said) -> Findings:
        contradictions = {position: check for position, check in said.checks.items() if check.outcome == "rejected"}
        checks = said.checks | trace.checks | contradictions
        standing = {position for position, check in checks.items() if check.outcome == "verified"}
        stated = {fact: position for fact, position in (said.stated | trace.stated).items() if position in standing}
        stated = self._with_conclusion_settled(stated, checks)
        by_step: dict[int, list[_Finding]] = defaultdict(list)
        for position, step in enumerate(self._steps):
            check = checks.get(position) or self._unchecked(position, trace)
            last = [result for result in trace.results.get(position, ()) if result.is_final][-1:]
            is_open = bool(last) and not last[0].origin.confirmed and last[0].value not in self.reference.numbers
            by_step[step].append(
                _Finding(check, is_open or (check.outcome == "ignored" and self._claims[position].computes))
            )
        ending = other_ending(self._claims, trace, self.reference)
        steps_of_facts = {fact: self._steps[position] for fact, position in stated.items()}
        return Findings(
            chain,
            tuple(_for_the_step(by_step[step]) for step in range(self._length)),
            Owed(self.reference, trace, steps_of_facts, said.denied, ending).checks(),
            departure(self.live, self._steps, trace, set(stated.values()), self.reference),
        )

    def _with_conclusion_settled(self, stated: dict[Fact, int], checks: dict[int, StepCheck]) -> dict[Fact, int]:
        """A conclusion counts only on top of another fact. Naming the right option is one way to state it."""
        task = self.reference.task
        gold = task.answer.values if task.answer else []
        # One number of an answer such as 2:3 is not that answer.
        stated = {
            fact: position
            for fact, position in stated.items()
            if not (fact.kind == "conclusion" and fact.value)
            or all(among(one, self._claims[position].values) for one in gold)
        }
        reached = {fact: position for fact, position in stated.items() if fact.kind == "conclusion"}
        if all(fact.kind in ("conclusion", "scene") for fact in stated):
            checks.update(dict.fromkeys(reached.values(), _filler("only asserts the answer")))
            return {fact: position for fact, position in stated.items() if fact not in reached}
        conclusions = [fact for fact in self.reference.facts if fact.kind == "conclusion"]
        if (
            conclusions
            and not reached
            and task.option is not None
            and closing_option(self._claims, task) == task.option
        ):
            return stated | {conclusions[-1]: len(self._claims) - 1}
        return stated

    def _unchecked(self, position: int, trace: Trace) -> StepCheck:
        claim = self._claims[position]
        if position in self._asides:
            return _filler(self._asides[position])
        if claim.plans:
            return _filler("only plans or introduces")
        is_bare = len(claim.content) <= _LONGEST_BARE_ANSWER and not claim.computes
        if self.reference.task.is_answered_by(claim) or (is_bare and _NAMES_ITS_ANSWER.search(claim.text)):
            return _filler("only states an answer")
        if not claim.equations and not claim.values and self.reference.words.isdisjoint(claim.content):
            return _filler("has no topic word of the question or the reference")
        untraced = [
            result for result in trace.results.get(position, ()) if result.is_final and not result.origin.confirmed
        ]
        if untraced and untraced[-1].how == "calculated":
            return StepCheck("ignored", f"the numbers behind {untraced[-1].value.text} could not all be traced")
        if claim.computes:
            return StepCheck("ignored", "a formula that the rules can neither confirm nor refute")
        if untraced:
            return StepCheck("ignored", f"{untraced[-1].value.text} is stated, and not worked out from traced numbers")
        return StepCheck("ignored", "the rules can neither confirm nor refute it")


def _filler(reason: str) -> StepCheck:
    return StepCheck("ignored", reason, kind="filler")


def _for_the_step(findings: list[_Finding]) -> StepCheck:
    checks = [finding.check for finding in findings]
    if faults := [check for check in checks if check.outcome == "rejected"]:
        return replace(faults[0], reason="; ".join(dict.fromkeys(check.reason for check in faults)), faults=len(faults))
    # Of equals, the last is what the step arrives at.
    latest_first = reversed(checks or [_filler("states nothing")])
    best = max(latest_first, key=lambda check: (check.outcome == "verified", check.kind != "filler"))
    telling = [
        one for one in findings if one.check.outcome == "verified" or (one.is_open and one.check.kind != "filler")
    ]
    if best.outcome == "verified" and telling[-1].is_open:
        return StepCheck("ignored", f"only a part is confirmed: {best.reason}")
    return best
