"""Stage 9: guess where a chain with a wrong answer went astray, when no step is shown to be false."""

from collections.abc import Mapping, Sequence

from crystal_bench.checking.claims import Claim
from crystal_bench.checking.coverage import Credit
from crystal_bench.checking.reference import Fact, Reference
from crystal_bench.checking.tracing import Trace
from crystal_bench.records import StepCheck


def suspect(
    checks: Sequence[StepCheck],
    steps: Sequence[int],
    claims: Mapping[int, Claim],
    trace: Trace,
    credits: Mapping[Fact, Credit],
    reference: Reference,
) -> int | None:
    """Return the first open step with a number or formula that is not the reference's, and leads to none that is.

    Without one, it is the first open step after the last that establishes a fact. A confirmed step is never open.
    """
    is_open = [check.outcome == "ignored" and check.kind != "filler" for check in checks]
    strays = {*trace.stray}
    strays |= {at for at, claim in claims.items() if not claim.computes and _brings_a_number(claim, trace, reference)}
    if reference.has_algebra:
        known = reference.task.formulas.union(*(fact.claim.formulas for fact in reference.facts))
        strays |= {position for position, claim in claims.items() if claim.formulas and not claim.formulas & known}
        # An opening step sets up its own notation, which no reference shares.
        strays = {position for position in strays if steps[position]}
    last = max((steps[credit.position] for credit in credits.values()), default=-1)
    open_steps = [step for step, flag in enumerate(is_open) if flag]
    later = (step for step in open_steps if step > last)
    first_stray = min((steps[position] for position in strays if is_open[steps[position]]), default=None)
    return next(later, max(open_steps, default=None)) if first_stray is None else first_stray


def _brings_a_number(claim: Claim, trace: Trace, reference: Reference) -> bool:
    return any(value.size not in trace.on_the_way for value in reference.unknown(claim.values))
