"""Stage 1: cut steps into sentences that can be read alone, so that a chain's layout does not matter."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from crystal_bench.checking.rules import ONLY_TRIED, SUPPOSES
from crystal_bench.parsing.prose import split_steps
from crystal_bench.parsing.tables import named_cells, with_column_names
from crystal_bench.text.sentences import mask_maths

# A longer sentence is checked in pieces. The bound also keeps every pattern quick.
LONGEST_SENTENCE = 600
_CLAUSE_END = re.compile(r"; |, (?=(?:and|but|so|while|whereas|though|although|because|since) )")
_LINK = re.compile(r"^(?:and|but|while|whereas|though|although|because|since) ")
_EMPTY = re.compile(r"\W*|n/a", re.IGNORECASE)
_SHORTEST_CLAUSE = 4


def sentences(steps: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield each sentence, with the position of its step."""
    for position, step in enumerate(with_column_names(steps)):
        for part in split_steps(step, whole_items=False):
            for sentence in _cell_by_cell(part.text) or _clauses(part.text):
                is_short = len(sentence) <= LONGEST_SENTENCE
                for piece in [sentence] if is_short else textwrap.wrap(sentence, LONGEST_SENTENCE):
                    yield position, piece


def _clauses(sentence: str) -> list[str]:
    """One false clause is lost on the reader among true ones, and one unknown detail hides the rest."""
    if SUPPOSES.search(sentence) or ONLY_TRIED.search(sentence):
        return [sentence]
    clauses, start = [], 0
    for end in _CLAUSE_END.finditer(masked := mask_maths(sentence)):
        before, after = masked[start : end.start()], masked[end.end() : end.end() + LONGEST_SENTENCE]
        # After "red, amber", the comma and its "and" go on with a list.
        is_in_a_list = after.startswith("and ") and len(before.rpartition(", ")[2].split()) < _SHORTEST_CLAUSE
        is_in_brackets = before.count("(") > before.count(")")
        if min(len(before.split()), len(after.split()) - 1) >= _SHORTEST_CLAUSE and not (
            is_in_a_list or is_in_brackets
        ):
            clauses.append(sentence[start : end.start()])
            start = end.end()
        elif end.end() - start > LONGEST_SENTENCE:
            break
    return [_LINK.sub("", clause) for clause in (*clauses, sentence[start:])]


def _cell_by_cell(row: str) -> list[str]:
    """Give each cell its row's name and its column's."""
    (first_column, name), *cells = named_cells(row) or [("", "")]
    if re.fullmatch(r"[-$€£]?[\d.,]+%?", name):
        name = f"{first_column} {name}".strip()
    return [f"For {name}, {column.rstrip('?')} is {cell}." for column, cell in cells if not _EMPTY.fullmatch(cell)]
