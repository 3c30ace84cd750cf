"""Cut lists and plain prose into steps."""

import re
from dataclasses import dataclass

from crystal_bench.parsing.tables import named_cells, with_column_names
from crystal_bench.text.quantities import find_quantities
from crystal_bench.text.sentences import line_sentences, masked_lines
from crystal_bench.text.whitespace import plain_whitespace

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
_BOLD = re.compile(r"\*\*([^*\n]{1,200}+)\*\*|\\(?:mathbf|textbf)\{([^{}]{1,80}+)\}")
# A line in bold that is neither a sentence nor a value, as in "**Three-way match**".
_TITLE = re.compile(r"\*\*[^\W\d][\w-]*+(?: [^\W\d][\w-]*+){1,6}+\*\*")
_LEAD_IN_WORDS = 12


@dataclass(frozen=True, slots=True)
class Step:
    text: str
    listed: bool
    stressed: tuple[str, ...] = ()
    """Its parts in bold."""


def split_steps(text: str, whole_items: bool = True) -> list[Step]:
    """Cut lines into sentences. With `whole_items`, a list item stays one step, as the model meant it.

    A table's row is always one step, with its column names. Headings and a table's header are no steps.
    """
    text = _INLINE_STEP.sub("\n", _CALCULATOR_MARK.sub("", plain_whitespace(text)))
    steps: list[Step] = []
    takes_formula = follows_title = False
    for line, masked in masked_lines("\n".join(with_column_names(text.split("\n")))):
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
            found = [Step(part, listed=True) for part in ([item] if whole_items else line_sentences(item, masked_item))]
        elif takes_formula and not masked.strip("\0., "):
            steps[-1] = Step(f"{steps[-1].text} {_tidy(line)}", steps[-1].listed)
            takes_formula = False
            continue
        else:
            label = _SECTION_LABEL.match(masked)
            skip = label.end() if label else 0
            sentences = () if _DECORATION.fullmatch(masked) else line_sentences(line[skip:], masked[skip:])
            found = [Step(sentence, listed=False) for sentence in sentences]
        found = [
            Step(_tidy(step.text), step.listed, tuple("".join(parts).strip(". ") for parts in _BOLD.findall(step.text)))
            for step in found
            if re.search(r"\w", step.text)
        ]
        steps += found
        # A list item is complete as it stands, unless a colon says that its formula is still to come.
        goes_on = line.rstrip("*").endswith(":") if mark else not line.endswith((".", "!", "?"))
        takes_formula = bool(found) and goes_on and bool(masked.strip("\0., "))
    return steps


def _is_lead_in(step: Step) -> bool:
    """True for a line such as "Here is my reasoning:", which introduces a list and states nothing."""
    short = len(step.text.split()) <= _LEAD_IN_WORDS
    is_bare = short and not step.listed and step.text.endswith(":") and not re.search(r"\d", step.text)
    return is_bare and (step.text.startswith("Here") or not find_quantities(step.text))


def _tidy(text: str) -> str:
    return " ".join(re.sub(r"(?<!\w)\*\*(?! )|(?<! )\*\*(?![\w(])", "", text).split())
