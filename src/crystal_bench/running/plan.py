"""What a run asks and how, as `run.json` records it."""

import hashlib
import logging
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlsplit

from crystal_bench.datasets.card import read_manifest
from crystal_bench.datasets.location import Location, hub_revision
from crystal_bench.datasets.references import fingerprint
from crystal_bench.errors import InputError
from crystal_bench.prompt import PROMPT
from crystal_bench.records import Question
from crystal_bench.running.models.backend import Sampling
from crystal_bench.running.models.keys import masked
from crystal_bench.running.run_folder import RUN_FORMAT

logger = logging.getLogger(__name__)

# Some gateways take a token in the path.
_MAY_HOLD_A_KEY = re.compile(r"[^/]{16,}")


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
        try:
            files = question.pictures()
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
