"""A run folder: `run.json` says how a model was asked, and `replies.jsonl` holds every raw reply."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.files import Journal, read_header
from crystal_bench.records import Prediction
from crystal_bench.running.models.keys import changed_settings
from crystal_bench.running.models.outcomes import is_final, stored_prediction

RUN_FORMAT = 2
HEADER = "run.json"
REPLIES = "replies.jsonl"
PARTIAL_NOTE = "Partial run:"
NO_PICTURES_NOTE = "The model was asked without pictures."

# A question's id, and which of its samples.
Turn = tuple[str, int]

_BY_SHARD = ("shard", "pictures")


@dataclass(frozen=True, slots=True)
class StoredRun:
    """One folder or several shards. `ids` are the questions that were to be asked."""

    header: dict[str, Any]
    ids: set[str]
    predictions: list[Prediction]
    notes: list[str]


def turn_of(record: dict[str, Any]) -> Turn:
    return record["id"], record.get("sample", 0)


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
    predictions: dict[Turn, Prediction] = {}
    rejected: set[str] = set()
    for record in (record for folder in folders for record in Journal(folder / REPLIES)):
        key, sample = turn = turn_of(record)
        if is_final(record):
            reply = stored_prediction(record)
            usage = replace(reply.usage, latency=record.get("latency"))
            predictions[turn] = replace(reply, id=key, sample=sample, usage=usage)
            rejected.update(record.get("rejected_options", ()))
        else:
            predictions.setdefault(turn, Prediction(key, sample, finish="failed"))
    notes = [] if headers[0]["settings"].get("images", True) else [NO_PICTURES_NOTE]
    if beyond := sum(sample >= samples for _, sample in predictions):
        notes.append(f"{beyond:,} further replies are stored and not scored. Run again with a higher --samples.")
    if len(ids) < (total := headers[0]["references"]["rows"]):
        notes.append(
            f"{PARTIAL_NOTE} {len(ids):,} of {total:,} questions, so its scores are not those of the whole set."
        )
    if "temperature" in rejected:
        notes.append("The model rejected the temperature, and sampled at its own default.")
    turns = [(key, sample) for header in headers for key in header["ids"] for sample in range(samples)]
    asked = [predictions.get(turn) or Prediction(*turn, finish="missing") for turn in turns]
    return StoredRun(headers[0], ids, asked, notes)


def _check_one_run(folders: Sequence[Path], headers: list[dict[str, Any]]) -> None:
    for folder, header in zip(folders, headers, strict=True):
        if changed := changed_settings(common_settings(headers[0]), common_settings(header)):
            raise InputError(f"{folders[0]} and {folder} are not shards of one run: {'; '.join(changed)}.")
    if repeated := [
        key for key, count in Counter(key for header in headers for key in header["ids"]).items() if count > 1
    ]:
        raise InputError(f"The shards overlap: {some_of(repeated)} are in more than one. Keep the shards of one split.")
