"""The reader: a natural-language-inference model that says whether a premise states or contradicts a hypothesis."""

import json
import os
import threading
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from crystal_bench.errors import InputError
from crystal_bench.scoring.encoding.cache import DiskCache
from crystal_bench.scoring.encoding.model_id import ModelId, identify

# docs/verified-f1.md compares it with smaller readers, and gives its licence.
DEFAULT_READER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"

_PROBE = [("The door is open.", "The door is closed."), ("A red bus stops.", "A bus stops.")]

# Without it, each of a trainer's threads would load a copy.
_loading = threading.Lock()

SentencePair = tuple[str, str]


class Inference(NamedTuple):
    entailment: float
    contradiction: float


class Reader:
    """Thread-safe and picklable. The model loads when the first pair misses the cache.

    With `store`, what the model computed goes to the disk cache.
    """

    def __init__(self, name: str | os.PathLike[str] | None, device: str | None, store: bool = True) -> None:
        self._name, self._device, self._store = os.fspath(name or DEFAULT_READER), device, store

    @cached_property
    def model(self) -> ModelId:
        return identify(self._name)

    @cached_property
    def _precision(self) -> str:
        from crystal_bench.scoring.encoding.loading import pick_device

        return "float16" if pick_device(self._device).type == "cuda" else "float32"

    def load(self) -> Any:
        with _loading:
            return _load(self.model, self._device)

    def read(self, pairs: Iterable[SentencePair]) -> dict[SentencePair, Inference]:
        """Return the probabilities for each (premise, hypothesis). A pair that is too long for the model has none."""
        by_key = {json.dumps(pair): pair for pair in pairs}
        cache = DiskCache(f"reader-{self._precision}/{self.model.name}@{self.model.revision}")
        found = {by_key[key]: Inference(*json.loads(value)) for key, value in cache.get(list(by_key)).items()}
        if new := [pair for pair in by_key.values() if pair not in found]:
            rows = self.load().probabilities(new)
            read = {pair: Inference(*row) for pair, row in zip(new, rows, strict=True) if row}
            if self._store:
                cache.put({json.dumps(pair): json.dumps(inference).encode() for pair, inference in read.items()})
            found |= read
        return found


@lru_cache(maxsize=2)
def _load(model: ModelId, device: str | None) -> Any:
    from crystal_bench.scoring.encoding.classifier import PairClassifier
    from crystal_bench.scoring.encoding.loading import pick_device

    target = pick_device(device)
    classifier = PairClassifier(model, Inference._fields)
    opposite, implied = (Inference(*row or (0, 0)) for row in classifier.probabilities(_PROBE))
    if not (opposite.contradiction > 0.5 and implied.entailment > 0.5):
        raise InputError(f"The verifier {model} fails on two plain sentence pairs. Check that its weights loaded.")
    classifier.move_to(target)
    return classifier
