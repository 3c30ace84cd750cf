"""Find which of the reference's facts in words a response states, and which of its sentences contradict one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from crystal_bench.records import Matrix, StepCheck
from crystal_bench.scoring.verified.claims import Claim, read_claim
from crystal_bench.scoring.verified.facts import Fact, Reference
from crystal_bench.scoring.verified.statements import (
    Infer,
    contradicts,
    differs_in_one_place,
    entails,
    is_about_the_same,
)
from crystal_bench.scoring.verified.task import Task

_ON_TOPIC = 0.3
_SAME_ARGUMENT = 0.5
_SAME_POINT = 0.7
_CANDIDATES = 3
_MOST_VARIANTS = 1

# The closest sentences' positions with their cosines, best first.
_Near = Mapping[int, float]


@dataclass
class Said:
    """All by a sentence's position."""

    stated: dict[Fact, int] = field(default_factory=dict)
    checks: dict[int, StepCheck] = field(default_factory=dict)
    denied: dict[Fact, str] = field(default_factory=dict)


def facts_in_words(reference: Reference) -> list[Fact]:
    return [
        fact
        for fact in reference.facts
        if fact.kind in ("observation", "argument", "conclusion", "scene") and not fact.value
    ]


def nearest(task: Task, claims: Mapping[int, Claim], facts: Sequence[Fact], cosines: Matrix) -> dict[Fact, _Near]:
    """Pick the sentences that may state each fact. `cosines` has a row for each claim and a column for each fact."""
    if not claims:
        return {}
    positions = list(claims)
    found: dict[Fact, _Near] = {}
    # The model takes "A is left of B" to imply much about A.
    answers = {position for position, claim in claims.items() if task.is_answered_by(claim)}
    rankings, is_on_topic = np.argsort(-cosines.T, kind="stable")[:, :_CANDIDATES], cosines.T >= _ON_TOPIC
    for fact, ranked, column, may in zip(
        facts, rankings.tolist(), cosines.T.tolist(), is_on_topic.tolist(), strict=True
    ):
        barred = answers if answers and fact.kind != "conclusion" and not task.is_answered_by(fact.claim) else ()
        found[fact] = {positions[row]: column[row] for row in ranked if may[row] and positions[row] not in barred}
    return found


def check_words(claims: Mapping[int, Claim], facts: Mapping[Fact, _Near], infer: Infer) -> Said:
    said = Said()
    for fact, near in facts.items():
        for position in _supporters(fact, near, claims, infer):
            said.stated.setdefault(fact, position)
            said.checks.setdefault(position, StepCheck("verified", f"states reference step {fact.step + 1}"))
    others = {position: claim for position, claim in claims.items() if position not in said.checks}
    for fact in facts:
        if fact.kind != "argument":
            _find_rivals(fact, others, claims, said, infer)
    return said


def _supporters(fact: Fact, near: _Near, claims: Mapping[int, Claim], infer: Infer) -> list[int]:
    if fact.kind != "argument":
        alone = next((position for position in near if entails(claims[position], fact.claim, infer)), None)
        return _in_pieces(fact, list(near), claims, infer) if alone is None else [alone]
    close = [position for position, cosine in near.items() if cosine >= _SAME_ARGUMENT]
    for position in close:
        # An argument's point may be made more briefly than the reference makes it.
        is_briefer = near[position] >= _SAME_POINT and entails(fact.claim, claims[position], infer)
        if is_briefer or entails(claims[position], fact.claim, infer):
            return [position]
    pair = sorted(close[:2])
    return pair if len(pair) == 2 and entails(_joined(pair, claims), fact.claim, infer) else []


def _in_pieces(fact: Fact, near: list[int], claims: Mapping[int, Claim], infer: Infer) -> list[int]:
    """Return neighbouring sentences that each say a part of the fact, and together say all of it."""
    wanted = set(fact.claim.content)
    pieces = sorted(one for one in near if abs(one - near[0]) <= 2 and set(claims[one].content) < wanted)
    is_whole = pieces and {word for position in pieces for word in claims[position].content} == wanted
    return pieces if is_whole and entails(_joined(pieces, claims), fact.claim, infer) else []


def _joined(positions: Sequence[int], claims: Mapping[int, Claim]) -> Claim:
    return read_claim(" ".join(claims[position].text for position in positions))


def _find_rivals(
    fact: Fact, others: Mapping[int, Claim], claims: Mapping[int, Claim], said: Said, infer: Infer
) -> None:
    words = set(fact.claim.content)
    near = [
        (position, claim)
        for position, claim in others.items()
        if not claim.computes and not claim.plans and not words.isdisjoint(claim.content)
    ]
    for position, claim in [one for one in near if is_about_the_same(one[1], fact.claim)][:_CANDIDATES]:
        if contradicts(claim, fact.claim, infer):
            reason = f"reference step {fact.step + 1} says {fact.claim.text[:80]!r}"
            said.checks[position] = StepCheck("rejected", reason, kind="contradiction")
            said.denied[fact] = f"contradicted by {claim.text[:80]!r}"
    if fact in said.stated and fact not in said.denied:
        variants = [claim for _, claim in near if differs_in_one_place(claim, claims[said.stated[fact]])][:_CANDIDATES]
        if (
            len(variants) > _MOST_VARIANTS
            and sum(contradicts(claim, fact.claim, infer) for claim in variants) > _MOST_VARIANTS
        ):
            said.denied[fact] = "stated as one of several alternatives"
    if fact in said.denied and (position := said.stated.pop(fact, -1)) >= 0 and position not in said.stated.values():
        said.checks[position] = StepCheck("ignored", "the chain also says otherwise", kind="filler")
