"""Store a report: one JSON line for each sample, and the summary."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.files import staged
from crystal_bench.records import Parsed, Reference, Report, SampleScore, Status

RESULTS_FORMAT = 1
SAMPLES = "samples.jsonl"
SUMMARY = "summary.json"

_SCORE_FIELDS = (
    *("status", "answer", "correct", "exact_correct", "rule", "diagnosis", "match_f1", "precision", "recall"),
    *("lis_ratio", "ordered_f1", "count_ceiling", "verified_f1", "cut_steps"),
)


def sample_scores(sample: SampleScore) -> dict[str, Any]:
    """The flat part of a sample's row, which also fits a spreadsheet."""
    reference = sample.reference
    return {
        "id": reference.id,
        "source": reference.source,
        "difficulty": reference.difficulty,
        **{name: getattr(sample, name) for name in _SCORE_FIELDS},
    }


def sample_row(sample: SampleScore) -> dict[str, Any]:
    alignment = sample.alignment
    return {
        "format": RESULTS_FORMAT,
        **sample_scores(sample),
        "question": sample.reference.question,
        "choices": list(sample.reference.choices),
        "gold": list(sample.reference.gold),
        "alignment": {
            "predicted": list(alignment.predicted),
            "reference": list(alignment.reference),
            "matches": [asdict(match) for match in alignment.matches],
            "missed": alignment.missed,
            "unsupported": alignment.unsupported,
            "predicted_checks": [asdict(check) for check in alignment.predicted_checks],
            "reference_checks": [asdict(check) for check in alignment.reference_checks],
        },
    }


def stored_pair(row: dict[str, Any]) -> tuple[Parsed, Reference]:
    """Recover from a stored row what it was scored from."""
    steps, gold, choices = tuple(row["alignment"]["reference"]), tuple(row["gold"]), tuple(row["choices"])
    reference = Reference(row["id"], steps, gold, row["question"], choices, row["source"], row["difficulty"])
    status: Status = "ok" if row["status"] == "judge_failed" else row["status"]
    return Parsed(row["alignment"]["predicted"], row["answer"], status), reference


def check_results_folder(folder: Path) -> None:
    """Refuse a folder in which results would overwrite a file that something else wrote."""
    for name, own_keys in ((SUMMARY, {"format", "signature", "match_f1"}), (SAMPLES, {"format", "alignment"})):
        if (folder / name).exists() and not own_keys <= _first_keys(folder / name):
            raise InputError(f"{folder} already holds {name}, from something else. Use another folder.")


def write_results(report: Report, folder: Path) -> None:
    """The summary leaves first and arrives last, so it never stands beside another scoring's samples."""
    check_results_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    summary = json.dumps({"format": RESULTS_FORMAT, **report.summary}, indent=2) + "\n"
    rows = (json.dumps(sample_row(sample)) + "\n" for sample in report.samples)
    with staged(folder / SUMMARY, summary), staged(folder / SAMPLES, rows):
        (folder / SUMMARY).unlink(missing_ok=True)


def _first_keys(path: Path) -> set[str]:
    with path.open("rb") as file:
        try:
            record = json.loads(file.readline() if path.suffix == ".jsonl" else file.read())
        except (ValueError, RecursionError):
            return set()
    return set(record) if isinstance(record, dict) else set()
