"""A run folder: `run.json` says what a model was asked and how, and `replies.jsonl` holds every raw reply."""

import hashlib
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlsplit

from crystal_bench.datasets.card import read_manifest
from crystal_bench.datasets.location import Location, hub_revision
from crystal_bench.datasets.references import fingerprint
from crystal_bench.errors import InputError, located, some_of
from crystal_bench.files import read_header
from crystal_bench.prompt import PROMPT
from crystal_bench.records import Prediction, Question
from crystal_bench.running.models.asking import ReplyLog
from crystal_bench.running.models.backend import Sampling, is_final, stored_prediction
from crystal_bench.running.models.keys import changed_settings, masked

logger = logging.getLogger(__name__)

RUN_FORMAT = 2
HEADER = "run.json"
REPLIES = "replies.jsonl"
PARTIAL_NOTE = "Partial run:"
NO_PICTURES_NOTE = "The model was asked without pictures."


_BY_SHARD = ("shard", "pictures")


# Some gateways take a token in the path.
_MAY_HOLD_A_KEY = re.compile(r"[^/]{16,}")


@dataclass(frozen=True, slots=True)
class StoredRun:
    """One folder or several shards. `ids` are the questions that were to be asked."""

    header: dict[str, Any]
    ids: set[str]
    predictions: list[Prediction]
    notes: list[str]


def run_replies(folder: Path) -> ReplyLog:
    return ReplyLog(folder / REPLIES, ("id", "sample"))


def samples_asked(header: Mapping[str, Any]) -> int:
    return int(header.get("samples", 1))


def common_settings(header: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that all shards of a run share."""
    return {name: value for name, value in header["settings"].items() if name not in _BY_SHARD}


def shard_folder(folder: Path, shard: tuple[int, int] | None) -> Path:
    return folder / "shard-{}-of-{}".format(*shard) if shard else folder


def run_folders(path: Path) -> list[Path]:
    """Return the folder if it is a run, or else its shards."""
    return [path] if (path / HEADER).is_file() else sorted(file.parent for file in path.glob(f"shard-*/{HEADER}"))


def read_run(folders: Sequence[Path]) -> StoredRun:
    headers = [read_header(folder / HEADER, RUN_FORMAT, ["settings", "references", "ids"]) for folder in folders]
    _check_one_run(folders, headers)
    samples = max(map(samples_asked, headers))
    ids = {key for header in headers for key in header["ids"]}
    records = {key: record for folder in folders for key, record in run_replies(folder).records.items()}
    notes = [] if headers[0]["settings"].get("images", True) else [NO_PICTURES_NOTE]
    if beyond := sum(sample >= samples for _, sample in records):
        notes.append(f"{beyond:,} further replies are stored and not scored. Run again with a higher --samples.")
    if len(ids) < (total := headers[0]["references"]["rows"]):
        notes.append(
            f"{PARTIAL_NOTE} {len(ids):,} of {total:,} questions, so its scores are not those of the whole set."
        )
    if any("temperature" in record.get("rejected_options", ()) for record in records.values() if is_final(record)):
        notes.append("The model rejected the temperature, and sampled at its own default.")
    turns = [(key, sample) for header in headers for key in header["ids"] for sample in range(samples)]
    return StoredRun(headers[0], ids, [_prediction(*turn, records.get(turn)) for turn in turns], notes)


def _prediction(key: str, sample: int, record: Mapping[str, Any] | None) -> Prediction:
    if record is None or not is_final(record):
        return Prediction(key, sample, finish="failed" if record else "missing")
    reply = stored_prediction(record)
    return replace(reply, id=key, sample=sample, usage=replace(reply.usage, latency=record.get("latency")))


def _check_one_run(folders: Sequence[Path], headers: list[dict[str, Any]]) -> None:
    for folder, header in zip(folders, headers, strict=True):
        if changed := changed_settings(common_settings(headers[0]), common_settings(header)):
            raise InputError(f"{folders[0]} and {folder} are not shards of one run: {'; '.join(changed)}.")
    counts = Counter(key for header in headers for key in header["ids"])
    if repeated := [key for key, count in counts.items() if count > 1]:
        raise InputError(f"The shards overlap: {some_of(repeated)} are in more than one. Keep the shards of one split.")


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
    max_image_edge: int | None = None
    """0 sends pictures as they are. None keeps the folder's bound, which is the default one at first."""
    batch_size: int | None = None
    """A local model's."""
    base_url: str | None = None


def run_header(
    plan: Plan, location: Location, references: Sequence[Question], questions: Sequence[Question], folder: Path
) -> dict[str, Any]:
    name = location.resolved()
    manifest = read_manifest(Path(name))
    settings = asdict(plan)
    prompt = settings.pop("prompt")
    # These may change between runs, so they are no settings.
    changeable = {name: settings.pop(name) for name in ("samples", "batch_size", "base_url")}
    if _MAY_HOLD_A_KEY.search(urlsplit(plan.base_url or "").path):
        changeable["base_url"] = None
    return {
        "format": RUN_FORMAT,
        "settings": {
            **masked(settings.pop("sampling")),
            **settings,
            "max_image_edge": plan.max_image_edge or None,
            "prompt_sha256": hashlib.sha256(prompt.encode()).hexdigest(),
            "dataset": fingerprint(references),
            "pictures": digest_pictures(questions, location) if plan.images else None,
        },
        **changeable,
        "prompt": prompt,
        "references": {
            **({"path": _path_from(folder, Path(name))} if Path(name).exists() else {"hub": name}),
            "split": location.split,
            **({"images": _path_from(folder, location.images)} if location.images else {}),
            "columns": [f"{field}={location.columns.names[field][0]}" for field in location.columns.named_by_user],
            "revision": manifest.revision if manifest else hub_revision(name),
            "rows": len(references),
        },
        "ids": [question.id for question in questions],
    }


def _path_from(folder: Path, target: Path) -> str:
    """Relative, so that a run and its data can move together."""
    try:
        return Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()
    except ValueError:
        # On Windows, no relative path leads to another drive.
        return target.resolve().as_posix()


def digest_pictures(questions: Sequence[Question], location: Location) -> str:
    """Reading them all first also finds a missing file before any call is paid for."""
    digests = []
    for question in questions:
        with located(f"{location.resolved()}: reference {question.id}"):
            digests.append(b"".join(hashlib.sha256(stored).digest() for stored in question.pictures()))
    if without := digests.count(b""):
        logger.warning(
            "%d of %d questions have no picture, and are asked as text. If they should have one, "
            "name its column with --reference-column image=COLUMN.",
            without,
            len(digests),
        )
    return hashlib.sha256(b"".join(digest or b"-" for digest in digests)).hexdigest()[:16]


def stratified(references: Sequence[Question], limit: int | None, seed: int) -> list[int]:
    """Return the positions of a seeded sample in which each source keeps its share, by largest remainder."""
    if limit is None or limit >= len(references):
        return list(range(len(references)))
    by_source = defaultdict(list)
    for position, reference in enumerate(references):
        by_source[reference.source].append(position)
    shares = {source: divmod(limit * len(positions), len(references)) for source, positions in by_source.items()}
    left_over = limit - sum(whole for whole, _ in shares.values())
    topped_up = sorted(shares, key=lambda source: -shares[source][1])[:left_over]
    random = Random(seed)
    drawn = (random.sample(by_source[source], whole + (source in topped_up)) for source, (whole, _) in shares.items())
    return sorted(position for positions in drawn for position in positions)


def read_shard(text: str) -> tuple[int, int]:
    """Shards may be counted from 1 or from 0: 0/n is the same shard as n/n."""
    found = re.fullmatch(r"(\d+)/([1-9]\d*)", text.strip())
    if not found or int(found[1]) > int(found[2]):
        raise InputError(f"--shard {text!r} must be i/n, such as 2/4.")
    return int(found[1]) or int(found[2]), int(found[2])
