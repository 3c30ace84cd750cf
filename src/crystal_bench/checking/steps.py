"""Stage 7: give each sentence of the response its verdict, and each step that of its sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from crystal_bench.checking.asides import ONLY_ANSWERS
from crystal_bench.checking.claims import Claim, read_claim
from crystal_bench.checking.reading import Reading, is_readable
from crystal_bench.checking.reference import Reference
from crystal_bench.checking.rules import HEDGES, STATES_A_RULE
from crystal_bench.checking.tracing import Trace
from crystal_bench.checking.values import Value, ValueIndex
from crystal_bench.records import StepCheck

BY_READER = "reader"
_LONGEST_QUOTE = 200


def agreeing(claims: Mapping[int, Claim], readings: Mapping[int, Reading], reference: Reference) -> set[int]:
    """The reader also accepts a hedge, numbers and dates that it cannot have seen, and filler that says nothing."""
    return {
        position
        for position, reading in readings.items()
        if reading.verdict == "agrees"
        and 2 * len(reference.unknown(claims[position].told)) <= len(claims[position].told)
        and not reference.unknown_date(claims[position])
        and not _hedges(claims[position], reference)
        and _is_anchored(claims[position], reference)
    }


def sentence_checks(
    claims: Mapping[int, Claim], readings: Mapping[int, Reading], agrees: set[int], trace: Trace, reference: Reference
) -> dict[int, StepCheck]:
    checks: dict[int, StepCheck] = {}
    false_numbers: ValueIndex[Value] = ValueIndex()
    has_erred, strays = False, set(trace.stray)
    for position, claim in claims.items():
        reading = readings.get(position)
        if claim.fault:
            check = StepCheck("rejected", claim.fault, kind="false calculation")
        elif reading and reading.against:
            concludes = reading.against.kind == "conclusion" or reading.against is reference.result
            is_carried = (has_erred and concludes) or any(value in false_numbers for value in claim.values)
            check = StepCheck("ignored", "carries an earlier error on") if is_carried else _conflict(reading, reference)
        elif claim.computes:
            check = _calculation(claim, position, position in agrees, position in strays, trace, reference)
        else:
            check = _statement(claim, reading, position in agrees, reference)
        if check.outcome == "rejected" or any(value in false_numbers for value in claim.values):
            has_erred = True
            for value in reference.unknown(claim.told):
                false_numbers.add(value, value)
        checks[position] = check
    return checks


def step_checks(checks: Sequence[StepCheck], steps: Sequence[int], length: int) -> tuple[StepCheck, ...]:
    """`steps` gives the step of each sentence's check."""
    by_step = defaultdict(list)
    for step, check in zip(steps, checks, strict=True):
        by_step[step].append(check)
    return tuple(_for_the_step(by_step[step]) for step in range(length))


def filler(reason: str) -> StepCheck:
    return StepCheck("ignored", reason, kind="filler")


def _is_anchored(claim: Claim, reference: Reference) -> bool:
    """One small number may be shared by chance, but two seldom are."""
    known = {value for value in claim.values if reference.knows(value)}
    return len(known) > 1 or any(not value.is_common for value in known) or not reference.words.isdisjoint(claim.words)


def _hedges(claim: Claim, reference: Reference) -> bool:
    return bool(HEDGES.search(claim.plain)) and all(claim.plain != fact.claim.plain for fact in reference.facts)


def _conflict(reading: Reading, reference: Reference) -> StepCheck:
    fact = reading.against
    assert fact
    quote = fact.claim.text if len(fact.claim.text) <= _LONGEST_QUOTE else f"{fact.claim.text[:_LONGEST_QUOTE]}…"
    reason = f'conflicts with reference step {fact.step + 1}, "{quote}"'
    # Only a fact that had to be seen shows a misreading. Any other conflict may have any cause.
    was_seen = (
        fact.kind == "observation" and not reference.is_a_derivation and not STATES_A_RULE.search(fact.claim.plain)
    )
    return StepCheck("rejected", reason, kind="misread fact" if was_seen else "contradiction", by=BY_READER)


def _statement(claim: Claim, reading: Reading | None, agrees: bool, reference: Reference) -> StepCheck:
    unknown = reference.unknown(claim.values)
    if (
        (agrees or reading is None)
        and reference.task.is_answered_by(claim)
        and any(fact.kind == "conclusion" or fact is reference.result for fact in reference.facts)
    ):
        return filler(ONLY_ANSWERS)
    if agrees and not unknown:
        return StepCheck("verified", "the reference bears it out", by=BY_READER)
    if reading is None:
        why = "no step of the reference is close to it" if is_readable(claim) else "the reader is given no formulas"
        return StepCheck("ignored", why)
    if reading.verdict == "too long":
        return StepCheck("ignored", "it is too long for the reader")
    if unknown:
        return StepCheck("ignored", f"the reference does not have {unknown[0].text}")
    if date := reference.unknown_date(claim):
        return StepCheck("ignored", f"the reference does not have {date.title()}")
    if reading.verdict == "agrees" and _hedges(claim, reference):
        return filler("does not commit itself")
    if reading.verdict == "agrees":
        return filler("is too vague to check")
    return StepCheck("ignored", "the reference does not settle it")


def _calculation(
    claim: Claim, position: int, agrees: bool, strays: bool, trace: Trace, reference: Reference
) -> StepCheck:
    results = trace.results[position]
    if any(claim.plain == fact.claim.plain for fact in reference.facts):
        return StepCheck("verified", "the reference has the same step")
    if not results or any(equation.truth != "true" for equation in claim.equations if len(equation.sides) > 1):
        return StepCheck("ignored", "its equation could not be tested")
    work = next((result.work for result in reversed(results) if "=" in result.work), None)
    if work is None:
        return StepCheck("ignored", "its calculation has no result to test")
    if untraced := [operand for result in results for operand in result.untraced]:
        return StepCheck("ignored", f"{work} is true, but {untraced[0].text} is not traced to the question or a fact")
    if strays or not all(result.origin.confirmed for result in results):
        return StepCheck("ignored", f"{work} is true, but is on no route to the reference's values")
    # What the operands count is not in the statement that the reader saw.
    unread = claim.words - read_claim(claim.statement).words - reference.words
    if unread or (claim.words and not agrees):
        return StepCheck("ignored", f"{work} is true, but the words beside it are not confirmed")
    return StepCheck("verified", f"{work} is true, and its numbers are traced")


def _for_the_step(checks: list[StepCheck]) -> StepCheck:
    if faults := [check for check in checks if check.outcome == "rejected"]:
        return replace(faults[0], reason="; ".join(dict.fromkeys(check.reason for check in faults)), faults=len(faults))
    telling = [check for check in checks if check.kind != "filler"]
    unconfirmed = [check for check in telling if check.outcome == "ignored"]
    if unconfirmed and len(unconfirmed) < len(telling):
        return replace(unconfirmed[-1], reason=f"only a part is confirmed; for the rest, {unconfirmed[-1].reason}")
    return (unconfirmed or telling or checks or [filler("states nothing")])[-1]
