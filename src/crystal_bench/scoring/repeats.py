"""Count how often a chain says the same thing again."""

import re
from collections import Counter
from collections.abc import Sequence

from crystal_bench.text.sentences import split_sentences

_WORD = re.compile(r"\w+")
# People sum up what they found, so a second telling is no loop.
_FREE_TELLINGS = 2


def repeats(steps: Sequence[str]) -> int:
    """Sentences are the same if they have the same words and numbers, in any order or case."""
    sentences = (part for step in steps for one in split_sentences(step) for part in one.lower().split(";"))
    tellings = Counter(frozenset(words) for sentence in sentences if len(words := _WORD.findall(sentence)) > 1)
    return sum(max(0, count - _FREE_TELLINGS) for count in tellings.values())
