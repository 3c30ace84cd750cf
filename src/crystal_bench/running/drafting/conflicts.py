"""Tell steps that state the same fact from steps that only look alike."""

import re
from collections.abc import Callable

from crystal_bench.scoring.checking.claims import Claim
from crystal_bench.scoring.checking.values import Value, among
from crystal_bench.scoring.encoding.reader import Inference, SentencePair
from crystal_bench.scoring.text.numerals import ORDINALS
from crystal_bench.scoring.text.vocabulary import NEGATIONS

_CONTRADICTION = 0.85
# Labels that the reader takes for one another: PQ and PS, 2018 and 2019, second and third.
_LABELS = (r"\b[A-Z]{2,3}\b", r"(?<!^)\b[A-HJ-Z]\b", r"\b(?:19|20)\d\d\b")
_FAINT_ENTAILMENT = 0.05
_NEARLY_THE_SAME_COSINE = 0.9


def questions_for_inference(one: Claim, other: Claim) -> list[SentencePair]:
    """Return the (premise, hypothesis) pairs that `conflict` will ask about."""
    if one.plain == other.plain or one.computes or other.computes or _differ_by_rule(one, other):
        return []
    return [(one.for_the_reader(other.values), other.text), (other.for_the_reader(one.values), one.text)]


def conflict(one: Claim, other: Claim, cosine: float, infer: Callable[[SentencePair], Inference | None]) -> bool:
    """True when two steps contradict each other, or neither says what the other does."""
    if one.plain == other.plain:
        return False
    judged = list(filter(None, map(infer, questions_for_inference(one, other))))
    if not judged:
        return _differ_by_rule(one, other)
    is_unrelated = cosine < _NEARLY_THE_SAME_COSINE and all(way.entailment < _FAINT_ENTAILMENT for way in judged)
    return is_unrelated or any(way.contradiction >= _CONTRADICTION for way in judged)


def _differ_by_rule(one: Claim, other: Claim) -> bool:
    differing = one.words ^ other.words
    if (one.negates != other.negates and differing <= NEGATIONS) or bool(one.fault) != bool(other.fault):
        return True
    results = _result(one), _result(other)
    if not any(results):
        return _each_has_its_own(one, other)
    # Two calculations are one fact if they arrive at the same result, by whatever way.
    result, rest = (results[0], other) if results[0] else (results[1], one)
    return not (result and among(result, filter(None, [_result(rest)]) if all(results) else rest.values))


def _each_has_its_own(one: Claim, other: Claim) -> bool:
    """True where a number or a label of one stands in the place of the other's."""
    labels = [[frozenset(re.findall(pattern, claim.plain)) for claim in (one, other)] for pattern in _LABELS]
    labels.append([claim.words.intersection(ORDINALS) for claim in (one, other)])
    return any(ours - theirs and theirs - ours for ours, theirs in labels) or all(
        any(not among(value, second.values) for value in first.values) for first, second in ((one, other), (other, one))
    )


def _result(claim: Claim) -> Value | None:
    sides = [equation.sides[-1] for equation in claim.equations if len(equation.sides) > 1]
    amount = sides[-1].value() if sides and sides[-1] else None
    return None if amount is None else Value(amount)
