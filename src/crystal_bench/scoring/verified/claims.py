"""What one sentence states: its words, its numbers and its arithmetic."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from crystal_bench.answers.free_text import terms
from crystal_bench.answers.numeric import same_number
from crystal_bench.answers.quantities import Quantity, find_quantities
from crystal_bench.answers.spelling import plain
from crystal_bench.answers.stance import is_denied
from crystal_bench.answers.units import PERCENT, convert
from crystal_bench.parsing.prose import mask_maths, split_steps
from crystal_bench.scoring.verified.equations import check_arithmetic

# No encoder reads further into a sentence, and the bound keeps every pattern here quick.
_LONGEST_CLAIM = 1_500
_SHORTEST_CLAUSE_WORDS = 4

_CLAUSE_END = re.compile(
    r"; |,? (?:and|but|while) (?=(?:also )?(?:the|it|there|a|an|no|then)\b)|, (?:and|but|while) ", re.IGNORECASE
)
_SCRIPT = re.compile(
    r"(?<![\d)])(?<![ck ]m)(?<!mm)(?<!ft)\^(?:\{[^{}]*\}|\d)|_(?:\{[^{}]*\}|\d)|^(?:step|statement) \d+[:.]?|^\d+[.)] ",
    re.IGNORECASE,
)
_COMPUTES = re.compile(r"[=≈<>^]|\\[a-zA-Z]{2}|\d ?[+*×x] ?\$?\d|\d - \$?\d")
_PLAN = re.compile(r"^(?:to|let's|let us|let me)\b|\b(?:we|i) (?:need|can|will|must|have) |:$", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|neither|nor|none|false|untrue|incorrect|wrong)\b")
_OPERATOR_FOLLOWS = re.compile(r"(?: [a-z]{2,})? ?(?:[-+*/×^(]|x )(?![a-z]{2})| ?\\(?:times|cdot|div)")
_IN_A_LIST = re.compile(r",? ?|,? (?:or|and)(?: maybe| perhaps)? |; ")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "is are was were be been has have had do doe did of in on at to for by with from as and so that this these it "
        "its there then thus therefore hence we i he she they his her their which will would also",
    )
)


@dataclass(frozen=True, slots=True)
class Claim:
    """`results` are the numbers that equations arrive at. `listed` holds runs of numbers offered together."""

    text: str
    plain: str
    words: tuple[str, ...]
    content: frozenset[str]
    numbers: tuple[Quantity, ...]
    results: tuple[Quantity, ...]
    operands: tuple[Quantity, ...]
    listed: tuple[tuple[Quantity, ...], ...]
    worked: frozenset[float]
    fault: str | None
    computes: bool
    negates: bool
    plans: bool


def sentences(step: str) -> list[str]:
    """Cut a step into sentences and clauses, so that the model's own choice of step length does not matter."""
    parts = split_steps(step, whole_items=False)
    return [clause for part in parts for clause in _clauses(part.text)] or [step]


@lru_cache(maxsize=16_384)
def read_claim(text: str) -> Claim:
    bare = _SCRIPT.sub(lambda found: "^n" * found[0].startswith("^"), plain(text[:_LONGEST_CLAIM])).strip()
    if mask_maths(text[:_LONGEST_CLAIM]).count("\0"):
        # In a formula, 2k is twice k and not two thousand.
        bare = re.sub(r"(?<=\d)(?=[kKMB]\b)", "*", bare)
    # "One" is too often a pronoun to be read as a count. The inference model still sees it.
    found = [q for q in find_quantities(bare) if q.text.lower() != "one" and abs(q.value) < 10**100]
    words = tuple(terms(bare).split())
    arithmetic = check_arithmetic(plain(text[:_LONGEST_CLAIM]))
    return Claim(
        text=text,
        plain=bare,
        words=words,
        content=frozenset(word for word in words if word not in _FILLER),
        numbers=tuple(q for q in found if not is_denied(bare, q.start, q.end)),
        results=tuple(q for q in found if _is_result(bare, q)),
        operands=tuple(q for q in found if "=" in bare[q.end :] and _is_operand(bare, q)),
        listed=_lists(bare, found),
        worked=arithmetic.worked,
        fault=arithmetic.fault,
        computes=bool(_COMPUTES.search(re.sub(r"(?<=[mt])\^", "", bare))),
        plans=bool(_PLAN.search(bare)) and "=" not in bare,
        negates=bool(_NEGATION.search(" ".join(words))),
    )


def among(number: Quantity, others: Iterable[Quantity]) -> bool:
    return any(same_amount(number, other) for other in others)


def same_amount(one: Quantity, other: Quantity) -> bool:
    """Equal in any spelling, with either side rounded. What the number counts may be named differently."""
    if one.value == other.value:
        return not (one.unit and other.unit) or convert(one.value, one.unit, other.unit) in (None, one.value)
    if one.unit == other.unit or not (PERCENT in (one.unit, other.unit) or (one.unit and other.unit)):
        if one.value.denominator == other.value.denominator == one.magnitude == other.magnitude == 1:
            return False
        if not math.isclose(one.value, other.value, rel_tol=0.1):
            return False
    return same_number(one, other) or (other.has_decimals and same_number(other, one))


def _clauses(sentence: str) -> list[str]:
    clauses, start = [], 0
    for end in _CLAUSE_END.finditer(mask_maths(sentence)):
        sides = (sentence[start : end.start()], sentence[end.end() : end.end() + 200])
        if all(len(side.split()) >= _SHORTEST_CLAUSE_WORDS for side in sides):
            clauses.append(sides[0])
            start = end.end()
    return [*clauses, sentence[start:]]


def _is_result(text: str, number: Quantity) -> bool:
    follows_equals = text[: number.start].rstrip(" $€£").endswith(("=", "≈", "approx"))
    return follows_equals and not _OPERATOR_FOLLOWS.match(text, number.end)


def _is_operand(text: str, number: Quantity) -> bool:
    follows_operator = (
        text[: number.start].rstrip(" $€£").endswith(("+", "-", "*", "/", "×", " x", "times", "cdot", "div"))
    )
    return follows_operator or bool(_OPERATOR_FOLLOWS.match(text, number.end))


def _lists(text: str, numbers: list[Quantity]) -> tuple[tuple[Quantity, ...], ...]:
    runs = [[number] for number in numbers[:1]]
    for before, number in pairwise(numbers):
        if _IN_A_LIST.fullmatch(text, before.end, number.start):
            runs[-1].append(number)
        else:
            runs.append([number])
    return tuple(tuple(run) for run in runs if len(run) > 2 or " or " in text[run[0].start : run[-1].end])
