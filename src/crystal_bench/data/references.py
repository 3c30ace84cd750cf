"""Load references from a file, a dataset folder or the Hub."""

import hashlib
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crystal_bench.answers.dates import is_ambiguous
from crystal_bench.data.columns import REFERENCES, Columns, Row
from crystal_bench.data.folder import DEFAULT_FOLDER, read_manifest, shard_paths
from crystal_bench.data.hub_source import UPSTREAM, explaining_hub_errors, is_hub_id, open_source
from crystal_bench.data.tables import FILE_TYPES, blaming, list_cell, read_table, to_table
from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Reference
from crystal_bench.scoring.difficulty import LEVELS
from crystal_bench.scoring.inputs import native, to_reference

logger = logging.getLogger(__name__)

_ASKS_FOR_DATE = re.compile(r"^when (?:is|was|did|does)\b|\b(?:what|which) (?:is the )?(?:\w+ )?date\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Location:
    """Where references are. Without a name, that is the benchmark, and never the sample."""

    name: str | None = None
    split: str | None = None
    columns: Columns = REFERENCES

    def resolved(self) -> str:
        if self.name is None:
            manifest = read_manifest(DEFAULT_FOLDER)
            return str(DEFAULT_FOLDER) if manifest and manifest.kind == "benchmark" else UPSTREAM
        path = Path(self.name)
        loose = [file for suffix in FILE_TYPES if (file := path / f"references{suffix}").is_file()]
        return str(loose[0]) if len(loose) == 1 and not read_manifest(path) else self.name


def load_references(location: Location, most_rows: int | None = None) -> list[Reference]:
    """Read the text columns, and no image bytes."""
    name = location.resolved()
    columns = replace(location.columns, names={**location.columns.names, "image": ()})
    if is_file_name(name):
        if location.split:
            raise InputError(f"{name} is a file, which has no splits. Leave out --split.")
        rows = read_table(Path(name), columns, most_rows).rows
    else:
        records = [(f"row {number}", row) for number, row in enumerate(stream_split(name, location.split, columns))]
        with blaming(Path(name)):
            rows = to_table(records, columns).rows
    references, problems = check_references(rows)
    if problems:
        more = f" ({len(problems) - 1} more problems: `crystal dataset check` lists them.)" if problems[1:] else ""
        raise InputError(f"{name}: {problems[0]}{more}")
    if len(references) > 2 and all(len(reference.steps) == 1 for reference in references):
        logger.warning("%s: every reference has one step. To give several in a cell, put each on its own line.", name)
    if doubts := [f"reference {row.id}: {doubt}" for row in references if (doubt := doubtful_date(row))]:
        logger.warning("%s: %s (%d such answer(s) in all.)", name, doubts[0], len(doubts))
    return references


def is_file_name(name: str) -> bool:
    path = Path(name)
    return not path.is_dir() and (path.suffix.lower() in FILE_TYPES or not is_hub_id(name))


def stream_split(name: str, split: str | None, columns: Columns) -> Iterator[dict[str, Any]]:
    """Yield a dataset's raw rows. Images stay undecoded, and are read only if `columns` names them."""
    if manifest := read_manifest(Path(name)):
        import pyarrow.parquet

        for path in shard_paths(Path(name), manifest, pick_split(name, split, manifest.rows)):
            with blaming(path), pyarrow.parquet.ParquetFile(path) as file:
                for batch in file.iter_batches(64, columns=list(columns.find(file.schema_arrow.names).values())):
                    yield from batch.to_pylist()
        return
    splits = open_source(name, columns).splits
    stream = splits[pick_split(name, split, splits)]
    with explaining_hub_errors(name):
        yield from stream.decode(False) if stream.features else stream


def check_references(rows: Sequence[Row]) -> tuple[list[Reference], list[str]]:
    """Return the usable references, and a message for every row that is not."""
    references, problems = [], []
    places: dict[str, str] = {}
    has_ids = any("id" in row.values for row in rows)
    for position, row in enumerate(rows):
        try:
            reference = row_reference(row.values, position)
            if has_ids and not _is_filled(row.values.get("id")):
                raise InputError("it has no id. Give every row one.")
            if reference.id in places:
                raise InputError(f"duplicate id {reference.id!r}, first seen at {places[reference.id]}.")
        except InputError as error:
            problems.append(f"{row.place}: {error}")
        else:
            references.append(reference)
            places[reference.id] = row.place
    return references, problems


def doubtful_date(reference: Reference) -> str | None:
    """Describe a gold date that a spreadsheet may have left unreadable."""
    for gold in reference.gold:
        if is_ambiguous(gold):
            return f"its answer {gold!r} can be read day first or month first. Write it as YYYY-MM-DD."
        if re.fullmatch(r"[34]\d{4}", gold) and _ASKS_FOR_DATE.search(reference.question):
            return f"its answer {gold!r} looks like a spreadsheet's number for a date. Write it as YYYY-MM-DD."
    return None


def row_reference(values: Mapping[str, Any], position: int) -> Reference:
    row = {field: value.strip() if isinstance(value, str) else value for field, value in values.items()}
    for field in ("reference_steps", "choices", "options"):
        row[field] = list_cell(native(row.get(field)))
        if field != "reference_steps" and isinstance(values.get(field), str) and len(row[field]) == 1:
            raise InputError(
                f"its {field} are one text, {row[field][0][:40]!r}. Put each on its own line, or in a JSON list."
            )
    if str(row.get("difficulty")).lower() in LEVELS:
        row["difficulty"] = row["difficulty"].lower()
    return to_reference(row, position)


def fingerprint(references: Sequence[Reference]) -> str:
    """A hash of all in the references that can change a prompt or a score."""
    # Stored runs hold this hash, so the fields are named, and None stands where the difficulty once did.
    content = [[row.id, row.steps, row.gold, row.question, row.choices, row.source, None] for row in references]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def _is_filled(value: Any) -> bool:
    return native(value) is not None and bool(str(value).strip())


def pick_split(name: str, split: str | None, splits: Mapping[str, Any]) -> str:
    chosen = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if chosen not in splits:
        raise InputError(f"{name} has no {chosen!r} split. It has {some_of(splits)}; pick one with --split.")
    return chosen
