"""Bring the many spellings of one answer to one: Markdown, LaTeX wrappers, Unicode signs, case."""

import re
import unicodedata

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "‑": "-", "—": " - ", "’": "'", "‘": "'", "“": '"', "”": '"', "⁄": "/", "º": "°"}
)
_WRAPPER = re.compile(
    r"\\(?:boxed|fbox|text(?:bf|it|rm|sf|tt|normal)?|math(?:rm|bf|it|sf)|mbox|underline)\s*+\{((?:[^{}]|\{[^{}]*+\})*+)\}"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\[dt]frac", r"\\frac"),
        (r"\\(?:left|right|[bB]igg?|displaystyle)(?![a-zA-Z])|\\[()\[\]!]|`", ""),
        (r"(?<![\w)])\*\*|\*\*(?![\w(-])|(?<!\w)__|__(?!\w)", ""),
        (r"(?<=\d)\{,\}(?=\d)", ","),
        (r"(?<=\d)\\,(?=\d{3}\b)", ""),
        (r"(?<!\\)\\(?:[,;: ]|q?quad)|~", " "),
        (r"\^\s*+\{\s*+\\circ\s*+\}|\^\s*+\\circ|\\degree", "°"),
        (r"\\%", "%"),
        (r"\\\$|\\textdollar ?", "$"),
        (r"\\pounds ?", "£"),
        (r"\\euro ?", "€"),
    )
]
# As in prose, a dollar sign before a digit does not close a formula.
_DOLLAR_MATHS = re.compile(r"(?<!\\)\$\$?((?:\\\$|[^$])++)\$\$?(?!\d)")
# What JSON makes of an unescaped \frac, \text or \times.
_EATEN_BACKSLASH = re.compile(r"\f(?=rac)|\t(?=ext\{|imes\b)")
# 1.234.567, 1 234 567, 12 500 alone, and 1.284,50 or 12,50 € can each be read in one way only.
_OTHER_GROUPING = re.compile(
    r"(?<![\d.,])\d{1,3}(?:(?:\.\d{3}){2,}+|(?: \d{3}){2,}+|(?:[. ]\d{3})++,\d\d?|,\d\d(?= ?€))(?![\d/]|[.,]\d)"
    r"|^\d{1,2} \d{3}$|(?<=€)\d{1,3},\d\d$"
)
# Accounts put a negative amount in brackets. Without a currency sign, (1,200) could as well be a point.
_BRACKETED_AMOUNT = re.compile(r"^(?:\(([$€£¥₹]) ?|([$€£¥₹]) ?\()(\d[\d,.]*+)\)$")
_ARTICLES = frozenset({"a", "an", "the"})


def plain(text: str) -> str:
    """Strip decoration and keep the content, case included."""
    text = _EATEN_BACKSLASH.sub(lambda found: "\\t" if found[0] == "\t" else "\\f", text)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: f"^{{{found[0].translate(_SUPERSCRIPTS)}}}", text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])|(?<=[①-⑳])(?=[①-⑳])", " ", text).replace("º", "°")
    text = _DOLLAR_MATHS.sub(r"\1", unicodedata.normalize("NFKC", text).translate(_SIGNS))
    for _ in range(3):
        text = _WRAPPER.sub(r" \1 " if re.search(r"\w\\(?:text|mbox)", text) else r"\1", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _BRACKETED_AMOUNT.sub(r"-\1\2\3", " ".join(text.split()).rstrip(".。 "))
    return _OTHER_GROUPING.sub(lambda found: re.sub("[ .]", "", found[0]).replace(",", "."), text)


def compact(text: str) -> str:
    """The form in which two plain answers are the same to the letter."""
    return re.sub(r"(?<!\d) | (?!\d)", "", text.casefold().strip("\"' "))


def words(text: str) -> list[str]:
    """Lower-case words without accents or articles. Signs that change a meaning stay on their word."""
    # A capital A after a word is a name, as in "sample A", and so is a last "a".
    text = re.sub(r"(?<=[a-z] )A\b|\b[aA]$", "a_", text).replace("No. ", "number ")
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    bare = re.sub(r"'s\b", "", bare.replace("n't", " not").replace("&", " and "))
    found = re.findall(r"(?<!\w)-\d++(?:\.\d++)?|\d++\.\d++|\ba_|[^\W_]++(?:[+#]++(?!\w))?|[<>≤≥]", bare)
    return [word.removesuffix("_") for word in found if word not in _ARTICLES]
