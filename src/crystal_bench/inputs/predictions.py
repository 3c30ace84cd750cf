"""Turn a response, in any of its shapes, into a Prediction."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.inputs.rows import as_rows, canonical_id, native
from crystal_bench.parsing import completion_text, from_fields
from crystal_bench.records import Finish, Parsed, Prediction, Usage

FIELDS = ("id", "sample", "response", "reasoning_steps", "answer", "error", "finish_reason", "usage")

_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "prohibited_content", "recitation"), "refused"),
}


def to_predictions(predictions: Any) -> list[Prediction]:
    return list(map(to_prediction, prediction_rows(predictions)))


def prediction_rows(predictions: Any) -> list[Any]:
    """List the predictions. A mapping from ids to predictions gives each its id."""
    if isinstance(predictions, Mapping) and not predictions.keys() & FIELDS:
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
        return Prediction(text=value)
    if isinstance(value, list | tuple):
        if value and all(isinstance(item, Mapping) and "role" in item for item in value):
            return Prediction(text=completion_text(value))
        return Prediction(parsed=from_fields(value))
    if isinstance(value, Mapping) and (content := _content(value)):
        key = None if value.get("id") is None else canonical_id(value["id"])
        return replace(content, id=key, sample=whole_number(value.get("sample")), usage=read_usage(value))
    found = f"a mapping with {some_of(value)}" if isinstance(value, Mapping) else f"a {type(value).__name__}"
    raise InputError(
        f"A prediction is {found}. Give raw text, a list of steps, or a mapping with 'response', "
        "or with 'reasoning_steps' and 'answer'."
    )


def read_finish(reason: Any) -> Finish:
    """Read an API's `finish_reason`. Gemini adds a cause after a colon."""
    return _FINISHES.get(str(reason).partition(":")[0].strip().lower(), "stop")


def read_usage(row: Mapping[str, Any]) -> Usage:
    """Counts stand in the row, or in its `usage`, as an API gives them. What is no count is unknown."""
    counts = {**row["usage"], **row} if isinstance(row.get("usage"), Mapping) else row
    tokens = (whole_number(counts.get(name)) for name in ("prompt_tokens", "completion_tokens"))
    return Usage(next(tokens), next(tokens), _amount(counts.get("latency")))


def whole_number(value: Any) -> int | None:
    amount = _amount(value)
    return int(amount) if amount is not None and amount.is_integer() else None


def _amount(value: Any) -> float | None:
    try:
        amount = float(native(value))
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 <= amount < math.inf else None


def _content(row: Mapping[str, Any]) -> Prediction | None:
    response, finish = row.get("response"), read_finish(row.get("finish_reason"))
    if row.get("error"):
        return Prediction(finish="failed")
    if isinstance(response, str) or finish == "refused":
        return Prediction(text=response if isinstance(response, str) else None, finish=finish)
    if response is not None:
        inner = to_prediction(response if isinstance(response, list | tuple | Mapping | Parsed) else str(response))
        return replace(inner, finish=finish) if finish == "length" else inner
    if "reasoning_steps" in row:
        return Prediction(parsed=from_fields(row["reasoning_steps"], row.get("answer")))
    if "response" in row:
        return Prediction(text="")
    return Prediction(parsed=from_fields([], row["answer"])) if "answer" in row else None
