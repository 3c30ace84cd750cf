"""Build a dataset folder from what others published: CRYSTAL, an open benchmark, or else the built-in sample."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from crystal_bench.datasets.file_formats import read_table, to_table
from crystal_bench.datasets.location import (
    UPSTREAM,
    Source,
    explaining_hub_errors,
    is_file_name,
    open_source,
    pick_split,
)
from crystal_bench.datasets.mapping import ColumnMapping
from crystal_bench.datasets.sample import SAMPLE_SIZE, sample_rows
from crystal_bench.datasets.schema import Layout, Statistics
from crystal_bench.datasets.user_questions import build_split, check_questions
from crystal_bench.datasets.writer import Origin, write_dataset
from crystal_bench.errors import InputError, first_few, located, some_of
from crystal_bench.images import read_pictures
from crystal_bench.records import CRYSTAL_SOURCES
from crystal_bench.scoring.inputs.columns import REFERENCES, Row
from crystal_bench.scoring.inputs.questions import to_question, with_estimated_difficulty

logger = logging.getLogger(__name__)


SAMPLE_SEEDS = {"test": 0, "train": 1}

_PUBLISHED_ROWS = {"test": 6_372, "train": 30_312}
_PUBLISHED_SOURCES = {"realwordqa": 765, "mathvision": 3_040, "scienceqa": 2_017, "mmvp": 300, "plotqa": 250}
_NO_TRAINING_ROWS = (
    "This copy has no train split, and training on test would spoil every score. For training rows, run "
    "`crystal dataset import scienceqa --split train`, or build your own with `crystal dataset build --split train`."
)
_REQUIRED = ("image", "question", "answer", "reference_steps")


def build_benchmark(folder: Path, source: str = UPSTREAM) -> dict[str, Statistics]:
    opened = open_source(source)
    splits = {split: upstream_rows(opened, split) for split in sorted(opened.splits)}
    name = source if opened.revision else f"a local copy ({Path(source).resolve().name})"
    statistics = write_dataset(splits, folder, Origin("benchmark", name, opened.revision), Layout())
    _warn_of_differences(statistics)
    return statistics


def build_sample(folder: Path, rows: int = SAMPLE_SIZE) -> dict[str, Statistics]:
    splits = {split: sample_dataset_rows(rows, seed) for split, seed in SAMPLE_SEEDS.items()}
    return write_dataset(splits, folder, Origin("sample", "the built-in sample", "1"), Layout())


def sample_dataset_rows(count: int, seed: int) -> Iterator[dict[str, Any]]:
    for position, row in enumerate(sample_rows(count, seed, images=True)):
        yield Layout().row(with_estimated_difficulty(to_question(row, position)), read_pictures([row["image"]]))


def upstream_rows(source: Source, split: str) -> Iterator[dict[str, Any]]:
    """Yield clean rows. The id is the row's position, and image bytes stay as they are."""
    stream = source.splits[split]
    stepless = []
    with explaining_hub_errors(source.name):
        for position, row in enumerate(stream.decode(False) if stream.features else stream):
            if missing := [column for column in _REQUIRED if column not in row]:
                raise InputError(
                    f"{source.name}, split {split}: no {some_of(missing)} column among {some_of(row, 12)}."
                )
            text = {column: row.get(column) for column in (*_REQUIRED[1:], "source", "choices", "options")}
            text["source"] = text["source"] or CRYSTAL_SOURCES[0]
            with located(f"{source.name}, split {split}, row {position}"):
                question = to_question(Row("", text), position)
                pictures = read_pictures([row["image"]], Path(source.name))
            if not question.steps:
                stepless.append(position)
            yield Layout().row(with_estimated_difficulty(question), pictures)
    if stepless:
        logger.warning(
            "%d %s rows have no reference steps: %s. Step metrics and step rewards skip them.",
            *(len(stepless), split, some_of(stepless)),
        )


def _warn_of_differences(statistics: Mapping[str, Statistics]) -> None:
    for split, published in _PUBLISHED_ROWS.items():
        found = statistics[split].rows if split in statistics else 0
        if split == "train" and not found:
            logger.warning(_NO_TRAINING_ROWS)
        elif found != published:
            logger.warning("The %s split has %s rows, and the paper's has %s.", split, f"{found:,}", f"{published:,}")
    if "test" in statistics and statistics["test"].source != _PUBLISHED_SOURCES:
        logger.warning(
            "The test sources are %s, and the paper's are %s.", dict(statistics["test"].source), _PUBLISHED_SOURCES
        )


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
        with located(path):
            rows = to_table(records, columns)
    with located(path):
        rows = list(map(mapping.convert, rows))
    data = check_questions(path, rows, images)
    if not data.questions:
        data.refuse_problems("imported")
    for problem in first_few(data.problems):
        logger.warning("Left out of %s: %s", mapping.name, problem)
    origin = Origin("own", f"{mapping.name} ({name if revision else path.name}; licence: {mapping.licence})", revision)
    return build_split(replace(data, problems=[]), folder, split, origin)
