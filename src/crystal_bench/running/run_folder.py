"""A run folder: `run.json` says how a model was asked, and `replies.jsonl` holds every raw reply."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crystal_bench.data.predictions import completion_prediction
from crystal_bench.errors import InputError, some_of
from crystal_bench.running.journal import Journal, read_header

RUN_FORMAT = 1
HEADER = "run.json"
REPLIES = "replies.jsonl"
PARTIAL_NOTE = "Partial run:"

_BY_SHARD = ("shard", "pictures")


@dataclass(frozen=True, slots=True)
class StoredRun:
    """One folder or several shards. `ids` are the questions that were to be asked."""

    header: dict[str, Any]
    ids: set[str]
    predictions: list[dict[str, Any]]
    tokens: dict[str, int]
    notes: list[str]


def shard_folder(folder: Path, shard: tuple[int, int] | None) -> Path:
    return folder / "shard-{}-of-{}".format(*shard) if shard else folder


def run_folders(path: Path) -> list[Path]:
    """Return the folder if it is a run, or else its shards."""
    return [path] if (path / HEADER).is_file() else sorted(file.parent for file in path.glob(f"shard-*/{HEADER}"))


def read_run(folders: Sequence[Path]) -> StoredRun:
    headers = [read_header(folder / HEADER, RUN_FORMAT, ["settings", "references", "ids"]) for folder in folders]
    _check_one_run(folders, headers)
    predictions: dict[str, dict[str, Any]] = {}
    tokens = Counter({"prompt_tokens": 0, "completion_tokens": 0})
    rejected: set[str] = set()
    for record in (record for folder in folders for record in Journal(folder / REPLIES)):
        if "reply" in record:
            predictions[record["id"]] = {"id": record["id"], **completion_prediction(record["reply"])}
            usage = record["reply"].get("usage") or {}
            tokens.update({name: usage[name] for name in tokens if isinstance(usage.get(name), int)})
            rejected.update(record.get("rejected_options", ()))
        else:
            predictions.setdefault(record["id"], record)
    ids = {key for header in headers for key in header["ids"]}
    notes = []
    if len(ids) < (total := headers[0]["references"]["rows"]):
        notes.append(
            f"{PARTIAL_NOTE} {len(ids):,} of {total:,} questions, so its scores are not those of the whole set."
        )
    if "temperature" in rejected:
        notes.append("The model rejected the temperature, and sampled at its own default.")
    return StoredRun(headers[0], ids, list(predictions.values()), dict(tokens), notes)


def _check_one_run(folders: Sequence[Path], headers: list[dict[str, Any]]) -> None:
    first = headers[0]["settings"]
    for folder, header in zip(folders, headers, strict=True):
        if changed := [
            name for name, value in first.items() if name not in _BY_SHARD and header["settings"].get(name) != value
        ]:
            raise InputError(f"{folder} and {folders[0]} are not shards of one run: they differ in {some_of(changed)}.")
    if repeated := [
        key for key, count in Counter(key for header in headers for key in header["ids"]).items() if count > 1
    ]:
        raise InputError(f"The shards overlap: {some_of(repeated)} are in more than one. Keep the shards of one split.")
