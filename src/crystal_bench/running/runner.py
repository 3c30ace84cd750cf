"""Ask a model every question that has no saved reply yet."""

import hashlib
import logging
import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crystal_bench.data.folder import read_manifest
from crystal_bench.data.hub_source import hub_revision
from crystal_bench.data.location import Location
from crystal_bench.data.references import fingerprint, load_references
from crystal_bench.data.results import check_results_folder
from crystal_bench.errors import InputError
from crystal_bench.images import question_pages
from crystal_bench.inputs.predictions import read_usage
from crystal_bench.prompt import PROMPT, QUESTION_SLOT, build_prompt
from crystal_bench.records import Question
from crystal_bench.running.backend import Backend, Sampling, as_they_finish
from crystal_bench.running.journal import (
    Journal,
    check_not_foreign,
    check_same_settings,
    in_sole_use,
    read_header,
    write_header,
)
from crystal_bench.running.run_folder import (
    HEADER,
    REPLIES,
    RUN_FORMAT,
    call_of,
    run_folders,
    samples_asked,
    shard_folder,
)
from crystal_bench.running.selection import stratified

logger = logging.getLogger(__name__)

_FAILURES_IN_A_ROW = 100


@dataclass(frozen=True, slots=True)
class Plan:
    """All that decides which questions are asked, and how. `revision` is a local model's."""

    model: str
    revision: str | None
    sampling: Sampling
    prompt: str = PROMPT
    images: bool = True
    limit: int | None = None
    seed: int = 0
    shard: tuple[int, int] | None = None
    samples: int | None = None
    """Responses to each question. None keeps the folder's number, which is 1 at first."""


def run_model(plan: Plan, backend: Backend, location: Location, out: Path, concurrency: int) -> tuple[Path, int]:
    """Return the run's folder, and how many of its calls still have no reply."""
    if QUESTION_SLOT not in plan.prompt:
        raise InputError(f"The prompt must hold {QUESTION_SLOT}, where each question and its options go.")
    folder = _own_folder(out, plan)
    stored = read_header(folder / HEADER, RUN_FORMAT, ["settings"]) if (folder / HEADER).exists() else {}
    plan = replace(plan, samples=plan.samples or samples_asked(stored))
    references = _as_first_asked(load_references(location), stored)
    questions = _chosen(plan, references, location)
    header = _header(plan, location, references, questions, folder)
    folder.mkdir(parents=True, exist_ok=True)
    with in_sole_use(folder):
        journal = Journal(folder / REPLIES)
        answered = {call_of(record) for record in journal if "reply" in record}
        if answered:
            check_same_settings(folder / HEADER, header)
        else:
            # It can hold only failures, perhaps under settings that have since been corrected.
            (folder / REPLIES).unlink(missing_ok=True)
        write_header(folder / HEADER, header)

        def ask(call: tuple[Question, int]) -> dict[str, Any]:
            question, sample = call
            pictures = question_pages(question) if plan.images else []
            start = time.monotonic()
            outcome = backend.ask(build_prompt(question.text, question.choices, plan.prompt), pictures, sample)
            record = {"id": question.id, "sample": sample, **outcome, "latency": round(time.monotonic() - start, 3)}
            # Saved by the worker itself, so a reply that arrives while the run is stopping is kept.
            journal.append(record)
            return record

        calls = [(question, sample) for question in questions for sample in range(header["samples"])]
        waiting = [(question, sample) for question, sample in calls if (question.id, sample) not in answered]
        return folder, _count_unanswered(as_they_finish(ask, waiting, concurrency), len(waiting))


def _own_folder(out: Path, plan: Plan) -> Path:
    folder = shard_folder(out, plan.shard)
    if (out / HEADER).exists() if plan.shard else run_folders(out) not in ([], [out]):
        raise InputError(f"{out} holds a run made {'without' if plan.shard else 'with'} --shard. Use another folder.")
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


def _digest_pictures(questions: Sequence[Question], location: Location) -> str:
    """Reading them all first also finds a missing file before any call is paid for."""
    digests = []
    for question in questions:
        try:
            files = question.pictures() if question.pictures else []
        except InputError as error:
            raise InputError(f"{location.resolved()}: reference {question.id}: {error}") from error
        digests.append(b"".join(hashlib.sha256(stored).digest() for stored in files))
    if without := digests.count(b""):
        logger.warning(
            "%d of %d questions have no picture, and are asked as text. If they should have one, "
            "name its column with --reference-column image=COLUMN.",
            without,
            len(digests),
        )
    return hashlib.sha256(b"".join(digest or b"-" for digest in digests)).hexdigest()[:16]


def _count_unanswered(records: Iterable[dict[str, Any]], total: int) -> int:
    """Show progress as the records arrive, and give up during an outage."""
    replies = failures = in_a_row = tokens = 0
    with tqdm(total=total, desc="Asking", unit="call", leave=False, disable=None) as bar:
        for record in records:
            if "reply" in record:
                replies, in_a_row = replies + 1, 0
                tokens += read_usage(record["reply"]).completion_tokens or 0
            else:
                failures, in_a_row = failures + 1, in_a_row + 1
                if failures == 1:
                    logger.warning("The call for %s failed: %s", record["id"], record["error"])
            bar.set_postfix(failed=failures, tokens=tokens, refresh=False)
            bar.update()
            if in_a_row == _FAILURES_IN_A_ROW:
                logger.warning("Stopped after %d failures in a row.", in_a_row)
                break
    return total - replies


def _header(
    plan: Plan, location: Location, references: Sequence[Question], questions: Sequence[Question], folder: Path
) -> dict[str, Any]:
    name = location.resolved()
    manifest = read_manifest(Path(name))
    settings = asdict(plan)
    # The number of samples may change between runs, so it is no setting.
    prompt, samples = settings.pop("prompt"), settings.pop("samples")
    return {
        "format": RUN_FORMAT,
        "settings": {
            **settings.pop("sampling"),
            **settings,
            "prompt_sha256": hashlib.sha256(prompt.encode()).hexdigest(),
            "dataset": fingerprint(references),
            "pictures": _digest_pictures(questions, location) if plan.images else None,
        },
        "samples": samples,
        "prompt": prompt,
        "references": {
            # Relative, so that a run and its data can move together.
            **(
                {"path": Path(os.path.relpath(Path(name).resolve(), folder.resolve())).as_posix()}
                if Path(name).exists()
                else {"hub": name}
            ),
            "split": location.split,
            "columns": [f"{field}={location.columns.names[field][0]}" for field in location.columns.named_by_user],
            "revision": manifest.revision if manifest else hub_revision(name),
            "rows": len(references),
        },
        "ids": [question.id for question in questions],
    }
