"""Load references from a file, a dataset folder or the Hub."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from crystal_bench.datasets.card import read_manifest
from crystal_bench.datasets.file_formats import naming_the_file, read_table, to_table
from crystal_bench.datasets.location import (
    UPSTREAM,
    Location,
    explaining_hub_errors,
    is_file_name,
    open_source,
    pick_split,
)
from crystal_bench.datasets.pictures import Pictures
from crystal_bench.errors import InputError, some_of
from crystal_bench.records import CRYSTAL_SOURCES, Question
from crystal_bench.scoring.grading.dates import is_ambiguous
from crystal_bench.scoring.grading.gold import ANSWER_TYPES
from crystal_bench.scoring.inputs.cells import cell_text
from crystal_bench.scoring.inputs.columns import Columns, Row
from crystal_bench.scoring.inputs.data_table import with_table_file_read
from crystal_bench.scoring.inputs.questions import to_question, with_estimates_marked

logger = logging.getLogger(__name__)

_ASKS_FOR_DATE = re.compile(r"^when (?:is|was|did|does)\b|\b(?:what|which) (?:is the )?(?:\w+ )?date\b", re.IGNORECASE)


def load_references(
    location: Location,
    most_rows: int | None = None,
    is_an_upload: bool = False,
    warn: Callable[[str], object] = logger.warning,
) -> list[Question]:
    """Read the text columns. A question's pictures are read only when something asks it for them."""
    name, columns = location.resolved(), location.columns
    if is_file_name(name):
        if location.split:
            raise InputError(f"{name} is a file, which has no splits. Leave out --split.")
        rows = read_table(Path(name), columns, most_rows)
        # An upload must not be able to name a file on the server.
        rows = rows if is_an_upload else [with_table_file_read(row, Path(name).parent) for row in rows]
    elif location.images:
        raise InputError(f"{name} is a dataset, which holds its own pictures. Leave out --images.")
    else:
        if name == UPSTREAM and "id" not in columns.named_by_user:
            # As in `crystal setup`, the benchmark's ids are its rows' positions.
            columns = replace(columns, names={**columns.names, "id": ()})
        records = [(f"row {n}", row) for n, row in enumerate(_stream_split(name, location.split, columns))]
        if name == UPSTREAM:
            records = [(place, {"source": CRYSTAL_SOURCES[0], **row}) for place, row in records]
        with naming_the_file(Path(name)):
            rows = to_table(records, columns)
    read = list(each_reference(rows))
    references = [one for one in read if isinstance(one, Question)]
    if problems := [f"{row.place}: {one}" for row, one in zip(rows, read, strict=True) if isinstance(one, str)]:
        more = f" ({len(problems) - 1} more problem(s): `crystal dataset check` lists them.)" if problems[1:] else ""
        raise InputError(f"{name}: {problems[0]}{more}")
    if len(references) > 2 and all(len(reference.steps) == 1 for reference in references):
        warn(f"{name}: every reference has one step. To give several in a cell, put each on its own line.")
    if doubts := [f"reference {row.id}: {doubt}" for row in references if (doubt := doubtful_date(row))]:
        warn(f"{name}: {doubts[0]} ({len(doubts)} such answer(s) in all.)")
    warn_of_absent_steps(name, rows, columns, warn)
    references = with_estimates_marked(references, [row.others | row.values for row in rows])
    pictures = Pictures(location)
    return [replace(row, pictures=partial(pictures.of_row, position)) for position, row in enumerate(references)]


def warn_of_absent_steps(
    name: str, rows: Sequence[Row], columns: Columns, warn: Callable[[str], object] = logger.warning
) -> None:
    """Steps are optional, so a column of them under another name would otherwise be passed over."""
    if rows[0].others and not any(
        row.values.keys() & {"reference_steps", "required_checks", "facts", "table"} for row in rows
    ):
        warn(
            f"{name} has no reference steps. If one of {some_of(rows[0].others, 12)} holds them, "
            f"rename it to reference_steps, or name it with {columns.flag} reference_steps=COLUMN."
        )


def _stream_split(name: str, split: str | None, columns: Columns) -> Iterator[dict[str, Any]]:
    """Yield a dataset's raw rows, without their pictures."""
    if manifest := read_manifest(Path(name)):
        import pyarrow.parquet

        for shard in manifest.shards[pick_split(name, split, manifest.rows)]:
            with naming_the_file(path := Path(name, shard)), pyarrow.parquet.ParquetFile(path) as file:
                for batch in file.iter_batches(64, columns=columns.to_read(file.schema_arrow)):
                    yield from map(_with_foreign_cells_apart, batch.to_pylist())
        return
    splits = open_source(name, columns).splits
    stream = splits[pick_split(name, split, splits)]
    with explaining_hub_errors(name):
        yield from stream.select_columns(columns.to_read(stream.features.arrow_schema)) if stream.features else stream


def _with_foreign_cells_apart(row: dict[str, Any]) -> dict[str, Any]:
    """Earlier releases built datasets with any `answer_type`, and these others as text. They stay, to group by."""
    is_foreign = {
        "answer_type": row.get("answer_type") and row["answer_type"] not in ANSWER_TYPES,
        **{name: isinstance(row.get(name), str) for name in ("tolerance", "facts", "table")},
    }
    return {f"{name}_original" if is_foreign.get(name) else name: cell for name, cell in row.items()}


def each_reference(rows: Sequence[Row]) -> Iterator[Question | str]:
    """Yield each row's question, or else what is wrong with the row."""
    places: dict[str, str] = {}
    has_ids = any("id" in row.values for row in rows)
    for position, row in enumerate(rows):
        try:
            reference = to_question(row, position)
        except InputError as error:
            yield str(error)
            continue
        if has_ids and not cell_text(row.values.get("id")):
            yield "it has no id. Give every row one."
        elif (first := places.setdefault(reference.id, row.place)) != row.place:
            yield f"duplicate id {reference.id!r}, first seen at {first}."
        else:
            yield reference


def doubtful_date(reference: Question) -> str | None:
    """Describe a gold date that a spreadsheet may have left unreadable."""
    for gold in reference.gold:
        if is_ambiguous(gold):
            return f"its answer {gold!r} can be read day first or month first. Write it as YYYY-MM-DD."
        if re.fullmatch(r"[34]\d{4}", gold) and _ASKS_FOR_DATE.search(reference.question):
            return f"its answer {gold!r} looks like a spreadsheet's number for a date. Write it as YYYY-MM-DD."
    return None


def was_asked_from(questions: Sequence[Question], recorded: str) -> bool:
    """A run of format 1 showed no context, so its hash has none."""
    return recorded in (fingerprint(questions), fingerprint([replace(one, context="") for one in questions]))


def fingerprint(questions: Sequence[Question]) -> str:
    """A hash of what a model was asked, with the gold and the first chain."""
    # Stored runs hold this hash. A row without a context must keep the None that ends it.
    content = [
        [
            row.id,
            row.steps_as_written or row.steps,
            row.gold,
            row.question,
            row.choices,
            row.source,
            row.context or None,
        ]
        for row in questions
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
