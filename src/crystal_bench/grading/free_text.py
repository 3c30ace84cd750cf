"""Grade an answer whose gold is a word or a phrase."""

import re
from itertools import pairwise

from crystal_bench.text.assertions import is_denied
from crystal_bench.text.numerals import ORDINALS
from crystal_bench.text.spelling import UNSPACED_SCRIPT
from crystal_bench.text.vocabulary import HEDGE, NEGATION
from crystal_bench.text.words import FUNCTION_WORDS, terms, words

_ALTERNATIVE_BEFORE = re.compile(r"\b(?:or|vs|versus|either|maybe|perhaps|possibly|also be)(?: \w++){0,2}+ ?$")
_ALTERNATIVE_AFTER = re.compile(r"(?: \S++){0,4}? (?:or|vs|versus|maybe|perhaps|possibly)\b")
_LINKING_WORDS = re.compile(
    r"\b(?:is|are|was|were|has|have|had|it|in|on|at|by|of|to|with|for|as|from|which|that|who|not|say|read|show|means?|\w{3,}ed)\b"
)
_CLAUSE_END = re.compile(r"[.;!] |,? (?:and|but|while) (?=the |it )", re.IGNORECASE)
_ASIDE = re.compile(r"(?:not|so|yes|therefore|thus|hence|clearly|i think)\b")
_ENDS_IN_ITEM = re.compile(r"\b(?:is|are) \w++$")
_COLOURS = frozenset({"red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "grey"})
RIVAL_WORDS = (_COLOURS, frozenset({"left", "right"}), frozenset({"north", "south", "east", "west"}))
# Words that may stand beside the gold without making it another thing, as "South" does to "Sudan".
_HARMLESS = _COLOURS.union(
    re.findall(
        r"\w+",
        "big small large little tall long old dark light bright pale wooden metal plastic sir mr mrs ms dr one side "
        "hand colour shape bar line slice number probably clearly definitely likely most so therefore yes i think",
    )
)
# "fluffy", "striped" or "sleeping" before a noun describes it.
_ADJECTIVE = re.compile(r"\w{3,}(?:[^aeiou]y|ed|en|ish|ful|ing|ous|ive|ic)")
_LABELLED = re.compile(r"((?:\w++ ?){1,4}): (.+)")
# What a sentence adds once it has said its thing: ", with one paw over the mouse".
_DETAIL = re.compile(
    r"(?:, (?:with|which|who|like|at|in|on|near|between|just|probably|the \w+ \w+|\w{3,}(?:ing|ed) \w+"
    r"|and (?:\w+ ){1,3}(?:is|are|has|was|still))|(?<=[\w\"]) (?:with|because|since))\b(?:(?!\bbut\b|\bso\b).)*+$"
)
_GLOSS = re.compile(r"([^()]+?) ?\(([^()]+)\)")
_MOST_SENTENCE_WORDS = 60


def mentions(answer_terms: str, phrase_terms: str) -> list[tuple[int, int]]:
    """Return where the answer asserts the phrase, as whole words."""
    if not phrase_terms:
        return []
    edges = ("", "") if re.search(UNSPACED_SCRIPT, phrase_terms) else (r"(?<!\S)", r"(?!\S)")
    spans = (found.span() for found in re.finditer(re.escape(phrase_terms).join(edges), answer_terms))
    return [span for span in spans if not is_denied(answer_terms, *span)]


def same_text(answer: str, gold: str, question: str) -> bool:
    """True for the gold itself, or a sentence that asserts it and offers nothing in its place."""
    if ":" not in gold and not HEDGE.search(answer) and (labelled := _LABELLED.fullmatch(answer)):
        answer = answer if mentions(terms(labelled[1]), terms(gold)) else labelled[2]
    main = _DETAIL.sub("", answer)
    if mentions(terms(main), terms(gold)) and not HEDGE.search(answer):
        answer = main
    said, wanted, asked = terms(answer), terms(gold), terms(question)
    if not wanted or said.replace(" ", "") == wanted.replace(" ", ""):
        return bool(wanted) and re.findall(r"\d+", said) == re.findall(r"\d+", wanted)
    if len(_items(gold)) > 1 and sorted(_items(answer)) == sorted(_items(gold)):
        return "order" not in asked.split()
    if re.fullmatch(r"[qh]\d \d{4}|\d{4} [qh]\d", wanted) and sorted(said.split()) == sorted(wanted.split()):
        return True
    if _is_glossed(answer, wanted, asked) or _has_what_the_gold_adds(said, wanted, asked):
        return True
    if re.search(UNSPACED_SCRIPT, gold):
        return _is_asserted_without_spaces(answer, gold)
    spans = mentions(said, wanted)
    if not spans or (asked and asked in said) or len(said.split()) > len(wanted.split()) + _MOST_SENTENCE_WORDS:
        return False
    start, end = spans[-1]
    if _ALTERNATIVE_BEFORE.search(said, 0, start) or _ALTERNATIVE_AFTER.match(said, end):
        return False
    # "Dark blue" is not "blue" where the question offers both.
    longer = " ".join([*said[:start].split()[-1:], wanted])
    if (
        longer.split()[0] in _HARMLESS
        and longer != wanted
        and mentions(asked, longer)
        and len(mentions(asked, wanted)) > 1
    ):
        return False
    if _is_list_item(answer, wanted) or _has_rival(answer, wanted):
        return False
    # In "stable or unstable?" the question's own words are the alternatives.
    expected = (
        _HARMLESS | set(wanted.split()) | set(() if " or " in asked and mentions(asked, wanted) else asked.split())
    )
    if not _LINKING_WORDS.search(f"{said[:start]} {said[end:]}"):
        unexpected = set(said.split()) - expected
        describes_it = gold.islower() and all(
            word in said[:start].split() and _ADJECTIVE.fullmatch(word) for word in unexpected
        )
        return not unexpected or describes_it or _is_subject(said[:start], said[end:], asked)
    return not _runs_into_another_name(answer, gold, expected)


def _is_glossed(answer: str, wanted: str, asked: str) -> bool:
    """True for "Pupa (chrysalis)", and for "World Health Organization (WHO)" whichever of the two is the gold."""
    found = _GLOSS.fullmatch(answer)
    if not found or wanted not in map(terms, found.groups()):
        return False
    gloss = terms(found[2])
    is_a_rival = any({wanted, word} <= group for group in RIVAL_WORDS for word in gloss.split()) or mentions(
        asked, gloss
    )
    if terms(found[1]) == wanted and not (is_a_rival or HEDGE.search(found[2]) or NEGATION.search(found[2])):
        return True
    short, long = sorted(found.groups(), key=len)
    initials = [str(ORDINALS.index(word) + 1) if word in ORDINALS else word[0] for word in words(long)]
    letters = re.findall(r"[^\W_]", short.casefold())
    return short.isupper() and len(initials) > 1 and set(letters) <= set(initials)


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


def _is_list_item(answer: str, wanted: str) -> bool:
    """True when the gold stands next to another short item, as in "it is a cat, dog and fish"."""

    def is_rival(item: str) -> bool:
        is_short = len(item.split()) <= len(wanted.split()) + 1
        return is_short and item not in wanted and not _LINKING_WORDS.search(item) and not _ASIDE.match(item)

    return any(
        (f" {before}".endswith(f" {wanted}") and is_rival(after))
        or (after == wanted and (is_rival(before) or _ENDS_IN_ITEM.search(before)))
        for before, after in pairwise(_items(answer))
    )


def _has_rival(answer: str, wanted: str) -> bool:
    """True for another colour or side in the gold's clause, or another clause that puts something in its place."""
    clauses = list(map(terms, _CLAUSE_END.split(answer)))
    rivals = next((group - {wanted} for group in RIVAL_WORDS if wanted in group), ())
    for clause in clauses:
        for start, end in mentions(clause, wanted):
            before, after = clause[:start], clause[end:]
            if any(mentions(clause, rival) for rival in rivals):
                return True
            others = (other for other in clauses if wanted not in other and " not " not in f" {other} ")
            if (before or after) and any(other.startswith(before) and other.endswith(after) for other in others):
                return True
    return False


def _is_subject(before: str, after: str, asked: str) -> bool:
    """True for "France exports the most": the gold, a verb, and then the question's own words."""
    rest = after.split()[1:]
    return not before and bool(rest) and " or " not in asked and set(rest) <= set(asked.split())


def _runs_into_another_name(answer: str, gold: str, expected: frozenset[str]) -> bool:
    """True for "it is Papua New Guinea" against "Guinea", and for "it is triangle square circle"."""
    found = list(re.finditer(rf"(?:(?<=\w )([\w-]++)[ -])?(?i:{re.escape(gold)})\b((?:[ -]\w++)*+)(\.?$)?", answer))
    if not found:
        return False
    before, after = found[-1][1] or "", re.findall(r"\w+", found[-1][2])
    is_name = not gold.islower()
    if is_name and any(word[:1].isupper() and terms(word) not in expected for word in (before, *after[:1])):
        return True
    trailing = terms(" ".join(after))
    ends_bare = found[-1][3] is not None and found[-1].start() > 0 and not _LINKING_WORDS.search(trailing)
    return ends_bare and len(set(trailing.split()) - expected) > 0
