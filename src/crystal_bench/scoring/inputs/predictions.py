"""Turn a response, in any of its shapes, into a Prediction."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Parsed, Prediction, Usage
from crystal_bench.scoring.inputs.cells import cell_text, list_cell, native, refuse_token_ids, whole_number
from crystal_bench.scoring.inputs.columns import PREDICTIONS, plain_name
from crystal_bench.scoring.inputs.replies import (
    FAILED,
    batch_prediction,
    completion_text,
    read_finish,
    read_usage,
    text_prediction,
)
from crystal_bench.scoring.inputs.rows import as_rows
from crystal_bench.scoring.parsing import from_fields, parse_prediction

_COLUMNS = PREDICTIONS.with_one_name_for_ids()
_CONTENT = {"response", "reasoning_steps", "answer", "predicted_answer"}
# crystal-metrics writes this, without steps, for a failed call. After real steps it is the model's own refusal.
_PEER_FAILURE = "insufficient information"
_NO_ERROR = re.compile("|none|null|nil|false|no|n|na|nan|ok|0+")


def prediction_rows(predictions: Any) -> list[Any]:
    """List the predictions. A mapping from ids to predictions gives each its id."""
    if isinstance(predictions, Mapping) and not predictions.keys() & _COLUMNS.names.keys():
        predictions = [
            {**value, "id": key} if isinstance(value, Mapping) else {"id": key, "response": value}
            for key, value in predictions.items()
        ]
    return as_rows(predictions, "predictions")


def to_prediction(value: Any) -> Prediction:
    if isinstance(value, Prediction):
        return value
    if isinstance(value, Parsed):
        return Prediction(parsed=value)
    if value is None:
        return Prediction(finish="missing")
    if isinstance(value, str):
        return text_prediction(value)
    if isinstance(value, list | tuple):
        return _from_list(value)
    if isinstance(value, Mapping):
        row = _COLUMNS.row({**value, "generated_text": _generated(value)} if "generated_text" in value else value)
        if row.values.keys() & _CONTENT or _has_failed(row.values) or "finish_reason" in row.values:
            return row_prediction(row.values, row.others)
        if "role" in value:
            return _from_list([value])
    found = f"a mapping with {some_of(value)}" if isinstance(value, Mapping) else f"a {type(value).__name__}"
    raise InputError(
        f"A prediction is {found}. Give raw text, a list of steps, or a mapping with 'response', "
        "or with 'reasoning_steps' and 'answer'."
    )


def row_prediction(values: Mapping[str, Any], others: Mapping[str, Any], answer_is_named: bool = False) -> Prediction:
    """`values` are a row's cells under our field names, and `others` the rest."""
    content = _content(values, answer_is_named)
    return replace(
        content,
        id=cell_text(values.get("id")) or None,
        sample=whole_number(values.get("sample")),
        usage=content.usage if content.usage != Usage() else read_usage(values),
        others={name: cell_text(cell) for name, cell in others.items() if isinstance(cell, str | int | float)},
    )


def _content(values: Mapping[str, Any], answer_is_named: bool) -> Prediction:
    """Beside a response, a column called `answer` is a harness's copy of the gold, unless the user named it."""
    if _has_failed(values):
        return FAILED
    response, steps = _response(values), _steps(values.get("reasoning_steps"))
    has_response = bool(response.text or response.parsed) or response.finish in ("failed", "refused")
    answers_alone = answer_is_named or (not has_response and ("reasoning_steps" in values or "response" not in values))
    answer = native(values.get("predicted_answer", values.get("answer") if answers_alone else None))
    if not has_response and all(str(text).strip().lower() == _PEER_FAILURE for text in (answer, *steps)):
        return FAILED
    if response.finish == "failed" or (not steps and answer in (None, "")):
        return response
    parsed = parse_prediction(response)
    apart = from_fields(steps or parsed.steps, parsed.answer if answer in (None, "") else answer)
    return replace(response, text=response.text or None, parsed=apart)


def _has_failed(values: Mapping[str, Any]) -> bool:
    return bool(values.get("error")) and not _NO_ERROR.fullmatch(plain_name(values["error"]))


def _steps(cell: Any) -> list[str]:
    """A text that is no list is a paragraph, and is cut as a response is."""
    listed = list_cell(cell)
    refuse_token_ids(listed, "reasoning_steps")
    return from_fields(cell if isinstance(cell, str) and listed == [cell.strip()] else listed).steps


def _response(values: Mapping[str, Any]) -> Prediction:
    response, reason = native(values.get("response")), values.get("finish_reason")
    if values.keys() & {"position", "filtered_response"}:
        response = _only_text(response or values.get("filtered_response"))
    if isinstance(response, Mapping) and response.keys() & {"body", "status_code"}:
        return batch_prediction(response)
    if isinstance(response, Mapping | Parsed) or (isinstance(response, list | tuple) and not _is_one_text(response)):
        inner = to_prediction(response) if response else Prediction(text="")
        return inner if read_finish(reason) == "stop" else replace(inner, finish=read_finish(reason))
    return text_prediction(response, native(values.get("thinking")), reason)


def _from_list(items: list[Any] | tuple[Any, ...]) -> Prediction:
    refuse_token_ids(items, "A prediction")
    if len(items) == 1 and isinstance(inner := native(items[0]), list):
        return _from_list(inner)
    if items and all(isinstance(item, Mapping) for item in items):
        if "generated_text" in items[0]:
            return to_prediction(_only_text(list(items)))
        if all("role" in item for item in items):
            return text_prediction(completion_text(items))
    return Prediction(parsed=from_fields(items))


def _generated(output: Mapping[str, Any]) -> Any:
    """A transformers pipeline returns its input too: as the messages before the last, or as `input_text`."""
    generated, asked = native(output["generated_text"]), output.get("input_text")
    if isinstance(generated, list):
        return generated[-1:]
    return generated.removeprefix(asked) if isinstance(generated, str) and isinstance(asked, str) else generated


def _is_one_text(items: list[Any] | tuple[Any, ...]) -> bool:
    """One reply in a list, as samplers write it, or a message's content parts. Several texts are steps."""
    are_parts = all(isinstance(one, Mapping) and "type" in one and "role" not in one for one in items)
    return are_parts or list(map(type, items)) == [str]


def _only_text(value: Any) -> Any:
    """Pipelines and lmms-eval nest their one reply in lists, more or less deeply."""
    while isinstance(value, list):
        if len(value) > 1:
            raise InputError(
                f"it holds {len(value)} replies to one question. Give each a row of its own, numbered in 'sample'."
            )
        value = value[0] if value else None
    return value
