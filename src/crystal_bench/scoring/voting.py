"""Scores over a question's several samples, by the exact verdict."""

from collections import Counter
from collections.abc import Sequence

from crystal_bench.grading import grade
from crystal_bench.grading.gold import known_type
from crystal_bench.records import Question, SampleScore


def pass_at_k(samples: Sequence[SampleScore]) -> float | None:
    return float(any(sample.exact_correct for sample in samples)) if _all_have_a_verdict(samples) else None


def majority_accuracy(samples: Sequence[SampleScore]) -> float | None:
    """A sample without an answer has no vote. A tie between n answers earns 1/n, as breaking it at random would."""
    if not _all_have_a_verdict(samples):
        return None
    right = sum(bool(sample.exact_correct) for sample in samples)
    wrong = [sample.answer for sample in samples if sample.answer and not sample.exact_correct]
    if not right or right > len(wrong):
        return float(right > 0)
    votes = _votes(wrong, samples[0].reference)
    return 0.0 if max(votes) > right else 1 / (1 + votes.count(right))


def _all_have_a_verdict(samples: Sequence[SampleScore]) -> bool:
    return all(sample.exact_correct is not None for sample in samples)


def _votes(answers: Sequence[str], question: Question) -> list[int]:
    """Spellings of one answer vote together, as those of the right one do."""
    votes: Counter[str] = Counter()
    for answer, count in Counter(answers).items():
        votes[next((other for other in votes if _same(answer, other, question)), answer)] += count
    return list(votes.values())


def _same(one: str, other: str, question: Question) -> bool:
    return any(
        grade(answer, gold, question.choices, question.question, answer_type=known_type(question.answer_type)).correct
        for answer, gold in ((one, other), (other, one))
        if gold.strip()
    )
