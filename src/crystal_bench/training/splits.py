"""Keep test and validation rows out of training."""

from random import Random

from crystal_bench.errors import InputError


def check_split(split: str, allow_test_split: bool) -> None:
    if "test" in split.lower() and not allow_test_split:
        raise InputError(
            f"Training on the {split!r} split would spoil every score on it. "
            "Use the train split, or pass --allow-test-split if you mean it."
        )


def validation_positions(rows: int, wanted: int, setting: str) -> set[int]:
    """The slice has its own fixed seed, so runs with different seeds validate on the same rows."""
    if wanted >= rows:
        raise InputError(f"{setting} is {wanted}, and the split has only {rows} rows. Lower it.")
    return set(Random(0).sample(range(rows), wanted))
