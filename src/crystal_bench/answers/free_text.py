"""Grade an answer whose gold is a word or a phrase."""

import re
from itertools import pairwise

from crystal_bench.answers.spelling import words
from crystal_bench.answers.stance import is_denied

_SAME_WORD = {"gray": "grey", "color": "colour", "center": "centre", "colorless": "colourless"}
_ALTERNATIVE_BEFORE = re.compile(r"\b(?:or|either|maybe|perhaps|possibly|also be)(?: \w++){0,2}+ ?$")
_ALTERNATIVE_AFTER = re.compile(r"(?: \S++){0,4}? (?:or|maybe|perhaps|possibly)\b")
_LINKING_WORDS = re.compile(
    r"\b(?:is|are|was|were|has|have|had|it|in|on|at|by|of|to|with|for|as|which|that|who|\w{3,}ed)\b"
)
_ASIDE = re.compile(r"(?:not|so|yes|therefore|thus|hence|clearly|i think)\b")
_ENDS_IN_ITEM = re.compile(r"\b(?:is|are) \w++$")
_COLOURS = frozenset({"red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "grey"})
RIVAL_WORDS = (_COLOURS, frozenset({"left", "right"}), frozenset({"north", "south", "east", "west"}))
_MOST_EXTRA_WORDS = 2
_MOST_SENTENCE_WORDS = 60


def terms(text: str) -> str:
    """A text's words, singular and in one spelling, joined by spaces."""
    return " ".join(_SAME_WORD.get(word) or _singular(word) for word in words(text))


def mentions(answer_terms: str, phrase_terms: str) -> list[tuple[int, int]]:
    """Return where the answer asserts the phrase, as whole words."""
    if not phrase_terms:
        return []
    spans = (found.span() for found in re.finditer(rf"(?<!\S){re.escape(phrase_terms)}(?!\S)", answer_terms))
    return [span for span in spans if not is_denied(answer_terms, *span)]


def same_text(answer: str, gold: str, question: str) -> bool:
    """True for the gold itself, or a sentence that asserts it and offers nothing in its place."""
    said, wanted, asked = terms(answer), terms(gold), terms(question)
    if not wanted or said.replace(" ", "") == wanted.replace(" ", ""):
        return bool(wanted) and re.findall(r"\d+", said) == re.findall(r"\d+", wanted)
    if len(_items(gold)) > 1 and sorted(_items(answer)) == sorted(_items(gold)):
        return "order" not in asked.split()
    spans = mentions(said, wanted)
    if not spans or (asked and asked in said):
        return False
    start, end = spans[-1]
    if _ALTERNATIVE_BEFORE.search(said, 0, start) or _ALTERNATIVE_AFTER.match(said, end):
        return False
    extra = set(said.split()) - set(wanted.split())
    new = extra - set(asked.split())
    for rivals in RIVAL_WORDS:
        if set(wanted.split()) <= rivals and any(mentions(said, rival) for rival in new & rivals):
            return False
    if _is_list_item(answer, wanted):
        return False
    if _LINKING_WORDS.search(f"{said[:start]} {said[end:]}"):
        return len(new) <= _MOST_SENTENCE_WORDS
    return len(new) <= _MOST_EXTRA_WORDS and not (mentions(asked, wanted) and " or " in asked and extra - new)


def _items(text: str) -> list[str]:
    return [item for part in re.split(r"[,;/|]|\band\b", text) if (item := terms(part))]


def _is_list_item(answer: str, wanted: str) -> bool:
    """True when the gold stands next to another short item, as in "it is a cat, dog and fish"."""
    items = _items(answer)

    def is_rival(item: str) -> bool:
        is_short = len(item.split()) <= len(wanted.split()) + 1
        return is_short and item not in wanted and not _LINKING_WORDS.search(item) and not _ASIDE.match(item)

    return any(
        (f" {before}".endswith(f" {wanted}") and is_rival(after))
        or (after == wanted and (is_rival(before) or _ENDS_IN_ITEM.search(before)))
        for before, after in pairwise(items)
    )


def _singular(word: str) -> str:
    if len(word) <= 3 or not word.isalpha() or word.endswith(("ss", "us", "is")) or word in ("this", "perhaps"):
        return word
    return re.sub(r"(?<=[sxh])es$|s$", "", re.sub(r"(?<=..)ies$", "y", word))
