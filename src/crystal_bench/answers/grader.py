"""Pick the rule that the gold answer calls for, and apply it."""

import re
from collections.abc import Sequence
from typing import Any

from crystal_bench.answers import dates, numeric
from crystal_bench.answers.free_text import same_text, terms
from crystal_bench.answers.options import named_option, option_texts, options_in_question, picked_options
from crystal_bench.answers.quantities import Quantity
from crystal_bench.answers.spelling import compact, plain
from crystal_bench.answers.stance import HEDGE, REFUSAL, yes_or_no
from crystal_bench.answers.symbolic import same_formula
from crystal_bench.errors import InputError
from crystal_bench.records import Verdict

MAX_ANSWER_CHARACTERS = 2_000

_ANNOUNCEMENT = re.compile(r"\b(?:answer|(?:correct|right|best) (?:option|choice))(?: is\b:?| ?:) ?", re.IGNORECASE)
_MATHS_SIGN = re.compile(
    r"\\[a-zA-Z{]|[√π^=<>≤≥±∞]|^[-(\[ ]*+[\d.]++ ?[,:;+*/]"
    r"|\d ?[+*/] ?\w|\b[a-z] ?[-+*/] ?\w\b|^-?\d++[a-z]\b|\dpi\b|sqrt"
)
_PROSE = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{4,}")
_LEAD_IN = re.compile(r"^.*\b(?:is|are|equals|be|get)\b:? (?:at )?")
_EXPLANATION = re.compile(r"(?<=\S),? (?:because|since (?=[a-z]))\b.*")
_NONE = re.compile(r"(?:there (?:are|is) )?(?:none|no [a-z ]++)", re.IGNORECASE)
_UNKNOWN_OPTIONS = [""] * 10


def grade(
    answer: Any,
    gold: Any,
    choices: Sequence[str] | None = None,
    question: str = "",
    tolerance: bool = False,
) -> Verdict:
    """Decide whether `answer` is right. `gold` may be a list of aliases.

    With `tolerance`, a free numeric answer may be off by 0.05 or by 10%, as in the paper. A choice among options never
    may. Without it, only the rounding that the answer shows is allowed.

    >>> grade("1.5 km", "1500 m")
    Verdict(correct=True, rule='number')
    """
    aliases = gold_aliases(gold)
    if not aliases:
        raise InputError("The gold answer is empty, so there is nothing to grade against.")
    if isinstance(choices, str) and choices:
        raise InputError("choices is one text. Give a list of texts, or put the options in the question.")
    written = "" if answer is None else str(answer)
    if len(written) > MAX_ANSWER_CHARACTERS:
        return Verdict(False, "too_long")
    said, question = plain(written), question or ""
    listed = [] if choices is None else [str(choice) for choice in choices]
    options = option_texts(listed or options_in_question(question))
    try:
        verdicts = [_grade_one(said, plain(alias) or alias, options, question, tolerance) for alias in aliases]
    except TimeoutError:
        return Verdict(False, "timeout")
    return next((verdict for verdict in verdicts if verdict.correct), verdicts[0])


def gold_aliases(gold: Any) -> tuple[str, ...]:
    """Return the non-blank spellings of a gold answer. 0 and False are answers; None and NaN are not."""
    gold = gold.tolist() if hasattr(gold, "tolist") else gold
    aliases = gold if isinstance(gold, list | tuple | set) else [gold]
    texts = (str(alias).strip() for alias in aliases if alias is not None and alias == alias)
    return tuple(text for text in texts if text)


def _grade_one(answer: str, gold: str, options: list[str], question: str, tolerance: bool) -> Verdict:
    if not re.search(r"[\w∞∅]", answer) and answer != gold and answer not in filter(None, options):
        return Verdict(False, "empty")
    answer = _after_announcement(answer) if compact(answer) != compact(gold) else answer
    if not options and re.fullmatch(r"\(?[A-J]\)?", gold):
        options = _UNKNOWN_OPTIONS
    wanted = _gold_option(gold, options)
    is_literal = compact(answer) == compact(gold) if wanted is None else named_option(answer, options) is not None
    gold_text = gold if wanted is None else options[wanted]
    if not is_literal and REFUSAL.search(answer) and not REFUSAL.search(gold_text):
        return Verdict(False, "refusal")
    if not is_literal and not _EXPLANATION.search(gold_text) and not HEDGE.search(answer):
        answer = _EXPLANATION.sub("", answer)
    if wanted is not None:
        return Verdict(_picks(answer, wanted, options, question), "choice")
    # Options that do not hold the gold still rule out the tolerance.
    return _grade_free(answer, gold, question, tolerance and not options, is_literal)


def _grade_free(answer: str, gold: str, question: str, tolerance: bool, is_literal: bool) -> Verdict:
    if gold.casefold() in ("yes", "no", "true", "false"):
        return Verdict(_verdict(answer, question) == yes_or_no(gold), "yes_no")
    if dates.is_date(gold):
        return Verdict(dates.same_date(answer, gold), "date")
    if dates.is_time(gold) and "ratio" not in question.lower():
        return Verdict(dates.same_time(answer, gold), "time")
    if number := numeric.sole_quantity(gold):
        # Not `is_literal`, which ignores case: 5 mW is not 5 MW.
        return Verdict(answer == gold or _has_number(answer, gold, number, question, tolerance), "number")
    if _MATHS_SIGN.search(gold):
        correct = is_literal or _has_formula(answer, gold, tolerance) or _has_worded_formula(answer, gold, question)
        return Verdict(correct, "maths")
    return Verdict(is_literal or same_text(answer, gold, question), "text")


def _verdict(answer: str, question: str) -> bool | None:
    """A statement in the question's own words is a verdict too: "the gate is not open" says no."""
    in_answer, in_question = terms(answer).split(), terms(question).split()
    said, asked = (set(words) - {"do", "doe"} for words in (in_answer, terms(question.partition("?")[0]).split()))
    if (
        asked
        and said - {"not"} == asked
        and "?" not in answer
        and in_answer != in_question
        and not HEDGE.search(answer)
    ):
        return "not" not in said if len(in_answer) <= len(in_question) + 1 else None
    return yes_or_no(answer)


def _after_announcement(answer: str) -> str:
    found = list(_ANNOUNCEMENT.finditer(answer))
    if not found or HEDGE.search(answer, 0, found[-1].start()):
        return answer
    # Two announcements stay together, so that naming two answers is seen as a hedge.
    return answer[found[0].end() :].strip() or answer


def _gold_option(gold: str, options: list[str]) -> int | None:
    named = named_option(gold, options)
    if named is not None or not options:
        return named
    number = numeric.sole_quantity(gold)
    same = [
        index
        for index, option in enumerate(options)
        if (_is_exactly(numeric.sole_quantity(option), number) if number else option and terms(option) == terms(gold))
    ]
    return same[0] if len(same) == 1 else None


def _is_exactly(one: Quantity | None, other: Quantity) -> bool:
    return one is not None and numeric.same_number(one, other) and numeric.same_number(other, one)


def _picks(answer: str, wanted: int, options: list[str], question: str) -> bool:
    def has_value(said: str, option: str) -> bool:
        if option.casefold() in ("yes", "no", "true", "false"):
            return _verdict(said, question) == yes_or_no(option)
        if number := numeric.sole_quantity(option):
            return _has_number(said, option, number, question, tolerance=False)
        return bool(_MATHS_SIGN.search(option)) and not _PROSE.search(option) and _has_formula(said, option, False)

    picked = picked_options(answer, options, has_value)
    # A list may hold the same text twice, and then either is right.
    twins = {index for index, option in enumerate(options) if index == wanted or (option and option == options[wanted])}
    return bool(picked) and picked <= twins


def _has_number(answer: str, gold: str, number: Quantity, question: str, tolerance: bool) -> bool:
    if _NONE.fullmatch(answer) and "how many" in question.lower():
        return number.value == 0
    if 0 < number.value < 1:
        answer = re.sub(r"(?<=\d) out of (?=\d)", "/", answer)
    result = numeric.result_part(answer)
    if numeric.is_formula(result):
        return _has_formula(result, _as_formula(gold, number), tolerance)
    stated = numeric.stated_quantity(result, question, number.unit)
    return stated is not None and numeric.same_number(stated, number, question, tolerance)


def _as_formula(gold: str, number: Quantity) -> str:
    """A decimal keeps its spelling, which shows how far it was rounded."""
    return gold if re.fullmatch(r"-?[\d.]+", gold) else str(number.value)


def _has_formula(answer: str, gold: str, tolerance: bool) -> bool:
    if not re.search(r"[\d\\√π∞=<>^+*/-]|^\w{1,3}$", answer) or re.search(r"\bnot\b", answer):
        return False
    if HEDGE.search(answer) and not re.search(r"[,;±]|\\pm|\\cup|\bor\b", gold):
        return False
    errors = (float(numeric.RELATIVE_TOLERANCE), float(numeric.ABSOLUTE_TOLERANCE)) if tolerance else (0.0, 0.0)
    stated = _LEAD_IN.sub("", re.sub(r"(?<=\d) to (?=\d)", ":", answer) if ":" in gold else answer)
    readings = [stated] if "=" in gold else dict.fromkeys([stated, numeric.result_part(stated)])
    return any(same_formula(reading, gold, *errors) for reading in readings)


def _has_worded_formula(answer: str, gold: str, question: str) -> bool:
    return bool(_PROSE.search(gold)) and same_text(answer, gold, question)
