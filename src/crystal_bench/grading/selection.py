"""Choose among a response's candidates, with the question and the kind of gold in view."""

import json
import re
from dataclasses import replace
from fractions import Fraction
from functools import partial

from crystal_bench.grading.dates import has_a_date
from crystal_bench.grading.gold import Gold
from crystal_bench.grading.options import mentions_an_option
from crystal_bench.grading.stance import verdict_on
from crystal_bench.grading.structured import json_value
from crystal_bench.parsing import visible_text
from crystal_bench.parsing.candidates import states_an_answer
from crystal_bench.parsing.choice import choose
from crystal_bench.records import Parsed
from crystal_bench.text.numerals import as_one_number
from crystal_bench.text.quantities import find_quantities
from crystal_bench.text.sentences import split_sentences
from crystal_bench.text.spelling import plain
from crystal_bench.text.vocabulary import CONCLUSION
from crystal_bench.text.words import FUNCTION_WORDS, terms

_LONGEST_CANDIDATE = 2_000
_MOST_NEW_NUMBERS, _MOST_NEW_WORDS = 2, 3
# The "gap" of "What is the gap between the bars?"
_ASKED_FOR = re.compile(r"\bwhat (?:is|are|was|were) (\w+)")
# A reply to "in which year" has a year, and not the word.
_KIND_ASKED_FOR = re.compile(r"\b(?:which|in what) \w+", re.IGNORECASE)
_COPULA = re.compile(r": | (?:is|are|was|were|=) ")


def with_chosen_answer(parsed: Parsed, text: str | None, gold: Gold, question: str) -> Parsed:
    """Only the gold's kind and options are used, so a response cannot gain by naming several values."""
    if gold.kind == "json" and (parsed.candidates or parsed.found_by == "json") and json_value(parsed.answer) is None:
        value = json_value(visible_text(text or ""))
        if parsed.found_by == "json":
            # The parser flattens a list or an object that stands in the reply's answer field.
            inner = value.get("answer") if isinstance(value, dict) else None
            value = inner if isinstance(inner, dict | list) else None
        return parsed if value is None else replace(parsed, answer=json.dumps(value, default=str), found_by="json")
    if len(parsed.candidates) < 2 and not any(one.stressed for one in parsed.candidates):
        return parsed
    sentence = next((one for one in split_sentences(question) if "?" in one), question).partition("?")[0]
    asked, subject = _content(_KIND_ASKED_FOR.sub("", sentence)), _ASKED_FOR.search(terms(sentence))
    given = {one.value for one in find_quantities(plain(question))} if gold.kind == "number" else None
    chosen = choose(
        parsed.candidates, partial(_could_answer, gold, sentence), partial(_echo, asked, subject and subject[1], given)
    )
    if chosen is None or not chosen.text:
        return parsed
    return replace(
        parsed, answer=chosen.text, found_by=chosen.rule, status="ok" if parsed.status == "no_answer" else parsed.status
    )


def _could_answer(gold: Gold, question: str, candidate: str) -> bool:
    text = plain(candidate[:_LONGEST_CANDIDATE])
    match gold.kind:
        case "date":
            return has_a_date(text)
        case "number" | "time" | "range":
            return bool(find_quantities(as_one_number(text))) or bool(
                re.search(r"\b(?:no|none)\b|π|\\pi", text, re.IGNORECASE)
            )
        case "choice" | "choices":
            says_yes_or_no = "yes" in map(str.casefold, gold.options) and verdict_on(question, text) is not None
            # "Cirrus is thin, and stratus is flat" goes through the options, and picks none.
            naming = sum(mentions_an_option(clause, gold.options) for clause in text.split(", and "))
            is_a_survey = gold.kind == "choice" and naming > 1 and not CONCLUSION.match(text)
            return says_yes_or_no or (mentions_an_option(text, gold.options) and not is_a_survey)
        case "yes_no":
            return verdict_on(question, text) is not None
    return True


def _echo(asked: frozenset[str], subject: str | None, given: set[Fraction] | None, candidate: str) -> float:
    """A reply has the question's words, and adds little but the answer. Other sentences restate or describe."""
    text = candidate[:_LONGEST_CANDIDATE]
    before, *after = _COPULA.split(text, maxsplit=1)
    if after and subject in (own := _content(before)) and own <= asked and states_an_answer(after[0]):
        return 2.0
    main = _content(text.partition(", ")[0] if _content(text.partition(", ")[0]) & asked else text)
    share = len(asked & _content(text)) / len(asked) if asked else 0.0
    if given is not None:
        return share * (0 < len({one.value for one in find_quantities(plain(text))} - given) <= _MOST_NEW_NUMBERS)
    return share * (len(main - asked) <= max(_MOST_NEW_WORDS, 2 * len(main & asked) - 2))


def _content(text: str) -> frozenset[str]:
    return frozenset(terms(text).split()) - FUNCTION_WORDS
