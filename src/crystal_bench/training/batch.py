"""Read what a trainer hands to a reward. A cut-off reply counts as it does in `crystal score`."""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import replace
from functools import lru_cache
from itertools import starmap
from pathlib import Path
from statistics import fmean
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Attempt, Finish, Prediction, Question
from crystal_bench.scoring.attempts import to_attempt
from crystal_bench.scoring.inputs.cells import native
from crystal_bench.scoring.inputs.columns import REFERENCES, Columns, option_letter
from crystal_bench.scoring.inputs.data_table import with_table_file_read
from crystal_bench.scoring.inputs.predictions import to_prediction
from crystal_bench.scoring.inputs.questions import read_question
from crystal_bench.scoring.inputs.replies import completion_text, message_text, read_finish
from crystal_bench.scoring.inputs.rows import as_rows, is_picture_column
from crystal_bench.scoring.parsing.marks import opens_thinking

_TRAINER_ARGUMENTS = ("prompts", "completion_ids", "trainer_state", "log_metric", "log_extra", "environments")


def named_columns(mapping: Mapping[str, str] | None) -> Columns:
    """`mapping` gives the dataset's column for some of our fields."""
    return replace(REFERENCES, flag="columns").renamed(f"{field}={name}" for field, name in (mapping or {}).items())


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
    """The rewards share one grading of each batch."""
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


def to_predictions(completions: Sequence[Any], columns: Mapping[str, Any]) -> tuple[Prediction, ...]:
    # TRL does not tell a reward where a completion stopped. The trainer knows, and owns `log_metric`.
    trainer = getattr(columns.get("log_metric"), "__self__", None)
    processor = getattr(trainer, "processing_class", None)
    tokenizer = getattr(processor, "tokenizer", processor)
    prompts, ids, reasons = (
        columns.get(name) or [None] * len(completions) for name in ("prompts", "completion_ids", "finish_reason")
    )
    template_opens = _template_opens_thinking(tokenizer, getattr(trainer, "chat_template_kwargs", None) or {})

    def finish(tokens: Sequence[int] | None, reason: Any) -> Finish:
        most = getattr(getattr(trainer, "args", None), "max_completion_length", None)
        if reason or not (tokens and most):
            return read_finish(reason)
        has_ended = tokens[-1] in (getattr(tokenizer, "eos_token_id", None), getattr(tokenizer, "pad_token_id", None))
        return "length" if len(tokens) >= most and not has_ended else "stop"

    def prediction(completion: Any, prompt: Any, tokens: Sequence[int] | None, reason: Any) -> Prediction:
        is_chat = isinstance(prompt, list) and bool(prompt) and isinstance(prompt[-1], Mapping)
        is_prefilled = is_chat and prompt[-1].get("role") == "assistant"
        opened = (
            template_opens
            if is_chat and not is_prefilled
            else opens_thinking(completion_text(prompt[-1:] if is_chat else prompt))
        )
        said = to_prediction(native(completion) or "")
        # Where the trainer has moved the thinking to a field of its own, the text opens it already.
        if opened and said.text is not None and not said.text.startswith("<think>"):
            said = replace(said, text=f"<think>{said.text}")
        return replace(said, finish=finish(tokens, reason)) if said.finish == "stop" else said

    return tuple(starmap(prediction, zip(completions, prompts, ids, reasons, strict=True)))


def _template_opens_thinking(tokenizer: Any, options: Mapping[str, Any]) -> bool:
    if not getattr(tokenizer, "chat_template", None):
        return False
    question = [{"role": "user", "content": "?"}]
    return opens_thinking(
        tokenizer.apply_chat_template(question, add_generation_prompt=True, tokenize=False, **options)
    )
