"""Weigh a sentence that the reader doubts, and find the step of the reference to quote against it.

The reader doubts many a true paraphrase. So its doubt about the whole reference must be backed by one near sentence
that contradicts this one, both ways round. The weights were fitted to the model-labelled tuning chains.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from crystal_bench.checking.asking import Vectors, cosine, nearest
from crystal_bench.checking.claims import Claim
from crystal_bench.checking.reference import Fact, Reference
from crystal_bench.checking.values import Value, among, combinations_of

# All in log-odds. The reader's doubt alone is capped below what is needed.
_ENOUGH = 7.3
_MOST_FROM_THE_WHOLE = 7.0
_FROM_ONE_SENTENCE = 7.0
_FROM_A_NUMBER = 1.2

_SUSPECTS = 3
_RANKS_FOR_A_RARE_WORD = 4
_MOST_OPERANDS = 8


def suspects(claim: Claim, reference: Reference, vectors: Vectors) -> list[Fact]:
    """Return the few facts that a sentence is most likely to be about."""
    facts = {fact.claim: fact for fact in reference.facts if fact.kind != "given" or fact.step == 0}
    near = [facts[one] for one in nearest(claim, facts, vectors)]
    # A rare word or number in common points to a fact that the encoder puts far away.
    shared = {fact: _shared(claim, fact.claim) for fact in near}
    counts = Counter(key for keys in shared.values() for key in keys)
    ranks = {
        fact: rank - _RANKS_FOR_A_RARE_WORD * sum(1 / counts[key] for key in shared[fact])
        for rank, fact in enumerate(near)
    }
    found = sorted(near, key=ranks.__getitem__)[:_SUSPECTS]
    if reference.is_a_derivation:
        found = [fact for fact in found if fact.values and fact.kind != "argument"]
    if reference.has_algebra:
        # Routes through algebra differ in all their words, so only a value that was read can be held against one.
        found = [fact for fact in found if fact.is_a_reading and not fact.claim.equations]
    unknown = reference.unknown(claim.told)
    # The cost of two coffees is no rival to their price, nor to the price of the tea.
    about = [*found[:1], *(fact for fact in found if fact.kind == "observation" and fact.claim.words & claim.words)]
    derived = {size for fact in about for size in combinations_of(fact.claim.values[:_MOST_OPERANDS])}
    unstated = unknown or [value for value in claim.told if reference.passes_through(value)]
    if unstated and all(value.size in derived and not value.is_common for value in unstated):
        return []
    if claim.computes and not set(reference.unknown(claim.values)) - set(unknown):
        # On the reference's own numbers, it may be another route. Only the same calculation can show otherwise.
        found = [
            fact
            for fact in found[:1]
            if fact.kind in ("calculation", "conclusion")
            and len(_shared(claim, fact.claim)) > 2
            and not (fact.claim.computes and len(claim.values) > len(fact.claim.values))
        ]
    return [fact for fact in found if not claim.computes or _replaces(claim, unknown, fact)]


def conflict(
    claim: Claim, doubt: float, by_fact: Mapping[Fact, float], reference: Reference, vectors: Vectors
) -> Fact | None:
    """`doubt` is the probability of contradiction with the whole reference, and `by_fact` with each suspect."""
    backing = {fact: cosine(claim, fact.claim, vectors) * probability for fact, probability in by_fact.items()}
    if not backing or max(by_fact.values()) < 0.1:
        return None
    evidence = min(_MOST_FROM_THE_WHOLE, math.log(doubt / max(1 - doubt, 1e-9)))
    evidence += _FROM_ONE_SENTENCE * max(backing.values())
    if unknown := reference.unknown(claim.told):
        # The reader doubts any number that it has not seen. That counts only where one takes the reference's place.
        evidence += _FROM_A_NUMBER if any(_replaces(claim, unknown, fact) for fact in by_fact) else -_FROM_A_NUMBER
    if evidence < _ENOUGH:
        return None
    # Two look-alike facts may both contradict it. The suspects come in the order of what they share with it.
    return next(fact for fact in backing if backing[fact] >= 0.7 * max(backing.values()))


def _shared(claim: Claim, other: Claim) -> set[str | float]:
    return {*(claim.words & other.words), *(value.size for value in claim.values if among(value, other.values))}


def _replaces(claim: Claim, unknown: Sequence[Value], fact: Fact) -> bool:
    """Whether the fact has a number of the same kind that the claim lacks."""
    lacking = [value for value in fact.claim.told if not among(value, claim.told)]
    return any(one.unit == other.unit or not (one.unit and other.unit) for one in unknown for other in lacking)
