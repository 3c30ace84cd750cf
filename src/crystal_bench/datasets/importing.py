"""Build a dataset folder from another benchmark, through a mapping."""

import logging
from dataclasses import replace
from pathlib import Path

from crystal_bench.datasets.file_formats import naming_the_file, read_table, to_table
from crystal_bench.datasets.hub_source import explaining_hub_errors, open_source
from crystal_bench.datasets.location import is_file_name, pick_split
from crystal_bench.datasets.mapping import ColumnMapping
from crystal_bench.datasets.schema import Statistics
from crystal_bench.datasets.user_questions import build_split, check_questions
from crystal_bench.datasets.writer import Origin
from crystal_bench.errors import InputError, first_few
from crystal_bench.scoring.inputs.columns import REFERENCES

logger = logging.getLogger(__name__)


def import_dataset(
    mapping: ColumnMapping, folder: Path, source: str | None, split: str | None, images: Path | None
) -> dict[str, Statistics]:
    """Nobody can mend a published benchmark's bad rows, so they are named and left out."""
    name = source or mapping.hub
    if not name or not mapping.name:
        raise InputError("To import with it, a mapping needs `name`, and `hub` or --source.")
    columns = mapping.applied_to(replace(REFERENCES, flag="a mapping whose `columns` has", reads_bytes=True))
    path, revision = Path(name), None
    if is_file_name(name):
        rows, split, images = read_table(path, columns), split or "test", images or path.parent
    else:
        opened = open_source(name)
        split = pick_split(name, split or (mapping.split if mapping.split in opened.splits else None), opened.splits)
        stream, revision, images = opened.splits[split], opened.revision, images or path
        with explaining_hub_errors(name):
            records = [(f"row {n}", row) for n, row in enumerate(stream.decode(False) if stream.features else stream)]
        with naming_the_file(path):
            rows = to_table(records, columns)
    with naming_the_file(path):
        rows = list(map(mapping.convert, rows))
    data = check_questions(path, rows, images)
    if not data.questions:
        data.refuse_problems("imported")
    for problem in first_few(data.problems):
        logger.warning("Left out of %s: %s", mapping.name, problem)
    origin = Origin("own", f"{mapping.name} ({name if revision else path.name}; licence: {mapping.licence})", revision)
    return build_split(replace(data, problems=[]), folder, split, origin)
