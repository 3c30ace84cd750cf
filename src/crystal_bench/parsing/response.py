"""Read a whole response: set the thinking apart, then read JSON or prose."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crystal_bench.parsing.candidates import MARKED, read_prose
from crystal_bench.parsing.choice import choose
from crystal_bench.parsing.json_reply import JsonReply, answer_text, read_embedded, read_whole, step_texts
from crystal_bench.parsing.marks import split_turn
from crystal_bench.records import MAX_RESPONSE_CHARACTERS, MAX_STEPS, Candidate, Parsed, Prediction, Status

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SHORT_ANSWER_WORDS = 3


def parse(text: str | None) -> Parsed:
    """Find the steps and the final answer in raw model output. It never raises, and takes linear time.

    >>> parsed = parse("1. The left jar holds four. \\n2. The right jar holds five.\\nAnswer: 9")
    >>> parsed.steps, parsed.answer, parsed.status
    (['The left jar holds four.', 'The right jar holds five.'], '9', 'ok')
    """
    return _parse("" if text is None else str(text), is_cut_off=False)


def parse_prediction(prediction: Prediction) -> Parsed:
    if prediction.parsed is not None:
        return prediction.parsed
    match prediction.finish:
        case "stop" | "length":
            return _parse(prediction.text or "", is_cut_off=prediction.finish == "length")
        case status:
            return Parsed([], "", status)


def visible_text(text: str) -> str:
    """Return what a model says, without its thinking."""
    return split_turn(text).visible


def from_fields(steps: Any, answer: Any = None) -> Parsed:
    """Take steps and an answer that are already apart. Listed steps keep their exact text."""
    texts, answer = step_texts(steps), answer_text(answer)
    if sum(map(len, texts)) + len(answer) > MAX_RESPONSE_CHARACTERS:
        return Parsed([], "", "too_long")
    return _finish(texts, answer)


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


def _parse(text: str, is_cut_off: bool) -> Parsed:
    if len(text) > MAX_RESPONSE_CHARACTERS:
        return Parsed([], "", "too_long")
    text = _storable(text).removeprefix("\ufeff")
    # Valid JSON may quote any mark inside its strings.
    if "<|begin_of_box|>" not in text and (reply := read_whole(text)):
        return _from_json(reply, "", is_cut_off)
    thinking, visible, is_unfinished, runs_on = split_turn(text)
    if not visible.strip() and not is_unfinished and not is_cut_off:
        thinking, visible = "", thinking
    is_truncated = is_unfinished or (is_cut_off and not runs_on)
    if reply := read_whole(visible) or read_embedded(visible):
        return _from_json(replace(reply, well_formed=reply.well_formed and not runs_on), thinking, is_truncated)
    steps, candidates = read_prose(visible)
    if is_truncated:
        candidates = _whole_marks(candidates, visible)
    if (
        len(candidates) == len(steps) == 1
        and len(steps[0].split()) <= _SHORT_ANSWER_WORDS
        and candidates[0].priority < MARKED
    ):
        steps = []
    # A worked solution after the thinking is the model's own account; a lone closing sentence is not.
    if len(steps) < 2:
        steps = _thinking_steps(thinking) or steps
    return _with_candidates(steps, candidates, "truncated" if is_truncated else "ok")


def _whole_marks(candidates: Sequence[Candidate], text: str) -> list[Candidate]:
    """A cut-off reply's last sentence is only where it stopped, and "Answer: 12" may be the start of 125."""
    return [
        one
        for one in candidates
        if one.rule in ("tag", "box", "label") and not (one.text and text.rstrip(" ").endswith(one.text))
    ]


def _thinking_steps(thinking: str) -> list[str]:
    draft = read_embedded(thinking)
    return draft.steps if draft and draft.steps else read_prose(thinking)[0]


def _from_json(reply: JsonReply, thinking: str, is_truncated: bool) -> Parsed:
    steps = reply.steps or _thinking_steps(thinking)
    status = "truncated" if is_truncated else reply.status
    if not reply.answer:
        return _with_candidates(steps, [one for one in read_prose(reply.outside)[1] if one.priority >= MARKED], status)
    parsed = _finish(
        steps or read_prose(reply.outside)[0], reply.answer, status, reply.well_formed and bool(reply.steps)
    )
    return replace(parsed, found_by="json")


def _with_candidates(steps: list[str], candidates: list[Candidate], status: Status) -> Parsed:
    chosen = choose(candidates)
    parsed = _finish(steps, chosen.text if chosen else "", status)
    if parsed.status == "too_long":
        return parsed
    return replace(parsed, found_by=chosen.rule if chosen else None, candidates=tuple(candidates))


def _finish(steps: list[str], answer: str, status: Status = "ok", well_formed: bool = False) -> Parsed:
    if len(steps) > MAX_STEPS:
        return Parsed([], "", "too_long")
    if status != "truncated" and not (steps and answer):
        status = "no_answer" if steps else "no_steps" if answer else "empty"
    return Parsed([_storable(step) for step in steps], _storable(answer), status, well_formed and status == "ok")


def _storable(text: str) -> str:
    """Tokenizers and UTF-8 files reject lone surrogates, and NUL is what masks maths."""
    return _UNSTORABLE.sub("\ufffd", text)
