"""Read a whole response: set the thinking apart, then read JSON or prose."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from crystal_bench.records import MAX_RESPONSE_CHARACTERS, MAX_STEPS, Parsed, Prediction, Status
from crystal_bench.scoring.parsing.candidates import Candidate, read_prose
from crystal_bench.scoring.parsing.choice import ANY_ANSWER, Expectation, choose
from crystal_bench.scoring.parsing.json_reply import JsonReply, answer_text, read_embedded, read_whole, step_texts
from crystal_bench.scoring.parsing.marks import Turn, split_turn

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SHORT_ANSWER_WORDS = 3
_STEPS_OF_A_SOLUTION = 4


def parse(text: str | None) -> Parsed:
    """Find the steps and the final answer in raw model output. It never raises, and takes linear time.

    >>> parsed = parse("1. The left jar holds four. \\n2. The right jar holds five.\\nAnswer: 9")
    >>> parsed.steps, parsed.answer, parsed.status
    (['The left jar holds four.', 'The right jar holds five.'], '9', 'ok')
    """
    return _parse("" if text is None else str(text), False, ANY_ANSWER)


def parse_prediction(prediction: Prediction, expected: Expectation = ANY_ANSWER) -> Parsed:
    if prediction.parsed is not None:
        return prediction.parsed
    match prediction.finish:
        case "stop" | "length":
            return _parse(prediction.text or "", prediction.finish == "length", expected)
        case status:
            return Parsed([], "", status)


def visible_text(text: str) -> str:
    """Return what a model says, without its thinking."""
    return split_turn(text, is_cut_off=True).visible


def from_fields(steps: Any, answer: Any = None) -> Parsed:
    """Take steps and an answer that are already apart. Listed steps keep their exact text."""
    texts, answer = step_texts(steps), answer_text(answer)
    if sum(map(len, texts)) + len(answer) > MAX_RESPONSE_CHARACTERS:
        return Parsed([], "", "too_long")
    return _finish(texts, answer)


def _parse(text: str, is_cut_off: bool, expected: Expectation) -> Parsed:
    if len(text) > MAX_RESPONSE_CHARACTERS:
        return Parsed([], "", "too_long")
    text = _storable(text).removeprefix("\ufeff")
    # Valid JSON may quote any mark inside its strings.
    whole = None if "<|begin_of_box|>" in text else read_whole(text)
    turn = Turn("", text) if whole else split_turn(text, is_cut_off)
    status: Status = "truncated" if turn.is_unfinished or (is_cut_off and not turn.runs_on) else "ok"
    if reply := whole or read_whole(turn.visible) or read_embedded(turn.visible):
        status = reply.status if status == "ok" else status
        steps, candidates = _from_json(reply, turn)
    else:
        steps, candidates = _from_prose(turn, status == "truncated")
    if len(steps) > MAX_STEPS:
        return Parsed([], "", "too_long")
    chosen = choose(candidates, expected)
    answer, rule = (chosen.text, chosen.rule) if chosen else ("", None)
    if reply and reply.answer:
        answer, rule = reply.answer, "json"
    if status != "truncated" and (longer := expected.whole_answer(turn.visible, answer)):
        answer, rule = longer, "whole reply"
    is_well_formed = reply is not None and reply.well_formed and not turn.runs_on
    return replace(_finish(steps, answer, status, is_well_formed), found_by=rule)


def _from_json(reply: JsonReply, turn: Turn) -> tuple[list[str], list[Candidate]]:
    steps, candidates = read_prose(reply.outside)
    own = reply.steps or _thinking_steps(turn.thinking) or (steps if reply.answer else [])
    return own, [one for one in candidates if one.priority]


def _from_prose(turn: Turn, is_truncated: bool) -> tuple[list[str], list[Candidate]]:
    steps, candidates = read_prose(turn.visible)
    if is_truncated:
        candidates = _whole_marks(candidates, turn.visible)
    is_one_sentence = len(candidates) == len(steps) == 1 and not candidates[0].priority
    if is_one_sentence and len(steps[0].split()) <= _SHORT_ANSWER_WORDS:
        steps = []
    if thoughts := _thinking_steps(turn.thinking):
        before = read_prose(turn.before_thinking)[0]
        after = steps[len(before) :]
        # A worked solution after the thinking is the model's own account. A summary is not.
        if len(after) < max(2, min(_STEPS_OF_A_SOLUTION, len(thoughts) + 1)):
            steps = list(dict.fromkeys([*before, *thoughts, *(after if len(after) > 1 else [])]))
    return steps, candidates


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


def _finish(steps: list[str], answer: str, status: Status = "ok", well_formed: bool = False) -> Parsed:
    if len(steps) > MAX_STEPS:
        return Parsed([], "", "too_long")
    if status != "truncated" and not (steps and answer):
        status = "no_answer" if steps else "no_steps" if answer else "empty"
    return Parsed([_storable(step) for step in steps], _storable(answer), status, well_formed and status == "ok")


def _storable(text: str) -> str:
    """Tokenizers and UTF-8 files reject lone surrogates, and NUL is what masks maths."""
    return _UNSTORABLE.sub("\ufffd", text)
