"""One sample's numbers, as pure functions of its alignment and its answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from crystal_bench.answers import grade
from crystal_bench.records import Alignment, Diagnosis, Parsed, Reference, SampleScore, Status
from crystal_bench.scoring.matching import align, match_f1
from crystal_bench.scoring.order import kendall_share
from crystal_bench.scoring.verified import verified_f1

PAPER_ALPHA = 0.3
SOUND_F1 = 0.7
PARTIAL_F1 = 0.4


@dataclass(frozen=True, slots=True)
class Graded:
    status: Status
    correct: bool | None = None
    exact_correct: bool | None = None
    rule: str | None = None


class Judge(Protocol):
    name: str

    def decide(self, cases: Sequence[tuple[str, Sequence[str], str]]) -> list[bool | None]:
        """Return a verdict for each (question, gold, answer), or None where there is none."""


def _grade_both_ways(parsed: Parsed, reference: Reference) -> Graded:
    if not reference.gold:
        return Graded("ok" if parsed.status == "no_answer" else parsed.status)
    question = (parsed.answer, reference.gold, reference.choices, reference.question)
    exact = grade(*question)
    lenient = grade(*question, tolerance=True) if not exact.correct and exact.rule in ("number", "maths") else exact
    return Graded(parsed.status, lenient.correct, exact.correct, exact.rule)


def graded_with_judge(pairs: Sequence[tuple[Parsed, Reference]], judge: Judge | None) -> list[Graded]:
    """The judge sees only free-text answers that the rules reject."""
    graded = [_grade_both_ways(parsed, reference) for parsed, reference in pairs]
    open_cases = {
        position: (reference.question, reference.gold, parsed.answer)
        for position, (parsed, reference) in enumerate(pairs)
        if graded[position].rule == "text" and not graded[position].correct
    }
    if judge and open_cases:
        for position, verdict in zip(open_cases, judge.decide(list(open_cases.values())), strict=True):
            status = "judge_failed" if verdict is None else graded[position].status
            graded[position] = Graded(status, bool(verdict), bool(verdict), "judge")
    return graded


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
        verified_f1=verified_f1(alignment),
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
