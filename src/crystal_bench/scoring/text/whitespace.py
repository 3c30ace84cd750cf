"""Bring a response's whitespace to one form, so that no later pattern has to know the others."""

import re

from crystal_bench.scoring.text.latex import restore_backslashes

# Stands for an indented bullet, whose indent says which heading it belongs to.
INNER_BULLET = "◦"

_INDENTED_BULLET = re.compile(r"^(?:\t| {2})[ \t]*+[-*+•](?= (?![\d.,]++$))", re.MULTILINE)
_INVISIBLE = re.compile("[\u200b\u2060\ufeff\xad]")
_LINE_END = re.compile("\r\n?|[\x85\u2028\u2029]")
_SPACES = re.compile(r"[^\S\n]+")
_GOES_ON = re.compile(r"[a-z]{2,}+\b(?!(?: \w++)?:)")
_STOPS_SHORT = re.compile(r"[a-z,]$")


def plain_whitespace(text: str) -> str:
    """Leave single spaces and line feeds, and join a sentence that was wrapped over two lines."""
    text = _LINE_END.sub("\n", _INVISIBLE.sub("", restore_backslashes(text)))
    text = _SPACES.sub(" ", _INDENTED_BULLET.sub(INNER_BULLET, text))
    parts, has_capital, before = [], False, ""
    for line in (line.strip(" ") for line in text.split("\n")):
        # Lines that all start in lower case are a list, and not one sentence.
        is_wrapped = has_capital and _STOPS_SHORT.match(before[-1:]) and _GOES_ON.match(line)
        parts += [" " if is_wrapped else "\n", line]
        has_capital, before = bool(is_wrapped) or line.lstrip("*")[:1].isupper(), line
    return "".join(parts[1:])
