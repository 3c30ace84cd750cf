"""Run a sentence-transformers model in float32."""

import math
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from crystal_bench.records import Matrix
from crystal_bench.scoring.encoding.batches import batch_tokens, token_batches
from crystal_bench.scoring.encoding.loading import inference, loading_whole, pick_device
from crystal_bench.scoring.encoding.model_id import ModelId
from crystal_bench.scoring.encoding.shortcuts import pack_linear_layers

_PROBE = ["The TALLER bar, on the left, reaches 45.5 °C.", " Two  boats\n", "Café <pad> [PAD] 图"]


def load_sentence_transformer(model: ModelId, device: torch.device) -> Any:
    with loading_whole(model.name):
        loaded = model.load(SentenceTransformer, "modules.json", "tokenizer.json", device=str(device))
    return loaded.float().eval().requires_grad_(False)


def default_prompt(model: Any) -> str:
    return model.prompts.get(model.default_prompt_name) or ""


class TransformerEncoder:
    def __init__(self, model: ModelId, device: str | None) -> None:
        self._device = pick_device(device)
        self._model = load_sentence_transformer(model, self._device)
        # Fast tokenizers keep their truncation setting as state, so two threads must not share a call.
        self._lock = threading.Lock()
        pack_linear_layers(self._model, self._device, lambda: self._encode(_PROBE), self._encode(_PROBE))

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Matrix, list[bool]]:
        """Return a vector for each text, and whether the text was cut at the model's length limit."""
        limit = self._model.max_seq_length or math.inf
        with self._lock:
            lengths = self._lengths([default_prompt(self._model) + text for text in texts], limit)
            batches = list(token_batches(lengths, batch_tokens(self._device.type)))
            vectors = np.concatenate([self._encode([texts[position] for position in batch]) for batch in batches])
        return vectors[np.argsort(np.concatenate(batches))], [length > limit for length in lengths]

    def _lengths(self, texts: list[str], limit: float) -> list[int]:
        if limit == math.inf:
            return [len(text.split()) for text in texts]
        return list(map(len, self._model.tokenizer(texts, truncation=True, max_length=limit + 1)["input_ids"]))

    def _encode(self, texts: list[str]) -> Matrix:
        with inference(self._device):
            vectors: Matrix = self._model.encode(texts, batch_size=len(texts), show_progress_bar=False)
        return vectors
