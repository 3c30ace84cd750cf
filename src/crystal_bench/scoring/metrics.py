"""The one table of metrics. A new metric is a row here, and the function that the row names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from crystal_bench.records import Question, SampleScore
from crystal_bench.scoring.diagnosis import share_of_checks_done
from crystal_bench.scoring.grading.equivalence import same_answer
from crystal_bench.scoring.grading.gold import Gold, golds_of


@dataclass(frozen=True, slots=True)
class Metric:
    """A rate from 0 to 1. It has one of `of_sample` and `of_question`, which give None where it does not apply."""

    key: str
    label: str
    meaning: str
    of_sample: Callable[[SampleScore], float | None] | None = None
    of_question: Callable[[Sequence[SampleScore]], float | None] | None = None
    """Takes all of a question's samples, and is used only when there are several."""
    parts: Callable[[SampleScore], Sequence[float]] | None = None
    """Gives the values that are averaged, where a sample has several."""
    headline: bool = False
    """It is a column of breakdowns and leaderboards."""
    tested: bool = False
    """A comparison gives its interval, and a paired test."""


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
        votes[next((other for other in votes if same_answer(answer, other, question)), answer)] += count
    return list(votes.values())


def chance(questions: Sequence[Question]) -> float | None:
    """The accuracy of picking an option, or yes or no, at random, and of missing every other question."""
    shares = [_chance_of(golds_of(question)[0]) for question in questions]
    return fmean(shares) if any(shares) else None


def _chance_of(gold: Gold) -> float:
    """Options that only the picture shows cannot be counted."""
    options = len(gold.options) if all(gold.options) else 0
    ways = {"yes_no": 2, "choice": options, "choices": 2**options - 1}.get(gold.kind)
    return 1 / ways if ways else 0.0


METRICS = {
    metric.key: metric
    for metric in (
        Metric(
            "accuracy",
            "Accuracy",
            "The answer is right, within its row's tolerance. On CRYSTAL's rows that is the paper's 10%.",
            attrgetter("correct"),
            headline=True,
            tested=True,
        ),
        Metric(
            "exact_accuracy",
            "Exact accuracy",
            "The answer is right, and only its own rounding is allowed.",
            attrgetter("exact_correct"),
            headline=True,
            tested=True,
        ),
        Metric("pass_at_k", "Pass@k", "At least one of a question's samples is exactly right.", of_question=pass_at_k),
        Metric(
            "majority_accuracy",
            "Majority accuracy",
            "The commonest answer among a question's samples is exactly right.",
            of_question=majority_accuracy,
        ),
        Metric(
            "match_f1",
            "Match F1",
            "How far the steps cover the reference's topics, whether or not they are true.",
            attrgetter("match_f1"),
            headline=True,
            tested=True,
        ),
        Metric(
            "verified_f1",
            "Verified F1",
            "Match F1 for the steps that are confirmed. A false step halves it.",
            attrgetter("verified_f1"),
            headline=True,
            tested=True,
        ),
        Metric(
            "verified_precision",
            "Verified precision",
            "The share of the steps that are confirmed, among those that assert something.",
            attrgetter("verified_precision"),
            tested=True,
        ),
        Metric(
            "checks_done",
            "Checks done",
            "The share of required checks that the response makes, and gets right.",
            lambda sample: share_of_checks_done(sample.alignment),
            parts=lambda sample: [outcome == "done" for outcome in sample.checks.values()],
            headline=True,
            tested=True,
        ),
        Metric(
            "precision",
            "Precision",
            "The share of predicted steps that match a reference step's topic.",
            attrgetter("precision"),
            headline=True,
        ),
        Metric(
            "recall",
            "Recall",
            "The share of reference steps whose topic a predicted step matches.",
            attrgetter("recall"),
            headline=True,
        ),
        Metric(
            "lis_ratio",
            "LIS ratio",
            "The share of matched steps that keep the reference's order.",
            attrgetter("lis_ratio"),
        ),
        Metric(
            "ordered_f1",
            "Ordered F1",
            "Match F1, lowered where steps are out of order.",
            attrgetter("ordered_f1"),
            headline=True,
            tested=True,
        ),
        Metric(
            "count_ceiling",
            "Count ceiling",
            "The Match F1 that the step counts would give if every pair matched.",
            attrgetter("count_ceiling"),
        ),
    )
}


def by_question(samples: Sequence[SampleScore]) -> list[list[SampleScore]]:
    questions = defaultdict(list)
    for sample in samples:
        questions[sample.reference].append(sample)
    return list(questions.values())


def samples_per_question(questions: Sequence[Sequence[SampleScore]]) -> int:
    """Return k, or 1 if the questions differ in their number of samples."""
    counts = set(map(len, questions))
    return counts.pop() if len(counts) == 1 else 1


def cluster(question: Question) -> Hashable:
    """Copies of a question are one draw, whatever their ids. Without a chain, only a picture may tell two apart."""
    return (question.text, question.choices, question.gold, question.steps) if question.steps else question


def values_of(metric: Metric, samples: Sequence[SampleScore]) -> list[float]:
    """Return the values that one question's samples add to a metric's mean."""
    if metric.parts:
        return [float(value) for sample in samples for value in metric.parts(sample)]
    values = (
        map(metric.of_sample, samples) if metric.of_sample else [metric.of_question and metric.of_question(samples)]
    )
    return [float(value) for value in values if value is not None]


def clustered_values(metric: Metric, questions: Sequence[Sequence[SampleScore]]) -> dict[Hashable, list[float]]:
    """Return a metric's values, grouped into the independent draws that intervals and tests resample."""
    clusters: dict[Hashable, list[float]] = defaultdict(list)
    for samples in questions if metric.of_sample or samples_per_question(questions) > 1 else ():
        if known := values_of(metric, samples):
            clusters[cluster(samples[0].reference)] += known
    return clusters
