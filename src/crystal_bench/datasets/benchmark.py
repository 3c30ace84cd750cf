"""Build `./crystal/`, from the gated benchmark or from the built-in sample."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from crystal_bench.datasets.hub_source import UPSTREAM, Source, explaining_hub_errors, open_source
from crystal_bench.datasets.sample import SAMPLE_SIZE, sample_rows
from crystal_bench.datasets.schema import Layout, Statistics
from crystal_bench.datasets.writer import Origin, write_dataset
from crystal_bench.errors import InputError, some_of
from crystal_bench.images import read_pictures
from crystal_bench.records import CRYSTAL_SOURCES
from crystal_bench.scoring.inputs.columns import Row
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
            try:
                question = to_question(Row("", text), position)
                pictures = read_pictures([row["image"]], Path(source.name))
            except InputError as error:
                raise InputError(f"{source.name}, split {split}, row {position}: {error}") from error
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
