"""Cut lists and plain prose into steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crystal_bench.parsing.tables import named_cells, with_column_names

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
_PLAIN_SPACES = str.maketrans("\t\xa0", "  ", "\r")
_CALCULATOR_MARK = re.compile(r"<<[^<>\n]*+>>")
_ITEM_MARK = re.compile(
    r"(?:#{1,6} ++)?(?:[-*+•] ++)?(?:\*\*)?"
    r"(?:step ?\d{1,4} ?(?:[:.)\-–]|(?=\*\*)|$)|\(?\d{1,4}[.)](?=[ *]))(?:\*\*:?)? *+"
    r"|[-*+•–] ++",
    re.IGNORECASE,
)
_INLINE_STEP = re.compile(r"(?<=[.!?] )(?=Step \d{1,4}:)")
_DECORATION = re.compile(
    r"```\w*+|[-=_*|: ]++|#{1,6} .*+|\**+(?:reasoning|reasoning steps|steps|solution|explanation|analysis):?\**+:?",
    re.IGNORECASE,
)
_SECTION_LABEL = re.compile(r"\**+(?:reasoning|solution|explanation)(?::\**+|\*\*:) ++", re.IGNORECASE)
# The mark of "5! / 2!" is a factorial.
_SENTENCE_END = re.compile(
    r"""(?:[.?]|(?<![\d)])!|!(?= [A-Z][a-z]))["”')*]{0,3}+(?: ++(?=[^a-z ])|(?<=[a-z\0]\.)(?=[A-Z][a-z]))|[。！？]"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|fig|eq|approx|Mr|Mrs|Ms|Dr|St|Mt|Jr|Prof|Fig|Eq|sq)|\b[A-Z]\.[A-Z]|^\(?[A-Z]|: \(?[A-Z])\.$"
)
_NUMBER_SIGN = re.compile(r"\bNo\. \d")
_INITIAL = re.compile(r"\b[A-Z][a-z]++ [A-Z]\. (?!The\b|It\b|This\b|So\b|Th[eu]\w++)[A-Z][a-z]++[.,]")
_BOLD = re.compile(r"(?<=\w )\*\*[^*\n:]{1,80}+\*\*")
# A line in bold that is neither a sentence nor a value, as in "**Three-way match**".
_TITLE = re.compile(r"\*\*[^*\d\0=:.!?]{1,60}+:?\*\*:?")
_TITLE = re.compile(r"\*\*[^\W\d][\w-]*+(?: [^\W\d][\w-]*+){1,6}+\*\*")
_LEAD_IN_WORDS = 12


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    listed: bool
    bold: bool = False
    """Whether it stresses something after its first word."""


def mask_maths(text: str) -> str:
    """Blank out formulas, keeping every position, so that patterns see prose alone."""
    return _MATHS.sub(lambda found: "\0" * len(found[0]), text)


def split_steps(text: str, whole_items: bool = True) -> list[Step]:
    """Cut lines into sentences. With `whole_items`, a list item stays one step, as the model meant it.

    A table's row is always one step, with its column names. Headings and a table's header are no steps.
    """
    text = _INLINE_STEP.sub("\n", _CALCULATOR_MARK.sub("", text).translate(_PLAIN_SPACES))
    steps: list[Step] = []
    takes_formula = follows_title = False
    for line, masked in _lines("\n".join(with_column_names(text.split("\n")))):
        mark = _ITEM_MARK.match(masked)
        if not mark and named_cells(line):
            if steps and (follows_title or _is_lead_in(steps[-1])):
                steps.pop()
            steps.append(Step(_tidy(line), listed=True))
            takes_formula = follows_title = False
            continue
        follows_title = bool(_TITLE.fullmatch(line)) and not mark and not _DECORATION.fullmatch(masked)
        if mark:
            if steps and _is_lead_in(steps[-1]):
                steps.pop()
            item, masked_item = line[mark.end() :], masked[mark.end() :]
            found = [Step(part, listed=True) for part in ([item] if whole_items else _sentences(item, masked_item))]
        elif takes_formula and not masked.strip("\0., "):
            steps[-1] = Step(f"{steps[-1].text} {_tidy(line)}", steps[-1].listed)
            takes_formula = False
            continue
        else:
            label = _SECTION_LABEL.match(masked)
            skip = label.end() if label else 0
            sentences = () if _DECORATION.fullmatch(masked) else _sentences(line[skip:], masked[skip:])
            found = [Step(sentence, listed=False) for sentence in sentences]
        found = [
            Step(_tidy(step.text), step.listed, bool(_BOLD.search(step.text)))
            for step in found
            if re.search(r"\w", step.text)
        ]
        steps += found
        # A list item is complete as it stands, unless a colon says that its formula is still to come.
        goes_on = line.rstrip("*").endswith(":") if mark else not line.endswith((".", "!", "?"))
        takes_formula = bool(found) and goes_on and bool(masked.strip("\0., "))
    return steps


def first_sentence(text: str) -> str:
    """Return the sentence that the text starts with, as it is written."""
    line, masked = next(_lines(text), ("", ""))
    return next(_sentences(line, masked)).rstrip()


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield each line with its mask. A displayed formula over several lines stays on one."""
    for line in re.finditer(r"\S[^\n]*+", mask_maths(text)):
        masked = line[0].rstrip()
        yield text[line.start() : line.start() + len(masked)], masked


def _sentences(line: str, masked: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(masked):
        stop = end.start() + 1
        near = masked[max(start, stop - 20) : stop + 20]
        is_initial = masked[stop - 3 : stop - 2] == " " and _INITIAL.search(near)
        if (
            _ABBREVIATION.search(masked[max(start, stop - 10) : stop])
            or _NUMBER_SIGN.match(masked, max(stop - 3, 0))
            or is_initial
        ):
            continue
        yield line[start : end.end()]
        start = end.end()
    yield line[start:]


def _is_lead_in(step: Step) -> bool:
    """True for a line such as "Here is my reasoning:", which introduces a list and states nothing."""
    short = len(step.text.split()) <= _LEAD_IN_WORDS
    return short and not step.listed and step.text.endswith(":") and not re.search(r"\d", step.text)


def _tidy(text: str) -> str:
    return " ".join(re.sub(r"(?<!\w)\*\*(?! )|(?<! )\*\*(?![\w(])", "", text).split())
