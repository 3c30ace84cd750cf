"""Read what a trainer hands to a reward. The rewards share one grading of each batch."""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Attempt, Parsed, Prediction, Question
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.inputs.columns import REFERENCES, Columns, option_letter
from crystal_bench.scoring.inputs.data_table import with_table_file_read
from crystal_bench.scoring.inputs.questions import read_question
from crystal_bench.scoring.inputs.replies import message_text
from crystal_bench.scoring.inputs.rows import as_rows, is_picture_column
from crystal_bench.scoring.parsing import parse_prediction
from crystal_bench.training.completions import to_predictions

_TRAINER_ARGUMENTS = ("prompts", "completion_ids", "trainer_state", "log_metric", "log_extra", "environments")


def named_columns(mapping: Mapping[str, str] | None) -> Columns:
    """`mapping` gives the dataset's column for some of our fields."""
    return replace(REFERENCES, flag="columns").renamed(f"{field}={name}" for field, name in (mapping or {}).items())


def parse_batch(completions: Sequence[Any], columns: Mapping[str, Any]) -> tuple[Parsed, ...]:
    return tuple(map(parse_prediction, to_predictions(completions, columns)))


def batch_attempts(
    completions: Sequence[Any], columns: Mapping[str, Any], required: Sequence[str], named: Columns = REFERENCES
) -> list[Attempt]:
    """Unusable gold becomes empty steps or an empty answer."""
    questions = _questions(len(completions), columns, required, named)
    predictions = to_predictions(completions, columns)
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


def _questions(count: int, columns: Mapping[str, Any], required: Sequence[str], named: Columns) -> tuple[Question, ...]:
    cells = {name: values for name, values in columns.items() if values is not None and name not in _TRAINER_ARGUMENTS}
    if prompts := columns.get("prompts"):
        # TRL hands over the column `prompt` as `prompts`.
        cells["prompt"] = list(map(_asked, prompts)) if named.names["question"] == ("prompt",) else prompts
    found = {field: name for field, name in named.find(cells).items() if field != "id"}
    for field in (*required, *named.named_by_user):
        if field not in (*found, "id") and not (field == "reference_steps" and "table" in found):
            raise InputError(
                f"This reward needs the dataset column {(named.names[field] or [field])[0]!r}, "
                f"and got {some_of(cells, 12) or 'no columns'}. "
                f"Name yours with columns={{{field!r}: NAME}}, and keep remove_unused_columns=False."
            )
    read = [
        name for name in cells if name in (*found.values(), "prompt") or is_picture_column(name) or option_letter(name)
    ]
    for name in read:
        if isinstance(cells[name], str) or not isinstance(cells[name], Sized) or len(cells[name]) != count:
            raise InputError(f"The column {name!r} must be a list with one value for each of the {count} completions.")
    rows = as_rows([{name: cells[name][position] for name in read} for position in range(count)], "columns")
    return tuple(read_question(with_table_file_read(named.row(row), Path()), "") for row in rows)
