"""Tokenise many texts in one call, and pad them as arrays.

A transformers tokenizer makes several Python objects for each text, which takes longer than a GPU needs to encode it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from crystal_bench.encoding.batches import token_batches
from crystal_bench.encoding.shortcuts import agrees

TOKEN_FEATURES = ("input_ids", "attention_mask", "token_type_ids")


class Batch(NamedTuple):
    """`positions` says which of the inputs it holds."""

    positions: list[int]
    features: dict[str, Any]


class BulkTokenizer:
    def __init__(self, tokenizer: Any, limit: int, names: Sequence[str]) -> None:
        # A copy, because the original keeps the settings of its last call.
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.enable_truncation(limit, direction=tokenizer.truncation_side)
        self._limit, self._names = limit, names
        self._padding = tokenizer.pad_token_id, tokenizer.pad_token_type_id

    def batches(self, inputs: Sequence[str], most_tokens: int) -> tuple[Iterator[Batch], list[bool]]:
        """Return the padded batches, and whether each input was cut at the limit."""
        encodings = self._backend.encode_batch_fast(inputs)
        lengths = list(map(len, encodings))
        cuts = [length == self._limit and bool(one.overflowing) for length, one in zip(lengths, encodings, strict=True)]
        groups = token_batches(lengths, most_tokens)
        return (Batch(group, self._padded([encodings[position] for position in group])) for group in groups), cuts

    def _padded(self, encodings: Sequence[Any]) -> dict[str, Any]:
        lengths = np.fromiter(map(len, encodings), np.int64)
        is_real = np.arange(lengths.max()) < lengths[:, None]
        features = {"attention_mask": is_real.astype(np.int64)}
        for name, field, padding in zip(
            ("input_ids", "token_type_ids"), ("ids", "type_ids"), self._padding, strict=True
        ):
            if name in self._names:
                features[name] = np.full(is_real.shape, padding, np.int64)
                values = chain.from_iterable(getattr(one, field) for one in encodings)
                features[name][is_real] = np.fromiter(values, np.int64, lengths.sum())
        return {name: torch.from_numpy(features[name]) for name in self._names}


def checked_tokenizer(
    tokenizer: Any, limit: int, probe: Sequence[str], expected: Mapping[str, Any]
) -> BulkTokenizer | None:
    """Return None unless the probe gets the features that the library gave it."""
    names = [name for name in TOKEN_FEATURES if name in expected]
    wanted = np.array([expected[name].numpy() for name in names])

    # It is first built inside `agrees`, because building can fail too.
    @cache
    def bulk() -> BulkTokenizer:
        return BulkTokenizer(tokenizer, limit, names)

    # Ids are compared by their differences, since a relative tolerance would pass neighbouring ones.
    def differences() -> Any:
        (batch,), _ = bulk().batches(probe, len(probe) * limit)
        return [batch.features[name].numpy()[np.argsort(batch.positions)] for name in names] - wanted

    return bulk() if agrees("Bulk tokenising", differences, np.zeros_like(wanted)) else None
