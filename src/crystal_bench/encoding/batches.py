"""Group texts of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence

# On a CPU, a batch that fits the processor's cache is the fastest. A GPU needs a large one to be busy.
BATCH_TOKENS = {"cpu": 1_024, "mps": 8_192, "cuda": 65_536}


def batch_tokens(device_type: str) -> int:
    return BATCH_TOKENS.get(device_type, BATCH_TOKENS["mps"])


def token_batches(lengths: Sequence[int], most_tokens: int) -> Iterator[list[int]]:
    """Yield positions in batches whose padded size stays within `most_tokens`. The longest come first."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(1, most_tokens // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
