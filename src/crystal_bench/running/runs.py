"""Open a RUN of any kind: a predictions file, a run folder or its shards, or a folder of stored results."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from crystal_bench.data.columns import PREDICTIONS, REFERENCES, Columns
from crystal_bench.data.location import Location
from crystal_bench.data.predictions import numbered_files, read_predictions
from crystal_bench.data.references import fingerprint, load_references
from crystal_bench.data.results import RESULTS_FORMAT, SAMPLES, SUMMARY, stored_pair
from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Prediction, Question, Report
from crystal_bench.running.journal import Journal, read_header
from crystal_bench.running.run_folder import PARTIAL_NOTE, read_run, run_folders
from crystal_bench.scoring import Scorer
from crystal_bench.summary import Summary


@dataclass(frozen=True, slots=True)
class Run:
    """`signature` is set for stored results, which may be set beside others only under the same one."""

    predictions: list[Prediction]
    references: list[Question]
    signature: str | None = None
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    def score(self, scorer: Scorer, by: Sequence[str] = ()) -> Report:
        report = scorer.score(self.predictions, self.references, by=by)
        summary = {**self.facts, **report.summary, "notes": self.notes + report.summary["notes"]}
        return replace(report, summary=cast(Summary, summary))

    @property
    def answered(self) -> set[str | None]:
        return {prediction.id for prediction in self.predictions if prediction.finish != "missing"}


def open_run(paths: Sequence[Path], location: Location, columns: Columns = PREDICTIONS) -> Run:
    """Several paths are the parts of one run."""
    if all(map(run_folders, paths)):
        return _from_run_folders([folder for path in paths for folder in run_folders(path)], location)
    if (
        len(paths) == 1
        and (paths[0] / SAMPLES).is_file()
        and (paths[0] / SUMMARY).is_file()
        and not numbered_files(paths[0])
    ):
        return _from_results(paths[0], location)
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"{absent[0]}: no such file or folder.")
    references = load_references(location)
    return Run([row for path in paths for row in read_predictions(path, references, columns)], references)


def check_comparable(runs: dict[str, Run], signature: str | None) -> None:
    """Refuse runs whose scores would not mean the same."""
    (first_name, first), *_ = runs.items()
    for name, run in runs.items():
        if signature and run.signature not in (None, signature):
            raise InputError(
                f"{name} was scored with another signature.\n  It has:   {run.signature}\n  Here it is: {signature}\n"
                "Pass the scoring options that it was made with, or give its predictions instead."
            )
        answered, expected = run.answered, first.answered
        if answered != expected or _content(run) != _content(first):
            odd = sorted(map(str, answered ^ expected))
            cause = f"{some_of(odd)} are in only one of them" if odd else "their references differ"
            raise InputError(
                f"{name} and {first_name} have different sample sets: {cause}. Use runs on the same questions. "
                'To score a lost question as 0, give it a row with an "error".'
            )


def _content(run: Run) -> object:
    return fingerprint(run.references), [question.other_chains for question in run.references]


def _from_run_folders(folders: list[Path], location: Location) -> Run:
    stored = read_run(folders)
    if location.name is None:
        location = _recorded_location(folders[0], stored.header["references"], location)
    references = load_references(location)
    if unknown := sorted(stored.ids - {reference.id for reference in references}):
        raise InputError(
            f"{folders[0]} has the ids {some_of(unknown)}, which {location.name} lacks. Pass its own --references."
        )
    notes = list(stored.notes)
    if fingerprint(references) != stored.header["settings"]["dataset"]:
        notes.append("The references differ from the ones that the model was asked from.")
    facts = {
        "model": stored.header["settings"]["model"],
        "partial": len(stored.ids) < len(references),
        "tokens": {"prompt_tokens": 0, "completion_tokens": 0},
    }
    return Run(
        stored.predictions, [reference for reference in references if reference.id in stored.ids], None, notes, facts
    )


def _recorded_location(folder: Path, recorded: dict[str, Any], given: Location) -> Location:
    name = recorded.get("hub") or os.path.normpath(folder.resolve() / recorded["path"])
    if "path" in recorded and not Path(name).exists():
        raise InputError(f"{folder} was asked from {name}, which is not there. Name the references with --references.")
    columns = given.columns if given.columns.named_by_user else REFERENCES.renamed(recorded["columns"])
    return Location(name, given.split or recorded["split"], columns)


def _from_results(folder: Path, location: Location) -> Run:
    summary = read_header(folder / SUMMARY, RESULTS_FORMAT, ["signature", "notes"])
    pairs = [stored_pair(row) for row in Journal(folder / SAMPLES)]
    references = list(dict.fromkeys(question for question, _ in pairs))
    if location.name:
        scored = {reference.id for reference in references}
        references = [row for row in load_references(location) if row.id in scored or not summary.get("partial")]
    predictions = [prediction for _, prediction in pairs]
    facts: dict[str, Any] = {name: summary[name] for name in ("model", "partial", "tokens") if name in summary}
    notes = [note for note in summary["notes"] if note.startswith(PARTIAL_NOTE)]
    return Run(predictions, references, summary["signature"], notes, facts)
