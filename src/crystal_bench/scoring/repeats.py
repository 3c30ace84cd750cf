"""Count how often a chain says the same thing again."""

import re
from collections import Counter
from collections.abc import Sequence

_SENTENCE_END = re.compile(r"[.!?;](?!\d)|\n")
_WORD = re.compile(r"\w+")
# People sum up what they found, so a second telling is no loop.
_FREE_TELLINGS = 2


def repeats(steps: Sequence[str]) -> int:
    """Sentences are the same if they have the same words and numbers, in any order or case."""
    sentences = _SENTENCE_END.split("\n".join(steps).lower())
    tellings = Counter(frozenset(words) for sentence in sentences if len(words := _WORD.findall(sentence)) > 1)
    return sum(max(0, count - _FREE_TELLINGS) for count in tellings.values())
