"""Cut steps into sentences, and spell tables and lists out, so that how a model lays facts out does not matter."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from crystal_bench.parsing.prose import split_steps

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")

# No encoder reads further into a sentence, and the bound keeps every pattern quick.
LONGEST_SENTENCE = 1_500
_TABLE_ROW = re.compile(r"\|.*\|.*\|")
_TABLE_RULE = re.compile(r"[-:| ]+")
_ITEMS_IN_ORDER = re.compile(
    r"(?:from )?(?:left to right|top to bottom|in order)\b[^:,]{0,40}?"
    r"(?:[:,]| are| is| i see| we see)+ (?P<items>.+?)\.?$",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"; |,? (?:because|since) |, (?:so|but|as|while|whereas) ")
_SHORTEST_CLAUSE = 4
LIST_SEPARATOR = re.compile(r"[,;] (?:and |then )*| and ")


def sentences(steps: Sequence[str]) -> list[tuple[int, str]]:
    """Return each sentence, with the position of its step."""
    found: list[tuple[int, str]] = []
    header: list[str] | None = None
    for position, step in enumerate(steps):
        texts: list[str] = []
        for part in split_steps(step, whole_items=False):
            if not _TABLE_ROW.fullmatch(part.text):
                header = None
                texts += _items(part.text) or _within_the_limit(part.text)
            elif header is None:
                header = _cells(part.text)
            elif not _TABLE_RULE.fullmatch(part.text):
                texts += _table_facts(header, _cells(part.text))
        found += [(position, text) for text in texts]
    return found


def clauses(sentence: str) -> list[str]:
    """Cut an argument into its reasons and what follows from them."""
    parts = _CLAUSE_END.split(sentence)
    return parts if len(parts) > 1 and all(len(part.split()) >= _SHORTEST_CLAUSE for part in parts) else [sentence]


def _within_the_limit(sentence: str) -> list[str]:
    return textwrap.wrap(sentence, LONGEST_SENTENCE) if len(sentence) > LONGEST_SENTENCE else [sentence]


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def _table_facts(header: list[str], cells: list[str]) -> Iterator[str]:
    """Give each cell its row's name and its column's."""
    if len(cells) == 2 and not re.search(r"\d", header[0] + header[1]):
        yield f"{cells[0]}: {cells[1]}"
        return
    # A wide table may have no column of names.
    has_names = not re.fullmatch(r"[-$€£]?[\d.,]+%?", cells[0]) or bool(re.fullmatch(r"(?:19|20)\d\d", cells[0]))
    name = cells[0] if has_names else ""
    for title, cell in list(zip(header, cells, strict=False))[has_names:]:
        if cell:
            yield f"{name} {title}: {cell}".strip()


def _items(sentence: str) -> list[str]:
    """Turn "From left to right: a red circle, a blue square" into a sentence for each place."""
    found = _ITEMS_IN_ORDER.search(sentence[:LONGEST_SENTENCE])
    items = LIST_SEPARATOR.split(found["items"]) if found else []
    if not 1 < len(items) <= len(ORDINALS) or any(re.search(r"\d", item) or len(item.split()) > 4 for item in items):
        return []
    return [f"The {place} is {item}." for place, item in zip(ORDINALS, items, strict=False)]
