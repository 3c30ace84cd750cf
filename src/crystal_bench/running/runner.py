"""Ask a model every question that has no saved reply yet."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from crystal_bench.datasets.location import Location
from crystal_bench.datasets.references import fingerprint, load_references
from crystal_bench.errors import InputError
from crystal_bench.files import Journal, check_not_foreign, locked, read_header, write_header
from crystal_bench.images import DEFAULT_SENT_EDGE, pixels, question_pages
from crystal_bench.prompt import QUESTION_SLOT, build_prompt
from crystal_bench.records import Question
from crystal_bench.reporting.results_folder import check_results_folder
from crystal_bench.running.models.asking import Call, ask_all
from crystal_bench.running.models.backend import Backend, Request, is_final
from crystal_bench.running.models.keys import changed_settings, check_same_settings
from crystal_bench.running.run_folder import (
    HEADER,
    REPLIES,
    RUN_FORMAT,
    Plan,
    common_settings,
    digest_pictures,
    run_folders,
    run_header,
    run_replies,
    samples_asked,
    shard_folder,
    stratified,
)
from crystal_bench.running.runs import Run, open_run

logger = logging.getLogger(__name__)

# Fewer may all have faults of their own.
_REJECTIONS_THAT_BLAME_THE_SETTINGS = 3
_CHARACTERS_IN_A_TOKEN = 4
_PIXELS_IN_A_TOKEN = 28 * 28


def run_model(plan: Plan, backend: Backend, location: Location, out: Path, concurrency: int) -> tuple[Path, int]:
    """Return the run's folder, and how many of its calls still have no reply."""
    if QUESTION_SLOT not in plan.prompt:
        raise InputError(f"The prompt must hold {QUESTION_SLOT}, where each question and its options go.")
    folder = _own_folder(out, plan)
    begun = {part: _stored_header(part) for part in run_folders(out) if _has_replies(part)}
    first = begun.get(folder) or next(iter(begun.values()), {})
    if plan.max_image_edge is None:
        edge = first["settings"].get("max_image_edge") if first else DEFAULT_SENT_EDGE
        plan = replace(plan, max_image_edge=edge)
    plan = replace(plan, samples=plan.samples or samples_asked(_stored_header(folder)))
    references = _as_first_asked(load_references(location), first)
    questions = _chosen(plan, references, location)
    header = run_header(plan, location, references, questions, folder)
    for sibling in sorted(begun.keys() - {folder}):
        check_same_settings(sibling, common_settings(begun[sibling]), common_settings(header))
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        stored = _stored_header(folder).get("settings", {})
        if has_replies := _has_replies(folder):
            check_same_settings(folder, stored, header["settings"])
        elif changed_settings(stored, header["settings"]):
            # It holds only failures, under settings that have since been corrected.
            (folder / REPLIES).unlink(missing_ok=True)
        write_header(folder / HEADER, header)
        log = run_replies(folder)
        calls = [
            Call(turn, one.id, backend, partial(_request, plan, one, sample), log.failures[turn])
            for one in (_longest_first(questions, plan) if backend.batch_size > 1 else questions)
            for sample in range(header["samples"])
            if not log.is_done(turn := (one.id, sample))
        ]
        tally = ask_all(calls, log.keep, concurrency, "Asking")
    if not has_replies and tally.kinds["own fault"] == tally.kinds.total() >= _REJECTIONS_THAT_BLAME_THE_SETTINGS:
        raise InputError(
            f"All {tally.kinds.total()} questions that were asked were rejected. Check the model's name, the key and "
            f"the options. The same command goes on with any others. The last error: {tally.last_error}"
        )
    return folder, len(calls) - tally.kinds["answered"] - tally.kinds["refused"]


def open_as_asked(folder: Path, location: Location) -> tuple[Run, dict[str, Any], dict[str, Question]]:
    """Return a run, its header, and its whole dataset by id. Its questions and pictures must be what they were."""
    if not (headers := list(map(_stored_header, run_folders(folder)))):
        raise InputError(f"{folder} is no folder from `crystal run`, so its model cannot be asked again.")
    run = open_run([folder], location)
    assert run.location
    references = _as_first_asked(load_references(run.location), headers[0])
    by_id, dataset = {question.id: question for question in references}, fingerprint(references)
    for header in headers:
        asked, settings = [by_id[key] for key in header["ids"]], header["settings"]
        pictures = digest_pictures(asked, run.location) if settings.get("images", True) else None
        now = {"dataset": dataset, "pictures": pictures}
        if changed := [name for name, digest in now.items() if settings.get(name) != digest]:
            raise InputError(f"{folder} was asked from {run.location.resolved()}, whose {changed[0]} changed since.")
    return replace(run, references=[by_id[question.id] for question in run.references]), headers[0], by_id


def _stored_header(folder: Path) -> dict[str, Any]:
    return read_header(folder / HEADER, RUN_FORMAT, ["settings"]) if (folder / HEADER).exists() else {}


def _has_replies(folder: Path) -> bool:
    return any(map(is_final, Journal(folder / REPLIES)))


def _request(plan: Plan, question: Question, sample: int) -> Request:
    pictures = question_pages(question, plan.max_image_edge) if plan.images else []
    return Request(build_prompt(question.text, question.choices, plan.prompt), pictures, sample)


def _longest_first(questions: Sequence[Question], plan: Plan) -> list[Question]:
    """Neighbours of like length need little padding, and a batch too large for the memory shows at once."""

    def tokens(question: Question) -> float:
        files = question.pictures() if plan.images else []
        text = build_prompt(question.text, question.choices, plan.prompt)
        return len(text) / _CHARACTERS_IN_A_TOKEN + sum(map(pixels, files)) / _PIXELS_IN_A_TOKEN

    return sorted(questions, key=tokens, reverse=True)


def _own_folder(out: Path, plan: Plan) -> Path:
    folder = shard_folder(out, plan.shard)
    if (out / HEADER).exists() if plan.shard else run_folders(out) not in ([], [out]):
        raise InputError(f"{out} holds a run made {'without' if plan.shard else 'with'} --shard. Use another folder.")
    for other in run_folders(out):
        if plan.shard and not other.name.endswith(f"-of-{plan.shard[1]}"):
            raise InputError(
                f"{out} holds {other.name}, of another split. Use that number of shards, or another folder."
            )
    check_not_foreign(folder / HEADER, [REPLIES])
    check_results_folder(folder)
    return folder


def _as_first_asked(references: list[Question], stored: dict[str, Any]) -> list[Question]:
    """A run of format 1 showed no context, so it goes on without."""
    bare = [replace(question, context="") for question in references]
    if bare == references or not stored or stored["settings"].get("dataset") != fingerprint(bare):
        return references
    logger.warning("This run began without the questions' context, and goes on so. To show it, use another folder.")
    return bare


def _chosen(plan: Plan, references: Sequence[Question], location: Location) -> list[Question]:
    questions = [references[position] for position in stratified(references, plan.limit, plan.seed)]
    questions = questions[plan.shard[0] - 1 :: plan.shard[1]] if plan.shard else questions
    if not questions:
        raise InputError("This shard has no questions. Use fewer shards.")
    if blank := [question.id for question in questions if not question.question]:
        raise InputError(
            f"{location.resolved()}: reference {blank[0]} has no question to ask. Add a 'question' column."
        )
    return questions
