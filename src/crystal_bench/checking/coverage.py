"""Stage 8: decide which of the reference's facts a response owes, and which it has established."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from crystal_bench.checking.claims import Claim
from crystal_bench.checking.reference import Fact, Reference
from crystal_bench.checking.tracing import Trace
from crystal_bench.checking.values import Value, ValueIndex, among
from crystal_bench.records import StepCheck

# For a fact that is told without some of its detail, or a reading that shows only as an operand, as in 73 - 56 = 17.
IN_PART = 0.5
# Formulas and arguments differ from writer to writer, so this share of them is owed.
_SHARE_OF_A_ROUTE = 1 / 3
_FREE_GUESSES = 6
_NOT_OWED = {"given": "it restates, plans or sets the scene", "conclusion": "it is the answer, which is graded apart"}


@dataclass(frozen=True, slots=True)
class Credit:
    position: int
    """The sentence of the response that earns it."""
    share: float = 1.0


def by_numbers(claims: Mapping[int, Claim], agrees: set[int], trace: Trace, reference: Reference) -> dict[Fact, Credit]:
    """Credit the facts that a response's numbers and formulas establish. Facts in words are left to the reader."""
    said: ValueIndex[tuple[int, Value]] = ValueIndex()
    strays, formulas = set(trace.stray), dict[float, int]()
    for position, claim in claims.items():
        works = position not in strays and any(result.origin.confirmed for result in trace.results[position])
        for value in claim.values if works or (position in agrees and not claim.negates) else ():
            said.add(value, (position, value))
        formulas |= dict.fromkeys(claim.formulas, position)

    def credit(value: Value, fact: Fact) -> Credit:
        credits = [Credit(0, 0)]
        for position in (at for at, own in said.find(value) if own.same(value)):
            names_it = not (fact.claim.words & claims[position].words) <= (
                reference.task.words if value.is_common else set()
            )
            if fact.kind == "calculation" and (position not in agrees or claims[position].computes):
                continue
            # "Between 20 and 60 hours" has the 20 of a $20 rate by chance. The reader decides such statements.
            is_plain = claims[position].computes or not reference.unknown(claims[position].values)
            if names_it or (is_plain and position in agrees and not value.is_common):
                credits.append(Credit(position))
            elif claims[position].computes and (trace.reached or not value.is_common):
                credits.append(Credit(position, IN_PART))
        return max(credits, key=lambda one: one.share)

    found = {fact: Credit(position) for fact, position in trace.reached.items()}
    for fact in reference.facts:
        if fact.kind == "formula" and (shared := fact.claim.formulas & formulas.keys()):
            found[fact] = Credit(min(formulas[mark] for mark in shared))
        elif fact.kind in ("observation", "argument", "calculation") and fact.values and fact not in found:
            parts = [
                credit(value, fact)
                for value in fact.values
                if fact.kind == "observation" or not reference.is_result(value)
            ]
            if share := sum(part.share for part in parts) / len(fact.values):
                found[fact] = Credit(max(parts, key=lambda part: part.share).position, share)
    return found


def with_the_ending(
    credits: dict[Fact, Credit], claims: Mapping[int, Claim], reference: Reference
) -> dict[Fact, Credit]:
    """Algebra can seldom be traced to its end, so there a result counts on top of another fact."""
    result = reference.result
    if not (result and reference.has_algebra and any(fact.kind != "conclusion" for fact in credits)):
        return credits
    holding = [position for position, claim in claims.items() if among(result.values[-1], claim.amounts)]
    return {result: Credit(holding[-1])} | credits if holding else credits


def is_a_guess(unconfirmed: Claim, reference: Reference) -> bool:
    """Words that explain a calculation or an argument are none, though the reference seldom bears them out."""
    has_a_number = bool(reference.unknown(unconfirmed.values)) and not reference.has_algebra
    return not unconfirmed.computes and (has_a_number or not reference.is_a_derivation)


def reference_checks(
    credits: Mapping[Fact, Credit],
    guesses: int,
    steps: Sequence[int],
    trace: Trace,
    reference: Reference,
    ends_wrong: bool,
) -> tuple[StepCheck, ...]:
    """`guesses` counts the response's assertions that came to nothing. `ends_wrong` is true for a wrong answer."""
    # Enough guesses hit something, so past a few for each hit, the hits are worth less and less.
    allowed = _FREE_GUESSES + 2 * len({credit.position for credit in credits.values()})
    allowed += len(reference.facts) * reference.has_algebra
    worth = min(1.0, allowed / max(1, guesses)) ** 2
    by_step = defaultdict(list)
    for fact in reference.facts:
        by_step[fact.step].append(_check(fact, credits.get(fact), worth, steps, trace, reference))
    checks = [_for_the_step(by_step[step]) for step in range(reference.length)]
    ending = reference.result or next((one for one in reversed(reference.facts) if one.kind == "conclusion"), None)
    last = ending.step if ending else reference.length - 1
    reached = credits.get(ending) if ending else None
    # A chain with a wrong answer may pass the result, and go on to another.
    if reached and not (ends_wrong and any(position > reached.position for position in trace.stray)):
        checks[last] = replace(checks[last], concludes=True)
    elif ends_wrong or (reference.result and not any(fact.is_a_reading for fact in credits)):
        reason = "the steps do not end on it" if ends_wrong else "the steps do not work it out from traced numbers"
        checks[last] = replace(checks[last], outcome="rejected", reason=reason, concludes=True)
    return tuple(checks)


def _check(
    fact: Fact, credit: Credit | None, worth: float, steps: Sequence[int], trace: Trace, reference: Reference
) -> StepCheck:
    if fact.kind in _NOT_OWED:
        return StepCheck("ignored", _NOT_OWED[fact.kind], owed=0)
    if credit:
        by, earned = f"by step {steps[credit.position] + 1}", credit.share * worth
        how = "" if earned == 1 else ", in part" if worth == 1 else ", among many unconfirmed claims"
        return StepCheck("verified", by + how, owed=1, earned=earned)
    # Where the question gives every number, the reference's words only explain its sums.
    is_seen = fact.kind == "observation" and any(one.is_a_reading for one in reference.facts)
    if trace.route and not is_seen:
        return StepCheck("ignored", "the response reaches the result by its own route", owed=0)
    if fact.kind in ("formula", "argument"):
        return StepCheck("rejected", "it was not found in the response", owed=_SHARE_OF_A_ROUTE)
    return StepCheck("rejected", "no confirmed step states it", owed=1, kind="missing step")


def _for_the_step(checks: list[StepCheck]) -> StepCheck:
    by_strength = sorted(checks, key=lambda check: ("rejected", "verified", "ignored").index(check.outcome))
    first = by_strength[0] if checks else StepCheck("ignored", "it states nothing")
    owed, earned = (float(sum(getattr(check, side) or 0 for check in checks)) for side in ("owed", "earned"))
    if first.outcome == "rejected" and earned:
        first = replace(first, reason="only a part of it is established")
    return replace(first, owed=owed, earned=earned)
