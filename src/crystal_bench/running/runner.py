"""Ask a model every question that has no saved reply yet."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from crystal_bench.data.folder import read_manifest
from crystal_bench.data.hub_source import hub_revision
from crystal_bench.data.images import normalised
from crystal_bench.data.pictures import open_pictures
from crystal_bench.data.references import Location, fingerprint, load_references
from crystal_bench.errors import InputError
from crystal_bench.prompt import PROMPT, QUESTION_SLOT, build_prompt
from crystal_bench.records import Reference
from crystal_bench.running.backend import Backend, Sampling, as_they_finish
from crystal_bench.running.journal import Journal, claim_header, in_sole_use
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
    folder.mkdir(parents=True, exist_ok=True)
    with in_sole_use(folder):
        journal = Journal(folder / REPLIES)
        answered = {record["id"] for record in journal if "reply" in record}
        claim_header(folder / HEADER, _header(plan, location, references, positions), has_results=bool(answered))
        if not answered:
            # These can only be failures, perhaps under settings that have since been corrected.
            (folder / REPLIES).unlink(missing_ok=True)
        waiting = [position for position in positions if references[position].id not in answered]
        return folder, _ask_all(plan, backend, location, references, waiting, journal, concurrency) if waiting else 0


def _ask_all(
    plan: Plan,
    backend: Backend,
    location: Location,
    references: Sequence[Reference],
    waiting: list[int],
    journal: Journal,
    concurrency: int,
) -> int:
    pictures = open_pictures(location) if plan.images else lambda _: None

    def ask(position: int) -> dict[str, Any]:
        reference = references[position]
        try:
            image = pictures(position)
            picture = image and normalised(image)
        except InputError as error:
            raise InputError(f"{location.resolved()}: reference {reference.id}: {error}") from error
        record = {
            "id": reference.id,
            **backend.ask(build_prompt(reference.question, reference.choices, plan.prompt), picture),
        }
        # Saved by the worker itself, so a reply that arrives while the run is stopping is kept.
        journal.append(record)
        return record

    replies = failures = in_a_row = tokens = 0
    with tqdm(total=len(waiting), desc="Asking", unit="question", leave=False, disable=None) as bar:
        for record in as_they_finish(ask, waiting, concurrency):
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
    return len(waiting) - replies


def _header(plan: Plan, location: Location, references: Sequence[Reference], positions: list[int]) -> dict[str, Any]:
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
            "name": str(Path(name).resolve()) if Path(name).exists() else name,
            "split": location.split,
            "columns": [f"{field}={location.columns.names[field][0]}" for field in location.columns.named_by_user],
            "revision": manifest.revision if manifest else hub_revision(name),
            "rows": len(references),
        },
        "ids": [references[position].id for position in positions],
    }
