"""Apply the rule that the gold answer's kind calls for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Verdict
from crystal_bench.scoring.grading import dates, numeric, structured
from crystal_bench.scoring.grading.free_text import same_text
from crystal_bench.scoring.grading.gold import ANSWER_TYPES, MATHS_SIGN, YES_OR_NO, Gold, gold_aliases, read_gold
from crystal_bench.scoring.grading.options import all_picked, named_option, picked_options
from crystal_bench.scoring.grading.stance import REFUSAL, verdict_on, yes_or_no
from crystal_bench.scoring.grading.stated_number import result_part, stated_quantity
from crystal_bench.scoring.grading.symbolic import same_formula
from crystal_bench.scoring.parsing.candidates import states_an_answer
from crystal_bench.scoring.text.assertions import asserted
from crystal_bench.scoring.text.numerals import ORDINALS, as_one_number
from crystal_bench.scoring.text.quantities import find_quantities
from crystal_bench.scoring.text.spelling import compact, plain
from crystal_bench.scoring.text.vocabulary import HEDGE, NEGATION
from crystal_bench.scoring.text.words import terms

MAX_ANSWER_CHARACTERS = 2_000

_ANNOUNCEMENT = re.compile(r"\b(?:answer|(?:correct|right|best) (?:option|choice))(?: is\b:?| ?:) ?", re.IGNORECASE)
_A_WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{4,}")
_MAY_BE_A_FORMULA = re.compile(r"[\d\\√π∞=<>^+*/α-ω-]|^\w{1,3}$")
_LISTS_SOLUTIONS = re.compile(r"[,;±]|\\pm|\\cup|\bor\b")
# "The side is " before a formula.
_LEAD_IN = re.compile(r"^.*\b(?:is|are|equals|be|get)\b:? (?:at )?")
_WORDS_BEFORE_A_FORMULA = re.compile(r"^[^=,]*\b(?:gives|get|yields)(?: [a-z]++){0,4}+ ")
_EXPLANATION = re.compile(r"(?<=\S),? (?:because|since (?=[a-z]))\b.*")
_NONE = re.compile(r"(?:there (?:are|is) )?(?:none|no [a-z ]++)", re.IGNORECASE)
_NOT_APPLICABLE = re.compile(r"n/a|not (?:applicable|answerable)|unanswerable", re.IGNORECASE)
# Accounts put a negative amount in brackets. "(5)" is one only where the question speaks of them.
_IN_BRACKETS = re.compile(r"\((\d[\d,.]*+%?)\)(?=$| [a-z]+$)")
_SPEAKS_OF_BRACKETS = re.compile(r"bracket|parenthes|\((?:loss|decrease|deficit|expense)", re.IGNORECASE)
_AN_ORDINAL = re.compile(rf"\b(?:{'|'.join(ORDINALS)})\b", re.IGNORECASE)
_ASKS_FOR_A_RANK = re.compile(r"\b(?:which|rank|place|position)\b", re.IGNORECASE)
_SHORTEST_ECHO = 4


def grade(
    answer: Any,
    gold: Any,
    choices: Sequence[str] | None = None,
    question: str = "",
    tolerance: bool | float = False,
    *,
    answer_type: str | None = None,
) -> Verdict:
    """Decide whether `answer` is right. `gold` may be a list of aliases.

    `tolerance` is the relative error that a free numeric answer may have. True is the paper's rule, 0.05 or 10%. A
    choice among options has none. Without it, only the rounding that the answer shows is allowed. `answer_type`, such
    as "identifier" or "money", says what the gold is, where its spelling does not.

    >>> grade("1.5 km", "1500 m")
    Verdict(correct=True, rule='number')
    """
    aliases = gold_aliases(gold)
    if not aliases:
        raise InputError("The gold answer is empty, so there is nothing to grade against.")
    if isinstance(choices, str) and choices:
        raise InputError("choices is one text. Give a list of texts, or put the options in the question.")
    if answer_type and answer_type not in ANSWER_TYPES:
        raise InputError(f"answer_type is {answer_type!r}. Use one of {some_of(ANSWER_TYPES, 30)}.")
    listed, question = () if choices is None else tuple(map(str, choices)), question or ""
    golds = [one for one in read_gold(aliases, listed, question, answer_type) if one.kind != "bad_gold"]
    if not golds:
        return Verdict(None, "bad_gold")
    written = "" if answer is None else str(answer)
    if len(written) > MAX_ANSWER_CHARACTERS:
        return Verdict(False, "too_long")
    try:
        verdicts = [_Grader(one, question, tolerance).grade(written) for one in golds]
    except TimeoutError:
        return Verdict(False, "timeout")
    return next((verdict for verdict in verdicts if verdict.correct), verdicts[0])


@dataclass(frozen=True)
class _Grader:
    gold: Gold
    question: str
    tolerance: bool | float

    def grade(self, written: str) -> Verdict:
        gold, answer = self.gold, plain(written)
        if gold.kind == "json":
            return Verdict(structured.same_json(written, gold.text), "json")
        if not re.search(r"[\w∞∅]", answer) and answer != gold.text and answer not in filter(None, gold.options):
            return Verdict(False, "empty")
        if _NOT_APPLICABLE.fullmatch(gold.text) and _NOT_APPLICABLE.fullmatch(answer) and not gold.options:
            return Verdict(True, "text")
        if compact(answer) not in map(compact, (gold.text, *gold.options)):
            answer = _after_announcement(asserted(answer) if self._has_plain_wordings else answer)
        if gold.kind == "choice":
            is_literal, wording = named_option(answer, gold.options) is not None, gold.options[min(gold.wanted)]
        else:
            is_literal, wording = compact(answer) == compact(gold.text), gold.text
        if not is_literal and self._echoes_the_question(answer):
            return Verdict(False, "echo")
        if not is_literal and REFUSAL.search(answer) and not REFUSAL.search(wording):
            return Verdict(False, "refusal")
        if not is_literal and not _EXPLANATION.search(wording) and not HEDGE.search(answer):
            answer = _EXPLANATION.sub("", answer)
        # Not for numbers, where the letter case matters: 5 mW is not 5 MW.
        return Verdict((is_literal and gold.kind not in ("choice", "number")) or self._is_right(answer), gold.kind)

    def _is_right(self, answer: str) -> bool:
        gold = self.gold.text
        match self.gold.kind:
            case "choice":
                return self._picks_the_option(answer)
            case "choices":
                return all_picked(answer, self.gold.options) == self.gold.wanted
            case "yes_no":
                return verdict_on(self.question, answer) == yes_or_no(gold)
            case "date":
                return dates.same_date(answer, gold)
            case "time":
                return dates.same_time(answer, gold)
            case "number":
                # A scale that stood outside the box comes in brackets, since the gold may leave it out.
                readings = {answer, re.sub(r"\((thousand|[a-z]+illion)\)$", r"\1", answer)}
                return answer == gold or any(self._has_number(reading, gold) for reading in readings)
            case "maths":
                has_words = bool(_A_WORD.search(gold))
                return self._has_formula(answer, gold) or (has_words and same_text(answer, gold, self.question))
            case "list":
                stated = _LEAD_IN.sub("", answer)
                return structured.same_list(stated, gold, _same_part) or self._has_formula(answer, gold)
            case "range":
                return structured.same_range(answer, gold)
            case "named":
                return structured.same_named(answer, gold, _same_part)
            case "set":
                return structured.same_set(answer, gold, _same_part)
            case "identifier":
                return structured.same_identifier(answer, gold)
        return same_text(answer, gold, self.question)

    @property
    def _has_plain_wordings(self) -> bool:
        """False where the gold or an option is itself an instruction or a denial, such as "Check the oil"."""
        return all(asserted(text) == text for text in (self.gold.text, *self.gold.options))

    @property
    def _allowed_error(self) -> numeric.AllowedError:
        """Options that do not hold the gold still rule it out. An exact type rules out only the paper's."""
        if self.gold.options or (self.tolerance is True and self.gold.exact):
            return numeric.NO_ERROR
        own = numeric.AllowedError(Fraction(str(float(self.tolerance))))
        return numeric.PAPER_ERROR if self.tolerance is True else own

    def _echoes_the_question(self, answer: str) -> bool:
        said, asked = terms(answer), terms(self.question)
        is_quoted = bool(asked) and said.endswith(asked) and re.search(r"\b(?:ask|question)", said.removesuffix(asked))
        is_its_end = f" {asked}".endswith(f" {said}") and self.question.rstrip().endswith("?")
        repeats_it = said == asked or is_quoted or (is_its_end and re.match(r"wh|how\b", said))
        return len(said.split()) >= _SHORTEST_ECHO and (answer.endswith("?") or bool(repeats_it))

    def _picks_the_option(self, answer: str) -> bool:
        def has_value(said: str, option: str) -> bool:
            if option.casefold() in YES_OR_NO:
                return verdict_on(self.question, said) == yes_or_no(option)
            if structured.is_range(option):
                return structured.same_range(said, option)
            if numeric.sole_quantity(option):
                return self._has_number(said, option)
            return bool(MATHS_SIGN.search(option)) and not _A_WORD.search(option) and self._has_formula(said, option)

        options, (wanted,) = self.gold.options, self.gold.wanted
        picked = picked_options(answer, options, has_value)
        # A list may hold the same text twice, and then either is right.
        twins = {index for index, option in enumerate(options) if option and option == options[wanted]}
        return bool(picked) and picked <= {wanted, *twins}

    def _has_number(self, answer: str, gold: str) -> bool:
        number, answer = numeric.sole_quantity(gold), as_one_number(answer)
        if number is None or numeric.goes_the_other_way(answer, gold):
            return False
        if (amount := _IN_BRACKETS.match(answer)) and ("," in amount[1] or _SPEAKS_OF_BRACKETS.search(self.question)):
            answer = f"-{amount[1]}{answer[amount.end() :]}"
        if _NONE.fullmatch(answer) and re.search(r"\bhow many\b", self.question.lower()):
            return number.value == 0
        if not find_quantities(answer) and (len(answer.split()) < 3 or _ASKS_FOR_A_RANK.search(self.question)):
            answer = _AN_ORDINAL.sub(lambda found: str(ORDINALS.index(found[0].lower()) + 1), answer)
        if 0 < number.value < 1:
            answer = re.sub(r"(?<=\d) out of (?=\d)", "/", answer)
        result = result_part(answer)
        if numeric.is_formula(result):
            # A decimal keeps its spelling, which shows how far it was rounded.
            return self._has_formula(result, gold if re.fullmatch(r"-?[\d.]+", gold) else str(number.value))
        stated, allowed = stated_quantity(result, self.question, number.unit), self._allowed_error
        return stated is not None and numeric.same_number(stated, number, self.question, allowed, self.gold.exact)

    def _has_formula(self, answer: str, gold: str) -> bool:
        if not _MAY_BE_A_FORMULA.search(answer) or NEGATION.search(answer):
            return False
        if HEDGE.search(answer) and not _LISTS_SOLUTIONS.search(gold):
            return False
        stated = _LEAD_IN.sub("", re.sub(r"(?<=\d) to (?=\d)", ":", answer) if ":" in gold else answer)
        after_the_words = _WORDS_BEFORE_A_FORMULA.sub("", stated)
        readings = dict.fromkeys([stated, after_the_words, *([] if "=" in gold else [result_part(stated)])])
        return any(same_formula(reading, gold, *map(float, self._allowed_error)) for reading in readings)


def _same_part(said: str, wanted: str) -> bool:
    gold = read_gold((wanted,), (), "", None)[0]
    return bool(_Grader(replace(gold, kind="text") if gold.kind == "named" else gold, "", False).grade(said).correct)


def _after_announcement(answer: str) -> str:
    found = [one for one in _ANNOUNCEMENT.finditer(answer) if states_an_answer(answer[one.end() :])]
    if not found or HEDGE.search(answer, 0, found[-1].start()):
        return answer
    # Two announcements stay together, so that naming two answers is seen as a hedge.
    return answer[found[0].end() :].strip() or answer
