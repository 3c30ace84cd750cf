"""Find the one number that a sentence gives as its result."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from crystal_bench.scoring.grading.dates import without_dates
from crystal_bench.scoring.grading.numeric import same_number
from crystal_bench.scoring.text.assertions import is_denied
from crystal_bench.scoring.text.quantities import Quantity, find_quantities
from crystal_bench.scoring.text.units import convert
from crystal_bench.scoring.text.vocabulary import BOUND, HEDGE
from crystal_bench.scoring.text.words import FUNCTION_WORDS, terms

# "with n = 5" and "(the panel for k = 0.4)" say where, and not how much.
_CONDITION = re.compile(
    r"\b(?:at|for|with|where|when|if) [^\W\d]\w{0,15} ?= ?-?\d++(?:\.\d++)?(?! ?[-+*/=^])|(?<= )\([^()]*=[^()]*\)"
)
# "The difference between 48 and 30 is 18", but not "it is between 10 and 20".
_SPAN = re.compile(r"\b(?:between|from) (?:\S+ ){1,4}?(?:and|to) (?:\S+ ){0,3}?\S*\d\S*(?= .*\d)", re.IGNORECASE)
_LEADS_TO = re.compile(r"[,;] (?:and )?(?:so|therefore|thus|hence) ")
_RESULT_SIGN = re.compile(r"(?<![<>!])=|≈|\\approx")
_SEVERAL_EQUATIONS = re.compile("=.*(?:[,;] |and ).*=")
_STATES_RESULT = re.compile(
    r"(?:\b(?:is|are|was|were|be|equals|(?:total|value) of|value|get|gives?|giving|leaves|leaving|makes|by|at)|:)"
    r"(?: about| approximately| exactly)? \"?$"
)
_OPEN_ENDED = re.compile(r" or (?:more|less|fewer)|\+")
_LISTED = re.compile(r" ?(?:[,;/-]|,? ?(?:and|to))? ?")
_BEFORE_A_YEAR = re.compile(r"\b(?:in|for|of|by|since|year) $", re.IGNORECASE)
_ASKS_FOR_A_YEAR = re.compile(r"(?:wh\w+|the) year|^when", re.IGNORECASE)


@dataclass(frozen=True)
class _Sentence:
    text: str
    question: str
    unit: str | None
    """The gold's."""

    def is_a_year(self, number: Quantity) -> bool:
        in_a_phrase = not number.start or _BEFORE_A_YEAR.search(self.text, 0, number.start)
        return bool(re.fullmatch(r"(?:19|20)\d\d", number.text) and in_a_phrase)


def _outside_brackets(sentence: _Sentence, number: Quantity) -> bool:
    return sentence.text.count("(", 0, number.start) == sentence.text.count(")", 0, number.start)


def _not_the_questions_label(sentence: _Sentence, number: Quantity) -> bool:
    labels = {(_word_before(sentence.question, one), one.value) for one in find_quantities(sentence.question)}
    return (_word_before(sentence.text, number), number.value) not in labels


def _ends_the_sentence(sentence: _Sentence, number: Quantity) -> bool:
    return number.end == len(sentence.text) and _word_before(sentence.text, number) in ("is", "are", "be", "equals")


def _in_the_reply(sentence: _Sentence, number: Quantity) -> bool:
    """True in the clause that has the most of the question's words."""
    asked = set(terms(sentence.question).split()) - FUNCTION_WORDS
    shared = [len(asked & set(terms(clause).split())) for clause in sentence.text.split(", ")]
    return shared[sentence.text.count(", ", 0, number.start)] == max(shared)


def _is_new(sentence: _Sentence, number: Quantity) -> bool:
    return number.value not in {one.value for one in find_quantities(sentence.question)}


def _is_what_was_asked_for(sentence: _Sentence, number: Quantity) -> bool:
    asked = re.search(r"(?:how many|which) (\w+)", sentence.question.lower())
    if not asked:
        return False
    before, after = terms(sentence.text[: number.start].removesuffix("of ")), terms(sentence.text[number.end :])
    return before.endswith(terms(asked[1])) if asked[0].startswith("which") else after.startswith(terms(asked[1]))


def _has_the_golds_unit(sentence: _Sentence, number: Quantity) -> bool:
    return bool(sentence.unit) and number.unit == sentence.unit


def _is_a_year_only_if_asked_for(sentence: _Sentence, number: Quantity) -> bool:
    return sentence.is_a_year(number) == bool(_ASKS_FOR_A_YEAR.search(sentence.question))


# Each narrows the numbers down in turn, unless it would leave none.
_PREFERENCES: tuple[Callable[[_Sentence, Quantity], object], ...] = (
    _outside_brackets,
    _not_the_questions_label,
    _ends_the_sentence,
    _has_the_golds_unit,
    _is_what_was_asked_for,
    _is_a_year_only_if_asked_for,
    _is_new,
    _in_the_reply,
    lambda sentence, number: _STATES_RESULT.search(sentence.text, 0, number.start),
    lambda _, number: re.search(r"\d", number.text),
)


def result_part(answer: str) -> str:
    """Leave out a count's list, and where and between what. Take what follows the last "so" or equals sign."""
    count, _, listed = answer.partition(": ")
    if find_quantities(count) and listed.count(", ") + listed.count(" and ") > 1 and "=" not in listed:
        answer = count
    elif not HEDGE.search(answer) and find_quantities(outcome := _LEADS_TO.split(answer)[-1]):
        answer = outcome
    answer = _SPAN.sub("", _CONDITION.sub("", answer) if re.search(r"\d", _CONDITION.sub("", answer)) else answer)
    has_several_results = HEDGE.search(answer) or _SEVERAL_EQUATIONS.search(answer)
    return answer if has_several_results else _RESULT_SIGN.split(answer)[-1].strip()


def stated_quantity(answer: str, question: str, unit: str | None) -> Quantity | None:
    """Return None if the sentence gives no number, several, or only a bound."""
    if not re.search(r"\byears?\b", question.lower()):
        answer = without_dates(answer)
    sentence = _Sentence(answer, question, unit)
    found = [
        quantity
        for quantity in _with_parts_added(answer, find_quantities(answer))
        if not is_denied(answer, quantity.start, quantity.end)
        and not re.search(r"[^\W\d]-?$", answer[: quantity.start])
    ]
    if _distinct(found) > 1:
        listed = [
            other
            for one, other in pairwise(found)
            if _LISTED.fullmatch(answer, one.end, other.start) and not (one.start and sentence.is_a_year(one))
        ]
        # "The sum of 12 and 30 is 42" lists what it works from.
        is_stated = _STATES_RESULT.search(answer, 0, found[-1].start) or (unit and found[-1].unit == unit)
        follows_the_list = found[-1] not in listed and is_stated
        if HEDGE.search(answer) or (listed and not follows_the_list):
            return None
        found = found[-1:] if listed else found
        for is_preferred in _PREFERENCES:
            found = [number for number in found if is_preferred(sentence, number)] or found
    if _distinct(found) != 1 or BOUND.search(answer, 0, found[0].start) or _OPEN_ENDED.match(answer, found[0].end):
        return None
    return found[0]


def _word_before(text: str, number: Quantity) -> str:
    return "".join(text[: number.start].lower().split()[-1:])


def _with_parts_added(answer: str, quantities: Sequence[Quantity]) -> Sequence[Quantity]:
    """Read "1 hour 30 minutes" as one amount."""
    if len(quantities) == 2 and (big := quantities[0]).unit and (small := quantities[1]).unit:
        part = convert(small.value, small.unit, big.unit)
        if part is not None and 0 < part < 1 and part < small.value and answer[big.end : small.start] in (" ", " and "):
            return [replace(big, value=big.value + part, end=small.end, last_place=Fraction(0))]
    return quantities


def _distinct(quantities: list[Quantity]) -> int:
    """Count the different amounts: "1.5 km, 1500 m" is one."""
    return len(quantities[:1]) + sum(not same_number(other, quantities[0]) for other in quantities[1:])
