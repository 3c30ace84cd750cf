"""Open a RUN of any kind: a predictions file, a run folder or its shards, or a folder of stored results."""

import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

from crystal_bench.datasets.location import Location
from crystal_bench.datasets.prediction_files import numbered_files, read_predictions
from crystal_bench.datasets.references import load_references, was_asked_from
from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Prediction, Question
from crystal_bench.reporting.report import Report, load_results
from crystal_bench.reporting.results_folder import has_results
from crystal_bench.running.run_folder import NO_PICTURES_NOTE, PARTIAL_NOTE, read_run, run_folders
from crystal_bench.scorer import RULES_VERSION, Scorer
from crystal_bench.scoring.encoding.reader import DEFAULT_READER
from crystal_bench.scoring.inputs.columns import PREDICTIONS, REFERENCES, Columns
from crystal_bench.scoring.sample_score import prediction_of
from crystal_bench.scoring.summary import Summary, breakdown_columns, summarise


@dataclass(frozen=True, slots=True)
class Run:
    """`signature` is set for stored results, which may be set beside others only under the same one."""

    predictions: list[Prediction]
    references: list[Question]
    signature: str | None = None
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    stored: Report | None = None
    """The scores that its folder holds, which may be of other responses or references."""
    location: Location | None = None
    revision: str | None = None
    """Where the references came from, and their revision when the model was asked."""

    @classmethod
    def of(cls, report: Report) -> Self:
        summary: Mapping[str, Any] = report.summary
        references = list(dict.fromkeys(sample.reference for sample in report.samples))
        notes = [note for note in summary["notes"] if note.startswith((PARTIAL_NOTE, NO_PICTURES_NOTE))]
        facts = {name: summary[name] for name in ("model", "partial", "tokens", "without_pictures") if name in summary}
        return cls(list(map(prediction_of, report.samples)), references, summary["signature"], notes, facts, report)

    def score(self, scorer: Scorer, by: Sequence[str] = ()) -> Report:
        note = "These results were stored under older rules. They are scored anew from their stored steps."
        return self._with_facts(scorer.score(self.predictions, self.references, by=by), note)

    def as_stored(self, by: Sequence[str] = ()) -> Report:
        assert self.stored
        samples, signature = self.stored.samples, self.stored.summary["signature"]
        summary = summarise(samples, signature, breakdown_columns(by, self.references))
        note = "These are stored scores of older rules, so no scoring option applies. `crystal score` renews them."
        return self._with_facts(Report(samples, summary), note)

    def _with_facts(self, report: Report, note_if_older: str) -> Report:
        notes = [*self.notes, *[note_if_older] * _is_older(self.signature or ""), *report.summary["notes"]]
        return replace(report, summary=cast(Summary, {**self.facts, **report.summary, "notes": notes}))

    @property
    def answered(self) -> set[str | None]:
        return {prediction.id for prediction in self.predictions if prediction.finish != "missing"}


def open_run(paths: Sequence[Path], location: Location, columns: Columns = PREDICTIONS) -> Run:
    """Several paths are the parts of one run."""
    if all(map(run_folders, paths)):
        run = _from_run_folders([folder for path in paths for folder in run_folders(path)], location)
        # A run folder's results may be absent or damaged. They follow from its replies.
        with suppress(InputError):
            return replace(run, stored=load_results(paths[0])) if len(paths) == 1 else run
        return run
    if len(paths) == 1 and has_results(paths[0]) and not numbered_files(paths[0]):
        return _from_results(paths[0], location)
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"{absent[0]}: no such file or folder.")
    references = load_references(location)
    notes: list[str] = []
    rows = [row for path in paths for row in read_predictions(path, references, columns, say=notes.append)]
    return Run(rows, references, notes=notes, location=location)


def score_together(
    runs: dict[str, Run], make_scorer: Callable[[bool], Scorer], has_options: bool, by: Sequence[str] = ()
) -> tuple[dict[str, Report], Scorer]:
    """The one rule for when stored scores stand. `make_scorer` is told whether to add checking to the user's options.

    They stand if all runs have them under one signature, and either no option asks for another or their rules are
    older. Otherwise all runs are scored now, and without options they are checked if any stored one was.
    """
    stored = [run.stored.summary["signature"] for run in runs.values() if run.stored and _still_fits(run.stored, run)]
    was_verified = any(f"|verify:{DEFAULT_READER}@" in signature for signature in stored)
    scorer = make_scorer(was_verified and len(stored) < len(runs) and not has_options)
    scorer = scorer.for_questions(question for run in runs.values() for question in run.references)
    shared = stored[0] if stored and stored == stored[:1] * len(runs) else None
    if shared and shared != scorer.signature and (not has_options or _is_older(shared)):
        check_comparable(runs, shared)
        return {name: run.as_stored(by) for name, run in runs.items()}, scorer
    check_comparable(runs, scorer.signature)
    return {name: run.score(scorer, by) for name, run in runs.items()}, scorer


def _still_fits(stored: Report, run: Run) -> bool:
    """Results of older rules stand only where the raw replies are not at hand to be read anew."""
    if _is_older(stored.summary["signature"]):
        return run.signature is not None
    scored = Counter((one.id, one.sample, one.response) for one in stored.samples)
    has_all = scored == Counter((one.id, one.sample, one.text) for one in run.predictions)
    return has_all and {sample.reference for sample in stored.samples} == set(run.references)


def check_comparable(runs: dict[str, Run], signature: str | None) -> None:
    """Refuse runs whose scores would not mean the same."""
    (first_name, first), *_ = runs.items()
    for name, run in runs.items():
        if signature and run.signature not in (None, signature):
            own, here = (set(str(one).split("|")) for one in (run.signature, signature))
            raise InputError(
                f"{name} was scored with another signature: it has {', '.join(sorted(own - here))}, and here that is "
                f"{', '.join(sorted(here - own))}. Score all runs with the same options, using `crystal score --out`."
            )
        answered, expected = run.answered, first.answered
        if answered != expected or _content(run) != _content(first):
            odd = sorted(map(str, answered ^ expected))
            cause = f"{some_of(odd)} are in only one of them" if odd else "their references differ"
            raise InputError(
                f"{name} and {first_name} have different sample sets: {cause}. Use runs on the same questions. "
                'To score a lost question as 0, give it a row with an "error".'
            )


def _content(run: Run) -> set[Question]:
    """All that a score rests on."""
    return {replace(one, difficulty=None, difficulty_is_estimate=False, groups={}) for one in run.references}


def _from_run_folders(folders: list[Path], location: Location) -> Run:
    stored = read_run(folders)
    is_named = location.name is not None
    if not is_named:
        location = _recorded_location(folders[0], stored.header["references"], location)
    references = load_references(location)
    if unknown := sorted(stored.ids - {reference.id for reference in references}):
        raise InputError(
            f"{folders[0]} has the ids {some_of(unknown)}, which {location.name} lacks. Pass its own --references."
        )
    notes = list(stored.notes)
    settings = stored.header["settings"]
    if not was_asked_from(references, settings["dataset"]):
        if not is_named:
            raise InputError(
                f"{location.name} has changed since {folders[0]} was asked from it. Restore it, "
                f"or score against it as it is now with --references {location.name}."
            )
        notes.append("The references differ from the ones that the model was asked from.")
    facts = {
        "model": settings["model"],
        **({} if settings.get("images", True) else {"without_pictures": True}),
        "partial": len(stored.ids) < len(references),
        "tokens": {"prompt_tokens": 0, "completion_tokens": 0},
    }
    asked = [reference for reference in references if reference.id in stored.ids]
    revision = stored.header["references"].get("revision")
    return Run(stored.predictions, asked, None, notes, facts, location=location, revision=revision)


def _is_older(signature: str) -> bool:
    version = re.search(r"\|rules:(\d+)", signature)
    return version is not None and int(version[1]) < RULES_VERSION


def _recorded_location(folder: Path, recorded: dict[str, Any], given: Location) -> Location:
    name = recorded.get("hub") or os.path.normpath(folder.resolve() / recorded["path"])
    if "path" in recorded and not Path(name).exists():
        raise InputError(f"{folder} was asked from {name}, which is not there. Name the references with --references.")
    columns = given.columns if given.columns.named_by_user else REFERENCES.renamed(recorded["columns"])
    images = given.images or (folder / recorded["images"] if "images" in recorded else None)
    return Location(name, given.split or recorded["split"], columns, images)


def _from_results(folder: Path, location: Location) -> Run:
    run = Run.of(load_results(folder))
    if not location.name:
        return run
    scored = {reference.id for reference in run.references}
    references = [row for row in load_references(location) if row.id in scored or not run.facts.get("partial")]
    return replace(run, references=references, location=location)
