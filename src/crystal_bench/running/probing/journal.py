"""`probes.jsonl` in a run folder: what each test asked of each question, and every reply."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crystal_bench.datasets.location import Location
from crystal_bench.errors import InputError
from crystal_bench.files import Journal
from crystal_bench.records import Attempt
from crystal_bench.reporting.probes import Trial, trials_table
from crystal_bench.running.models.backend import is_final, stored_prediction
from crystal_bench.running.probing.changes import NotApplicableError, rotated
from crystal_bench.running.runs import Run, open_run
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.grading.comparing import chosen_options, gist, same_answer

PROBES = "probes.jsonl"


def stored_probes(folder: Path) -> dict[tuple[str, str], dict[str, Any]]:
    """Return the record that stands for each question and test: the final one, or else the latest."""
    records: dict[tuple[str, str], dict[str, Any]] = {}
    for record in Journal(folder / PROBES):
        if not is_final(earlier := records.get(key := (record["id"], record["test"]), {})):
            records[key] = record | {"failures": earlier.get("failures", 0) + ("error" in record)}
    return records


def first_attempts(run: Run) -> dict[str, Attempt]:
    """Of a question's several samples, the first is probed."""
    firsts = {prediction.id: prediction for prediction in run.predictions if not prediction.sample}
    return {question.id: to_attempt((question, firsts[question.id])) for question in run.references}


def read_trials(folder: Path, run: Run) -> Iterator[Trial]:
    records = stored_probes(folder)
    attempts = first_attempts(run) if records else {}
    for (key, test), record in records.items():
        if key not in attempts:
            continue
        try:
            yield _trial(test, attempts[key], record)
        except NotApplicableError as reason:
            raise InputError(f"Question {key} has changed since {folder} was probed: {reason}.") from None


def load_probes(folder: str | os.PathLike[str], references: str | None = None) -> Any:
    """Return what `crystal probe` stored, as a pandas DataFrame with a row for each question and test.

    `references` names the run's questions, if they have moved. `attrs["summary"]` has the figures of `--json`.
    """
    if not (Path(folder) / PROBES).is_file():
        raise InputError(f"{folder} has no {PROBES}. Write it with `crystal probe {folder}`.")
    return trials_table(list(read_trials(Path(folder), open_run([Path(folder)], Location(references)))))


def _trial(test: str, first: Attempt, record: dict[str, Any]) -> Trial:
    if "not_applicable" in record:
        return Trial(test, first, not_applicable=record["not_applicable"])
    reply, question = stored_prediction(record), first.question
    if reply.finish in ("failed", "refused"):
        return Trial(test, first, record["prompt"], record["detail"], may_be_retried=not is_final(record))
    again = to_attempt((rotated(question) if test == "options" else question, reply))
    return Trial(test, first, record["prompt"], record["detail"], again, changed=not _agree(first, again))


def _agree(first: Attempt, again: Attempt) -> bool:
    if first.exact_correct or again.exact_correct:
        return first.exact_correct == again.exact_correct
    picks = [chosen_options(one.parsed.answer, one.question) for one in (first, again)]
    if any(picks):
        return picks[0] == picks[1]
    one, other = (gist(attempt.parsed.answer, attempt.question) for attempt in (first, again))
    return same_answer(one, other, first.question)
