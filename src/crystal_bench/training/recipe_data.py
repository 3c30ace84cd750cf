"""Load a recipe's training rows, and hold a validation slice out of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets

from crystal_bench.datasets.benchmark import build_sample
from crystal_bench.datasets.card import DEFAULT_FOLDER, read_manifest
from crystal_bench.datasets.location import explaining_hub_errors, is_file_name
from crystal_bench.errors import InputError, some_of
from crystal_bench.scorer import Scorer
from crystal_bench.training.batch import batch_attempts, log_means
from crystal_bench.training.recipe import Data
from crystal_bench.training.rows import validation_positions, with_prompts

_IS_VALIDATION = "is_validation"
_VALIDATION_RATES = ("exact_accuracy", "match_f1", "precision", "recall", "ordered_f1")


def training_and_validation(data: Data, output: Path, max_pixels: int | None) -> tuple[Any, Any]:
    rows = _load(data, output)
    held_out = validation_positions(len(rows), data.validation_rows, "data.validation_rows")
    rows = rows.add_column(_IS_VALIDATION, [position in held_out for position in range(len(rows))])
    rows = with_prompts(rows, max_pixels=max_pixels)
    training = rows.select([position for position in range(len(rows)) if position not in held_out])
    return training, rows.select(sorted(held_out)) if held_out else None


class ValidationScores:
    """Logs the benchmark's own scores for validation rows, whichever reward is trained. It rewards nothing."""

    __name__ = "validation"

    def __init__(self, device: str | None) -> None:
        self._scorer = Scorer(device=device)

    def __call__(self, completions: Sequence[Any], **columns: Any) -> list[float]:
        if all(columns[_IS_VALIDATION]):
            attempts = batch_attempts(completions, columns, ["answer"])
            # A batch may hold a question any number of times, and required checks would start the reader.
            questions = [replace(one.question, id=str(at), required_checks=()) for at, one in enumerate(attempts)]
            summary: Mapping[str, Any] = self._scorer.score([one.prediction for one in attempts], questions).summary
            log_means(columns, {rate: [summary.get(rate)] for rate in _VALIDATION_RATES})
        return [0.0] * len(completions)


def _load(data: Data, output: Path) -> Any:
    name = data.source or str(DEFAULT_FOLDER)
    if data.sample_rows:
        name = str(output / "sample")
        if not read_manifest(Path(name)):
            build_sample(Path(name), data.sample_rows)
    elif not data.source and getattr(read_manifest(DEFAULT_FOLDER), "kind", None) != "benchmark":
        raise InputError(
            "./crystal/ does not hold the benchmark. Run `crystal setup`, or set data.source in the recipe."
        )
    if is_file_name(name):
        raise InputError(
            f"data.source {name!r} is no dataset folder or Hub id. Make one: crystal dataset build --split train"
        )
    try:
        with explaining_hub_errors(name):
            splits = datasets.load_dataset(name)
    except FileNotFoundError as error:
        raise InputError(f"data.source {name!r} could not be loaded: {error}") from error
    if data.split not in splits:
        raise InputError(f"{name} has no {data.split!r} split. It has {some_of(splits)}; set data.split.")
    return splits[data.split]
