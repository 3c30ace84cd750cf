"""What a reader must know before trusting a summary's means."""

from collections.abc import Iterable, Iterator, Sequence

from crystal_bench.errors import some_of
from crystal_bench.records import IMPORTED_SOURCE_PREFIX, SAMPLE_SOURCE_PREFIX, Question, SampleScore
from crystal_bench.scoring.grading.gold import is_a_spreadsheet_error
from crystal_bench.scoring.metrics import cluster

SAMPLE_NOTE = "Measured on the built-in sample, not on the CRYSTAL benchmark."
TOPICS_NOTE = (
    "Only the steps' topics were compared, so a wrong fact still matches. To check facts, use --verify, or verify=True."
)


def notes(samples: Sequence[SampleScore], questions: Sequence[Sequence[SampleScore]]) -> list[str]:
    total = len(samples)
    counted = {
        "have no prediction and score 0": sum(sample.status == "missing" for sample in samples),
        "are failed calls and score 0": sum(sample.status == "failed" for sample in samples),
        "got no verdict from the judge, and are left out of accuracy": sum(
            sample.rule == "judge" and sample.correct is None for sample in samples
        ),
        "have an answer that took over 5 s of processor time to check, which counts as wrong": sum(
            sample.rule == "timeout" for sample in samples
        ),
        "have steps that were cut at the encoder's length limit": sum(sample.cut_steps > 0 for sample in samples),
    }
    return [
        *sample_note(sample.reference for sample in samples),
        *(f"{count:,} of {total:,} samples {what}." for what, count in counted.items() if count),
        *_gold_notes(samples),
        *judge_notes(samples),
        *_coverage_note(samples),
        *_clusters_note(samples, questions),
        *([TOPICS_NOTE] if any(map(_only_topics_were_compared, samples)) else []),
    ]


def _only_topics_were_compared(sample: SampleScore) -> bool:
    return sample.match_f1 is not None and sample.verified_f1 is None and not sample.alignment.judging


def sample_note(questions: Iterable[Question]) -> list[str]:
    sources = dict.fromkeys(row.source or "" for row in questions)
    imported = [
        name.removeprefix(IMPORTED_SOURCE_PREFIX) for name in sources if name.startswith(IMPORTED_SOURCE_PREFIX)
    ]
    return [
        *([SAMPLE_NOTE] if any(name.startswith(SAMPLE_SOURCE_PREFIX) for name in sources) else []),
        *(f"These scores are on {name}, not on the CRYSTAL benchmark." for name in imported),
    ]


def judge_notes(samples: Sequence[SampleScore]) -> list[str]:
    judged = [sample.alignment.judging for sample in samples if sample.alignment.judging]
    counted = {
        "got no usable reply from the step judge, and have no Verified F1 and no diagnosis": sum(
            one.failed for one in judged
        ),
        "were judged without a picture": sum(not one.pictures for one in judged),
    }
    return [f"{count:,} of {len(samples):,} samples {what}." for what, count in counted.items() if count]


def _gold_notes(samples: Sequence[SampleScore]) -> Iterator[str]:
    any_graded = any(sample.correct is not None for sample in samples)
    questions = [sample.reference for sample in samples if sample.correct is None and sample.rule != "judge"]
    if blank := [one.id for one in questions if not one.gold and (any_graded or one.question or not one.steps)]:
        yield (
            f"{len(blank):,} of {len(samples):,} samples have no gold answer and are left out of accuracy: "
            f"{some_of(dict.fromkeys(blank))}. A gold of NaN counts as none."
        )
    if errors := {one.id: one.gold[0] for one in questions if one.gold and is_a_spreadsheet_error(one.gold[0])}:
        yield (
            f"The gold answer of {len(errors):,} question(s) is an error value, such as {next(iter(errors.values()))}, "
            f"so they are left out of accuracy: {some_of(errors)}. Mend those cells."
        )
    if bad := dict.fromkeys(one.id for one in questions if one.gold and one.id not in errors):
        yield (
            f"The gold answer of {len(bad):,} question(s) is none of their options, so they are left out of accuracy: "
            f"{some_of(bad)}. Give the option's letter or text, and not its index."
        )


def _coverage_note(samples: Sequence[SampleScore]) -> list[str]:
    covered = sum(sample.chain is not None for sample in samples)
    if any(sample.chain is None and sample.alignment.is_checked for sample in samples):
        return [f"{len(samples) - covered:,} of {len(samples):,} samples have no reference steps, and so no F1."]
    if not covered:
        return ["No question has reference steps, so only answers are scored. --verify checks steps without them."]
    if covered < len(samples):
        return [f"Step metrics cover {covered:,} of {len(samples):,} samples. The others have no reference steps."]
    return []


def _clusters_note(samples: Sequence[SampleScore], questions: Sequence[Sequence[SampleScore]]) -> list[str]:
    distinct = len({cluster(first.reference) for first, *_ in questions})
    if distinct == len(samples):
        return []
    return [f"The {len(samples):,} samples answer {distinct:,} distinct questions, and the intervals rest on those."]
