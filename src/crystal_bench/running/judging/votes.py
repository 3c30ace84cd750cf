"""Take the majority of a judge's replies on one response."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, mode

from crystal_bench.records import Attempt, CheckResult, Findings, Judging, StepCheck
from crystal_bench.running.judging.step_reply import Reply, StepVerdict
from crystal_bench.scoring.judged import BY_JUDGE, NOT_STATED

_STATED = StepCheck("verified", "the response states it", by=BY_JUDGE)
_ANOTHER_ROUTE = StepCheck("ignored", "the chain takes another route", by=BY_JUDGE)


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
