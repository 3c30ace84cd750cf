"""Read a gold answer as datasets store it, and tell what kind of answer it calls for."""

import ast
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from crystal_bench.records import Question
from crystal_bench.scoring.grading import dates, numeric, structured
from crystal_bench.scoring.grading.options import letter_set, named_option, option_texts, options_in_question
from crystal_bench.scoring.parsing import parse
from crystal_bench.scoring.text.spelling import plain
from crystal_bench.scoring.text.words import terms

AnswerKind = Literal[
    "choice",
    "choices",
    "yes_no",
    "date",
    "time",
    "number",
    "maths",
    "list",
    "range",
    "named",
    "json",
    "set",
    "identifier",
    "text",
    "bad_gold",
]

# What a row's `answer_type` may say, and the kind of gold that it means. None leaves that to the gold.
ANSWER_TYPES: dict[str, AnswerKind | None] = {
    **dict.fromkeys(("identifier", "id", "version", "code"), "identifier"),
    **dict.fromkeys(("integer", "int", "money", "number", "float"), "number"),
    **dict.fromkeys(("boolean", "bool", "yes_no"), "yes_no"),
    **dict.fromkeys(("text", "string"), "text"),
    **dict.fromkeys(("list", "choice", "auto"), None),
    "date": "date",
    "time": "time",
    "maths": "maths",
    "set": "set",
    "json": "json",
}
YES_OR_NO = ("yes", "no", "true", "false")
# \frac, √2, "1, 2", "3 + x", "2x" and the like.
MATHS_SIGN = re.compile(
    r"\\[a-zA-Z{]|[√π^=<>≤≥±∞]|^[-(\[ ]*+[\d.]++ ?[,:;+*/]|\d ?[+*/] ?\w|\b[a-z] ?[-+*/] ?\w\b|^-?\d++[a-z]\b"
    r"|\dpi\b|sqrt"
)

# "<answer>3</answer>", or a worked solution with "#### 3" or a box.
_WRAPPED = re.compile(r"<answer>|\\boxed|^#### |\s#### \S+$", re.IGNORECASE | re.MULTILINE)
_QUOTED_LIST = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)
_LIST = re.compile(r"\[[^][\\]+,[^][\\]+\]")
_A_LETTER = re.compile(r"\(?[A-Z]\)?")
_FEWEST_ANNOTATORS, _AGREEMENT = 10, 3
_UNKNOWN_OPTIONS = ("",) * 10
_LONGEST_ALIAS_LIST = 10_000


@dataclass(frozen=True, slots=True)
class Gold:
    kind: AnswerKind
    text: str
    options: tuple[str, ...]
    wanted: frozenset[int] = frozenset()
    """The positions of the right options."""
    exact: bool = False
    """Whether the row's type rules out rounding and the paper's tolerance."""


def gold_aliases(gold: Any) -> tuple[str, ...]:
    """Return the non-blank spellings of a gold answer. 0 and False are answers; None and NaN are not."""
    gold = gold.tolist() if hasattr(gold, "tolist") else gold
    aliases = gold if isinstance(gold, list | tuple | set) else [gold]
    texts = (
        json.dumps(one, default=str) if isinstance(one, dict) else str(one).strip()
        for one in aliases
        if one is not None and one == one
    )
    return tuple(text for text in texts if text)


def is_a_spreadsheet_error(gold: str) -> bool:
    return bool(re.fullmatch(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!)|NaN|nan|<NA>", gold))


def known_type(answer_type: str | None) -> str | None:
    """Results that were stored under rules before 5 may have an unknown type, which had no effect."""
    return answer_type if answer_type in ANSWER_TYPES else None


def golds_of(question: Question) -> tuple[Gold, ...]:
    return read_gold(question.gold, question.choices, question.question, known_type(question.answer_type))


@lru_cache(maxsize=4_096)
def read_gold(
    aliases: tuple[str, ...], choices: tuple[str, ...], question: str, answer_type: str | None
) -> tuple[Gold, ...]:
    """Return each spelling that counts as right."""
    options = tuple(option_texts(choices or options_in_question(question)))
    declared = ANSWER_TYPES.get(answer_type or "")
    if declared in ("set", "json"):
        return (Gold(declared, aliases[0] if len(aliases) == 1 else json.dumps(aliases, ensure_ascii=False), options),)
    aliases = _as_one_list(aliases)
    spellings = [spelling for alias in aliases for spelling in _spellings(_unwrapped(alias), options)]
    exact = answer_type in ("integer", "int", "money")
    return tuple(_read(text, options, question, declared, exact) for text in spellings)


def _as_one_list(aliases: tuple[str, ...]) -> tuple[str, ...]:
    """Different numbers cannot be spellings of one answer. They are its parts, or the votes of VQA's ten people."""
    numbers = [number for alias in aliases if (number := numeric.sole_quantity(plain(alias))) and alias[-1].isdigit()]
    if len(numbers) < max(2, len(aliases)):
        return aliases
    if len(aliases) >= _FEWEST_ANNOTATORS and (agreed := [one for one in aliases if aliases.count(one) >= _AGREEMENT]):
        return tuple(dict.fromkeys(agreed))
    differ = any(not (numeric.same_number(one, numbers[0]) or numeric.same_number(numbers[0], one)) for one in numbers)
    return (f"[{', '.join(aliases)}]",) if differ else aliases


def _unwrapped(gold: str) -> str:
    if not _WRAPPED.search(gold):
        return gold
    return gold.rpartition("####")[2].strip() if "####" in gold and "<" not in gold else parse(gold).answer or gold


def _spellings(gold: str, options: Sequence[str]) -> list[str]:
    """A list of quoted texts is a list of aliases, unless it lists options' letters."""
    if gold in options or len(gold) > _LONGEST_ALIAS_LIST or not _QUOTED_LIST.fullmatch(gold):
        return [gold]
    try:
        items = [str(item) for item in ast.literal_eval(gold)]
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return [gold]
    if options and all(map(_A_LETTER.fullmatch, items)):
        return [", ".join(items)]
    return [*_as_one_list(tuple(filter(str.strip, items))), gold]


def _read(written: str, options: tuple[str, ...], question: str, declared: AnswerKind | None, exact: bool) -> Gold:
    text = plain(written) or written
    if not options and not declared and (lettered := re.fullmatch(r"\(?([A-J])(?:\)?|\) (.+))", text)):
        options = tuple((lettered[2] or "") * (letter == lettered[1]) for letter in "ABCDEFGHIJ")
        text = lettered[1] if lettered[2] else text
    if (wanted := _option(text, options)) is not None:
        return Gold("choice", text, options, frozenset({wanted}))
    letters = letter_set(text) if options or ("," in text and not declared) else None
    if letters and max(letters) < len(options or _UNKNOWN_OPTIONS):
        return Gold("choices", text, options or _UNKNOWN_OPTIONS, letters)
    if is_a_spreadsheet_error(text) and not declared:
        return Gold("bad_gold", text, options)
    is_an_index = text.isdecimal() and len(text) <= 2 and int(text) <= len(options)
    if options and (_A_LETTER.fullmatch(text) or is_an_index):
        return Gold("bad_gold", text, options)
    if structured.json_value(written) is not None and written.startswith("{") and not declared:
        return Gold("json", written, options)
    return Gold(_with_declared_type(_kind(text, question), declared), text, options, exact=exact)


def _with_declared_type(kind: AnswerKind, declared: AnswerKind | None) -> AnswerKind:
    """A type cannot make a date of what is none. The gold is then compared as it is written."""
    if declared not in ("date", "time", "number", "yes_no"):
        return declared or kind
    return kind if kind in (declared, "maths", "list") else "identifier"


def _kind(text: str, question: str) -> AnswerKind:
    if text.casefold() in YES_OR_NO:
        return "yes_no"
    if dates.is_date(text):
        return "date"
    if dates.is_time(text) and not re.search(r"\bratios?\b", question.lower()):
        return "time"
    if structured.is_range(text):
        return "range"
    if numeric.sole_quantity(text):
        return "number"
    if _LIST.fullmatch(text):
        return "list"
    if structured.is_named(text):
        return "named"
    return "maths" if MATHS_SIGN.search(text) else "text"


def _option(gold: str, options: Sequence[str]) -> int | None:
    named = named_option(gold, options)
    if named is not None or not options:
        return named
    if number := numeric.sole_quantity(gold):
        same = [at for at, option in enumerate(options) if numeric.is_exactly(numeric.sole_quantity(option), number)]
    else:
        same = [at for at, option in enumerate(options) if option and terms(option) == terms(gold)]
    return same[0] if len(same) == 1 else None
