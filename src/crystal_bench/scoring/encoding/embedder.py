"""Look each distinct text up in memory, then on disk, and encode only what is left."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from crystal_bench.errors import InputError, require_extra
from crystal_bench.records import Matrix
from crystal_bench.scoring.encoding.cache import DiskCache
from crystal_bench.scoring.encoding.model_id import ModelId, identify

PAPER_ENCODER = "sentence-transformers/all-distilroberta-v1"

# Raise this whenever the same model can give other vectors, so that stored ones are not mixed with them.
_VECTORS_VERSION = 2
_VECTORS_IN_MEMORY = 20_000
_UNRELATED = (
    "A heron waits in the shallow water.",
    "Quarterly revenue fell by nine percent.",
    "Tighten the left bolt with a spanner.",
    "Prime numbers have exactly two divisors.",
)
# Working encoders stay below 0.2 here, and the E5 family, which uses a narrow band, below 0.8.
_COLLAPSED_COSINE = 0.95

_loading = threading.Lock()

_Encode = Callable[[Sequence[str]], tuple[Matrix, list[bool]]]


class Encoder(Protocol):
    """Anything that returns one vector for each text. An optional `name` attribute goes into the signature."""

    def encode(self, texts: list[str], /) -> Any: ...


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: Matrix
    was_cut: bool


class Embedder:
    """Thread-safe and picklable. The model loads when the first text misses both caches."""

    def __init__(
        self, encoder: str | os.PathLike[str] | Encoder, device: str | None = None, int8: bool = False
    ) -> None:
        self._encoder = os.fspath(encoder) if isinstance(encoder, os.PathLike) else encoder
        if not isinstance(self._encoder, str) and (device or int8 or not hasattr(encoder, "encode")):
            raise InputError(
                "An encoder is a model's name or folder, or an object with encode(texts). device and int8 need a name."
            )
        if int8:
            require_extra("fast")
            if device not in (None, "cpu"):
                raise InputError(f"int8 runs on the CPU only. Leave out int8, or the device {device!r}.")
        self._device, self._int8 = device, int8
        self._recent: OrderedDict[str, Embedding] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Embedder, (self._encoder, self._device, self._int8)

    @property
    def name(self) -> str:
        if self._model:
            return str(self._model)
        return str(getattr(self._encoder, "name", None) or f"custom:{type(self._encoder).__name__}")

    def load(self) -> _Encode:
        return self._encode

    def embed(self, texts: Iterable[str], worth_storing: Collection[str] | None = None) -> dict[str, Embedding]:
        """Encode what is new in one call. With `worth_storing`, only those texts go to the disk cache."""
        wanted = list(dict.fromkeys(texts))
        kept = wanted if worth_storing is None else [text for text in wanted if text in worth_storing]
        with self._lock:
            found = {text: self._recent[text] for text in wanted if text in self._recent}
            if self._disk:
                stored = self._disk.get([text for text in kept if text not in found])
                found |= {text: _from_bytes(value) for text, value in stored.items()}
            if new := [text for text in wanted if text not in found]:
                vectors, cuts = self._encode(new)
                encoded = dict(zip(new, map(Embedding, _unit_rows(vectors, len(new)), cuts), strict=True))
                if self._disk:
                    self._disk.put({text: _to_bytes(encoded[text]) for text in kept if text in encoded})
                found |= encoded
            self._remember(found)
        return found

    def _remember(self, embeddings: dict[str, Embedding]) -> None:
        for text, embedding in embeddings.items():
            self._recent[text] = embedding
            self._recent.move_to_end(text)
        while len(self._recent) > _VECTORS_IN_MEMORY:
            self._recent.popitem(last=False)

    @cached_property
    def _model(self) -> ModelId | None:
        return identify_encoder(self._encoder) if isinstance(self._encoder, str) else None

    @cached_property
    def _disk(self) -> DiskCache | None:
        """An injected encoder has no revision to key on, so it gets no disk cache."""
        kind = "int8-vectors" if self._int8 else "vectors"
        return (
            DiskCache(f"{kind}-v{_VECTORS_VERSION}/{self._model.name}@{self._model.revision}") if self._model else None
        )

    @cached_property
    def _encode(self) -> _Encode:
        if self._model:
            with _loading:
                return _load(self._model, self._device, self._int8)
        encoder: Any = self._encoder
        if hasattr(encoder, "encode_noting_cuts"):
            return _probed(encoder.encode_noting_cuts, self.name)
        return _probed(lambda texts: (encoder.encode(list(texts)), [False] * len(texts)), self.name)


def identify_encoder(name: str) -> ModelId:
    """A bare name means one of sentence-transformers' own models, as it does in that library."""
    return identify(name if "/" in name or Path(name).is_dir() else f"sentence-transformers/{name}")


@lru_cache(maxsize=2)
def _load(model: ModelId, device: str | None, int8: bool) -> _Encode:
    if int8:
        from crystal_bench.scoring.encoding.int8 import Int8Encoder

        return _probed(Int8Encoder(model).encode_noting_cuts, str(model))
    from crystal_bench.scoring.encoding.transformer import TransformerEncoder

    return _probed(TransformerEncoder(model, device).encode_noting_cuts, str(model))


def _probed(encode: _Encode, name: str) -> _Encode:
    """Refuse an encoder under which every step would match every other."""
    vectors = _unit_rows(encode(_UNRELATED)[0], len(_UNRELATED))
    if not all(vector.any() for vector in vectors):
        raise InputError(f"The encoder {name} is collapsed: it returns vectors of zeros.")
    cosine = float(np.inner(vectors, vectors)[np.triu_indices(len(vectors), 1)].mean())
    if cosine > _COLLAPSED_COSINE:
        raise InputError(
            f"The encoder {name} is collapsed: unrelated sentences have a mean cosine of {cosine:.3f}, "
            "so every step would match. Check that its weights loaded."
        )
    return encode


def _unit_rows(vectors: Any, count: int) -> list[Matrix]:
    matrix = np.asarray(vectors, dtype=np.float32)
    if matrix.ndim != 2 or len(matrix) != count:
        raise InputError(f"The encoder returned shape {matrix.shape} for {count} texts. It must return one row each.")
    if not np.isfinite(matrix).all():
        raise InputError("The encoder returned NaN or infinite values. Check its weights and its precision.")
    # Copies, so that one remembered row does not keep its whole batch in memory.
    return [row.copy() for row in matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)]


def _to_bytes(embedding: Embedding) -> bytes:
    return embedding.vector.astype("<f4").tobytes() + bytes([embedding.was_cut])


def _from_bytes(value: bytes) -> Embedding:
    return Embedding(np.frombuffer(value, "<f4", count=len(value) // 4), bool(value[-1]))
