"""Ask a model every question that has no saved reply yet."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crystal_bench.data.folder import read_manifest
from crystal_bench.data.hub_source import hub_revision
from crystal_bench.data.images import normalised
from crystal_bench.data.pictures import open_pictures
from crystal_bench.data.references import Location, fingerprint, load_references
from crystal_bench.data.results import check_results_folder
from crystal_bench.errors import InputError
from crystal_bench.prompt import PROMPT, QUESTION_SLOT, build_prompt
from crystal_bench.records import Reference
from crystal_bench.running.backend import Backend, Sampling, as_they_finish
from crystal_bench.running.journal import Journal, check_not_foreign, check_same_settings, in_sole_use, write_header
from crystal_bench.running.run_folder import HEADER, REPLIES, RUN_FORMAT, run_folders, shard_folder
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


def run_model(plan: Plan, backend: Backend, location: Location, out: Path, concurrency: int) -> tuple[Path, int]:
    """Return the run's folder, and how many of its questions still have no reply."""
    if QUESTION_SLOT not in plan.prompt:
        raise InputError(f"The prompt must hold {QUESTION_SLOT}, where each question and its options go.")
    references = load_references(location)
    positions = stratified(references, plan.limit, plan.seed)
    positions = positions[plan.shard[0] - 1 :: plan.shard[1]] if plan.shard else positions
    if not positions:
        raise InputError("This shard has no questions. Use fewer shards.")
    if blank := [references[position].id for position in positions if not references[position].question]:
        raise InputError(
            f"{location.resolved()}: reference {blank[0]} has no question to ask. Add a 'question' column."
        )
    folder = shard_folder(out, plan.shard)
    if (out / HEADER).exists() if plan.shard else run_folders(out) not in ([], [out]):
        raise InputError(f"{out} holds a run made {'without' if plan.shard else 'with'} --shard. Use another folder.")
    check_not_foreign(folder / HEADER, [REPLIES])
    check_results_folder(folder)
    picture = _picture_reader(location, references, plan.images)
    header = _header(plan, location, references, positions, folder)
    header["settings"]["pictures"] = _digest_pictures(map(picture, positions)) if plan.images else None
    folder.mkdir(parents=True, exist_ok=True)
    with in_sole_use(folder):
        journal = Journal(folder / REPLIES)
        answered = {record["id"] for record in journal if "reply" in record}
        if answered:
            check_same_settings(folder / HEADER, header)
        else:
            # It can hold only failures, perhaps under settings that have since been corrected.
            (folder / REPLIES).unlink(missing_ok=True)
        write_header(folder / HEADER, header)

        def ask(position: int) -> dict[str, Any]:
            row = references[position]
            prompt = build_prompt(row.question, row.choices, plan.prompt)
            record = {"id": row.id, **backend.ask(prompt, picture(position, normalised))}
            # Saved by the worker itself, so a reply that arrives while the run is stopping is kept.
            journal.append(record)
            return record

        waiting = [position for position in positions if references[position].id not in answered]
        return folder, _count_unanswered(as_they_finish(ask, waiting, concurrency), len(waiting))


def _picture_reader(location: Location, references: Sequence[Reference], images: bool) -> Callable[..., bytes | None]:
    pictures = open_pictures(location) if images else lambda _: None

    def picture(position: int, prepare: Callable[[bytes], bytes] = bytes) -> bytes | None:
        try:
            stored = pictures(position)
            return stored and prepare(stored)
        except InputError as error:
            raise InputError(f"{location.resolved()}: reference {references[position].id}: {error}") from error

    return picture


def _digest_pictures(pictures: Iterable[bytes | None]) -> str:
    """Reading them all first also finds a missing file before any call is paid for."""
    digests = [picture and hashlib.sha256(picture).digest() for picture in pictures]
    if without := digests.count(None):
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
    with tqdm(total=total, desc="Asking", unit="question", leave=False, disable=None) as bar:
        for record in records:
            if "reply" in record:
                replies, in_a_row = replies + 1, 0
                tokens += (record["reply"].get("usage") or {}).get("completion_tokens") or 0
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
    plan: Plan, location: Location, references: Sequence[Reference], positions: list[int], folder: Path
) -> dict[str, Any]:
    name = location.resolved()
    manifest = read_manifest(Path(name))
    settings = asdict(plan)
    prompt = settings.pop("prompt")
    return {
        "format": RUN_FORMAT,
        "settings": {
            **settings.pop("sampling"),
            **settings,
            "prompt_sha256": hashlib.sha256(prompt.encode()).hexdigest(),
            "dataset": fingerprint(references),
        },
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
        "ids": [references[position].id for position in positions],
    }
