"""Choose the questions of a limited or sharded run."""

import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from crystal_bench.errors import InputError
from crystal_bench.records import Question


def stratified(references: Sequence[Question], limit: int | None, seed: int) -> list[int]:
    """Return the positions of a seeded sample in which each source keeps its share, by largest remainder."""
    if limit is None or limit >= len(references):
        return list(range(len(references)))
    by_source = defaultdict(list)
    for position, reference in enumerate(references):
        by_source[reference.source].append(position)
    shares = {source: divmod(limit * len(positions), len(references)) for source, positions in by_source.items()}
    left_over = limit - sum(whole for whole, _ in shares.values())
    topped_up = sorted(shares, key=lambda source: -shares[source][1])[:left_over]
    random = Random(seed)
    drawn = (random.sample(by_source[source], whole + (source in topped_up)) for source, (whole, _) in shares.items())
    return sorted(position for positions in drawn for position in positions)


def read_shard(text: str) -> tuple[int, int]:
    """Shards may be counted from 1 or from 0: 0/n is the same shard as n/n."""
    found = re.fullmatch(r"(\d+)/([1-9]\d*)", text.strip())
    if not found or int(found[1]) > int(found[2]):
        raise InputError(f"--shard {text!r} must be i/n, such as 2/4.")
    return int(found[1]) or int(found[2]), int(found[2])
