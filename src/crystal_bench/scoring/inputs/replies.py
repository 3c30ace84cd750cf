"""Read what model servers and harnesses return: chat messages and completions, finish reasons and token counts."""

import re
from collections.abc import Mapping
from typing import Any

from crystal_bench.errors import InputError
from crystal_bench.records import Finish, Prediction, Usage
from crystal_bench.scoring.inputs.cells import amount, whole_number

FAILED = Prediction(finish="failed")

_FAILED_CALL = re.compile(r"\s*(?:Failed to obtain answer|\[LMMS_EVAL_REQUEST_FAILED)")
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "safety", "prohibited_content", "recitation"), "refused"),
}


def message_text(message: Mapping[str, Any], is_whole: bool = False) -> str:
    """Rebuild a chat message's raw text. Servers and trainers move thinking into a field of its own."""
    content = message.get("content")
    parts = content if isinstance(content, list) else [content]
    thoughts = [part for part in parts if isinstance(part, Mapping) and part.get("type") in ("thinking", "reasoning")]
    text = _part_text([part for part in parts if part not in thoughts])
    thinking = _part_text(
        message.get("reasoning_content") or message.get("reasoning") or message.get("thinking") or thoughts
    )
    if not thinking:
        return text
    # With nothing after it, the thinking was cut off and holds no answer, unless the server says that the reply ended.
    return f"<think>{thinking}</think>{text}" if text.strip() or is_whole else f"<think>{thinking}"


def _part_text(part: Any) -> str:
    if isinstance(part, list):
        return "".join(map(_part_text, part))
    if isinstance(part, Mapping):
        return _part_text(part.get("text") or part.get("thinking") or part.get("reasoning"))
    return "" if part is None else str(part)


def completion_text(completion: Any) -> str:
    """Return the text of a string, a message, or the assistant's part of a list of messages."""
    messages = completion if isinstance(completion, list | tuple) else [completion]
    return "\n".join(
        message_text(message if isinstance(message, Mapping) else {"content": message})
        for message in messages
        if not isinstance(message, Mapping) or message.get("role", "assistant") == "assistant"
    )


def read_finish(reason: Any) -> Finish:
    """Read an API's `finish_reason`. Gemini adds a cause after a colon."""
    return _FINISHES.get(str(reason).partition(":")[0].strip().lower(), "stop")


def read_usage(row: Mapping[str, Any]) -> Usage:
    """Counts stand in the row, or in its `usage`, as an API gives them. What is no count is unknown."""
    counts = {**row["usage"], **row} if isinstance(row.get("usage"), Mapping) else row
    tokens = (whole_number(counts.get(name)) for name in ("prompt_tokens", "completion_tokens"))
    return Usage(next(tokens), next(tokens), amount(counts.get("latency")))


def text_prediction(text: Any, thinking: Any = None, finish_reason: Any = None) -> Prediction:
    """Harnesses store a failed call as a placeholder where the reply would be."""
    if isinstance(text, str) and _FAILED_CALL.match(text):
        return FAILED
    whole = message_text({"content": text, "thinking": thinking}, is_whole=finish_reason == "stop")
    return Prediction(text=whole, finish=read_finish(finish_reason))


def completion_prediction(body: Mapping[str, Any]) -> Prediction:
    """Read a chat completion's body. A refusal has a field of its own, and no content."""
    choice = body["choices"][0]
    reason = choice.get("finish_reason")
    finish = read_finish(reason)
    # A filtered reply may come without a message.
    message = choice.get("message") or {} if finish == "refused" else choice["message"]
    text = message_text(message, is_whole=reason == "stop")
    return Prediction(text=text, finish="refused" if message.get("refusal") else finish, usage=read_usage(body))


def batch_prediction(response: Mapping[str, Any]) -> Prediction:
    body = response.get("body")
    if response.get("status_code", 200) != 200 or not isinstance(body, Mapping) or body.get("error"):
        return FAILED
    try:
        return completion_prediction(body)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(
            "its body has no choices[0].message. Only batches for /v1/chat/completions are read."
        ) from error
