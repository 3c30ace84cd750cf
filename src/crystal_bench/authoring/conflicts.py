"""Tell steps that state the same fact from steps that only look alike."""

from collections.abc import Callable

from crystal_bench.encoding.entailment import Inference
from crystal_bench.scoring.verified.claims import Claim
from crystal_bench.scoring.verified.statements import CONTRADICTION, is_denial, names_differ, respelled, swapped_number
from crystal_bench.scoring.verified.values import Value, among

_FAINT_ENTAILMENT = 0.05
_NEARLY_THE_SAME_COSINE = 0.9


def questions_for_inference(one: Claim, other: Claim) -> list[tuple[str, str]]:
    """Return the (premise, hypothesis) pairs that `conflict` will ask about."""
    if one.plain == other.plain or one.computes or other.computes or _differ_by_rule(one, other):
        return []
    return [(respelled(one, other), other.text), (respelled(other, one), one.text)]


def conflict(one: Claim, other: Claim, cosine: float, infer: Callable[[tuple[str, str]], Inference]) -> bool:
    """True when two steps contradict each other, or neither says what the other does."""
    if one.plain == other.plain:
        return False
    judged = list(map(infer, questions_for_inference(one, other)))
    if not judged:
        return _differ_by_rule(one, other)
    is_unrelated = cosine < _NEARLY_THE_SAME_COSINE and all(way.entailment < _FAINT_ENTAILMENT for way in judged)
    return is_unrelated or any(way.contradiction >= CONTRADICTION for way in judged)


def _differ_by_rule(one: Claim, other: Claim) -> bool:
    if is_denial(one, other) or bool(one.fault) != bool(other.fault):
        return True
    results = _result(one), _result(other)
    if not any(results):
        return swapped_number(one, other) or names_differ(one.names, other.names)
    # Two calculations are one fact if they arrive at the same result, by whatever way.
    result, rest = (results[0], other) if results[0] else (results[1], one)
    return not (result and among(result, filter(None, [_result(rest)]) if all(results) else rest.values))


def _result(claim: Claim) -> Value | None:
    sides = [sides[-1] for sides in claim.equations if len(sides) > 1]
    amount = sides[-1].value() if sides and sides[-1] else None
    return None if amount is None else Value.computed(amount)
