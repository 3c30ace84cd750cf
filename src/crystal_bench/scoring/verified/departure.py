"""Guess where a chain with a wrong answer went astray, when no step can be shown to be false."""

from collections.abc import Iterator, Mapping, Sequence

from crystal_bench.scoring.verified.claims import Claim
from crystal_bench.scoring.verified.facts import Reference
from crystal_bench.scoring.verified.number_check import Trace


def departure(
    claims: Mapping[int, Claim], steps: Sequence[int], trace: Trace, stating: set[int], reference: Reference
) -> int | None:
    """Return the first step with a number or formula that is not the reference's, and leads to none of its values.

    Without one, it is the step after the last that states a fact of the reference. `stating` holds those sentences.
    """
    strays = set(_stray_numbers(trace, stating, reference))
    if not reference.is_plain_arithmetic:
        known = reference.task.formulas.union(*(fact.claim.formulas for fact in reference.facts))
        strays |= {position for position, claim in claims.items() if claim.formulas and not claim.formulas & known}
        # An opening step sets up its own notation, which no reference shares.
        strays = {position for position in strays if steps[position]}
    if strays:
        return steps[min(strays)]
    last_stating = max((steps[position] for position in stating), default=-1)
    later = (
        steps[position] for position, claim in claims.items() if steps[position] > last_stating and not claim.plans
    )
    return next(later, max(steps, default=None))


def _stray_numbers(trace: Trace, stating: set[int], reference: Reference) -> Iterator[int]:
    on_a_path: set[float] = set()
    for position, result in trace.backwards():
        by_chance = result.how == "calculated" and result.value.is_common and position not in stating
        if (result.value in reference.numbers and not by_chance) or result.value.size in on_a_path:
            on_a_path.update(operand.size for operand in result.operands)
        elif result.how == "calculated" or result.value not in reference.task.numbers:
            yield position
