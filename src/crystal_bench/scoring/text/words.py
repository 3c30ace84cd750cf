"""A text's words, in the form in which two texts are compared."""

import re
import unicodedata
from functools import lru_cache

from crystal_bench.scoring.text.numerals import ORDINALS
from crystal_bench.scoring.text.spelling import in_greek

# A capital A after a word is a name, as in "sample A", and so is a last "a".
_A_AS_A_NAME = re.compile(r"A(?<=[a-z] A)\b|[aA](?<!\w.)(?=$|[,;/)]| (?:and|or) )")
_POSSESSIVE = re.compile(r"'s\b")
_WORD = re.compile(r"(?<!\w)-\d++(?:\.\d++)?|\d++\.\d++|\ba_|[^\W_]++(?:[+#]++(?!\w))?|[<>≤≥]")
_ARTICLES = frozenset({"a", "an", "the"})
_MONTHS = "january february march april june july august september october november december"
_ORDINALS = dict(zip(("1st", "2nd", "3rd", *(f"{n}th" for n in range(4, 21))), ORDINALS, strict=False))
_SAME_WORD = {"gray": "grey", "color": "colour", "center": "centre", "colorless": "colourless", **_ORDINALS}
_SAME_WORD |= {month[:3]: month for month in _MONTHS.split()}
MONTHS = frozenset(_MONTHS.split())
# The lemmatiser takes these plurals for verbs, or leaves them.
_SAME_WORD |= {"leaves": "leaf", "axes": "axis", "people": "person"}
_FUNCTION_WORDS = (
    "is are was were be has have do does did of in on at to for by with from as and that this it there what which "
    "who where when how many much any number image picture shown"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
# Only plurals go to the lemmatiser, which would make "low" of both "lower" and "lowest".
_MAY_BE_PLURAL = re.compile(r"[a-z]{3,}s|[a-z]*(?:men|ice|eese|eet|eeth|dren|xen|i|ae)")


def words(text: str) -> list[str]:
    """Lower-case words without accents or articles. Signs that change a meaning stay on their word."""
    bare = _A_AS_A_NAME.sub("a_", in_greek(text) if "\\" in text else text).replace("No. ", "number ").casefold()
    if not bare.isascii():
        bare = "".join(c for c in unicodedata.normalize("NFKD", bare) if not unicodedata.combining(c))
    found = _WORD.findall(_POSSESSIVE.sub("", bare.replace("n't", " not").replace("&", " and ")))
    return [word.removesuffix("_") for word in found if word not in _ARTICLES]


def terms(text: str) -> str:
    """A text's words, singular and in one spelling, joined by spaces."""
    return " ".join(map(_term, words(text)))


@lru_cache(maxsize=32_768)
def _term(word: str) -> str:
    if word in _SAME_WORD or word in FUNCTION_WORDS or not _MAY_BE_PLURAL.fullmatch(word):
        return _SAME_WORD.get(word, word)
    import simplemma

    is_known = simplemma.is_known(word, lang="en")
    lemma = simplemma.lemmatize(word, lang="en").lower() if is_known else word.removesuffix("s")
    # "Mars" is no plural of "Mar".
    return word if _SAME_WORD.get(lemma, "-") in _MONTHS else _SAME_WORD.get(lemma, lemma)
