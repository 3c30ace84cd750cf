"""One sample's numbers, as pure functions of its alignment and its answer."""

from dataclasses import dataclass, replace

from crystal_bench.records import Alignment, Attempt, Graded, Parsed, Prediction, SampleScore
from crystal_bench.scoring.diagnosis import cause, diagnose, first_error, verified_f1, verified_precision
from crystal_bench.scoring.matching import align, kendall_share, match_f1

PAPER_ALPHA = 0.3

_STEP_SCORES = ("match_f1", "precision", "recall", "lis_ratio", "ordered_f1", "count_ceiling", "verified_f1")


@dataclass(frozen=True, slots=True)
class OrderWeight:
    """How order enters Ordered F1. `measure` is "lis" or "kendall"."""

    alpha: float = PAPER_ALPHA
    measure: str = "lis"


def measure(attempt: Attempt, chain: int | None, alignment: Alignment, order: OrderWeight) -> SampleScore:
    question, prediction, graded = attempt.question, attempt.prediction, attempt.graded
    scores = dict.fromkeys(_STEP_SCORES) if chain is None else _step_scores(alignment, order)
    return SampleScore(
        reference=question,
        status="judge_failed" if alignment.judging and alignment.judging.failed else graded.status,
        answer=attempt.parsed.answer,
        correct=graded.correct,
        exact_correct=graded.exact_correct,
        rule=graded.rule,
        diagnosis=diagnose(alignment, graded.correct if question.tolerance else graded.exact_correct),
        cut_steps=alignment.cut_steps,
        alignment=alignment,
        chain=chain,
        sample=prediction.sample or 0,
        response=prediction.text,
        usage=prediction.usage,
        found_by=attempt.parsed.found_by,
        first_error=first_error(alignment),
        checks={result.name: result.outcome for result in alignment.required},
        cause=cause(alignment),
        verified_precision=verified_precision(alignment),
        **scores,
    )


def rescore(sample: SampleScore, threshold: float, alpha: float) -> SampleScore:
    """Score a sample again with another τ and α, from its stored cosines."""
    old = sample.alignment
    alignment = replace(old, matches=align(old.predicted, old.reference, old.similarity, threshold).matches)
    attempt = Attempt(
        sample.reference,
        Prediction(sample.id, sample.sample, sample.response, usage=sample.usage),
        Parsed(list(old.predicted), sample.answer, sample.status, found_by=sample.found_by),
        Graded(sample.status, sample.correct, sample.exact_correct, sample.rule),
    )
    return measure(attempt, sample.chain, alignment, OrderWeight(alpha))


def _step_scores(alignment: Alignment, order: OrderWeight) -> dict[str, float | None]:
    matched, predicted, wanted = len(alignment.matches), len(alignment.predicted), len(alignment.reference)
    f1 = match_f1(alignment)
    lis_ratio = sum(match.in_order for match in alignment.matches) / matched if matched else 1.0
    in_order = lis_ratio if order.measure == "lis" else kendall_share([match.predicted for match in alignment.matches])
    return {
        "match_f1": f1,
        "precision": matched / predicted if predicted else 0.0,
        "recall": matched / wanted,
        "lis_ratio": lis_ratio,
        "ordered_f1": f1 * (1 - order.alpha * (1 - in_order)),
        "count_ceiling": 2 * min(predicted, wanted) / (predicted + wanted),
        "verified_f1": verified_f1(alignment),
    }
