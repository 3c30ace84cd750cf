"""Ask a small natural-language-inference model whether one sentence states or contradicts another."""

import json
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from crystal_bench.encoding.cache import DiskCache
from crystal_bench.encoding.model_id import ModelId, identify
from crystal_bench.errors import InputError

NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"

_PROBE = [("The door is open.", "The door is closed."), ("A red bus stops.", "A bus stops.")]

Pair = tuple[str, str]


class Inference(NamedTuple):
    entailment: float
    contradiction: float


class Entailment:
    """Thread-safe and picklable. The model loads when the first pair misses the cache."""

    def __init__(self, device: str | None) -> None:
        self._device = device

    @cached_property
    def model(self) -> ModelId:
        return identify(NLI_MODEL)

    def judge(self, pairs: Iterable[Pair], store: bool = True) -> dict[Pair, Inference]:
        """Return the probabilities for each (premise, hypothesis). With `store`, new ones are cached."""
        by_key = {json.dumps(pair): pair for pair in pairs}
        cache = DiskCache(f"entailment/{self.model.name}@{self.model.revision}")
        found = {by_key[key]: Inference(*json.loads(value)) for key, value in cache.get(list(by_key)).items()}
        if new := {key: pair for key, pair in by_key.items() if pair not in found}:
            judged = list(starmap(Inference, _load(self.model, self._device).probabilities(list(new.values()))))
            if store:
                cache.put({key: json.dumps(inference).encode() for key, inference in zip(new, judged, strict=True)})
            found.update(zip(new.values(), judged, strict=True))
        return found


@lru_cache(maxsize=1)
def _load(model: ModelId, device: str | None) -> Any:
    from crystal_bench.encoding.classifier import PairClassifier

    classifier = PairClassifier(model, device, Inference._fields)
    opposite, implied = starmap(Inference, classifier.probabilities(_PROBE))
    if not (opposite.contradiction > 0.5 and implied.entailment > 0.5):
        raise InputError(f"The model {model} fails on two plain sentence pairs. Check that its weights loaded.")
    return classifier
