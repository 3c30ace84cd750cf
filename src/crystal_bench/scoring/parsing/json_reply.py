"""Find the JSON object that holds a model's steps and answer."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from crystal_bench.records import Status
from crystal_bench.scoring.parsing.loose_json import read_loose, read_strict
from crystal_bench.scoring.parsing.prose import split_steps

_STEP_KEYS = ("reasoningsteps", "steps", "reasoning", "rationale", "thoughts", "explanation")
_ANSWER_KEYS = ("answer", "finalanswer")
_STEP_TEXT_KEYS = ("text", "description", "content", "reasoning", "explanation", "statement", "thought")
_PLACEHOLDERS = ("...", "…")
_MAX_NESTING = 4
# A step has a letter or a calculation.
_SAYS_SOMETHING = re.compile(r"[^\W\d]|\d\s*+[-+*/=]")

# The brace is optional before our own key, because a prefilled prompt may have supplied it.
_FIRST_KEY = re.compile(r"""\{\s*+(?=["'“][\w ]{1,40}+["'”]\s*+:|(?:reasoning_)?steps:)|(?="reasoning_steps"\s*+:)""")
_CUT_AT_FIRST_KEY = re.compile(r"""(?<![\w\\])\{\s*+(?:["']\w*+["']?+\s*+:?\s*+(?:["'][^"'{]*+)?)?\Z""")


@dataclass(frozen=True, slots=True)
class JsonReply:
    """`outside` is the text around the object. `status` says only how the JSON was read."""

    steps: list[str]
    answer: str
    status: Status
    outside: str = ""
    well_formed: bool = False


def read_whole(text: str) -> JsonReply | None:
    """Read a response that is valid JSON and nothing else, in a code fence or not."""
    body = text.strip()
    if body.startswith("```") and body.endswith("```"):
        body = body[3:-3].removeprefix("json").removeprefix("JSON").strip()
    value = read_strict(body) if body.startswith(("{", "[")) else None
    if isinstance(value, list) and all(isinstance(item, str) for item in value) and '"' in body:
        return JsonReply(step_texts(value), "", "ok")
    fields = _find_fields(value)
    return JsonReply(*fields, "ok", well_formed=all(fields) and _is_requested_shape(value)) if fields else None


def read_embedded(text: str) -> JsonReply | None:
    """Read the last object that has content. The others are drafts, or echoes of the template."""
    best: JsonReply | None = None
    position = begin = end = 0
    while start := _FIRST_KEY.search(text, position):
        loose = read_loose(text, start.end())
        position = max(loose.end, start.end() + 1)
        if not (fields := _find_fields(loose.value)):
            continue
        steps, answer = fields
        is_an_afterword = best and best.answer and loose.complete
        has_later_steps = steps and not is_an_afterword
        if best is None or answer or has_later_steps:
            best = JsonReply(steps or (best.steps if best else []), answer, "ok" if loose.complete else "truncated")
            begin, end = start.start(), loose.end
    if best is None:
        return JsonReply([], "", "truncated") if _CUT_AT_FIRST_KEY.search(text) else None
    is_repaired = best.status == "ok" and not read_strict(text[begin:end])
    return replace(best, status="repaired" if is_repaired else best.status, outside=f"{text[:begin]}\n{text[end:]}")


def step_texts(value: Any) -> list[str]:
    """Accept steps as a list, as one string, or as objects with a text field."""
    if isinstance(value, str):
        return [step.whole for step in split_steps(value)]
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list | tuple) else ()
    texts = (_step_text(item) for item in items)
    return [text for text in texts if text.strip() and text not in _PLACEHOLDERS]


def answer_text(value: Any) -> str:
    """An object of several fields stays JSON, because its keys are part of the answer."""
    if isinstance(value, Mapping) and len(value) > 1:
        return json.dumps(value, ensure_ascii=False, default=str)
    answer = ", ".join(_scalars(value)).strip()
    return "" if answer in _PLACEHOLDERS else answer


def _step_text(item: Any) -> str:
    if not isinstance(item, Mapping):
        return " ".join(_scalars(item))
    named = _field(item, _STEP_TEXT_KEYS)
    return " ".join(text for text in _scalars(item if named is None else named) if not text.isdigit())


def _scalars(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        if depth < _MAX_NESTING:
            for item in value.values() if isinstance(value, Mapping) else value:
                yield from _scalars(item, depth + 1)
    elif value is not None and value == value:  # NaN is how a data frame spells "nothing".
        yield str(value)


def _by_plain_key(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    return {re.sub(r"[\W_]", "", str(key).lower()): value for key, value in mapping.items()}


def _field(mapping: Mapping[Any, Any], keys: tuple[str, ...]) -> Any:
    plain = _by_plain_key(mapping)
    return next((plain[key] for key in keys if key in plain), None)


def _find_fields(value: Any, depth: int = 0) -> tuple[list[str], str] | None:
    if isinstance(value, dict) and _by_plain_key(value).keys() & {*_STEP_KEYS, *_ANSWER_KEYS}:
        steps = [step.strip() for step in step_texts(_field(value, _STEP_KEYS))]
        return steps, answer_text(_field(value, _ANSWER_KEYS))
    if depth == _MAX_NESTING or not isinstance(value, dict | list):
        return None
    inner = (_find_fields(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value))
    found = [fields for fields in inner if fields]
    return next((fields for fields in reversed(found) if any(fields)), found[-1] if found else None)


def _is_requested_shape(value: Any) -> bool:
    match value:
        case {"reasoning_steps": list(steps), "answer": str() | bool() | dict(), **others} if not others:
            return all(isinstance(step, str) and _SAYS_SOMETHING.search(step) for step in steps)
    return False
