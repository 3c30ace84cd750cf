"""Grade an answer whose gold is a word or a phrase."""

import re
from itertools import pairwise

from crystal_bench.scoring.text.assertions import is_denied
from crystal_bench.scoring.text.spelling import UNSPACED_SCRIPT
from crystal_bench.scoring.text.vocabulary import HEDGE, NEGATION
from crystal_bench.scoring.text.words import FUNCTION_WORDS, terms

_ALTERNATIVE_BEFORE = re.compile(r"\b(?:or|vs|versus|either|maybe|perhaps|possibly|also be)(?: \w++){0,2}+ ?$")
_ALTERNATIVE_AFTER = re.compile(r"(?: \S++){0,4}? (?:or|vs|versus|maybe|perhaps|possibly)\b")
_CLAUSE_END = re.compile(r"[.;!] |,? (?:and|but|while) (?=the |it )|,? (?:with|because|which) ", re.IGNORECASE)
# "(the chamber below it)" and ", the finance manager" explain what was named.
_ASIDE = re.compile(r" \((?:the|which|it) [^()]*\)|, the [a-z]+ [a-z]+$")
_COLOURS = frozenset({"red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "grey"})
_RIVALS = (_COLOURS, frozenset({"left", "right"}), frozenset({"north", "south", "east", "west"}))
# Words that may stand beside the gold without making it another thing, as "South" does to "Sudan".
_HARMLESS = FUNCTION_WORDS.union(
    _COLOURS,
    re.findall(
        r"\w+",
        "big small large little tall long old dark light bright pale wooden metal plastic sir mr mrs ms dr one side "
        "hand colour shape bar line slice probably clearly definitely likely most so therefore yes i think not",
    ),
)
# "fluffy", "striped" or "sleeping" beside a noun describes it.
_ADJECTIVE = re.compile(r"\w{3,}(?:[^aeiou]y|ed|en|ish|ful|ing|ous|ive|ic)")
_MOST_SENTENCE_WORDS = 60


def mentions(answer_terms: str, phrase_terms: str) -> list[tuple[int, int]]:
    """Return where the answer asserts the phrase, as whole words."""
    if not phrase_terms:
        return []
    edges = ("", "") if re.search(UNSPACED_SCRIPT, phrase_terms) else (r"(?<!\S)", r"(?!\S)")
    spans = (found.span() for found in re.finditer(re.escape(phrase_terms).join(edges), answer_terms))
    return [span for span in spans if not is_denied(answer_terms, *span)]


def same_text(answer: str, gold: str, question: str) -> bool:
    """True if the answer asserts the gold, and neither lists it among others nor makes it part of a longer name."""
    said, wanted, asked = terms(answer), terms(gold), terms(question)
    if not wanted or said.replace(" ", "") == wanted.replace(" ", ""):
        return bool(wanted) and re.findall(r"\d+", said) == re.findall(r"\d+", wanted)
    if _has_the_same_parts(answer, gold):
        return "order" not in asked.split()
    if re.search(UNSPACED_SCRIPT, gold):
        return _is_asserted_without_spaces(answer, gold)
    if _has_what_the_gold_adds(said, wanted, asked):
        return True
    answer = answer if HEDGE.search(answer) or _ASIDE.search(gold) else _ASIDE.sub("", answer)
    spans = mentions(said := terms(answer), wanted)
    is_too_long = len(said.split()) > len(wanted.split()) + _MOST_SENTENCE_WORDS
    repeats_the_question = bool(asked) and asked in said
    if not spans or repeats_the_question or is_too_long:
        return False
    is_hedged = _ALTERNATIVE_BEFORE.search(said, 0, spans[-1][0]) or _ALTERNATIVE_AFTER.match(said, spans[-1][1])
    # In "stable or unstable?" the question's own words are the alternatives.
    is_offered = " or " in asked and mentions(asked, wanted)
    offered = set(re.findall(r"\w+(?= or )|(?<= or )\w+", asked)) - set(wanted.split()) if is_offered else set()
    expected = (_HARMLESS | set(asked.split())) - offered | set(wanted.split())
    is_one_of_several = _is_in_a_list(answer, wanted) or _has_a_rival(answer, wanted, offered)
    return not (is_hedged or is_one_of_several or _is_in_a_longer_name(answer, gold, expected))


def _has_the_same_parts(answer: str, gold: str) -> bool:
    """True for a list in another order, and for "2021 Q3" against "Q3 2021"."""
    if re.fullmatch(r"[qh]\d \d{4}|\d{4} [qh]\d", terms(gold)):
        return sorted(terms(answer).split()) == sorted(terms(gold).split())
    return len(_items(gold)) > 1 and sorted(_items(answer)) == sorted(_items(gold))


def _has_what_the_gold_adds(said: str, wanted: str, asked: str) -> bool:
    """Where the gold is a sentence in the question's words, what it adds to them is the answer."""
    news = set(wanted.split()) - set(asked.split()) - FUNCTION_WORDS
    return len(wanted.split()) > 3 and bool(asked and news) and news <= set(said.split()) <= set(wanted.split())


def _is_asserted_without_spaces(answer: str, gold: str) -> bool:
    """True for 图中的水果是香蕉: the gold ends the sentence, after its "is"."""
    found = re.search(rf"(?:^|[是为はが은는:] ?){re.escape(gold)} ?(?:です|である|입니다|이다)?$", answer)
    return bool(found and not HEDGE.search(answer) and not re.search("[不没非]", answer[: found.start() + 1][-3:]))


def _items(text: str) -> list[str]:
    return [item for part in re.split(r"[,;/|]|\. |\band\b", text) if (item := terms(part))]


def _is_in_a_list(answer: str, wanted: str) -> bool:
    """True when the gold stands next to another short item, as in "it is a cat, dog and fish"."""

    def is_an_item(item: str) -> bool:
        words = item.split()
        is_a_remark = NEGATION.match(item) or not FUNCTION_WORDS.isdisjoint(words) or _HARMLESS.issuperset(words)
        return len(words) <= max(2, len(wanted.split())) and not is_a_remark

    pairs = list(pairwise(_items(answer)))
    precedes_an_item = any(f" {before}".endswith(f" {wanted}") and is_an_item(after) for before, after in pairs)
    preceding = (before for before, after in pairs if after == wanted)
    return precedes_an_item or any(is_an_item(one) or re.search(r"\b(?:is|are) \w++$", one) for one in preceding)


def _has_a_rival(answer: str, wanted: str, offered: set[str]) -> bool:
    """True for another colour, side or offered word in the gold's clause, or a clause that puts one in its place."""
    clauses = list(map(terms, _CLAUSE_END.split(answer)))
    rivals = offered.union(*(group - {wanted} for group in _RIVALS if wanted in group))
    others = [other for other in clauses if wanted not in other and " not " not in f" {other} "]
    for clause in clauses:
        for start, end in mentions(clause, wanted):
            before, after = clause[:start], clause[end:]
            is_replaced = (before or after) and any(one.startswith(before) and one.endswith(after) for one in others)
            if is_replaced or any(mentions(clause, rival) for rival in rivals):
                return True
    return False


def _is_in_a_longer_name(answer: str, gold: str, expected: frozenset[str]) -> bool:
    """True for "Papua New Guinea" against "Guinea", "hot dog" against "dog", and "it is triangle square circle"."""
    found = list(re.finditer(rf"(?:([\w-]++)[ -])?\b(?i:{re.escape(gold)})s?\b((?:[ -]\w++)*+)(\W*$)?", answer))
    if not found:
        return False
    last = found[-1]
    before, after = last[1] or "", re.findall(r"\w+", last[2])

    def is_new(word: str) -> bool:
        return not expected.issuperset(terms(word).split()) and not (word.islower() and _ADJECTIVE.fullmatch(word))

    if not gold.islower() and any(word[:1].isupper() and is_new(word) for word in (before, *after[:1])):
        return True
    is_a_bare_phrase = last[3] is not None and len(answer[: last.start()].split()) < 2
    ends_in_a_row_of_words = last[3] is not None and bool(after) and all(map(is_new, after))
    return ends_in_a_row_of_words or (is_a_bare_phrase and not after and is_new(before))
