"""Ask a small natural-language-inference model whether one sentence states or contradicts another."""

import json
import threading
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from crystal_bench.encoding.batches import BATCH_TOKENS, token_batches
from crystal_bench.encoding.cache import DiskCache
from crystal_bench.encoding.model_id import ModelId, identify
from crystal_bench.errors import InputError

NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"

_MOST_TOKENS = 256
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
            judged = _load(self.model, self._device).judge(list(new.values()))
            if store:
                cache.put({key: json.dumps(inference).encode() for key, inference in zip(new, judged, strict=True)})
            found.update(zip(new.values(), judged, strict=True))
        return found


class _Classifier:
    def __init__(self, model: ModelId, device: str | None) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        from crystal_bench.encoding.loading import loading_whole, pick_device
        from crystal_bench.encoding.onednn import pack_linear_layers

        self._device = pick_device(device)
        with loading_whole():
            self._tokenizer = model.load(AutoTokenizer.from_pretrained, "tokenizer.json")
            loaded = model.load(AutoModelForSequenceClassification.from_pretrained)
        self._model = loaded.float().eval().requires_grad_(False).to(self._device)
        pack_linear_layers(self._model, self._device)
        self._labels = [loaded.config.label2id[name] for name in Inference._fields]
        self._distances = self._model.deberta.encoder.get_rel_embedding()
        self._lock = threading.Lock()
        opposite, implied = self.judge(_PROBE)
        if not (opposite.contradiction > 0.5 and implied.entailment > 0.5):
            raise InputError(f"The model {model} fails on two plain sentence pairs. Check that its weights loaded.")

    def judge(self, pairs: Sequence[Pair]) -> list[Inference]:
        judged: dict[int, Inference] = {}
        with self._lock:
            lengths = [len(ids) for ids in self._tokenize(pairs)["input_ids"]]
            for batch in token_batches(lengths, BATCH_TOKENS.get(self._device.type, BATCH_TOKENS["mps"])):
                judged.update(zip(batch, self._judge_batch([pairs[position] for position in batch]), strict=True))
        return [judged[position] for position in range(len(pairs))]

    def _judge_batch(self, pairs: Sequence[Pair]) -> list[Inference]:
        import torch

        inputs = self._tokenize(pairs, padding=True, return_tensors="pt").to(self._device)
        self._keep_distances_up_to(inputs["input_ids"].shape[1])
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            return [Inference(*row) for row in self._model(**inputs).logits.softmax(dim=1)[:, self._labels].tolist()]

    def _keep_distances_up_to(self, length: int) -> None:
        """DeBERTa scores every token against 512 relative distances. Those that cannot occur are dropped."""
        encoder, middle = self._model.deberta.encoder, len(self._distances) // 2
        reach = min(length, middle)
        encoder.get_rel_embedding = lambda: self._distances[middle - reach : middle + reach]
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = reach

    def _tokenize(self, pairs: Sequence[Pair], **options: Any) -> Any:
        return self._tokenizer(
            *map(list, zip(*pairs, strict=True)), truncation=True, max_length=_MOST_TOKENS, **options
        )


_load = lru_cache(maxsize=1)(_Classifier)
