"""Read JSON as models write it: sloppy, cut off, and with LaTeX that nobody escaped.

json-repair is not used: it closes a cut-off string without saying so, which would turn the first digits of an answer
into an answer.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from crystal_bench.scoring.text.latex import as_json_string, escape_latex

_MAX_DEPTH = 20

# A quote ends its string only where the structure goes on, so an apostrophe or an unescaped inner quote stays text.
_AFTER_STRING = (
    r"""(?=\s*+(?:[:\]}]|\Z|//|```)|\s++["'“]|\s*+,\s*+(?:["'“\[\]{}]|\Z|//|\w++["']?:|[-\w.]++\s*+[,\]]))"""
)
_STRING_END = {
    opener: re.compile(rf"\\.|(?P<end>{closer}){_AFTER_STRING}", re.DOTALL)
    for opener, closer in {'"': '"', "'": "'", "“": "[”“]"}.items()
}
_TOKEN = re.compile(
    r"""(?:[\s,:]|//[^\n]*+)*+(?:(?P<mark>[\[\]{}"'“]|```)|(?P<word>[^,:\[\]{}\n"]++)|\Z)""",
)
# An unquoted 1,250 or 7:15 is one value.
_REST_OF_NUMBER = re.compile(r"(?:[,:][\d.]++|[,:]\Z)++")
_CONSTANTS = {"null": None, "None": None}
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str, parse_constant=str)


@dataclass(frozen=True, slots=True)
class LooseValue:
    value: Any
    end: int
    complete: bool


def read_strict(text: str) -> Any:
    """Return the value of valid JSON, LaTeX aside, or None. Numbers keep their spelling, as text."""
    try:
        return _DECODER.decode(escape_latex(text))
    except (ValueError, RecursionError):
        return None


def read_loose(text: str, start: int) -> LooseValue:
    """Read the object whose first key is at `start`. A value that the end of the text cuts is left out."""
    stack: list[tuple[str, list[Any]]] = [("{", [])]
    position = start
    while (token := _TOKEN.match(text, position)) and token.lastgroup and len(stack) <= _MAX_DEPTH:
        position, mark = token.end(), token["mark"]
        if mark == "```":
            return LooseValue(_close_all(stack), position, complete=True)
        if mark in ("{", "["):
            stack.append((mark, []))
        elif mark in ("}", "]"):
            closed = _close(*stack.pop())
            if not stack:
                return LooseValue(closed, position, complete=True)
            stack[-1][1].append(closed)
        elif mark:
            end = next((found for found in _STRING_END[mark].finditer(text, position) if found["end"]), None)
            if end is None:
                position = len(text)
                break
            if stack[-1][0] == "[" and len(stack) > 1 and text.startswith(":", end.end()):
                # A key, so the list before it was never closed.
                closed = _close(*stack.pop())
                stack[-1][1].append(closed)
            stack[-1][1].append(_DECODER.decode(as_json_string(text[position : end.start()])))
            position = end.end()
        else:
            rest = (
                _REST_OF_NUMBER.match(text, position) if stack[-1][0] == "{" and token["word"][-1].isdigit() else None
            )
            position = rest.end() if rest else position
            if position == len(text):
                break
            word = text[token.start("word") : position].strip()
            stack[-1][1].append(_CONSTANTS.get(word, word))
    return LooseValue(_close_all(stack), position, complete=False)


def _close(mark: str, items: list[Any]) -> Any:
    if mark == "[":
        return items
    return {key: value for key, value in zip(items[::2], items[1::2], strict=False) if isinstance(key, str)}


def _close_all(stack: list[tuple[str, list[Any]]]) -> Any:
    while len(stack) > 1:
        closed = _close(*stack.pop())
        stack[-1][1].append(closed)
    return _close(*stack[0])
