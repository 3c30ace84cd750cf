"""Compare facts that are stated in words, with a small inference model."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache

from crystal_bench.encoding.entailment import Inference, Pair
from crystal_bench.scoring.verified.claims import Claim, read_claim
from crystal_bench.scoring.verified.layout import ORDINALS
from crystal_bench.scoring.verified.values import among

Infer = Callable[[str, str], Inference]

CONTRADICTION = 0.85
_ENTAILMENT = 0.3
_SURE_ENTAILMENT = 0.7
_NEGATIONS = frozenset({"not", "no", "never", "false", "true", "wrong", "say", "cannot"})
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|will|can|do|does|shows?|stands?|holds?|lies?|rises?|falls?)\b")
# The model reads past this to the clause that it denies.
_DENIES_WHAT_FOLLOWS = re.compile(
    r"(?:(?:\bnot|n't) (?:true|so|the case|correct)|\b(?:false|untrue|wrong|incorrect))(?: to say)? that\b"
)
_has_either = lru_cache(maxsize=256)(re.compile(r"\b(?:or|either|maybe|perhaps)\b").search)


def entails(claim: Claim, wanted: Claim, infer: Infer) -> bool:
    if isinstance(question := _entails_by_rule(claim, wanted), bool):
        return question
    entailment = infer(*question).entailment
    # The model is too ready to pass a copy with one word changed, and too slow to pass other wording.
    return entailment >= _SURE_ENTAILMENT or (entailment >= _ENTAILMENT and not differs_in_one_place(claim, wanted))


@lru_cache(maxsize=16_384)
def _entails_by_rule(claim: Claim, wanted: Claim) -> bool | Pair:
    """Return the verdict, or else the pair that the model must judge."""
    if claim.plain.casefold() == wanted.plain.casefold():
        return True
    if " that" in claim.plain and _DENIES_WHAT_FOLLOWS.search(claim.plain) and not wanted.negates:
        return False
    if swapped_number(claim, wanted) or names_differ(claim.names, wanted.names):
        return False
    if (places := wanted.names.intersection(ORDINALS)) and not places <= _places(claim):
        return False
    if _has_either(claim.plain) and not _has_either(wanted.plain):
        return False
    return _fills_the_same_place(claim, wanted) or (respelled(claim, wanted), wanted.plain + ".")


def contradicts(claim: Claim, wanted: Claim, infer: Infer) -> bool:
    if (denial := _DENIES_WHAT_FOLLOWS.search(claim.plain)) and not wanted.negates:
        return entails(read_claim(claim.plain[denial.end() :].strip()), wanted, infer)
    return (
        is_denial(claim, wanted) or infer(respelled(claim, wanted), wanted.plain + ".").contradiction >= CONTRADICTION
    )


def is_about_the_same(claim: Claim, wanted: Claim) -> bool:
    """ "The car is red" and "the car is blue" are. "The car is red" and "the bus is red" can both be true."""
    if is_denial(claim, wanted):
        return True
    if claim.names != wanted.names:
        return False
    if claim.names.intersection(ORDINALS):
        return len((set(claim.content) ^ set(wanted.content)) - _NEGATIONS) <= 5
    return _subject(claim) == _subject(wanted) != "" and differs_in_one_place(claim, wanted)


def differs_in_one_place(one: Claim, other: Claim) -> bool:
    changes = [
        change for change in SequenceMatcher(None, one.content, other.content).get_opcodes() if change[0] != "equal"
    ]
    return (
        len(changes) == 1
        and changes[0][0] == "replace"
        and changes[0][2] - changes[0][1] <= 2 >= changes[0][4] - changes[0][3]
    )


def is_denial(claim: Claim, wanted: Claim) -> bool:
    """True when one of the two is the other's own words with a negation."""
    return (
        claim.negates != wanted.negates
        and set(claim.content) - _NEGATIONS == set(wanted.content) - _NEGATIONS
        and all(among(value, wanted.values) for value in claim.values)
    )


def swapped_number(claim: Claim, wanted: Claim) -> bool:
    """True when a number stands in the place of one of the other's."""
    return bool(claim.readings and wanted.readings) and all(
        any(not among(value, other.values) for value in one.values) for one, other in ((claim, wanted), (wanted, claim))
    )


def names_differ(names: frozenset[str], wanted: frozenset[str]) -> bool:
    """True for PS in the place of PQ, and for "third" in the place of "second"."""
    return bool(
        names
        and wanted
        and set(map(_sort_of_name, names - wanted)) & set(map(_sort_of_name, wanted - names)) - {"word"}
    )


def respelled(claim: Claim, wanted: Claim) -> str:
    """Write equal amounts as the reference does: the inference model takes 150 cm and 1.5 m for a contradiction."""
    text = claim.plain
    for reading in reversed(claim.readings):
        if twin := next((value for value in wanted.values if reading.value.same(value)), None):
            text = text[: reading.span[0]] + twin.text + text[reading.span[1] :]
    return text + "."


def _sort_of_name(name: str) -> str:
    return (
        "place"
        if name in ORDINALS
        else "number"
        if name.isdigit()
        else f"{len(name)} letters"
        if len(name) <= 3
        else "word"
    )


def _places(claim: Claim) -> set[str]:
    return {"first" if word in ("leftmost", "topmost") else word for word in claim.content}


@lru_cache(maxsize=256)
def _subject(claim: Claim) -> str:
    verb = _VERB.search(claim.plain)
    return re.sub(r"^(?:so|therefore|thus|hence),? ", "", claim.plain[: verb.start()].lower()) if verb else ""


def _fills_the_same_place(claim: Claim, wanted: Claim) -> bool:
    """ "The first is green circle" states "The first shape is a green circle", which the model does not see."""
    _, _, description = wanted.plain.partition(" is ")
    words = set(claim.content)
    is_placed = bool(description) and bool(claim.names.intersection(ORDINALS)) and claim.names == wanted.names
    return (
        is_placed
        and words <= set(wanted.content)
        and len(set(wanted.content) - words) <= 1
        and all(word in words for word in wanted.content[2:])
    )
