"""Ask every probe that has no reply yet, and read the trials back from `probes.jsonl` in the run folder."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from crystal_bench.datasets.location import Location
from crystal_bench.errors import InputError
from crystal_bench.files import Journal, locked
from crystal_bench.images import question_pages
from crystal_bench.records import Attempt, Question
from crystal_bench.reporting.probes import REPEAT, Trial, trials_table
from crystal_bench.running.models.asking import Call, ReplyLog, ask_all
from crystal_bench.running.models.backend import Backend, Request, is_final, stored_prediction
from crystal_bench.running.probing.changes import Change, NotApplicableError, change_for, rotated
from crystal_bench.running.run_folder import samples_asked, stratified
from crystal_bench.running.runs import Run, open_run
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.grading.equivalence import chosen_options, gist, same_answer

PROBES = "probes.jsonl"


def probe_run(
    folder: Path,
    run: Run,
    header: Mapping[str, Any],
    questions: Mapping[str, Question],
    backend: Backend,
    tests: Sequence[str],
    limit: int | None,
    concurrency: int,
    announce: Callable[[int], None],
) -> list[Trial]:
    """`questions` is the whole dataset, which lends other pictures. `announce` is told the number of calls first."""
    settings = header["settings"]
    if not Journal(folder / PROBES).may_start_with("id"):
        raise InputError(f"{folder} already holds {PROBES}, from something else. Move it away.")
    chosen = [run.references[position] for position in stratified(run.references, limit, settings["seed"])]
    chosen = chosen if settings.get("images", True) else [replace(one, pictures=list) for one in chosen]
    attempts = _first_attempts(replace(run, references=chosen))
    by_source = defaultdict(list)
    for question in questions.values():
        by_source[question.source].append(question)

    def request(change: Change) -> Request:
        pictured = questions.get(change.picture_of or "")
        pictures = question_pages(pictured, settings.get("max_image_edge")) if pictured else []
        # A new sample number, or a fixed seed would hide the noise that the repeat is there to show.
        return Request(change.prompt, pictures, samples_asked(header))

    with locked(folder):
        log, calls, wanted = _probe_log(folder), [], [(key, test) for test in (REPEAT, *tests) for key in attempts]
        for probe in filterfalse(log.is_done, wanted):
            key, test = probe
            try:
                change = change_for(test, attempts[key], header["prompt"], by_source[attempts[key].question.source])
            except NotApplicableError as reason:
                planned: dict[str, Any] = {"not_applicable": str(reason)}
            else:
                planned = asdict(change)
                ask = partial(request, change)
                calls.append(Call((probe, planned), f"{key} ({test})", backend, ask, log.failures[probe]))
            # Written before the call, so that a probe which is stopped still counts what it has not asked.
            if not planned.items() <= log.records.get(probe, {}).items():
                log.append(probe, planned)
        announce(len(calls))
        ask_all(calls, lambda plan, outcome: log.append(plan[0], plan[1] | outcome.record()), concurrency, "Probing")
    return list(_trials(folder, {probe: log.records[probe] for probe in wanted}, attempts))


def _probe_log(folder: Path) -> ReplyLog:
    return ReplyLog(folder / PROBES, ("id", "test"))


def _first_attempts(run: Run) -> dict[str, Attempt]:
    """Of a question's several samples, the first is probed."""
    firsts = {prediction.id: prediction for prediction in run.predictions if not prediction.sample}
    return {question.id: to_attempt((question, firsts[question.id])) for question in run.references}


def read_trials(folder: Path, run: Run) -> list[Trial]:
    records = _probe_log(folder).records
    return list(_trials(folder, records, _first_attempts(run))) if records else []


def _trials(folder: Path, records: Mapping[Any, dict[str, Any]], attempts: Mapping[str, Attempt]) -> Iterator[Trial]:
    for (key, test), record in records.items():
        try:
            if key in attempts:
                yield _trial(test, attempts[key], record)
        except NotApplicableError as reason:
            raise InputError(f"Question {key} has changed since {folder} was probed: {reason}.") from None


def load_probes(folder: str | os.PathLike[str], references: str | None = None) -> Any:
    """Return what `crystal probe` stored, as a pandas DataFrame with a row for each question and test.

    `references` names the run's questions, if they have moved. `attrs["summary"]` has the figures of `--json`.
    """
    if not (Path(folder) / PROBES).is_file():
        raise InputError(f"{folder} has no {PROBES}. Write it with `crystal probe {folder}`.")
    return trials_table(read_trials(Path(folder), open_run([Path(folder)], Location(references))))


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
