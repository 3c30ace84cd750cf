"""One sample's numbers, as pure functions of its alignment and its answer."""

from dataclasses import dataclass, replace

from crystal_bench.records import Alignment, Attempt, Finish, Parsed, Prediction, SampleScore, Status
from crystal_bench.scoring.diagnosis import cause, diagnose, first_error, verified_f1, verified_precision
from crystal_bench.scoring.matching import align, kendall_share, match_f1
from crystal_bench.scoring.parsing import parse_prediction

PAPER_ALPHA = 0.3

_STEP_SCORES = ("match_f1", "precision", "recall", "lis_ratio", "ordered_f1", "count_ceiling", "verified_f1")


@dataclass(frozen=True, slots=True)
class OrderWeight:
    """How order enters Ordered F1. `measure` is "lis" or "kendall"."""

    alpha: float = PAPER_ALPHA
    measure: str = "lis"


def measure(attempt: Attempt, chain: int | None, alignment: Alignment, order: OrderWeight) -> SampleScore:
    question, prediction = attempt.question, attempt.prediction
    scores = dict.fromkeys(_STEP_SCORES) if chain is None else _step_scores(alignment, order)
    return SampleScore(
        reference=question,
        status="judge_failed" if alignment.judging and alignment.judging.failed else attempt.status,
        answer=attempt.parsed.answer,
        correct=attempt.correct,
        exact_correct=attempt.exact_correct,
        rule=attempt.rule,
        diagnosis=diagnose(alignment, attempt.correct if question.tolerance else attempt.exact_correct),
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
    verdicts = sample.status, sample.correct, sample.exact_correct, sample.rule
    prediction = prediction_of(sample)
    attempt = Attempt(sample.reference, prediction, parse_prediction(prediction), *verdicts)
    return measure(attempt, sample.chain, alignment, OrderWeight(alpha))


def prediction_of(sample: SampleScore) -> Prediction:
    """Recover what a sample was scored from, with the steps and the answer as they were read then."""
    status: Status = "ok" if sample.status == "judge_failed" else sample.status
    parsed = Parsed(list(sample.alignment.predicted), sample.answer, status, found_by=sample.found_by)
    finish: Finish = "missing" if status == "missing" else "stop"
    return Prediction(sample.id, sample.sample, sample.response, parsed, finish, sample.usage)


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
