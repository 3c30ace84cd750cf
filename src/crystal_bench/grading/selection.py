"""Choose among a response's candidates, with the question and the kind of gold in view."""

import json
import re
from dataclasses import replace
from functools import partial

from crystal_bench.grading.gold import Gold
from crystal_bench.grading.options import mentions_an_option
from crystal_bench.grading.stance import yes_or_no
from crystal_bench.grading.structured import json_value
from crystal_bench.parsing import visible_text
from crystal_bench.parsing.choice import choose
from crystal_bench.records import Parsed
from crystal_bench.text.numerals import as_one_number
from crystal_bench.text.quantities import find_quantities
from crystal_bench.text.spelling import plain
from crystal_bench.text.words import FUNCTION_WORDS, terms

_LONGEST_CANDIDATE = 2_000


def with_chosen_answer(parsed: Parsed, text: str | None, gold: Gold, question: str) -> Parsed:
    """Only the gold's kind and options are used, so a response cannot gain by naming several values."""
    if gold.kind == "json" and (parsed.candidates or parsed.found_by == "json") and json_value(parsed.answer) is None:
        value = json_value(visible_text(text or ""))
        if parsed.found_by == "json":
            # The parser flattens a list or an object that stands in the reply's answer field.
            inner = value.get("answer") if isinstance(value, dict) else None
            value = inner if isinstance(inner, dict | list) else None
        return parsed if value is None else replace(parsed, answer=json.dumps(value, default=str), found_by="json")
    if len(parsed.candidates) < 2:
        return parsed
    asked = _content(re.split(r"(?<=[.\n]) ?(?=[^.?\n]*\?)", question)[-1].partition("?")[0])
    chosen = choose(parsed.candidates, partial(_could_answer, gold, asked), partial(_echo, asked))
    if chosen is None or not chosen.text:
        return parsed
    return replace(
        parsed, answer=chosen.text, found_by=chosen.rule, status="ok" if parsed.status == "no_answer" else parsed.status
    )


def _could_answer(gold: Gold, asked: frozenset[str], candidate: str) -> bool:
    text = plain(candidate[:_LONGEST_CANDIDATE])
    match gold.kind:
        case "number" | "date" | "time":
            return bool(find_quantities(as_one_number(text))) or bool(
                re.search(r"\b(?:no|none)\b|π|\\pi", text, re.IGNORECASE)
            )
        case "choice" | "choices":
            return mentions_an_option(text, gold.options)
        case "yes_no":
            return yes_or_no(text) is not None or _content(text) - {"not"} == asked
    return True


def _echo(asked: frozenset[str], candidate: str) -> float:
    return len(asked & _content(candidate[:_LONGEST_CANDIDATE])) / len(asked) if asked else 0.0


def _content(text: str) -> frozenset[str]:
    return frozenset(terms(text).split()) - FUNCTION_WORDS
