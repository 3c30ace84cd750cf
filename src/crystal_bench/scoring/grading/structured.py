"""Grade answers that have parts: JSON, lists, sets, ranges, named values, and identifiers."""

import json
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from operator import lt
from typing import Any

from crystal_bench.scoring.text.assertions import is_denied
from crystal_bench.scoring.text.spelling import compact, plain
from crystal_bench.scoring.text.vocabulary import HEDGE

_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal)
_MOST_OPENINGS = 8
_ITEM_SEPARATOR = re.compile(r"[;|\n]|,(?!\d{3}\b)|\band\b")
# "width = 4", with a name in words. Formulas compare single letters themselves.
_NAMED_VALUE = re.compile(r"(?:the )?([^\W\d][\w ]{0,40}?) ?(?:=|:| is ) ?([^=]+)", re.IGNORECASE)
_RANGE = re.compile(r"(?<![\w./-])(\d++(?:\.\d++)?)(?: ?- ?| to |(?<=(?:19|20)\d\d)/)(\d++(?:\.\d++)?)(?![\d/-])")
_INNERMOST_LIST = re.compile(r"\[[^][]*+\]")
_IDENTIFIER = re.compile(r"[^\W_](?:[\w./-]*[^\W_])?")


def json_value(text: str) -> Any:
    """Return the one object or list in a text, or None."""
    found, position = [], 0
    for _ in range(_MOST_OPENINGS):
        opening = re.compile(r"[{\[]").search(text, position)
        if not opening:
            break
        try:
            value, position = _DECODER.raw_decode(text, opening.start())
            found.append(value)
        except (ValueError, ArithmeticError, RecursionError):
            position = opening.end()
    return found[0] if found and all(value == found[0] for value in found) else None


def same_json(answer: str, gold: str) -> bool:
    """The order of keys and the spelling of numbers do not matter. The order of a list does."""
    wanted = json_value(gold)
    return compact(plain(answer)) == compact(plain(gold)) or (wanted is not None and _equal(json_value(answer), wanted))


def items(text: str) -> list[str]:
    parts = (part.strip(" \"'") for part in _ITEM_SEPARATOR.split(text.strip().strip("[]{}()\\")))
    return list(filter(None, parts))


def same_set(answer: str, gold: str, same: Callable[[str, str], bool]) -> bool:
    said, wanted = items(answer), items(gold)
    if len(said) > 2 * len(wanted) or HEDGE.search(answer):
        return False
    matches = [[same(one, other) for other in wanted] for one in said]
    return bool(said) and all(map(any, matches)) and all(map(any, zip(*matches, strict=True)))


def same_list(answer: str, gold: str, same: Callable[[str, str], bool]) -> bool:
    """Order counts, as in a box, unless the answer joins its items with "and". (0, 1) is not the interval [0, 1]."""
    inner = _INNERMOST_LIST.findall(answer)
    said = items(inner[0] if len(inner) == 1 else answer)
    wanted = items(gold if " " in gold else gold.replace(",", ";"))
    is_an_open_interval = len(wanted) == 2 and not inner and re.search(r"[()]", answer)
    if len(said) != len(wanted) or is_an_open_interval or HEDGE.search(answer):
        return False
    return same_set(answer, gold, same) if " and " in answer and not inner else all(map(same, said, wanted))


def is_range(gold: str) -> bool:
    """True for a chart's label such as "18-24" or "2018/19"."""
    found = _RANGE.match(gold)
    return bool(found and re.fullmatch(r"%?(?: [a-z]+)?", gold[found.end() :]) and lt(*_ends(found)))


def same_range(answer: str, gold: str) -> bool:
    answer = re.sub(r"(?i)\bbetween (\d++) and (?=\d)", r"\1-", answer)
    said = {_ends(found) for found in _RANGE.finditer(answer) if not is_denied(answer, *found.span())}
    return said == set(map(_ends, _RANGE.finditer(gold))) and not HEDGE.search(answer)


def _ends(found: re.Match[str]) -> tuple[float, float]:
    low, high = found.groups()
    is_a_season = re.fullmatch(r"(?:19|20)\d\d", low) and len(high) == 2
    return float(low), float(low[:2] + high if is_a_season else high)


def named_values(text: str) -> dict[str, str]:
    """Empty unless every item is a value with a name of its own."""
    found = [_NAMED_VALUE.fullmatch(item) for item in items(text)]
    values = {" ".join(one[1].casefold().replace("_", " ").split()): one[2] for one in found if one}
    return values if len(values) == len(found) else {}


def is_named(gold: str) -> bool:
    return "=" in gold and any(re.search("[a-z]{3}", name) for name in named_values(gold))


def same_named(answer: str, gold: str, same: Callable[[str, str], bool]) -> bool:
    """Values go by their names. Without names, they go by their order."""
    said, wanted = named_values(answer), named_values(gold)
    if not said:
        values = items(answer)
        return "=" not in answer and len(values) == len(wanted) and all(map(same, values, wanted.values()))
    by_name = {name: [value for own, value in said.items() if _is_the_name(own, name)] for name in wanted}
    return len(said) == len(wanted) and all(
        len(found) == 1 and same(found[0], wanted[name]) for name, found in by_name.items()
    )


def same_identifier(answer: str, gold: str) -> bool:
    """1.10 is not 1.1, and 007 is not 7. A sentence may hold it, but no other word of its shape."""
    if compact(answer).lstrip("#") == compact(gold).lstrip("#"):
        return True
    found = list(re.finditer(rf"(?<![\w./-]){re.escape(gold.lstrip('#'))}(?![\w/-]|\.\w)", answer, re.IGNORECASE))
    if len(found) != 1 or HEDGE.search(answer) or is_denied(answer, *found[0].span()):
        return False
    rest = answer[: found[0].start()] + answer[found[0].end() :]
    return not any(_has_the_shape_of(gold, word) for word in _IDENTIFIER.findall(rest))


def _has_the_shape_of(identifier: str, word: str) -> bool:
    is_a_like_code = word.isupper() and identifier.isupper() and len(word) == len(identifier)
    return is_a_like_code or bool(re.search(r"\d", word))


def _is_the_name(said: str, wanted: str) -> bool:
    """The width may be called "w" or "total width"."""
    return wanted.startswith(said) or said.startswith(wanted) or said.endswith(f" {wanted}")


def _equal(said: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        has_its_keys = isinstance(said, dict) and said.keys() == wanted.keys()
        return has_its_keys and all(_equal(said[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return isinstance(said, list) and len(said) == len(wanted) and all(map(_equal, said, wanted))
    if isinstance(wanted, Decimal):
        # The reply's own JSON keeps numbers as they were spelled, which is as text.
        try:
            return isinstance(said, str | Decimal) and Decimal(said) == wanted
        except InvalidOperation:
            return False
    if isinstance(wanted, str):
        return isinstance(said, str | Decimal) and str(said).strip().casefold() == wanted.strip().casefold()
    return said is wanted
