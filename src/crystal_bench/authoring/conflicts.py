"""Tell steps that state the same fact from steps that only look alike."""

from collections.abc import Callable

from crystal_bench.encoding.entailment import Inference
from crystal_bench.scoring.verified.claims import Claim, among
from crystal_bench.scoring.verified.support import CONTRADICTION, is_denial, respelled, swapped_number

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
    if not (one.results or other.results):
        return swapped_number(one, other) is not None
    # Two calculations are one fact if they arrive at the same result, by whatever way.
    calculation, rest = (one, other) if one.results else (other, one)
    return not among(calculation.results[-1], rest.results[-1:] or rest.numbers)
