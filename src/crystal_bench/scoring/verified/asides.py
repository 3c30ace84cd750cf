"""Find the sentences that can earn nothing and cost nothing, whatever they say."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from crystal_bench.scoring.verified.arithmetic import ONLY_TRIED
from crystal_bench.scoring.verified.claims import Claim
from crystal_bench.scoring.verified.facts import Reference

RESTATES = "restates the question"

_TAKES_BACK = re.compile(
    r"^(?:wait|oops|no|hmm|hold on|sorry)\b[,.!:]|^(?:actually|correction)[,:]|\bscratch that\b|\bmy (?:mistake|bad)\b"
    r"|\b(?:that|this)(?:'s| is| was| seems| can't be) (?:wrong|incorrect|a mistake|not (?:right|correct))\b"
    r"|\b(?:i|we)(?:'ve| have)? (?:made (?:a mistake|an error)|mis(?:read|counted|calculated))\b",
    re.IGNORECASE,
)
_DENIES = re.compile(r"\b(?:is not|are not) \$?$|^it is (?:false|wrong|not true)\b", re.IGNORECASE)
_MOST_WAYS_WITH_THE_SAME_NUMBERS = 2


def asides(claims: Sequence[Claim], reference: Reference) -> dict[int, str]:
    """Return each such sentence's position, with the reason."""
    found = dict(_guesses(claims))
    own = {fact.claim.plain for fact in reference.facts if fact.kind != "given"}
    seen = set()
    for position, claim in enumerate(claims):
        if position and _TAKES_BACK.search(claim.plain):
            taken_back = _last_statement(claims, position)
            found[taken_back] = "the model takes it back"
            seen.discard(claims[taken_back].plain)
        if position and claims[position - 1].fault and ONLY_TRIED.search(claim.plain):
            found[position - 1] = "only tries an equation"
        if claim.plain in seen:
            found.setdefault(position, "repeats an earlier step")
        elif claim.plain not in own and not claim.fault and reference.task.is_restated_by(claim):
            found[position] = RESTATES
        seen.add(claim.plain)
    return found


def rival_values(claims: Sequence[Claim], asides: Collection[int]) -> set[int]:
    """Find the sentences that say the same of the same thing, each with another number."""
    by_words: dict[tuple[str, ...], dict[float, int]] = defaultdict(dict)
    for position, claim in enumerate(claims):
        if position not in asides and len(claim.readings) == 1 and claim.content and not claim.computes:
            by_words[claim.content][claim.readings[0].value.size] = position
    return {position for sizes in by_words.values() if len(sizes) > 1 for position in sizes.values()}


def _last_statement(claims: Sequence[Claim], position: int) -> int:
    """A correction is about the sentence before it, or the one before that if only that has a number."""
    before = range(position - 1, max(-1, position - 3), -1)
    return next((earlier for earlier in before if claims[earlier].values), position - 1)


def _guesses(claims: Sequence[Claim]) -> Iterator[tuple[int, str]]:
    """Two numbers that are added, subtracted and multiplied in turn are tried, and not used."""
    ways: dict[tuple[float, ...], dict[float, int]] = defaultdict(dict)
    for position, claim in enumerate(claims):
        if claim.offers_alternatives and not claim.equations:
            yield position, "offers alternatives"
        if claim.computes and claim.readings and _DENIES.search(claim.plain, 0, claim.readings[0].span[0]):
            yield position, "denies its own calculation"
        pairs = (sides for sides in claim.equations if len(sides) == 2)
        if not claim.computes and any(left and right and left.text == right.text for left, right in pairs):
            yield position, "equates a number with itself"
        for side in (side for sides in claim.equations for side in sides if side and len(side.numbers) == 2):
            if (amount := side.value()) is not None and "^" not in side.text and "\\" not in side.text:
                ways[tuple(sorted(number.size for number in side.numbers))][abs(amount)] = position
    for results in ways.values():
        if len(results) > _MOST_WAYS_WITH_THE_SAME_NUMBERS:
            yield from ((position, "tries every operation on the same numbers") for position in results.values())
