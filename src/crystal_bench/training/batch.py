"""Read what a trainer hands to a reward. The rewards share one grading of each batch."""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import lru_cache
from statistics import fmean
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.inputs.columns import REFERENCES, option_letter
from crystal_bench.inputs.questions import read_question
from crystal_bench.inputs.replies import message_text
from crystal_bench.inputs.rows import as_rows, is_picture_column
from crystal_bench.parsing import parse_prediction
from crystal_bench.records import Attempt, Parsed, Prediction, Question
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.training.completions import to_predictions

_TRAINER_ARGUMENTS = ("prompts", "completion_ids", "trainer_state", "log_metric", "log_extra", "environments")


def checked_mapping(mapping: Mapping[str, str] | None) -> dict[str, str]:
    """`mapping` gives the dataset's column for some of our fields."""
    if unknown := [field for field in mapping or () if field not in REFERENCES.names]:
        raise InputError(
            f"columns maps our fields to your columns, and {unknown[0]!r} is none of {some_of(REFERENCES.names, 20)}."
        )
    return dict(mapping or {})


def under_our_names(columns: Mapping[str, Any], mapping: Mapping[str, str]) -> Mapping[str, Any]:
    if not mapping:
        return columns
    # TRL hands over the column `prompt` as `prompts`.
    offered = {"prompt": list(map(_asked, columns["prompts"])), **columns} if columns.get("prompts") else columns
    if absent := [name for name in mapping.values() if name not in offered]:
        present = [name for name in offered if name not in _TRAINER_ARGUMENTS]
        raise InputError(f"columns names {absent[0]!r}, and the dataset has only {some_of(present, 12)}.")
    others = {name: cells for name, cells in columns.items() if name not in mapping.values()}
    return others | {field: offered[name] for field, name in mapping.items()}


def parse_batch(completions: Sequence[Any], columns: Mapping[str, Any]) -> tuple[Parsed, ...]:
    return tuple(map(parse_prediction, to_predictions(completions, columns)))


def batch_attempts(completions: Sequence[Any], columns: Mapping[str, Any], required: Sequence[str]) -> list[Attempt]:
    """Unusable gold becomes empty steps or an empty answer."""
    questions, predictions = _questions(len(completions), columns, required), to_predictions(completions, columns)
    # Questions that differ only in their pictures are equal, so each attempt gets its own back.
    return [replace(one, question=own) for one, own in zip(_attempts(questions, predictions), questions, strict=True)]


def log_means(columns: Mapping[str, Any], parts: Mapping[str, Iterable[float | None]]) -> None:
    """Log every name on every call: the trainer gathers each across processes, and would wait for one left out."""
    if log_metric := columns.get("log_metric"):
        for name, values in parts.items():
            known = [value for value in values if value is not None]
            log_metric(name, fmean(known) if known else math.nan)


def _asked(prompt: Any) -> str:
    said = [message for message in prompt if message.get("role") == "user"] if isinstance(prompt, list) else []
    return message_text(said[-1]) if said else str(prompt)


@lru_cache(maxsize=2)
def _attempts(questions: tuple[Question, ...], predictions: tuple[Prediction, ...]) -> tuple[Attempt, ...]:
    return tuple(map(to_attempt, zip(questions, predictions, strict=True)))


def _questions(count: int, columns: Mapping[str, Any], required: Sequence[str]) -> tuple[Question, ...]:
    cells = {name: values for name, values in columns.items() if values is not None and name not in _TRAINER_ARGUMENTS}
    if columns.get("prompts"):
        cells["prompt"] = columns["prompts"]
    found = {field: name for field, name in REFERENCES.find(cells).items() if field != "id"}
    for field in required:
        if field not in found:
            raise InputError(
                f"This reward needs the dataset column {field!r}, and got {some_of(cells, 12) or 'no columns'}. "
                f"Name yours with columns={{{field!r}: NAME}}, and keep remove_unused_columns=False."
            )
    read = [
        name for name in cells if name in (*found.values(), "prompt") or is_picture_column(name) or option_letter(name)
    ]
    for name in read:
        if isinstance(cells[name], str) or not isinstance(cells[name], Sized) or len(cells[name]) != count:
            raise InputError(f"The column {name!r} must be a list with one value for each of the {count} completions.")
    rows = as_rows([{name: cells[name][position] for name in read} for position in range(count)], "columns")
    return tuple(read_question(row, "") for row in rows)
