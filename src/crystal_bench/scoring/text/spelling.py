"""Bring the many spellings of one answer to one: Markdown, LaTeX wrappers, Unicode signs, case."""

import re
import unicodedata

from crystal_bench.scoring.text.latex import restore_backslashes
from crystal_bench.scoring.text.numerals import plain_digits

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SIGNS = str.maketrans(
    {"−": "-", "–": "-", "‑": "-", "—": " - ", "’": "'", "‘": "'", "“": '"', "”": '"', "⁄": "/", "º": "°"}
)
# \boxed{5} and \text{red}
_WRAPPER = re.compile(
    r"\\(?:boxed|fbox|text(?:bf|it|rm|sf|tt|normal)?|math(?:rm|bf|it|sf)|mbox|underline)\s*+\{((?:[^{}]|\{[^{}]*+\})*+)\}"
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\[dt]frac", r"\\frac"),
        (r"\\\]\s*+\\\[|\\\)\s*+\\\((?=\s*+\d)", "; "),
        (r"\\(?:left|right|[bB]igg?|displaystyle)(?![a-zA-Z])|\\[()\[\]!]|`", ""),
        (r"(?<![\w)])\*\*|\*\*(?![\w(-])|(?<!\w)__|__(?!\w)", ""),
        (r"(?<=\d)\{,\}(?=\d)", ","),
        (r"(?<=\d)\\,(?=\d{3}\b)", ""),
        (r"(?<!\\)\\(?:[,;: ]|q?quad)|~", " "),
        (r"\^\s*+\{\s*+\\circ\s*+\}|\^\s*+\\(?:text)?circ|\\(?:text)?degree", "°"),
        (r"\\%", "%"),
        (r"\\\$|\\textdollar ?", "$"),
        (r"\\pounds ?", "£"),
        (r"\\euro ?", "€"),
    )
]
# As in prose, a dollar sign before a digit does not close a formula.
_DOLLAR_MATHS = re.compile(r"(?<!\\)\$\$?((?:\\\$|[^$])++)\$\$?(?!\d)")
# Accounts put a negative amount in brackets. Without a currency sign, (1,200) could as well be a point.
_BRACKETED_AMOUNT = re.compile(r"^(?:\(([$€£¥₹]) ?|([$€£¥₹]) ?\()(\d[\d,.]*+)\)$")
UNSPACED_SCRIPT = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
# Chinese, Japanese and Korean put no space around a number or a letter, as in 故选B.
_BETWEEN_SCRIPTS = re.compile(rf"(?<={UNSPACED_SCRIPT})(?=[A-Za-z\d])|(?<=[A-Za-z\d])(?={UNSPACED_SCRIPT})")
# Most sentences have none of the characters that the rules above are about.
_MAY_BE_DECORATION = re.compile(r"[^ -}\n]|[\\$_`{]|\*\*")
_COMMAND = re.compile(r"\\(?:var)?([A-Za-z]+)")


def plain(text: str) -> str:
    """Strip decoration and keep the content, case included."""
    if not _MAY_BE_DECORATION.search(text):
        return plain_digits(" ".join(text.split()).rstrip(". "))
    text = restore_backslashes(text)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda found: f"^{{{found[0].translate(_SUPERSCRIPTS)}}}", text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])|(?<=[①-⑳])(?=[①-⑳])", " ", text).replace("º", "°")
    text = re.sub(r"(?<=\$\$) (?=\$\$)", "; ", unicodedata.normalize("NFKC", text).translate(_SIGNS))
    text = _DOLLAR_MATHS.sub(r"\1", text)
    for _ in range(3):
        text = _WRAPPER.sub(r" \1 " if re.search(r"\w\\(?:text|mbox)", text) else r"\1", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _BRACKETED_AMOUNT.sub(r"-\1\2\3", " ".join(text.split()).rstrip(".。 "))
    return plain_digits(_BETWEEN_SCRIPTS.sub(" ", text))


def compact(text: str) -> str:
    """The form in which two plain answers are the same to the letter."""
    text = re.sub(r"_\{(\w+)\}", r"_\1", in_greek(text))
    return re.sub(r"(?<!\d) | (?!\d)", "", text.casefold().strip("\"' "))


def in_greek(text: str) -> str:
    """Write \\theta as θ."""

    def letter(command: re.Match[str]) -> str:
        name = command[1].upper().replace("LAMBDA", "LAMDA")
        try:
            return unicodedata.lookup(f"GREEK {'CAPITAL' if command[1][0].isupper() else 'SMALL'} LETTER {name}")
        except KeyError:
            return command[0]

    return _COMMAND.sub(letter, text)
