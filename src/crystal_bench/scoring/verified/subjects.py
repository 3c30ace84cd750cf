"""Decide what a number is said of: the reference's own thing, or another."""

import math
import re
from collections.abc import Iterator, Sequence

from crystal_bench.answers.free_text import terms
from crystal_bench.records import StepCheck
from crystal_bench.scoring.verified.claims import Claim, Reading
from crystal_bench.scoring.verified.facts import Fact, Reference
from crystal_bench.scoring.verified.statements import Infer, contradicts, entails, names_differ
from crystal_bench.scoring.verified.values import Value

_SHARE_OF_A_SUBJECT = 0.6
_SHORT_SUBJECT = 3
_SAME_STATEMENT = 0.8
_LONGEST_COMPARISON = 12
_LOWER, _HIGHER = "lower|less|smaller|shorter|fewer", "higher|more|greater|larger|bigger|taller"
_COMPARISON = re.compile(rf"(?P<one>.+?) (?:is|has|was) (?:(?P<lower>{_LOWER})|{_HIGHER}) than (?P<other>.+)")
_COMPARES = re.compile(r"\b(?:than|more|less|fewer|by|times|\w+er|each|per|between|difference|total|sum|together)\b")


def is_said_of(reading: Reading, claim: Claim, fact: Fact, reference: Reference, infer: Infer) -> bool:
    """The reading has the fact's number. True if it is about the same thing too."""
    words, names = frozenset(reading.subject), fact.claim.names & fact.subject
    if reading.negated or names_differ(claim.names & words, names) or belongs_elsewhere(words, fact, reference):
        return False
    is_terse = words <= fact.subject and (bool(words) or not fact.subject or len(claim.readings) > 1)
    if is_terse or names & words:
        return True
    shared, is_rare = len(words & fact.subject), not reading.value.is_common
    are_statements = len(claim.readings) == len(fact.claim.readings) == 1 and not (
        claim.computes or fact.claim.computes
    )
    if are_statements and fact.kind != "worked":
        is_telling = bool(reading.value.unit) or (is_rare and shared > 0)
        return entails(claim, fact.claim, infer) or (is_telling and not contradicts(claim, fact.claim, infer))
    return is_on_its_subject(reading.value, words, fact)


def is_on_its_subject(value: Value, words: frozenset[str], fact: Fact) -> bool:
    """A small number needs most of the fact's words beside it. A rare one is seldom shared by chance."""
    shared = len(words & fact.subject)
    if value.is_common:
        return (
            shared > 0
            and shared >= _SHARE_OF_A_SUBJECT * min(len(words), len(fact.subject))
            and 3 * shared >= len(fact.subject)
        )
    return shared > 0 or fact.kind == "worked"


def belongs_elsewhere(words: frozenset[str], fact: Fact, reference: Reference) -> bool:
    """True where the words single out another of the reference's numbers, as when two names are swapped."""
    others = [one for one in reference.facts if one.value and fact.value and not one.value.same_size(fact.value)]
    for other in others:
        theirs, ours = (words & other.subject) - fact.subject, fact.subject - other.subject
        is_twin = len(ours) <= 2 and len(other.subject - fact.subject) <= 2
        is_telling = any(
            word in other.claim.names or sum(word in one.subject for one in others) == 1 for word in theirs
        )
        if theirs and not ours <= words and (is_twin or (is_telling and not ours & words)):
            return True
    return False


def misreading(reading: Reading, claim: Claim, reference: Reference, is_derived: bool, infer: Infer) -> str | None:
    """Describe the other value that the question or the reference gives to the very same thing."""
    if reading.negated or not reading.is_exact or claim.computes or claim.plans or claim.offers_alternatives:
        return None
    same = [
        (owner, theirs)
        for owner, other, theirs in _stated_values(reference, is_derived)
        if _may_be_rivals(claim, reading, other, theirs) and _is_same_thing(claim, reading, other, theirs, infer)
    ]
    if len({theirs.value.size for _, theirs in same}) != 1 or any(
        reading.value.same(theirs.value) for _, theirs in same
    ):
        return None
    owner, theirs = same[0]
    return f"says {reading.value.text}, the {owner} has {theirs.value.text}"


def comparison(claim: Claim, reference: Reference) -> StepCheck | None:
    """Hold "2021 is lower than 2017" against the two readings."""
    found = _COMPARISON.fullmatch(claim.plain.lower()) if len(claim.content) <= _LONGEST_COMPARISON else None
    if not found or claim.negates or claim.values or re.search(r"\b(?:if|whether|or)\b", found[0]):
        return None
    named = [(fact.claim.names & fact.subject, fact.value) for fact in reference.facts if fact.kind == "reading"]
    sides = [
        [value for names, value in named if names and value and names <= set(terms(found[side]).split())]
        for side in ("one", "other")
    ]
    if list(map(len, sides)) != [1, 1]:
        return None
    (one,), (other,) = sides
    if one.unit != other.unit or one.amount == other.amount:
        return None
    reason = f"the reference has {one.text} against {other.text}"
    if (one.amount < other.amount) == bool(found["lower"]):
        return StepCheck("verified", reason)
    return StepCheck("rejected", reason, kind="contradiction")


def other_measure(name: str, values: Sequence[Value], reference: Reference) -> str | None:
    """A segment or an angle with the figure's own letters is one thing, in any chain."""
    theirs, letters = reference.assignments.get(name, []), name.lstrip("∠")
    is_in_figure = len(name) > 1 and letters.isupper() and all(letter in reference.task.text for letter in letters)
    if not is_in_figure or len({value.size for value in theirs}) != 1:
        return None
    if any(value.same_size(theirs[0]) or math.isclose(value.size, theirs[0].size, rel_tol=0.02) for value in values):
        return None
    return f"has {name} = {values[0].text}, the reference has {theirs[0].text}"


def _stated_values(reference: Reference, is_derived: bool) -> Iterator[tuple[str, Claim, Reading]]:
    """A number that was worked out may be the same thing's later value, so the question cannot gainsay it."""
    for claim in () if is_derived else reference.task.claims:
        if not claim.equations and not claim.text.endswith("?"):
            yield from (("question", claim, reading) for reading in claim.readings if len(reading.subject) > 1)
    for claim in dict.fromkeys(fact.claim for fact in reference.facts if fact.kind not in ("given", "argument")):
        if not claim.equations:
            yield from (("reference", claim, reading) for reading in claim.readings)


def _may_be_rivals(claim: Claim, ours: Reading, other: Claim, theirs: Reading) -> bool:
    """Two numbers can gainsay each other only if each has a subject of its own, and both measure the same."""
    words, subject = frozenset(ours.subject), frozenset(theirs.subject)
    names = other.names & subject
    if theirs.negated or not theirs.is_exact or not words & subject or all(len(word) == 1 for word in subject):
        return False
    if not names <= words or (claim.names & words) - subject or not ours.value.measures_like(theirs.value):
        return False
    if any(
        sum(one.subject == own.subject for one in owner.readings) > 1 for owner, own in ((claim, ours), (other, theirs))
    ):
        return False
    both_count, both_have_units = ours.counts and theirs.counts, ours.value.unit and theirs.value.unit
    is_short = len(subject) <= _SHORT_SUBJECT
    return bool(names or both_have_units) or ours.counts == theirs.counts or (is_short and not both_count)


def _is_same_thing(claim: Claim, ours: Reading, other: Claim, theirs: Reading, infer: Infer) -> bool:
    words, subject = frozenset(ours.subject), frozenset(theirs.subject)
    is_named = bool(other.names & subject)
    if words <= subject:
        return (is_named and len(subject) <= _SHORT_SUBJECT + 1) or len(words) >= _SHARE_OF_A_SUBJECT * len(subject)
    are_short = len(claim.readings) == len(other.readings) == 1 and max(len(words), len(subject)) <= 2 * _SHORT_SUBJECT
    if not are_short or not (is_named or subject <= words) or _COMPARES.search(" ".join(words - subject)):
        return False
    # With the other's number in its place, it must be the other's own statement.
    start, end = ours.span
    return infer(claim.plain[:start] + theirs.value.text + claim.plain[end:], other.plain).entailment >= _SAME_STATEMENT
