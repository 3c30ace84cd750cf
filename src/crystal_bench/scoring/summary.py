"""The summary: its shape, in plain JSON values that print and store as they are, and how samples average into it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean
from typing import NotRequired, TypedDict, cast, get_args

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import CheckOutcome, Question, SampleScore
from crystal_bench.scoring.inputs.difficulty import LEVELS
from crystal_bench.scoring.metrics import METRICS, by_question, chance, clustered_values, samples_per_question
from crystal_bench.scoring.notes import notes
from crystal_bench.scoring.statistics import rate_intervals

_UNKNOWN = "unknown"
_THIRDS = ("first third", "middle third", "last third")

_Questions = Sequence[Sequence[SampleScore]]
_Values = dict[str, dict[Hashable, list[float]]]


class Means(TypedDict):
    """The scores of a set of samples. `scoring/metrics.py` defines each metric. One that no sample has is None."""

    samples: int
    """Responses scored, missing ones included."""
    samples_with_reference: int
    """Those whose question has a reference chain. The step metrics cover only these."""
    accuracy: float | None
    exact_accuracy: float | None
    match_f1: float | None
    precision: float | None
    recall: float | None
    lis_ratio: float | None
    ordered_f1: float | None
    count_ceiling: float | None
    verified_f1: NotRequired[float]
    verified_precision: NotRequired[float]
    """These two are present when steps were checked."""
    checks_done: NotRequired[float]
    """The share of all required checks that are done. Present when there are any, and steps were checked."""
    pass_at_k: NotRequired[float]
    majority_accuracy: NotRequired[float]
    """These two are present when each question has several samples."""
    chance: NotRequired[float]
    """The accuracy of guessing. Present when some questions have options, or ask for yes or no."""
    steps: float
    """The mean number of predicted steps, over the responses that were given."""


class Errors(TypedDict):
    """Where checked chains go wrong. Counts are of samples."""

    kinds: dict[str, int]
    """Samples with a step of each kind. One sample may have several."""
    shown: int
    """Samples with a step that was shown to be false."""
    suspected: int
    """Samples whose first error is a guess. Only results that were stored under rules 3 and 4 have any."""
    position: dict[str, int]
    """In which third of its chain the first error comes."""
    mean_position: float | None
    """The mean share of a chain's steps that come before its first shown error."""
    steps_unchecked: float
    """The share of predicted steps that are neither confirmed nor shown to be false."""


class JudgeTotals(TypedDict):
    responses: int
    failed: int
    prompt_tokens: int
    completion_tokens: int
    agreement: float | None
    """The share of steps on which all votes gave one outcome, averaged over responses. None with a single vote."""


class Summary(Means):
    questions: int
    samples_with_tolerance: int
    """Those for which `accuracy` can differ from `exact_accuracy`."""
    samples_per_question: int
    """The k of `pass_at_k`."""
    reference_steps: float | None
    """The mean length of the chains that were scored against."""
    cut_steps: int
    """Steps that were cut at the encoder's length limit."""
    intervals: dict[str, list[float]]
    """Each metric's 95% interval over questions, as [low, high]."""
    by_source: dict[str, Means]
    by_difficulty: dict[str, Means]
    estimated_difficulties: int
    """Samples whose difficulty is the paper's formula's estimate, and not a label from the data."""
    by_column: NotRequired[dict[str, dict[str, Means]]]
    """A breakdown for each column that `by` named."""
    diagnoses: dict[str, int]
    without_steps: int
    """Responses that have no steps. They get no diagnosis."""
    errors: NotRequired[Errors]
    """Present when steps were checked."""
    causes: NotRequired[dict[str, int]]
    """Samples by the cause of their first error. Present when steps were checked."""
    checks: NotRequired[dict[str, dict[str, int]]]
    """For each required check, the samples in which it is done, skipped and wrong."""
    readings: NotRequired[dict[str, int]]
    """How many values of the rows' tables were `read`, and how many of those were `right`."""
    step_judge: NotRequired[JudgeTotals]
    """Present when a step judge was used."""
    statuses: dict[str, int]
    tokens: NotRequired[dict[str, int]]
    """`prompt_tokens` and `completion_tokens` in all, if the responses came with counts."""
    model: NotRequired[str]
    partial: NotRequired[bool]
    """From a run folder: the model that was asked, and whether only some questions were."""
    without_pictures: NotRequired[bool]
    """Present for a run that was asked with the text alone."""
    notes: list[str]
    """What a reader must know before quoting a score."""
    signature: str
    """All that affects a score. Scores compare only when their signatures are equal."""


@dataclass(frozen=True)
class Scores:
    """The plain record of a scored run. `Report` adds the views."""

    samples: list[SampleScore]
    summary: Summary


def summarise(samples: Sequence[SampleScore], signature: str, by: Sequence[str] = ()) -> Summary:
    questions = by_question(samples)
    values = _values(questions)
    by_difficulty = _breakdown(questions, "difficulty")
    chain_lengths = [len(sample.alignment.reference) for sample in samples if sample.chain is not None]
    summary: Summary = {
        **_means(questions, values),  # type: ignore[typeddict-item]
        "questions": len(questions),
        "samples_with_tolerance": sum(
            bool(one.reference.tolerance or one.reference.has_the_papers_tolerance) for one in samples
        ),
        "samples_per_question": samples_per_question(questions),
        "reference_steps": fmean(chain_lengths) if chain_lengths else None,
        "cut_steps": sum(sample.cut_steps for sample in samples),
        "intervals": rate_intervals({key: clusters.values() for key, clusters in values.items() if clusters}),
        "by_source": _breakdown(questions, "source"),
        "by_difficulty": {name: by_difficulty[name] for name in (*LEVELS, *by_difficulty) if name in by_difficulty},
        "estimated_difficulties": sum(sample.reference.difficulty_is_estimate for sample in samples),
        "diagnoses": _counts(sample.diagnosis for sample in samples),
        "without_steps": sum(not sample.alignment.predicted for sample in samples),
        "statuses": _counts(sample.status for sample in samples),
        "notes": notes(samples, questions),
        "signature": signature,
    }
    if readings := [reading for sample in samples for reading in sample.alignment.readings]:
        summary["readings"] = {"read": len(readings), "right": sum(reading.is_right for reading in readings)}
    if values["verified_f1"] or values["verified_precision"]:
        summary["errors"] = _errors(samples)
        summary["causes"] = _counts(sample.cause for sample in samples)
    if values["checks_done"]:
        summary["checks"] = _checks(samples)
    if judged := [sample.alignment.judging for sample in samples if sample.alignment.judging]:
        agreements = [one.agreement for one in judged if one.agreement is not None]
        summary["step_judge"] = {
            "responses": len(judged),
            "failed": sum(one.failed for one in judged),
            "prompt_tokens": sum(one.prompt_tokens for one in judged),
            "completion_tokens": sum(one.completion_tokens for one in judged),
            "agreement": fmean(agreements) if agreements else None,
        }
    if by:
        summary["by_column"] = {column: _breakdown(questions, column) for column in by}
    if any(sample.usage.prompt_tokens or sample.usage.completion_tokens for sample in samples):
        summary["tokens"] = {
            "prompt_tokens": sum(sample.usage.prompt_tokens or 0 for sample in samples),
            "completion_tokens": sum(sample.usage.completion_tokens or 0 for sample in samples),
        }
    return summary


def breakdown_columns(wanted: Iterable[str], questions: Sequence[Question]) -> list[str]:
    """Return the columns under the names that the questions have for them, whatever case they were typed in."""
    wanted = [wanted] if isinstance(wanted, str) else list(wanted)
    if not wanted:
        return []
    present = dict.fromkeys(column for question in questions for column in _columns(question))
    by_lower = {column.casefold(): column for column in present}
    if absent := [column for column in wanted if column.strip().casefold() not in by_lower]:
        raise InputError(f"The references have no {absent[0]!r} column with values. They have {some_of(present, 20)}.")
    return [column if column in present else by_lower[column.strip().casefold()] for column in wanted]


def error_kinds(sample: SampleScore) -> list[str]:
    alignment = sample.alignment
    checks = (*alignment.predicted_checks, *alignment.reference_checks) if alignment.predicted else ()
    return list(dict.fromkeys(check.kind for check in checks if check.outcome == "rejected" and check.kind))


def third_of_the_error(sample: SampleScore) -> str | None:
    """Name the third of its chain in which a sample's first shown error comes."""
    if sample.first_error is None or sample.first_error_is_suspected:
        return None
    return _THIRDS[len(_THIRDS) * sample.first_error // len(sample.alignment.predicted)]


def _columns(question: Question) -> dict[str, str]:
    own = {
        "source": question.source,
        "difficulty": question.difficulty,
        "question": question.question,
        "answer_type": question.answer_type,
        "answer": " or ".join(question.gold),
    }
    return {name: value for name, value in own.items() if value} | dict(question.groups)


def _values(questions: _Questions) -> _Values:
    return {key: clustered_values(metric, questions) for key, metric in METRICS.items()}


def _means(questions: _Questions, values: _Values) -> Means:
    samples = list(chain(*questions))
    rates = {
        key: fmean(chain(*clusters.values())) if clusters else None
        for key, clusters in values.items()
        if clusters or key in Means.__required_keys__
    }
    if guessed := chance([sample.reference for sample in samples if sample.correct is not None]):
        rates["chance"] = guessed
    counts = {"samples": len(samples), "samples_with_reference": sum(sample.chain is not None for sample in samples)}
    lengths = [len(one.alignment.predicted) for one in samples if one.status not in ("missing", "failed")]
    return cast(Means, counts | rates | {"steps": fmean(lengths or [0])})


def _breakdown(questions: _Questions, column: str) -> dict[str, Means]:
    groups = defaultdict(list)
    for samples in questions:
        groups[_columns(samples[0].reference).get(column, _UNKNOWN)].append(samples)
    if set(groups) == {_UNKNOWN}:
        return {}
    return {name: _means(groups[name], _values(groups[name])) for name in sorted(groups)}


def _errors(samples: Sequence[SampleScore]) -> Errors:
    shown = (one for one in samples if not one.first_error_is_suspected)
    shares = [one.first_error / len(one.alignment.predicted) for one in shown if one.first_error is not None]
    thirds = Counter(map(third_of_the_error, samples))
    outcomes = [check.outcome for sample in samples for check in sample.alignment.predicted_checks]
    return {
        "kinds": _counts(kind for sample in samples for kind in error_kinds(sample)),
        "shown": len(shares),
        "suspected": sum(sample.first_error_is_suspected for sample in samples),
        "position": {name: thirds[name] for name in _THIRDS},
        "mean_position": fmean(shares) if shares else None,
        "steps_unchecked": outcomes.count("ignored") / len(outcomes) if outcomes else 0.0,
    }


def _checks(samples: Sequence[SampleScore]) -> dict[str, dict[str, int]]:
    counts: dict[str, dict[str, int]] = {}
    for name, outcome in chain.from_iterable(sample.checks.items() for sample in samples):
        counts.setdefault(name, dict.fromkeys(get_args(CheckOutcome), 0))[outcome] += 1
    return counts


def _counts(names: Iterable[str | None]) -> dict[str, int]:
    return dict(Counter(filter(None, names)).most_common())
