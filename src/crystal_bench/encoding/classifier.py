"""Run a DeBERTa classifier of sentence pairs in float32."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from crystal_bench.encoding.batches import batch_tokens, token_batches
from crystal_bench.encoding.loading import inference, loading_whole, on_device, pick_device
from crystal_bench.encoding.model_id import ModelId
from crystal_bench.encoding.onednn import pack_linear_layers
from crystal_bench.encoding.shortcuts import agrees
from crystal_bench.encoding.tokens import Batch, checked_tokenizer
from crystal_bench.records import Matrix

_MOST_TOKENS = 256
_PROBE = [("The TALLER bar, on the left, reaches 45.5 °C.", " A bar  is tall\n"), ("Café [PAD] 图", "It is not.")]

_Pairs = Sequence[tuple[str, str]]


class PairClassifier:
    def __init__(self, model: ModelId, device: str | None, labels: Sequence[str]) -> None:
        self._device = pick_device(device)
        with loading_whole():
            self._stock_tokenizer = model.load(AutoTokenizer.from_pretrained, "tokenizer.json")
            loaded = model.load(AutoModelForSequenceClassification.from_pretrained)
        self._model = loaded.float().eval().requires_grad_(False).to(self._device)
        self._labels = [loaded.config.label2id[name] for name in labels]
        self._lock = threading.Lock()
        probe = [*_PROBE, ("First, " + "word " * _MOST_TOKENS, "Then, " + "more " * _MOST_TOKENS)]
        self._tokenizer = checked_tokenizer(self._stock_tokenizer, _MOST_TOKENS, probe, self._stock_features(probe))
        self._drops_distances = False
        expected = self._probe()
        pack_linear_layers(self._model, self._device, self._probe, expected)
        self._drops_distances = True
        self._drops_distances = agrees("Dropping DeBERTa's far distances", self._probe, expected)

    def probabilities(self, pairs: _Pairs) -> list[list[float]]:
        """Return each pair's probability of each of the labels."""
        found = np.empty((len(pairs), len(self._labels)))
        with self._lock:
            for positions, features in self._batches(pairs):
                found[positions] = self._logits(features).softmax(dim=1)[:, self._labels].numpy()
        rows: list[list[float]] = found.tolist()
        return rows

    def _batches(self, pairs: _Pairs) -> Iterator[Batch]:
        most_tokens = batch_tokens(self._device.type)
        if self._tokenizer:
            return self._tokenizer.batches(pairs, most_tokens)[0]
        groups = token_batches(self._stock_features(pairs)["attention_mask"].sum(dim=1).tolist(), most_tokens)
        return (Batch(group, self._stock_features([pairs[position] for position in group])) for group in groups)

    def _stock_features(self, pairs: _Pairs) -> dict[str, Any]:
        sides = map(list, zip(*pairs, strict=True))
        options = {"truncation": True, "max_length": _MOST_TOKENS, "padding": True, "return_tensors": "pt"}
        return dict(self._stock_tokenizer(*sides, **options))

    def _probe(self) -> Matrix:
        logits: Matrix = self._logits(self._stock_features(_PROBE)).numpy()
        return logits

    def _logits(self, features: dict[str, Any]) -> Any:
        with inference(self._device), ExitStack() as shortcuts:
            if self._drops_distances:
                shortcuts.enter_context(_distances_up_to(features["input_ids"].shape[1], self._model.deberta.encoder))
            return self._model(**on_device(features, self._device)).logits.cpu()


@contextmanager
def _distances_up_to(length: int, encoder: Any) -> Iterator[None]:
    """DeBERTa scores every token against 512 relative distances. Those that cannot occur are dropped."""
    distances = encoder.get_rel_embedding()
    middle = len(distances) // 2
    reach = min(length, middle)
    sizes = {layer.attention.self: layer.attention.self.pos_ebd_size for layer in encoder.layer}
    encoder.get_rel_embedding = lambda: distances[middle - reach : middle + reach]
    for attention in sizes:
        attention.pos_ebd_size = reach
    try:
        yield
    finally:
        del encoder.get_rel_embedding
        for attention, size in sizes.items():
            attention.pos_ebd_size = size
