"""Build the step checker. A judge that sees the pictures may stand over it, and overrules all but a false equation."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from crystal_bench.records import Attempt, CheckResult, Judging, StepCheck
from crystal_bench.scoring.checking import FactChecker
from crystal_bench.scoring.checking.interface import Findings, StepChecker
from crystal_bench.scoring.encoding import Embedder
from crystal_bench.scoring.encoding.reader import Reader

BY_JUDGE = "judge"


@dataclass(frozen=True, slots=True)
class Judgement:
    """What a judge makes of one response. If `judging.failed`, nothing else in it is a verdict."""

    judging: Judging
    chain: int = 0
    steps: tuple[StepCheck, ...] = ()
    stated: frozenset[int] = frozenset()
    """The positions of the chain's steps that the response states."""
    is_complete: bool = False
    """Whether the steps lead to the gold answer without a gap, by whatever route."""
    required: tuple[CheckResult, ...] = ()


class StepJudging(Protocol):
    @property
    def name(self) -> str: ...

    def judge(self, attempts: Sequence[Attempt]) -> list[Judgement]: ...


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


def _merged(by_rules: list[Findings], judgement: Judgement) -> Findings:
    rules = next((found for found in by_rules if found.chain == judgement.chain), by_rules[0])
    if judgement.judging.failed:
        # Without checks on the reference there is no score, so a failure cannot pass for a verdict.
        unjudged = StepCheck("ignored", "the judge gave no usable reply")
        predicted = tuple(check if _is_a_false_equation(check) else unjudged for check in rules.predicted)
        return Findings(rules.chain, predicted, (), judging=judgement.judging)
    predicted = tuple(map(_on_a_step, rules.predicted, judgement.steps))
    confirms = any(check.outcome == "verified" for check in predicted)
    stated = judgement.stated if confirms else frozenset()
    is_complete = judgement.is_complete and confirms
    reference = [_on_a_fact(check, position in stated, is_complete) for position, check in enumerate(rules.reference)]
    if is_complete and reference and not any(check.outcome == "verified" for check in reference):
        reference[-1] = StepCheck("verified", "the steps lead to the answer by another route", by=BY_JUDGE)
    judged: dict[str, Any] = {
        "judging": judgement.judging,
        "required": judgement.required,
        "reaches_result": is_complete,
    }
    return replace(rules, predicted=predicted, reference=tuple(reference), **judged)


def _is_a_false_equation(check: StepCheck) -> bool:
    return check.outcome == "rejected" and check.kind == "false calculation"


def _on_a_step(rules: StepCheck, judge: StepCheck) -> StepCheck:
    """Where the judge has nothing to say, a confirmation stands, but not an accusation."""
    is_uncontested = judge.outcome == "ignored" and (rules.outcome == "verified" or not rules.asserts)
    return rules if _is_a_false_equation(rules) or is_uncontested else judge


def _on_a_fact(rules: StepCheck, is_stated: bool, is_complete: bool) -> StepCheck:
    if rules.outcome == "ignored":
        return rules
    if is_stated:
        return StepCheck("verified", "the response states it", by=BY_JUDGE)
    if is_complete:
        return StepCheck("ignored", "the chain takes another route", by=BY_JUDGE)
    return StepCheck("rejected", "the response does not state it", "missing step", BY_JUDGE)
