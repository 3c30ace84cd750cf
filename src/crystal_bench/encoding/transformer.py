"""Run a sentence-transformers model in float32."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from crystal_bench.encoding.batches import BATCH_TOKENS, token_batches
from crystal_bench.encoding.loading import loading_whole, pick_device
from crystal_bench.encoding.model_id import ModelId
from crystal_bench.encoding.onednn import pack_linear_layers
from crystal_bench.encoding.unpadded import can_skip_padding, token_embeddings
from crystal_bench.errors import InputError
from crystal_bench.records import Matrix


def load_sentence_transformer(model: ModelId, device: torch.device) -> Any:
    with loading_whole():
        try:
            loaded = model.load(SentenceTransformer, "modules.json", "tokenizer.json", device=str(device))
        except (OSError, ValueError) as error:
            raise InputError(f"The encoder {model.name!r} could not be loaded: {error}") from error
    return loaded.float().eval().requires_grad_(False)


class TransformerEncoder:
    def __init__(self, model: ModelId, device: str | None) -> None:
        self._device = pick_device(device)
        self._model = load_sentence_transformer(model, self._device)
        pack_linear_layers(self._model, self._device)
        # On a GPU, padding costs less than many small calls would.
        self._skips_padding = self._device.type == "cpu" and can_skip_padding(
            getattr(self._model[0], "auto_model", None)
        )
        # Fast tokenizers keep their truncation setting as state, so two threads must not share a call.
        self._lock = threading.Lock()

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Matrix, list[bool]]:
        """Return a vector for each text, and whether the text was cut at the model's length limit."""
        limit = self._model.max_seq_length
        with self._lock:
            tokens = self._model.tokenizer(list(texts), truncation=True, max_length=limit + 1)["input_ids"]
            lengths = [len(ids) for ids in tokens]
            batches = list(token_batches(lengths, BATCH_TOKENS.get(self._device.type, BATCH_TOKENS["mps"])))
            blocks = [self._encode_batch([texts[position] for position in batch]) for batch in batches]
        return np.concatenate(blocks)[np.argsort(np.concatenate(batches))], [length > limit for length in lengths]

    def _encode_batch(self, texts: list[str]) -> Matrix:
        prompt = self._model.prompts.get(self._model.default_prompt_name)
        features = {
            name: value.to(self._device) if isinstance(value, torch.Tensor) else value
            for name, value in self._model.preprocess(texts, prompt=prompt).items()
        }
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=False):
            vectors: Matrix = self._forward(features)["sentence_embedding"].cpu().numpy()
        return vectors

    def _forward(self, features: dict[str, Any]) -> Any:
        if not self._skips_padding:
            return self._model(features)
        transformer, *later_modules = self._model
        features["token_embeddings"] = token_embeddings(transformer.auto_model, features)
        for module in later_modules:
            features = module(features)
        return features
