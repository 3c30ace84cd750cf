"""A text's words, in the form in which two texts are compared."""

import re
import unicodedata
from functools import lru_cache

from crystal_bench.text.spelling import in_greek

# A capital A after a word is a name, as in "sample A", and so is a last "a".
_A_AS_A_NAME = re.compile(r"A(?<=[a-z] A)\b|[aA](?<!\w.)$")
_POSSESSIVE = re.compile(r"'s\b")
_WORD = re.compile(r"(?<!\w)-\d++(?:\.\d++)?|\d++\.\d++|\ba_|[^\W_]++(?:[+#]++(?!\w))?|[<>≤≥]")
_ARTICLES = frozenset({"a", "an", "the"})
_SAME_WORD = {"gray": "grey", "color": "colour", "center": "centre", "colorless": "colourless"}
_MONTHS = "january february march april june july august september october november december"
_SAME_WORD |= {month[:3]: month for month in _MONTHS.split()}
FUNCTION_WORDS = frozenset(
    re.findall(
        r"\w+",
        "is are was were be has have do doe did of in on at to for by with from as and that this it there what which "
        "who where when how many much any number image picture shown",
    )
)
# The e belongs to the ending in boxes, glasses, buses, gases and tomatoes, and to the word in horses, houses and shoes.
_PLURAL_ENDING = re.compile(r"(?:(?<=[xh])|(?<=ss)|(?<=[^aeo]us)|(?<=^gas)|(?<=...[^hs]o))es$|s$")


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
    return _SAME_WORD.get(singular := _singular(word), singular)


def _singular(word: str) -> str:
    if len(word) <= 3 or not word.isalpha() or word.endswith(("ss", "us", "is")) or word in ("this", "perhaps"):
        return word
    return re.sub(_PLURAL_ENDING, "", re.sub(r"(?<=..)ies$", "y", word))
