"""Stage 4: set aside the sentences that can earn nothing and cost nothing, whatever they say."""

from collections.abc import Sequence

from crystal_bench.checking.claims import Claim
from crystal_bench.checking.reference import Reference
from crystal_bench.checking.rules import NAMES_THE_ANSWER, ONLY_TRIED, PLANS, TAKES_BACK

ONLY_ANSWERS = "only states an answer"
_LONGEST_BARE_ANSWER = 4


def asides(claims: Sequence[Claim], reference: Reference) -> dict[int, str]:
    """Return each such sentence's position, with the reason."""
    found: dict[int, str] = {}
    own = {fact.claim.plain for fact in reference.facts if fact.kind not in ("given", "conclusion")}
    seen = set()
    for position, claim in enumerate(claims):
        if position and TAKES_BACK.search(claim.plain):
            taken_back = _last_statement(claims, position)
            found[taken_back] = "the model takes it back"
            seen.discard(claims[taken_back].plain)
        if position and claims[position - 1].fault and ONLY_TRIED.search(claim.plain):
            found[position - 1] = "only tries an equation"
        if claim.plain in seen:
            found[position] = "repeats an earlier step"
        elif claim.plain not in own and not claim.fault and (reason := _why_empty(claim, reference)):
            found[position] = reason
        seen.add(claim.plain)
    return found


def _why_empty(claim: Claim, reference: Reference) -> str | None:
    if reference.task.is_restated_by(claim):
        return "restates the question"
    if claim.equations:
        return None
    if PLANS.search(claim.plain) and not claim.values:
        return "only plans or introduces"
    if len(claim.words) <= _LONGEST_BARE_ANSWER and NAMES_THE_ANSWER.search(claim.text):
        return ONLY_ANSWERS
    return None if claim.words else "does not say what it is about"


def _last_statement(claims: Sequence[Claim], position: int) -> int:
    """A correction is about the sentence before it, or the one before that if only that has a number."""
    before = range(position - 1, max(-1, position - 3), -1)
    return next((earlier for earlier in before if claims[earlier].values), position - 1)
