"""Tell the parser what kind of answer to look for."""

import json
import re
from fractions import Fraction
from functools import partial

from crystal_bench.scoring.grading.dates import has_a_date
from crystal_bench.scoring.grading.gold import Gold
from crystal_bench.scoring.grading.options import mentions_an_option
from crystal_bench.scoring.grading.stance import verdict_on
from crystal_bench.scoring.grading.structured import json_value
from crystal_bench.scoring.parsing.candidates import is_sign_off, states_an_answer
from crystal_bench.scoring.parsing.choice import Expectation
from crystal_bench.scoring.text.numerals import as_one_number
from crystal_bench.scoring.text.quantities import find_quantities
from crystal_bench.scoring.text.sentences import split_sentences
from crystal_bench.scoring.text.spelling import plain
from crystal_bench.scoring.text.vocabulary import CONCLUSION
from crystal_bench.scoring.text.words import FUNCTION_WORDS, terms

_LONGEST_CANDIDATE = 2_000
_MOST_NEW_NUMBERS, _MOST_NEW_WORDS = 2, 3
# The "gap" of "What is the gap between the bars?"
_ASKED_FOR = re.compile(r"\bwhat (?:is|are|was|were) (\w+)")
# A reply to "in which year" has a year, and not the word.
_KIND_ASKED_FOR = re.compile(r"\b(?:which|in what) \w+", re.IGNORECASE)
_ASKS_FOR_MORE = re.compile(r"\b(?:if (?:so|yes|not)|wh(?:at|ich|o|ere|en)|how)\b", re.IGNORECASE)
# "The sign says:" before a transcript.
_INTRODUCTION = re.compile(r"\A[^\n:.]{0,80}\b(?:says|reads|is|follows|text|answer|transcript\w*)\**+:", re.IGNORECASE)
_COPULA = re.compile(r": | (?:is|are|was|were|=) ")


def expectation(gold: Gold, question: str) -> Expectation:
    """Only the gold's kind and options are used, so a response cannot gain by naming several values."""
    sentence = next((one for one in split_sentences(question) if "?" in one), question).partition("?")[0]
    asked, subject = _content(_KIND_ASKED_FOR.sub("", sentence)), _ASKED_FOR.search(terms(sentence))
    given = {one.value for one in find_quantities(plain(question))} if gold.kind == "number" else None
    return Expectation(
        partial(_could_answer, gold, sentence),
        partial(_echo, asked, subject and subject[1], given),
        may_be_a_verdict=gold.kind in ("yes_no", "choice", "choices") or not _ASKS_FOR_MORE.search(question),
        whole_answer=partial(_whole_answer, gold),
    )


def _whole_answer(gold: Gold, reply: str, chosen: str) -> str | None:
    if gold.kind == "json" and json_value(chosen) is None:
        value = json_value(reply)
        # The parser flattens a list that stands in the reply's answer field.
        value = value.get("answer", value) if isinstance(value, dict) and chosen else value
        return json.dumps(value, default=str) if isinstance(value, dict | list) else None
    if gold.kind in ("text", "maths") and len(list(split_sentences(gold.text))) > 1 and '"answer"' not in reply:
        body, _, ending = reply.strip().rpartition("\n\n")
        reply = body if body and is_sign_off(ending) and not is_sign_off(gold.text) else reply
        transcript = _INTRODUCTION.sub("", re.sub("</?answer>", "", reply).strip())
        return " ".join(transcript.split()).strip('"“”')
    return None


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
