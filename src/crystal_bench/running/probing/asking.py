"""Ask every probe that has no saved reply yet."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.files import Journal, locked
from crystal_bench.images import question_pages
from crystal_bench.records import Question
from crystal_bench.reporting.probes import REPEAT, Trial
from crystal_bench.running.models.asking import Call, ask_all
from crystal_bench.running.models.backend import Backend, Outcome, Request, is_final
from crystal_bench.running.probing.changes import Change, NotApplicableError, change_for
from crystal_bench.running.probing.journal import PROBES, first_attempts, read_trials, stored_probes
from crystal_bench.running.run_folder import samples_asked, stratified
from crystal_bench.running.runs import Run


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
    settings, journal, attempts = header["settings"], Journal(folder / PROBES), first_attempts(run)
    if not journal.may_start_with("id"):
        raise InputError(f"{folder} already holds {PROBES}, from something else. Move it away.")
    ids = [run.references[position].id for position in stratified(run.references, limit, settings["seed"])]
    if not settings.get("images", True):
        attempts = {key: replace(one, question=replace(one.question, pictures=list)) for key, one in attempts.items()}
    by_source = defaultdict(list)
    for question in questions.values():
        by_source[question.source].append(question)

    def request(change: Change) -> Request:
        pictured = questions.get(change.picture_of or "")
        pictures = question_pages(pictured, settings.get("max_image_edge")) if pictured else []
        # A new sample number, or a fixed seed would hide the noise that the repeat is there to show.
        return Request(change.prompt, pictures, samples_asked(header))

    def keep(plan: tuple[str, str, Change], outcome: Outcome) -> None:
        journal.append({"id": plan[0], "test": plan[1], **asdict(plan[2]), **outcome.record()})

    with locked(folder):
        stored, calls = stored_probes(folder), []
        for test, key in ((test, key) for test in (REPEAT, *tests) for key in ids):
            if is_final(record := stored.get((key, test), {})):
                continue
            attempt = attempts[key]
            try:
                change = change_for(test, attempt, header["prompt"], by_source[attempt.question.source])
            except NotApplicableError as reason:
                planned: dict[str, Any] = {"not_applicable": str(reason)}
            else:
                planned = asdict(change)
                ask = partial(request, change)
                calls.append(Call((key, test, change), f"{key} ({test})", backend, ask, record.get("failures", 0)))
            # Written before the call, so that a probe which is stopped still counts what it has not asked.
            if not planned.items() <= record.items():
                journal.append({"id": key, "test": test, **planned})
        announce(len(calls))
        ask_all(calls, keep, concurrency, "Probing")
    wanted = set(ids)
    return [one for one in read_trials(folder, run) if one.test in (REPEAT, *tests) and one.first.question.id in wanted]
