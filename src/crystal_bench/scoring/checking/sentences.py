"""Cut steps into sentences that can be read alone, and hold the verdict on each."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crystal_bench.records import Reading, StepCheck
from crystal_bench.scoring.checking.claims import Claim, read_claim
from crystal_bench.scoring.parsing.markdown_tables import named_cells, with_column_names
from crystal_bench.scoring.parsing.prose import split_steps

# A longer sentence is checked in pieces. The bound also keeps every pattern quick.
LONGEST_SENTENCE = 600
_EMPTY = re.compile(r"\W*|n/a", re.IGNORECASE)


@dataclass
class Sentence:
    """The one record of a sentence. The score, the required checks and the pages all follow from these."""

    step: int
    claim: Claim
    is_a_cell: bool = False
    """Whether it was made of a table's cell. Its words are then not all the model's own."""
    check: StepCheck = StepCheck("ignored")  # noqa: RUF009
    calculates: frozenset[int] = frozenset()
    """The reference steps whose result it works out from the right numbers."""
    contradicts: int | None = None
    """The one reference step that it conflicts with."""
    readings: tuple[Reading, ...] = ()

    @property
    def is_confirmed(self) -> bool:
        return self.check.outcome == "verified"

    @property
    def is_false(self) -> bool:
        return self.check.outcome == "rejected"


def cut_into_sentences(steps: Sequence[str]) -> Iterator[Sentence]:
    for position, step in enumerate(with_column_names(steps)):
        for part in split_steps(step, whole_items=False):
            cells = [part.heading + cell for cell in _cell_by_cell(part.text)]
            for text in cells or [part.whole]:
                pieces = [text] if len(text) <= LONGEST_SENTENCE else textwrap.wrap(text, LONGEST_SENTENCE)
                yield from (Sentence(position, read_claim(piece), bool(cells)) for piece in pieces)


def _cell_by_cell(row: str) -> list[str]:
    """Give each cell of a table's row the row's name and its column's."""
    (first_column, name), *cells = named_cells(row) or [("", "")]
    heading, colon, first_column = first_column.rpartition(": ")
    if re.fullmatch(r"[-$€£]?[\d.,]+%?", name):
        name = f"{first_column} {name}".strip()
    filled = [(column.rstrip("?"), cell) for column, cell in cells if not _EMPTY.fullmatch(cell)]
    return [f"{heading}{colon}For {name}, {column} is {cell}." for column, cell in filled]
