"""One sample's numbers, as pure functions of its alignment and its answer."""

from dataclasses import dataclass, replace

from crystal_bench.answers import grade
from crystal_bench.records import Alignment, Diagnosis, Parsed, Reference, SampleScore, Status
from crystal_bench.scoring.matching import align, match_f1
from crystal_bench.scoring.order import kendall_share

PAPER_ALPHA = 0.3
SOUND_F1 = 0.7
PARTIAL_F1 = 0.4


@dataclass(frozen=True, slots=True)
class Graded:
    status: Status
    correct: bool | None = None
    exact_correct: bool | None = None
    rule: str | None = None


def grade_both_ways(parsed: Parsed, reference: Reference) -> Graded:
    if not reference.gold:
        return Graded("ok" if parsed.status == "no_answer" else parsed.status)
    question = (parsed.answer, reference.gold, reference.choices, reference.question)
    exact = grade(*question)
    lenient = grade(*question, tolerance=True) if not exact.correct and exact.rule in ("number", "maths") else exact
    return Graded(parsed.status, lenient.correct, exact.correct, exact.rule)


def diagnose(correct: bool, f1: float) -> Diagnosis:
    if correct:
        return "sound" if f1 >= SOUND_F1 else "partial" if f1 >= PARTIAL_F1 else "lucky guess"
    return "sound but wrong" if f1 >= SOUND_F1 else "failure"


def measure(
    reference: Reference, answer: str, graded: Graded, alignment: Alignment, alpha: float, order: str, cut_steps: int
) -> SampleScore:
    matched, predicted, wanted = len(alignment.matches), len(alignment.predicted), len(alignment.reference)
    f1 = match_f1(alignment)
    lis_ratio = sum(match.in_order for match in alignment.matches) / matched if matched else 1.0
    in_order = lis_ratio if order == "lis" else kendall_share([match.predicted for match in alignment.matches])
    return SampleScore(
        reference=reference,
        status=graded.status,
        answer=answer,
        correct=graded.correct,
        exact_correct=graded.exact_correct,
        rule=graded.rule,
        match_f1=f1,
        precision=matched / predicted if predicted else 0.0,
        recall=matched / wanted,
        lis_ratio=lis_ratio,
        ordered_f1=f1 * (1 - alpha * (1 - in_order)),
        count_ceiling=2 * min(predicted, wanted) / (predicted + wanted),
        verified_f1=None,
        diagnosis=None if graded.correct is None else diagnose(graded.correct, f1),
        cut_steps=cut_steps,
        alignment=alignment,
    )


def rescore(sample: SampleScore, threshold: float, alpha: float) -> SampleScore:
    """Score a sample again with another τ and α, from its stored cosines."""
    old = sample.alignment
    alignment = replace(old, matches=align(old.predicted, old.reference, old.similarity, threshold).matches)
    graded = Graded(sample.status, sample.correct, sample.exact_correct, sample.rule)
    return measure(sample.reference, sample.answer, graded, alignment, alpha, "lis", sample.cut_steps)
