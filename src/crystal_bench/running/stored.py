"""Open stored results."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from crystal_bench.errors import InputError
from crystal_bench.reporting.report import Report
from crystal_bench.reporting.results_folder import RESULTS_FORMAT, SAMPLES, SUMMARY, results_path, stored_sample
from crystal_bench.running.models.journal import Journal, read_header
from crystal_bench.scoring.summary import Summary, summarise


def has_results(folder: Path) -> bool:
    return all(results_path(folder, name).is_file() for name in (SAMPLES, SUMMARY))


def read_results(folder: Path) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return the summary and the rows as they are stored."""
    summary = read_header(results_path(folder, SUMMARY), RESULTS_FORMAT, ["signature", "notes"])
    rows = list(Journal(results_path(folder, SAMPLES)))
    if len(rows) != summary.get("samples", len(rows)):
        raise InputError(
            f"{folder / SAMPLES} has {len(rows)} whole lines, and its summary counts {summary['samples']} samples. "
            "Restore the file, with its last line break, or score the responses again."
        )
    return summary, rows


def load_results(folder: str | os.PathLike[str]) -> Report:
    """Open what `crystal score --out` or `crystal run` stored. Nothing is scored again, and no model loads."""
    if not has_results(path := Path(folder)):
        raise InputError(f"{path} has no {SAMPLES} and {SUMMARY}. Write them with `crystal score --out`.")
    summary, rows = read_results(path)
    samples = list(map(stored_sample, rows))
    del summary["format"]
    # A summary of format 1 lacks some counts, which follow from its samples.
    derived: Mapping[str, Any] = summarise(samples, summary["signature"])
    return Report(samples, cast(Summary, {**derived, **summary, "diagnoses": derived["diagnoses"]}))
