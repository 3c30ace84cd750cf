"""Build the step checker. A judge that sees the pictures may stand over it, and overrules all but a false equation."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from crystal_bench.records import Attempt, Findings, StepCheck, StepChecker
from crystal_bench.scoring.checking import FactChecker
from crystal_bench.scoring.encoding import Embedder
from crystal_bench.scoring.encoding.reader import Reader

BY_JUDGE = "judge"
NOT_STATED = StepCheck("rejected", "the response does not state it", "missing step", BY_JUDGE)


class StepJudging(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, attempts: Sequence[Attempt]) -> list[Findings]:
        """Where `judging.failed`, nothing else in the findings is a verdict."""


@dataclass(frozen=True)
class JudgedChecker:
    rules: StepChecker
    judge: StepJudging

    @property
    def name(self) -> str:
        return f"{self.rules.name}+{self.judge.name}"

    @property
    def needs_a_chain(self) -> bool:
        return getattr(self.rules, "needs_a_chain", True)

    def check(self, attempts: Sequence[Attempt]) -> list[list[Findings]]:
        by_rules = self.rules.check(attempts)
        judgements = iter(self.judge.judge([attempt for attempt in attempts if attempt.parsed.steps]))
        return [
            [_merged(findings, next(judgements))] if attempt.parsed.steps else findings
            for attempt, findings in zip(attempts, by_rules, strict=True)
        ]


def build_checker(
    embedder: Embedder,
    verifier: str | os.PathLike[str] | None,
    device: str | None,
    judge: StepJudging | None,
    own: StepChecker | None = None,
    store: bool = True,
) -> StepChecker:
    """A judge overrules the reader, so beside one the reader is left out, unless it is named."""
    reader = None if judge and not verifier else Reader(verifier, device, store)
    checker = own or FactChecker(embedder, reader, store)
    return JudgedChecker(checker, judge) if judge else checker


def _merged(by_rules: list[Findings], judged: Findings) -> Findings:
    rules = next((found for found in by_rules if found.chain == judged.chain), by_rules[0])
    if judged.judging and judged.judging.failed:
        # Without checks on the reference there is no score, so a failure cannot pass for a verdict.
        unjudged = StepCheck("ignored", "the judge gave no usable reply")
        predicted = tuple(check if _is_a_false_equation(check) else unjudged for check in rules.predicted)
        return replace(judged, chain=rules.chain, predicted=predicted)
    predicted = tuple(map(_on_a_step, rules.predicted, judged.predicted))
    # A response without one confirmed step has stated nothing, whatever the judge says of the whole.
    confirms = any(check.outcome == "verified" for check in predicted)
    stated = judged.reference if confirms else [NOT_STATED] * len(rules.reference)
    reference = [own if own.outcome == "ignored" else check for own, check in zip(rules.reference, stated, strict=True)]
    is_complete = judged.reaches_result and confirms
    if is_complete and reference and not any(check.outcome == "verified" for check in reference):
        reference[-1] = StepCheck("verified", "the steps lead to the answer by another route", by=BY_JUDGE)
    judged = replace(judged, predicted=predicted, reference=tuple(reference), reaches_result=is_complete)
    return replace(judged, readings=rules.readings, use_of_readings=rules.use_of_readings)


def _is_a_false_equation(check: StepCheck) -> bool:
    return check.outcome == "rejected" and check.kind == "false calculation"


def _on_a_step(rules: StepCheck, judge: StepCheck) -> StepCheck:
    """Where the judge has nothing to say, a confirmation stands, but not an accusation."""
    is_uncontested = judge.outcome == "ignored" and (rules.outcome == "verified" or not rules.asserts)
    return rules if _is_a_false_equation(rules) or is_uncontested else judge
