"""Stage 5: the reader holds each sentence against the reference, and each fact against the sentences that agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import Literal

from crystal_bench.checking.asking import NO_ANSWER, Asking, Vectors, cosine, nearest
from crystal_bench.checking.claims import Claim
from crystal_bench.checking.conflicts import conflict, suspects
from crystal_bench.checking.coverage import IN_PART, Credit
from crystal_bench.checking.reference import Fact, Reference
from crystal_bench.checking.rules import DISCLAIMS, SUPPOSES
from crystal_bench.checking.values import Value, among

# A reference of CRYSTAL's usual length fits whole. Of a longer one, the sentences nearest in meaning are read.
PREMISE_CHARACTERS = 900
# Those are fewer than would fit, because a conflict gets lost among sentences about other things.
_WINDOW_CHARACTERS = 450
_LIKELY = 0.5
_SURE = 0.9
# Where the reference has formulas, about half of what the reader is less sure of than this is false.
_SURE_AMONG_FORMULAS = 0.99
_CLOSE = 0.65
_SENTENCES_FOR_A_FACT = 2
_FACTS_FOR_A_SENTENCE = 2
_WORDS_OF_A_PART = 2


@dataclass(frozen=True, slots=True)
class Reading:
    verdict: Literal["agrees", "conflicts", "neither", "too long"]
    against: Fact | None = None
    """The sentence of the reference that it conflicts with."""


def read_sentences(
    claims: Mapping[int, Claim], spared: set[int], reference: Reference, vectors: Vectors
) -> Asking[dict[int, Reading]]:
    """A sentence that the reference has word for word needs no reader, and one with a formula gets none.

    The sentences in `spared` can agree with the reference, but are never held to conflict with it.
    """
    spared = spared | {at for at, one in claims.items() if SUPPOSES.search(one.plain) or DISCLAIMS.search(one.plain)}
    own = {fact.claim.statement for fact in reference.facts}
    readings = {position: Reading("agrees") for position, claim in claims.items() if claim.statement in own}
    known = [value for fact in reference.facts for value in fact.claim.values]
    pairs = {
        position: (_premise(claim, reference, vectors), respelled(claim, known))
        for position, claim in claims.items()
        if position not in readings and is_readable(claim) and _is_worth_reading(claim, reference, vectors)
    }
    whole = yield pairs.values()
    doubts, enough = {}, _SURE_AMONG_FORMULAS if reference.has_algebra else _LIKELY
    for position, pair in pairs.items():
        answer = whole.get(pair)
        readings[position] = Reading(
            "too long" if not answer else "agrees" if answer.entailment > enough else "neither"
        )
        if answer and answer.contradiction > _LIKELY and position not in spared:
            doubts[position] = answer.contradiction
    alone = {
        at: {fact: (f"{fact.claim.plain}.", pairs[at][1]) for fact in suspects(claims[at], reference, vectors)}
        for at in doubts
    }
    answers = yield [way for found in alone.values() for pair in found.values() for way in (pair, pair[::-1])]
    for position, found in alone.items():
        by_fact = {
            fact: fmean(answers.get(way, NO_ANSWER).contradiction for way in (pair, pair[::-1]))
            for fact, pair in found.items()
        }
        if quoted := conflict(claims[position], doubts[position], by_fact, reference, vectors):
            readings[position] = Reading("conflicts", quoted)
    return readings


def read_facts(
    facts: Sequence[Fact], agreeing: Mapping[int, Claim], reference: Reference, vectors: Vectors
) -> Asking[dict[Fact, Credit]]:
    """Credit the facts that the agreeing sentences state, wholly or in part.

    The reader finds vague filler to state almost anything, so a sentence must also have a word of the fact that neither
    the question nor its answer gives, or one of its numbers. One that has all the fact's words needs no reader.
    """
    credits, asked = {}, {}
    given = reference.task.words | (reference.task.answer.words if reference.task.answer else frozenset())
    for fact in facts:
        news = fact.claim.words - given or fact.claim.words
        sharing = {claim: position for position, claim in agreeing.items() if _may_state(claim, fact, news)}
        if not (near := nearest(fact.claim, sharing, vectors)[:_SENTENCES_FOR_A_FACT]):
            continue
        if fact.claim.words <= near[0].words and not fact.values:
            credits[fact] = Credit(sharing[near[0]])
            continue
        is_close = len(news & near[0].words) >= _WORDS_OF_A_PART and cosine(fact.claim, near[0], vectors) > _LIKELY
        if is_close and not fact.has_amounts:
            credits[fact] = Credit(sharing[near[0]], IN_PART)
        if is_readable(fact.claim):
            premise = " ".join(f"{claim.statement}." for claim in sorted(near, key=sharing.__getitem__))
            asked[fact] = sharing[near[0]], (premise, f"{fact.claim.statement}.")
    answers = yield [pair for _, pair in asked.values()]
    stated = {fact: at for fact, (at, pair) in asked.items() if answers.get(pair, NO_ANSWER).entailment > _LIKELY}
    return credits | {fact: Credit(position) for fact, position in stated.items()}


def read_paraphrases(
    facts: Sequence[Fact], idle: Mapping[int, Claim], reference: Reference, vectors: Vectors
) -> Asking[dict[Fact, Credit]]:
    """Give a second look to each agreeing sentence that has earned nothing, since it may share no word with its fact.

    The question goes before it, and tells the reader that "the middle box" is a hive. No word guards against filler
    here, so the reader must be sure.
    """
    task, readable = reference.task, {fact.claim: fact for fact in facts if is_readable(fact.claim)}
    question = "".join(f"{one.plain.rstrip('?')}? " for one in task.claims[-1:] if one.text.endswith("?"))
    asked = {
        (f"{question}{claim.statement}.", f"{near.statement}."): (readable[near], position)
        for position, claim in idle.items()
        if not (claim.negates or claim.words <= task.words or task.is_answered_by(claim))
        for near in nearest(claim, readable, vectors)[:_FACTS_FOR_A_SENTENCE]
    }
    answers = yield asked
    return {fact: Credit(at) for pair, (fact, at) in asked.items() if answers.get(pair, NO_ANSWER).entailment > _SURE}


def respelled(claim: Claim, known: Sequence[Value]) -> str:
    """Write a statement's amounts in the units of the known ones. The reader cannot tell that 0.5 L is 500 mL."""
    statement = claim.statement
    for value in claim.values:
        same = [one for one in known if one.same(value)]
        if same and all(one.size != value.size and one.unit and value.unit and one.unit != value.unit for one in same):
            statement = statement.replace(value.text, same[0].text, 1)
    return f"{statement}."


def _may_state(claim: Claim, fact: Fact, news: frozenset[str]) -> bool:
    if fact.has_amounts:
        return any(among(value, claim.told) for value in fact.values)
    # The reader also takes "the light is not blue" to say that it is red.
    only_denies = claim.negates and not fact.claim.negates and not news <= claim.words
    return not (only_denies or news.isdisjoint(claim.words))


def is_readable(claim: Claim) -> bool:
    """The reader is unreliable on formulas, both ways."""
    has_a_formula = claim.computes and claim.statement == claim.plain
    has_latex = any(sign in claim.statement for sign in ("\\", "^{-", "_{"))
    return bool(claim.words) and not (claim.fault or has_a_formula or has_latex)


def _is_worth_reading(claim: Claim, reference: Reference, vectors: Vectors) -> bool:
    """The reader is for stated facts. Of a derivation, it is given only what is close to a reference step."""
    return not reference.is_a_derivation or any(
        cosine(claim, fact.claim, vectors) > _CLOSE for fact in reference.facts if fact.kind != "given"
    )


def _premise(claim: Claim, reference: Reference, vectors: Vectors) -> str:
    kept = whole = reference.claims
    if reference.is_a_derivation or sum(len(one.plain) for one in whole) > PREMISE_CHARACTERS:
        near = nearest(claim, whole, vectors)
        lengths = accumulate(len(one.plain) for one in near)
        kept = [one for one, length in zip(near, lengths, strict=True) if length <= _WINDOW_CHARACTERS] or near[:1]
    return " ".join(f"{one.plain}." for one in whole if one in kept)
