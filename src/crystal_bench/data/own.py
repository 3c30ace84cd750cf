"""Check a team's own questions, and build them into a dataset folder."""

import hashlib
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from crystal_bench.answers import grade
from crystal_bench.data.columns import REFERENCES, Columns, Row
from crystal_bench.data.folder import read_manifest
from crystal_bench.data.images import image_bytes, normalised
from crystal_bench.data.references import check_references, doubtful_date, row_reference, stream_split
from crystal_bench.data.schema import REVIEW_STATES, Statistics, dataset_row, features
from crystal_bench.data.tables import read_table
from crystal_bench.data.writer import Origin, write_dataset
from crystal_bench.errors import InputError, some_of
from crystal_bench.prompt import MAX_OPTIONS
from crystal_bench.records import Reference

logger = logging.getLogger(__name__)

_BUILT_COLUMNS = replace(REFERENCES, names={**REFERENCES.names, "complexity": ("complexity",)})


@dataclass(frozen=True, slots=True)
class OwnData:
    path: Path
    images: Path
    rows: list[Row]


def read_own(path: Path, columns: Columns, images: Path | None = None) -> OwnData:
    """Image names are relative to `images`, or else to the file's folder."""
    table = read_table(path, columns)
    if table.unused_columns:
        logger.warning("%s: the columns %s are not part of the dataset.", path.name, some_of(table.unused_columns, 12))
    if images and not any(row.values.get("image") for row in table.rows):
        raise InputError(
            f"{path}: no row names an image. Add an 'image' column, or name it with {columns.flag} image=COLUMN."
        )
    return OwnData(path, images or path.parent, table.rows)


def check_own(data: OwnData) -> tuple[Statistics, list[str]]:
    """Return the good rows' statistics, and every problem in the file's order."""
    statistics = Statistics()
    problems = check_references(data.rows)[1]
    for position, row in enumerate(data.rows):
        faults = list(_faults(row, position, data))
        problems += [f"{row.place}: {fault}" for fault in faults]
    bad_places = {problem.partition(": ")[0] for problem in problems}
    for position, row in enumerate(data.rows):
        if row.place not in bad_places:
            statistics.add(_dataset_row(row, position, b"-" if row.values.get("image") else None))
    order = {row.place: position for position, row in enumerate(data.rows)}
    return statistics, sorted(problems, key=lambda problem: order.get(problem.partition(": ")[0], 0))


def build_own(data: OwnData, folder: Path, split: str = "test") -> dict[str, Statistics]:
    """Replace one split of the folder, and keep its others."""
    if not re.fullmatch(r"\w+", split, re.ASCII) or split == "all":
        raise InputError(f"{split!r} cannot name a split. Use letters and digits, such as 'test' or 'train'.")
    if problems := check_own(data)[1]:
        raise InputError("\n".join([f"{data.path}: nothing was built. Mend these and try again:", *problems]))
    manifest = read_manifest(folder)
    kept = [name for name in manifest.rows if name != split] if manifest and manifest.kind == "own" else []
    splits = {name: partial(stream_split, str(folder), name, _BUILT_COLUMNS) for name in kept}
    reviewed = any(row.values.get("review") for row in data.rows) or any(
        "review" in next(rows()) for rows in splits.values()
    )

    def new_rows() -> Iterator[dict[str, Any]]:
        for position, row in enumerate(data.rows):
            stored = image_bytes(row.values.get("image"), data.images)
            yield _dataset_row(row, position, stored and normalised(stored))

    with data.path.open("rb") as file:
        revision = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    source = f"{data.path.name} ({split})" if kept else data.path.name
    names = list(features(reviewed))
    sources = {name: rows() for name, rows in splits.items()} | {split: new_rows()}
    shaped = {name: ({column: row.get(column) for column in names} for row in rows) for name, rows in sources.items()}
    return write_dataset(shaped, folder, Origin("own", source, revision))


def _dataset_row(row: Row, position: int, image: bytes | None) -> dict[str, Any]:
    return dataset_row(row_reference(row.values, position), image) | {"review": row.values.get("review") or None}


def _faults(row: Row, position: int, data: OwnData) -> Iterator[str]:
    try:
        if stored := image_bytes(row.values.get("image"), data.images):
            normalised(stored)
    except InputError as error:
        yield str(error)
    if row.values.get("review") not in (None, "", *REVIEW_STATES):
        yield f"its review is {row.values['review']!r}. Use {some_of(REVIEW_STATES)}, or leave it empty."
    try:
        # Steps are checked elsewhere, and their faults must not hide these.
        reference = row_reference(row.values | {"reference_steps": ["-"]}, position)
    except InputError:
        return
    yield from _question_faults(reference)


def _question_faults(reference: Reference) -> Iterator[str]:
    if not reference.question:
        yield "it has no question."
    if len(reference.choices) > MAX_OPTIONS:
        yield f"it has {len(reference.choices)} choices, and letters can label {MAX_OPTIONS}."
    if len(reference.gold) != 1:
        yield "it has several answers, and a dataset holds one." if reference.gold else "it has no answer."
    elif reference.choices and grade("A", reference.gold, reference.choices).rule != "choice":
        yield f"its answer {reference.gold[0]!r} is none of its choices, by letter or by text."
    elif doubt := doubtful_date(reference):
        yield doubt
