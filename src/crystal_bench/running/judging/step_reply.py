"""Read the step judge's replies on one response, and take their majority.

A reply's spelling may be loose, but it must cover every step and every required check.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, mode
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from crystal_bench.records import Attempt, CheckOutcome, CheckResult, ErrorKind, Findings, Judging, StepCheck
from crystal_bench.running.judging.step_prompt import KINDS, LONGEST_REASON
from crystal_bench.scoring.judged import BY_JUDGE, NOT_STATED
from crystal_bench.scoring.parsing import visible_text
from crystal_bench.scoring.parsing.loose_json import read_loose

_OPENING = re.compile(r"""\{(?=\s*+["'“]?(?:steps|reference|stated|complete|checks)\b)""")
_OTHER_KINDS = {"unsupported number", "contradiction"}

_STATED = StepCheck("verified", "the response states it", by=BY_JUDGE)
_ANOTHER_ROUTE = StepCheck("ignored", "the chain takes another route", by=BY_JUDGE)


def _word(value: Any) -> Any:
    return value.strip().lower().replace("_", " ") if isinstance(value, str) else value


def _kind(value: Any) -> Any:
    return word if isinstance(word := _word(value), str) and word in {*KINDS, *_OTHER_KINDS} else None


def _truth(value: Any) -> Any:
    return {"true": True, "false": False}.get(str(value).lower(), value)


class StepVerdict(BaseModel):
    step: int | None = None
    reason: Annotated[str, BeforeValidator(lambda text: str(text or "")[:LONGEST_REASON])] = ""
    outcome: Annotated[Literal["verified", "rejected", "ignored"], BeforeValidator(_word)]
    kind: Annotated[ErrorKind | None, BeforeValidator(_kind)] = None


class CheckVerdict(BaseModel):
    step: int | None = None
    outcome: Annotated[CheckOutcome, BeforeValidator(_word)]

    @model_validator(mode="before")
    @classmethod
    def _may_be_only_the_outcome(cls, value: Any) -> Any:
        return {"outcome": value} if isinstance(value, str) else value


class Reply(BaseModel):
    steps: list[StepVerdict]
    reference: int = 1
    stated: list[int]
    complete: Annotated[bool, Field(strict=True), BeforeValidator(_truth)]
    checks: Annotated[dict[str, CheckVerdict], BeforeValidator(lambda value: value or {})] = {}


class UnusableReplyError(ValueError):
    """Its message goes back to the judge, so it quotes nothing from the reply."""


def read_reply(text: str, attempt: Attempt) -> Reply:
    visible = visible_text(text)
    opening = _OPENING.search(visible)
    if not opening or not (found := read_loose(visible, opening.end())).complete:
        raise UnusableReplyError("it holds no whole JSON object with the steps.")
    try:
        reply = Reply.model_validate(found.value)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UnusableReplyError(f"{fault['loc'][0]}: {fault['msg']}.") from None
    count, question = len(attempt.parsed.steps), attempt.question
    if [one.step or number for number, one in enumerate(reply.steps, start=1)] != list(range(1, count + 1)):
        raise UnusableReplyError(f"it must judge each of the steps 1 to {count}, once and in order.")
    if not question.chains:
        reply = reply.model_copy(update={"reference": 1, "stated": []})
    elif not 1 <= reply.reference <= len(question.chains) or not all(
        1 <= number <= len(question.chains[reply.reference - 1]) for number in reply.stated
    ):
        raise UnusableReplyError("it names a reference, or a reference step, that does not exist.")
    checks = [reply.checks.get(name) for name, _ in question.required_checks]
    if not all(check and 0 <= (check.step or 0) <= count for check in checks):
        raise UnusableReplyError("it must give each required check an outcome, and a step that exists or null.")
    return reply


def majority(replies: Sequence[Reply], votes: int, judging: Judging, attempt: Attempt) -> Findings:
    """A finding needs more than half of all `votes`, so a vote that failed supports nothing."""
    if 2 * len(replies) <= votes:
        return Findings(0, (), (), replace(judging, failed=True))
    by_step = list(zip(*(reply.steps for reply in replies), strict=True))
    agreement = fmean(len({one.outcome for one in verdicts}) == 1 for verdicts in by_step) if len(replies) > 1 else None
    chain = mode(reply.reference for reply in replies) - 1
    stated = Counter(number - 1 for reply in replies if reply.reference - 1 == chain for number in set(reply.stated))
    is_complete = 2 * sum(reply.complete for reply in replies) > votes
    unstated = _ANOTHER_ROUTE if is_complete else NOT_STATED
    steps = attempt.question.chains[chain] if attempt.question.chains else ()
    return Findings(
        chain,
        tuple(_on_a_step(verdicts, votes) for verdicts in by_step),
        tuple(_STATED if 2 * stated[position] > votes else unstated for position in range(len(steps))),
        replace(judging, agreement=agreement),
        tuple(_on_a_check(name, replies, votes, attempt) for name, _ in attempt.question.required_checks),
        reaches_result=is_complete,
    )


def _on_a_check(name: str, replies: Sequence[Reply], votes: int, attempt: Attempt) -> CheckResult:
    outcome = mode(reply.checks[name].outcome for reply in replies)
    steps = [reply.checks[name].step for reply in replies if reply.checks[name].outcome == outcome]
    if 2 * len(steps) <= votes:
        return CheckResult(name, "skipped", evidence="The judge's votes disagree.")
    if number := mode(steps):
        return CheckResult(name, outcome, number - 1, attempt.parsed.steps[number - 1])
    return CheckResult(name, outcome)


def _on_a_step(verdicts: Sequence[StepVerdict], votes: int) -> StepCheck:
    outcome = mode(verdict.outcome for verdict in verdicts)
    agreeing = [verdict for verdict in verdicts if verdict.outcome == outcome]
    if 2 * len(agreeing) <= votes:
        return StepCheck("ignored", "the judge's votes disagree", by=BY_JUDGE)
    if outcome != "rejected":
        return StepCheck(outcome, agreeing[0].reason, by=BY_JUDGE)
    kind = mode(verdict.kind for verdict in agreeing)
    reason = next(verdict.reason for verdict in agreeing if verdict.kind == kind)
    return StepCheck(outcome, reason, kind=kind, by=BY_JUDGE)
