"""Cut lists and plain prose into steps."""

import re
from dataclasses import dataclass, replace

from crystal_bench.scoring.parsing.headings import as_heading, is_a_lead_in
from crystal_bench.scoring.parsing.markdown_tables import named_cells, with_column_names
from crystal_bench.scoring.text.sentences import line_sentences, masked_lines
from crystal_bench.scoring.text.whitespace import INNER_BULLET, plain_whitespace

_CALCULATOR_MARK = re.compile(r"<<[^<>\n]*+>>")
_ITEM_MARK = re.compile(
    r"(?:#{1,6} ++)?(?:[-*+•◦] ++)?(?:\*\*)?"
    r"(?:step ?\d{1,4} ?(?:[:.)\-–]|(?=\*\*)|$)|\(?\d{1,4}[.)](?=[ *]))(?:\*\*:?)? *+"
    r"|[-*+•–◦] ++",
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
_TITLE = re.compile(r"\*\*[^\W\d][\w-]*+(?: [^\W\d][\w-]*+){0,6}+\*\*")
# Numbers one above the other, a line, and their result.
_COLUMN_SUM = re.compile(
    r"^(\$?[\d.,]++(?:\n(?:[-+×x*] ?)?\$?[\d.,]++){1,20})\n[-_=─ ]{3,}+\n=? ?(?=-?\$?\d)", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class ProseStep:
    text: str
    listed: bool
    stressed: tuple[str, ...] = ()
    """Its parts in bold."""
    heading: str = ""
    """What its list is about, as in "Zoo: "."""

    @property
    def whole(self) -> str:
        return self.heading + self.text


def split_steps(text: str, whole_items: bool = True) -> list[ProseStep]:
    """Cut lines into sentences. With `whole_items`, a list item stays one step, as the model meant it.

    A table's row is always one step, with its column names, and a list's item has its heading. Lead-ins are no steps.
    """
    text = _INLINE_STEP.sub("\n", _CALCULATOR_MARK.sub("", plain_whitespace(text)))
    text = _COLUMN_SUM.sub(_on_one_line, text)
    lines = list(masked_lines("\n".join(with_column_names(text.split("\n")))))
    depths = [_depth(line, masked) for line, masked in lines]
    steps: list[ProseStep] = []
    headings: dict[int, str] = {}
    takes_formula = False
    for (line, masked), depth, next_depth in zip(lines, depths, [*depths[1:], 0], strict=False):
        if takes_formula and not masked.strip("\0., "):
            steps[-1], takes_formula = replace(steps[-1], text=f"{steps[-1].text} {_tidy(line)}"), False
            continue
        headings = {level: name for level, name in headings.items() if level < depth}
        found = [replace(step, heading="".join(headings.values())) for step in _steps_of(line, masked, whole_items)]
        is_a_title = line.startswith("#") or _TITLE.fullmatch(re.sub(_ITEM_MARK, "", line, count=1))
        last = found[-1].text if found else line
        if next_depth > depth and (is_a_title or last.endswith(":")) and (name := as_heading(last)) is not None:
            headings[depth] = name
            found = found[:-1]
        steps += found
        # A list item is complete as it stands, unless a colon says that its formula is still to come.
        goes_on = line.rstrip("*").endswith(":") if depth else not line.endswith((".", "!", "?"))
        takes_formula = bool(found) and goes_on and bool(masked.strip("\0., "))
    return [step for step in steps if step.listed or not is_a_lead_in(step.text)]


def _depth(line: str, masked: str) -> int:
    """Prose is outermost. Then come numbered items, bullets and a table's rows, and indented bullets."""
    if not (mark := _ITEM_MARK.match(masked)):
        return 2 if named_cells(line) else 0
    return 3 if line.startswith(INNER_BULLET) else 1 if re.search(r"\d", mark[0]) else 2


def _steps_of(line: str, masked: str, whole_items: bool) -> list[ProseStep]:
    mark = _ITEM_MARK.match(masked)
    if not mark and named_cells(line):
        return [ProseStep(_tidy(line), listed=True)]
    if not mark and _DECORATION.fullmatch(masked):
        return []
    skip = opening.end() if (opening := mark or _SECTION_LABEL.match(masked)) else 0
    parts = [line[skip:]] if mark and whole_items else line_sentences(line[skip:], masked[skip:])
    return [
        ProseStep(_tidy(part), bool(mark), tuple("".join(bold).strip(". ") for bold in _BOLD.findall(part)))
        for part in parts
        if re.search(r"\w", part)
    ]


def _on_one_line(column: re.Match[str]) -> str:
    """A number without a sign of its own is added."""
    return re.sub(r"\n(?:([-+×x*]) ?)?", lambda sign: f" {sign[1] or '+'} ", column[1]) + " = "


def _tidy(text: str) -> str:
    return " ".join(re.sub(r"(?<!\w)\*\*(?! )|(?<! )\*\*(?![\w(])", "", text).split())
