"""How well matched steps keep the reference's order. Positions are predicted positions, in reference order."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import combinations


def longest_increasing(positions: Sequence[int]) -> list[int]:
    """Return one longest increasing subsequence of distinct positions."""
    tails: list[int] = []
    previous: dict[int, int] = {}
    for position in positions:
        length = bisect_left(tails, position)
        if length:
            previous[position] = tails[length - 1]
        tails[length : length + 1] = [position]
    run = tails[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]


def kendall_share(positions: Sequence[int]) -> float:
    """Kendall's τ mapped to 0..1, which is the share of pairs in order."""
    pairs = len(positions) * (len(positions) - 1) // 2
    return sum(first < second for first, second in combinations(positions, 2)) / pairs if pairs else 1.0
