"""Find where sentences end, outside formulas and abbreviations."""

import re
from collections.abc import Iterator

# Each alternative stops at its own next opener, which keeps unclosed maths linear.
# A dollar sign that a digit follows cannot close a formula: it is money.
_MATHS = re.compile(
    r"\$\$[^$]++\$\$"
    r"|\\\[(?:(?!\\[\[\]]).)*+\\\]"
    r"|\\\((?:(?!\\[()]).)*+\\\)"
    r"|\\begin\{(?:(?!\\begin\{|\\end\{).)*+\\end\{[\w*]{1,20}\}"
    r"|(?<!\\)\$(?!\d[^$\n]*+(?<=\s)\$)[^$\n]++\$(?!\d)",
    re.DOTALL,
)
# The mark of "5! / 2!" is a factorial.
_SENTENCE_END = re.compile(
    r"""(?:[.?]|(?<![\d)])!|!(?= [A-Z][a-z]))["”')*]{0,3}+(?: ++(?=[^a-z ])|(?<=[a-z\0]\.)(?=[A-Z][a-z]))|[。！？]"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|fig|eq|approx|Mr|Mrs|Ms|Dr|St|Mt|Jr|Prof|Fig|Eq|sq)|\b[A-Z]\.[A-Z]"
    r"|^\(?[A-Z]|(?:: |\*\*)\(?[A-Z])\.$"
)
_BEFORE_A_NUMBER = re.compile(r"\b(?:No|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\. \d$")
_INITIAL = re.compile(
    r"\b(?:[A-Z][a-z]++|[a-z]{2,},) [A-Z]\. (?!The\b|It\b|This\b|So\b|Th[eu]\w++|Hence|However)[A-Z][a-z]++(?:[.,]|'s)"
)


def split_sentences(text: str) -> Iterator[str]:
    """Yield each sentence as it is written. The end of a line ends one too."""
    for line, masked in masked_lines(text):
        yield from filter(None, map(str.rstrip, line_sentences(line, masked)))


def mask_maths(text: str) -> str:
    """Blank out formulas, keeping every position, so that patterns see prose alone."""
    return _MATHS.sub(lambda found: "\0" * len(found[0]), text)


def masked_lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line with its mask. A displayed formula over several lines stays on one."""
    for line in re.finditer(r"\S[^\n]*+", mask_maths(text)):
        masked = line[0].rstrip()
        yield text[line.start() : line.start() + len(masked)], masked


def line_sentences(line: str, masked: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(masked):
        stop = end.start() + 1
        near = masked[max(start, stop - 20) : stop + 20]
        is_initial = masked[stop - 3 : stop - 2] == " " and _INITIAL.search(near)
        is_abbreviated = _ABBREVIATION.search(masked[max(start, stop - 10) : stop])
        if not (is_abbreviated or is_initial or _BEFORE_A_NUMBER.search(masked, max(stop - 5, 0), stop + 2)):
            yield line[start : end.end()]
            start = end.end()
    yield line[start:]
