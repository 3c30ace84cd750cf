"""Run a classifier of sentence pairs: in float32, or on a GPU in half precision."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from crystal_bench.errors import InputError, some_of
from crystal_bench.records import Matrix
from crystal_bench.scoring.encoding.batches import batch_tokens, token_batches
from crystal_bench.scoring.encoding.loading import inference, loading_whole, on_device
from crystal_bench.scoring.encoding.model_id import ModelId
from crystal_bench.scoring.encoding.shortcuts import agrees, pack_linear_layers

logger = logging.getLogger(__name__)

_MOST_TOKENS = 512
# Attention over a pair needs far more memory than an encoder's single step does.
_MOST_TOKENS_IN_A_BATCH = 16_384
_HALF_PRECISION_TOLERANCE = 0.05
_PROBE = [("The TALLER bar, on the left, reaches 45.5 °C.", " A bar  is tall\n"), ("Café [PAD] 图", "It is not.")]

_Pairs = Sequence[tuple[str, str]]


class PairClassifier:
    """It is loaded and tested on the CPU, and moved last, because ZeroGPU lends no GPU while a Space starts."""

    def __init__(self, model: ModelId, labels: Sequence[str]) -> None:
        self._id, self._device = model, torch.device("cpu")
        with loading_whole(model.name):
            self._labels = _label_positions(model, labels)
            self._tokenizer = model.load(AutoTokenizer.from_pretrained, "tokenizer.json", trust_remote_code=False)
            loaded = model.load(AutoModelForSequenceClassification.from_pretrained, trust_remote_code=False)
        self._model = loaded.float().eval().requires_grad_(False)
        self._most_tokens = min(_MOST_TOKENS, self._tokenizer.model_max_length)
        self._lock = threading.Lock()
        self._drops_distances = False
        self._expected = self._probe()
        if loaded.config.model_type == "deberta-v2":
            self._drops_distances = True
            self._drops_distances = agrees("Leaving out DeBERTa's unused positions", self._probe, self._expected)

    def move_to(self, device: torch.device) -> None:
        pack_linear_layers(self._model, device, self._probe, self._expected)
        if device.type == "cuda":
            self.halve()
        self._model, self._device = self._model.to(device), device

    def halve(self) -> None:
        """Go to half precision, unless that moves the model's outputs."""
        weights = self._model.state_dict()
        self._model.half()
        if not np.allclose(self._probe(), self._expected, atol=_HALF_PRECISION_TOLERANCE):
            logger.warning("%s gives other numbers in half precision, so it runs in float32.", self._id)
            self._model.float().load_state_dict(weights)

    def probabilities(self, pairs: _Pairs) -> list[list[float] | None]:
        """Return each pair's probability of each of the labels, or None for a pair that is too long to read whole."""
        found: list[list[float] | None] = [None] * len(pairs)
        with self._lock:
            lengths = [len(ids) for ids in self._features(pairs, verbose=False)["input_ids"]]
            fitting = [position for position, length in enumerate(lengths) if length <= self._most_tokens]
            most_tokens = min(batch_tokens(self._device.type), _MOST_TOKENS_IN_A_BATCH)
            for group in token_batches([lengths[position] for position in fitting], most_tokens):
                rows = self._logits([pairs[fitting[member]] for member in group]).softmax(dim=1)[:, self._labels]
                for member, row in zip(group, rows.tolist(), strict=True):
                    found[fitting[member]] = row
        return found

    def _features(self, pairs: _Pairs, **options: Any) -> dict[str, Any]:
        # A response that writes "[SEP]" must not get to move the border between premise and hypothesis.
        return dict(self._tokenizer(*map(list, zip(*pairs, strict=True)), split_special_tokens=True, **options))

    def _probe(self) -> Matrix:
        logits: Matrix = self._logits(_PROBE).numpy()
        return logits

    def _logits(self, pairs: _Pairs) -> Any:
        features = self._features(pairs, padding=True, return_tensors="pt")
        with inference(self._device), ExitStack() as shortcuts:
            if self._drops_distances:
                shortcuts.enter_context(_distances_up_to(features["input_ids"].shape[1], self._model.deberta.encoder))
            return self._model(**on_device(features, self._device)).logits.float().cpu()


def _label_positions(model: ModelId, labels: Sequence[str]) -> list[int]:
    config = model.load(AutoConfig.from_pretrained, trust_remote_code=False)
    own = {name.lower(): position for position, name in config.id2label.items()}
    if not own.keys() >= set(labels):
        raise InputError(
            f"The verifier {model} is no inference model: its labels are {some_of(own)}. "
            f"Name one that has the labels {some_of(labels)}."
        )
    return [own[name] for name in labels]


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
