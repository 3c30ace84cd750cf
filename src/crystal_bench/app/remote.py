"""Encode an upload with one call to a GPU that is lent by the call, as on ZeroGPU."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from crystal_bench.encoding import PAPER_ENCODER, Embedder
from crystal_bench.encoding.embedder import Embedding
from crystal_bench.records import Matrix

logger = logging.getLogger(__name__)

# What one call can finish in its time, and a Space can hold in memory.
_MOST_TEXTS_IN_A_CALL = 100_000


@dataclass(frozen=True)
class RemoteEncoder:
    """An encoder that runs elsewhere, as a ZeroGPU function does. Only texts and arrays cross over."""

    name: str
    encode_noting_cuts: Callable[[Sequence[str]], tuple[Matrix, list[bool]]]

    def encode(self, texts: list[str], /) -> Matrix:
        return self.encode_noting_cuts(texts)[0]


class UploadEncoder:
    """Sends `texts` to the GPU at once. Any other text, or all if the GPU is refused, is encoded on the CPU."""

    def __init__(self, remote: RemoteEncoder, texts: Iterable[str]) -> None:
        self.name, self.was_refused = remote.name, False
        self._local = Embedder(PAPER_ENCODER, "cpu")
        self._known: dict[str, Embedding] = {}
        wanted = list(dict.fromkeys(texts))[:_MOST_TEXTS_IN_A_CALL]
        try:
            if wanted:
                self._known = dict(zip(wanted, map(Embedding, *remote.encode_noting_cuts(wanted)), strict=True))
        except Exception as error:  # noqa: BLE001  A spent quota, a full queue and a time-out differ in type.
            logger.warning("The GPU was refused: %s", error)
            self.was_refused = True

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Matrix, list[bool]]:
        others = self._local.embed(text for text in texts if text not in self._known)
        found = [self._known.get(text) or others[text] for text in texts]
        return np.stack([one.vector for one in found]), [one.was_cut for one in found]

    def encode(self, texts: list[str], /) -> Matrix:
        return self.encode_noting_cuts(texts)[0]
