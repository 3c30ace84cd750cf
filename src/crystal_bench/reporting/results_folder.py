"""Store scores and open them again: one JSON line for each sample, and the summary."""

import json
import shutil
from dataclasses import asdict, fields
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import numpy as np

from crystal_bench.errors import InputError
from crystal_bench.files import Journal, naming, read_header
from crystal_bench.records import (
    Alignment,
    CheckResult,
    Judging,
    Match,
    Question,
    Reading,
    RequiredCheck,
    SampleScore,
    StepCheck,
)
from crystal_bench.scoring.inputs.replies import read_usage
from crystal_bench.scoring.metrics import METRICS
from crystal_bench.scoring.summary import Scores, Summary, summarise

RESULTS_FORMAT = 2
SAMPLES = "samples.jsonl"
SUMMARY = "summary.json"

_UNFINISHED, _FINISHED = ".unfinished-results-", ".new-results"
_VERDICT_FIELDS = ("status", "answer", "correct", "exact_correct", "rule", "found_by", "diagnosis")
# These two stand in a row as the verdicts `correct` and `exact_correct`.
_ACCURACIES = ("accuracy", "exact_accuracy")


def sample_scores(sample: SampleScore) -> dict[str, Any]:
    """The flat part of a sample's row, which also fits a spreadsheet."""
    return {
        "id": sample.id,
        "source": sample.reference.source,
        "difficulty": sample.reference.difficulty,
        **{name: getattr(sample, name) for name in _VERDICT_FIELDS},
        **{key: one.of_sample(sample) for key, one in METRICS.items() if one.of_sample and key not in _ACCURACIES},
        "cut_steps": sample.cut_steps,
        "sample": sample.sample,
        "chain": sample.chain,
        "first_error": sample.first_error,
        # Positions count from 0, and the pages number steps from 1.
        "first_error_step": None if sample.first_error is None else sample.first_error + 1,
        "first_error_is_suspected": sample.first_error_is_suspected,
        "cause": sample.cause,
        **asdict(sample.usage),
    }


def sample_row(sample: SampleScore) -> dict[str, Any]:
    alignment, question = sample.alignment, sample.reference
    return {
        "format": RESULTS_FORMAT,
        **sample_scores(sample),
        "checks": sample.checks,
        "response": sample.response,
        "context": question.context,
        "question": question.question,
        "choices": list(question.choices),
        "answer_type": question.answer_type,
        "tolerance": question.tolerance,
        "gold": list(question.gold),
        "chains": list(map(list, question.chains)),
        "required_checks": dict(question.required_checks),
        "facts": list(question.facts),
        "table": list(map(list, question.table)),
        "difficulty_is_estimate": question.difficulty_is_estimate,
        "columns": dict(question.groups),
        "alignment": {
            "predicted": list(alignment.predicted),
            "reference": list(alignment.reference),
            "matches": [asdict(match) for match in alignment.matches],
            "missed": alignment.missed,
            "unsupported": alignment.unsupported,
            "predicted_checks": [asdict(check) for check in alignment.predicted_checks],
            "reference_checks": [asdict(check) for check in alignment.reference_checks],
            "required": [asdict(result) for result in alignment.required],
            "readings": [asdict(reading) for reading in alignment.readings],
            "judging": alignment.judging and asdict(alignment.judging),
        },
    }


def _stored_question(row: dict[str, Any]) -> Question:
    """Format 1 lacks the keys that are read with `get`."""
    steps, *other_chains = map(tuple, row.get("chains") or [row["alignment"]["reference"]])
    return Question(
        id=row["id"],
        steps=steps,
        gold=tuple(row["gold"]),
        question=row["question"],
        choices=tuple(row["choices"]),
        source=row["source"],
        difficulty=row["difficulty"],
        difficulty_is_estimate=row.get("difficulty_is_estimate", False),
        other_chains=tuple(other_chains),
        answer_type=row.get("answer_type"),
        context=row.get("context", ""),
        groups=row.get("columns", {}),
        required_checks=tuple(starmap(RequiredCheck, row.get("required_checks", {}).items())),
        tolerance=row.get("tolerance"),
        facts=tuple(row.get("facts", ())),
        table=tuple(map(tuple, row.get("table", ()))),
    )


def _stored_sample(row: dict[str, Any]) -> SampleScore:
    """Recover a sample with the scores that it was stored with. The cosines of unmatched pairs are not stored."""
    stored = row["alignment"]
    alignment = Alignment(
        tuple(stored["predicted"]),
        tuple(stored["reference"]),
        tuple(Match(**match) for match in stored["matches"]),
        np.zeros((0, 0)),
        tuple(map(_stored_check, stored["predicted_checks"])),
        tuple(map(_stored_check, stored["reference_checks"])),
        judging=Judging(**stored["judging"]) if stored.get("judging") else None,
        required=tuple(CheckResult(**result) for result in stored.get("required", ())),
        readings=tuple(Reading(**reading) for reading in stored.get("readings", ())),
    )
    scores = {field.name: row[field.name] for field in fields(SampleScore) if field.name in row}
    del scores["alignment"]
    if not alignment.is_checked:
        # Rules before 5 stored a diagnosis that rested on topics alone.
        scores["diagnosis"] = None
    return SampleScore(reference=_stored_question(row), alignment=alignment, usage=read_usage(row), **scores)


def _stored_check(stored: dict[str, Any]) -> StepCheck:
    """Rules before 5 also stored the weights behind their score. The score itself is stored beside them."""
    known = {field.name: stored[field.name] for field in fields(StepCheck) if field.name in stored}
    known["sentences"] = tuple(map(_stored_check, stored.get("sentences", ())))
    return StepCheck(**known)


def has_results(folder: Path) -> bool:
    return all(_current(folder, name).is_file() for name in (SAMPLES, SUMMARY))


def read_results(folder: Path) -> Scores:
    if not has_results(folder):
        raise InputError(f"{folder} has no {SAMPLES} and {SUMMARY}. Write them with `crystal score --out`.")
    summary = read_header(_current(folder, SUMMARY), RESULTS_FORMAT, ["signature", "notes"])
    samples = list(map(_stored_sample, Journal(_current(folder, SAMPLES))))
    if len(samples) != summary.get("samples", len(samples)):
        raise InputError(
            f"{folder / SAMPLES} has {len(samples)} whole lines, and its summary counts {summary['samples']} samples. "
            "Restore the file, with its last line break, or score the responses again."
        )
    del summary["format"]
    # A summary of format 1 lacks some counts, which follow from its samples.
    derived = summarise(samples, summary["signature"])
    return Scores(samples, cast(Summary, {**derived, **summary, "diagnoses": derived["diagnoses"]}))


def check_results_folder(folder: Path) -> None:
    """Refuse a folder in which results would overwrite a file that something else wrote."""
    for name, own_keys in ((SUMMARY, {"format", "signature", "match_f1"}), (SAMPLES, {"format", "alignment"})):
        if (folder / name).exists() and not own_keys <= _first_keys(folder / name):
            raise InputError(f"{folder} already holds {name}, from something else. Use another folder.")


def write_results(report: Scores, folder: Path) -> None:
    """Both files are written aside, and one rename makes them the results. So a kill leaves the old or the new."""
    check_results_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    _move_into_place(folder)
    for abandoned in folder.glob(f"{_UNFINISHED}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with naming(folder / SAMPLES), TemporaryDirectory(prefix=_UNFINISHED, dir=folder) as scratch:
        (staging := Path(scratch, _FINISHED)).mkdir()
        with (staging / SAMPLES).open("wb") as file:
            file.writelines(json.dumps(sample_row(sample)).encode() + b"\n" for sample in report.samples)
        (staging / SUMMARY).write_text(json.dumps({"format": RESULTS_FORMAT, **report.summary}, indent=2) + "\n")
        staging.rename(folder / _FINISHED)
    _move_into_place(folder)


def _current(folder: Path, name: str) -> Path:
    """After a kill, a file of the newest results may still be on its way into place."""
    return waiting if (waiting := folder / _FINISHED / name).exists() else folder / name


def _move_into_place(folder: Path) -> None:
    for name in (SAMPLES, SUMMARY):
        if (waiting := folder / _FINISHED / name).exists():
            waiting.replace(folder / name)
    shutil.rmtree(folder / _FINISHED, ignore_errors=True)


def _first_keys(path: Path) -> set[str]:
    with path.open("rb") as file:
        try:
            record = json.loads(file.readline() if path.suffix == ".jsonl" else file.read())
        except (ValueError, RecursionError):
            return set()
    return set(record) if isinstance(record, dict) else set()
