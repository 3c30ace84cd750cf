"""Read a whole response: set the thinking apart, then read JSON or prose."""

import re
from collections.abc import Mapping
from typing import Any

from crystal_bench.parsing.final_answer import marked_answer, read_prose
from crystal_bench.parsing.json_reply import JsonReply, answer_text, read_embedded, read_whole, step_texts
from crystal_bench.records import MAX_RESPONSE_CHARACTERS, MAX_STEPS, Parsed, Prediction, Status

_THINKING_TAG = re.compile(r"[<◁](/?)(?:think|thinking|thought|reasoning)[>▷]|\[(/?)THINK\]", re.IGNORECASE)
_END_TOKEN = re.compile(
    r"<\|(?:im_end|endoftext|eot_id|end)\|>|<end_of_(?:turn|utterance)>|</s>|</?(?:SUMMARY|CAPTION)>"
)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def parse(text: str | None) -> Parsed:
    """Find the steps and the final answer in raw model output. It never raises, and takes linear time.

    >>> parsed = parse("1. The left jar holds four. \\n2. The right jar holds five.\\nAnswer: 9")
    >>> parsed.steps, parsed.answer, parsed.status
    (['The left jar holds four.', 'The right jar holds five.'], '9', 'ok')
    """
    text = "" if text is None else str(text)
    if len(text) > MAX_RESPONSE_CHARACTERS:
        return Parsed([], "", "too_long")
    text = _END_TOKEN.sub("", _storable(text)).removeprefix("\ufeff")
    if reply := read_whole(text):
        return _finish(reply.steps, reply.answer, well_formed=reply.well_formed)
    thinking, visible, unfinished = _split_thinking(text)
    if not visible.strip() and not unfinished:
        thinking, visible = "", thinking
    if reply := read_whole(visible) or read_embedded(visible):
        return _from_json(reply, thinking, unfinished)
    steps, answer = read_prose(visible)
    # A worked solution after the thinking is the model's own account; a lone closing sentence is not.
    if len(steps) < 2:
        steps = _thinking_steps(thinking) or steps
    return _finish(steps, answer, "truncated" if unfinished else "ok")


def parse_prediction(prediction: Prediction) -> Parsed:
    if prediction.parsed is not None:
        return prediction.parsed
    match prediction.finish:
        case "stop":
            return parse(prediction.text)
        case "length":
            return _parse_cut_off(prediction.text or "")
        case status:
            return Parsed([], "", status)


def _parse_cut_off(text: str) -> Parsed:
    """Parse a reply that hit its token limit. Its last sentence is only where it stopped, so it is no answer."""
    parsed = parse(text)
    if parsed.status == "too_long":
        return parsed
    visible = _split_thinking(_storable(text))[1]
    is_stated = read_embedded(visible) or marked_answer(visible)
    return Parsed(parsed.steps, parsed.answer if is_stated else "", "truncated")


def visible_text(text: str) -> str:
    """Return what a model says, without its thinking."""
    return _split_thinking(text)[1]


def from_fields(steps: Any, answer: Any = None) -> Parsed:
    """Take steps and an answer that are already apart. Listed steps keep their exact text."""
    texts, answer = step_texts(steps), answer_text(answer)
    if sum(map(len, texts)) + len(answer) > MAX_RESPONSE_CHARACTERS:
        return Parsed([], "", "too_long")
    return _finish(texts, answer)


def message_text(message: Mapping[str, Any]) -> str:
    """Rebuild a chat message's raw text. Servers and trainers move thinking into a field of its own."""
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(str(part.get("text") or "") if isinstance(part, Mapping) else str(part) for part in content)
    text = "" if content is None else str(content)
    thinking = message.get("reasoning_content") or message.get("reasoning") or message.get("thinking")
    if not thinking:
        return text
    # With nothing after it, the thinking was cut off, and what it holds is no answer.
    return f"<think>{thinking}</think>{text}" if text.strip() else f"<think>{thinking}"


def completion_text(completion: Any) -> str:
    """Return the text of a string, a message, or the assistant's part of a list of messages."""
    messages = completion if isinstance(completion, list | tuple) else [completion]
    return "\n".join(
        message_text(message if isinstance(message, Mapping) else {"content": message})
        for message in messages
        if not isinstance(message, Mapping) or message.get("role", "assistant") == "assistant"
    )


def _split_thinking(text: str) -> tuple[str, str, bool]:
    """Return the thinking, the rest, and whether the text ends inside its thinking."""
    thinking: list[str] = []
    visible: list[str] = []
    position, inside = 0, False
    for tag in _THINKING_TAG.finditer(text):
        closes = bool(tag[1] or tag[2])
        # A chat template may open the thinking in the prompt, so a first closing tag needs no opener.
        (thinking if inside or (closes and not position) else visible).append(text[position : tag.start()])
        position, inside = tag.end(), not closes
    (thinking if inside else visible).append(text[position:])
    return "\n".join(thinking), "\n".join(visible), inside


def _thinking_steps(thinking: str) -> list[str]:
    draft = read_embedded(thinking)
    return draft.steps if draft and draft.steps else read_prose(thinking)[0]


def _from_json(reply: JsonReply, thinking: str, unfinished: bool) -> Parsed:
    steps = reply.steps or _thinking_steps(thinking)
    if not steps and reply.answer:
        steps = read_prose(reply.outside)[0]
    status = "truncated" if unfinished else reply.status
    well_formed = reply.well_formed and bool(reply.steps) and not unfinished
    return _finish(steps, reply.answer or marked_answer(reply.outside), status, well_formed)


def _finish(steps: list[str], answer: str, status: Status = "ok", well_formed: bool = False) -> Parsed:
    if len(steps) > MAX_STEPS:
        return Parsed([], "", "too_long")
    if status != "truncated" and not (steps and answer):
        status = "no_answer" if steps else "no_steps" if answer else "empty"
    return Parsed([_storable(step) for step in steps], _storable(answer), status, well_formed and status == "ok")


def _storable(text: str) -> str:
    """Tokenizers and UTF-8 files reject lone surrogates, and NUL is what masks maths."""
    return _UNSTORABLE.sub("\ufffd", text)
