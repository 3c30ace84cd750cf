"""Group texts of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence

# On a CPU, a batch that fits the processor's cache is the fastest. A GPU needs a large one to be busy.
BATCH_TOKENS = {"cpu": 1_024, "mps": 8_192, "cuda": 65_536}
_LIKE_LENGTH = 0.85


def batch_tokens(device_type: str) -> int:
    return BATCH_TOKENS.get(device_type, BATCH_TOKENS["mps"])


def token_batches(lengths: Sequence[int], most_tokens: int) -> Iterator[list[int]]:
    """Yield positions in batches whose padded size stays within `most_tokens`. The longest come first."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        width = lengths[batch[0]] if batch else 0
        is_full = (len(batch) + 1) * width > most_tokens
        is_worth_ending = lengths[position] < _LIKE_LENGTH * width and 4 * len(batch) * width > most_tokens
        if is_full or is_worth_ending:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch
