"""Run a sentence-transformers model in float32."""

import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from crystal_bench.encoding.batches import batch_tokens, token_batches
from crystal_bench.encoding.loading import inference, loading_whole, on_device, pick_device
from crystal_bench.encoding.model_id import ModelId
from crystal_bench.encoding.onednn import pack_linear_layers
from crystal_bench.encoding.shortcuts import agrees
from crystal_bench.encoding.tokens import TOKEN_FEATURES, Batch, BulkTokenizer, checked_tokenizer
from crystal_bench.encoding.unpadded import can_skip_padding, token_embeddings
from crystal_bench.records import Matrix

_PROBE = ["The TALLER bar, on the left, reaches 45.5 °C.", " Two  boats\n", "Café <pad> [PAD] 图"]
# These features are the same for every batch.
_FIXED_FEATURES = ("modality", "prompt_length")


def load_sentence_transformer(model: ModelId, device: torch.device) -> Any:
    with loading_whole(model.name):
        loaded = model.load(SentenceTransformer, "modules.json", "tokenizer.json", device=str(device))
    return loaded.float().eval().requires_grad_(False)


def default_prompt(model: Any) -> str:
    return model.prompts.get(model.default_prompt_name) or ""


def fixed_features(model: Any) -> dict[str, Any]:
    features = model.preprocess(_PROBE, prompt=default_prompt(model))
    return {name: features[name] for name in _FIXED_FEATURES if name in features}


def takes_plain_tokens(model: Any) -> bool:
    """Static embeddings and models with a chat template prepare their input in a way of their own."""
    features = model.preprocess(_PROBE, prompt=default_prompt(model))
    is_plain = features.get("modality") == "text" and set(features) <= {*TOKEN_FEATURES, *_FIXED_FEATURES}
    return is_plain and hasattr(model.tokenizer, "backend_tokenizer")


class TransformerEncoder:
    def __init__(self, model: ModelId, device: str | None) -> None:
        self._device = pick_device(device)
        self._model = load_sentence_transformer(model, self._device)
        self._prompt, self._fixed_features = default_prompt(self._model), fixed_features(self._model)
        # Fast tokenizers keep their truncation setting as state, so two threads must not share a call.
        self._lock = threading.Lock()
        self._tokenizer = self._bulk_tokenizer()
        self._skips_padding = False
        expected = self._probe()
        pack_linear_layers(self._model, self._device, self._probe, expected)
        # On a GPU, padding costs less than many small calls would.
        if self._device.type == "cpu" and can_skip_padding(getattr(self._model[0], "auto_model", None)):
            self._skips_padding = True
            self._skips_padding = agrees("Encoding without padding", self._probe, expected)

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Matrix, list[bool]]:
        """Return a vector for each text, and whether the text was cut at the model's length limit."""
        with self._lock:
            batches, cuts = self._batches(texts)
            blocks = [(batch.positions, self._encode(batch.features)) for batch in batches]
        vectors = np.empty((len(texts), blocks[0][1].shape[1]), np.float32)
        for positions, block in blocks:
            vectors[positions] = block
        return vectors, cuts

    def _bulk_tokenizer(self) -> BulkTokenizer | None:
        if not takes_plain_tokens(self._model) or self._model.tokenizer.padding_side != "right":
            return None
        limit = self._model.max_seq_length
        probe = [*_PROBE, "First, " + "word " * min(limit, 10_000)]
        expected = self._model.preprocess(probe, prompt=self._prompt)
        return checked_tokenizer(self._model.tokenizer, limit, [self._prompt + text for text in probe], expected)

    def _batches(self, texts: Sequence[str]) -> tuple[Iterator[Batch], list[bool]]:
        prompted, most_tokens = [self._prompt + text for text in texts], batch_tokens(self._device.type)
        if self._tokenizer:
            return self._tokenizer.batches(prompted, most_tokens)
        limit = self._model.max_seq_length or math.inf
        lengths = self._lengths(prompted, limit)
        batches = (
            Batch(group, self._model.preprocess([texts[position] for position in group], prompt=self._prompt))
            for group in token_batches(lengths, most_tokens)
        )
        return batches, [length > limit for length in lengths]

    def _lengths(self, texts: list[str], limit: float) -> list[int]:
        if limit == math.inf:
            return [len(text.split()) for text in texts]
        return list(map(len, self._model.tokenizer(texts, truncation=True, max_length=limit + 1)["input_ids"]))

    def _probe(self) -> Matrix:
        return self._encode(self._model.preprocess(_PROBE, prompt=self._prompt))

    def _encode(self, features: dict[str, Any]) -> Matrix:
        with inference(self._device):
            output = self._forward(self._fixed_features | on_device(features, self._device))
        vectors: Matrix = output["sentence_embedding"][:, : self._model.truncate_dim].cpu().numpy()
        return vectors

    def _forward(self, features: dict[str, Any]) -> Any:
        if not self._skips_padding:
            return self._model(features)
        transformer, *later_modules = self._model
        features["token_embeddings"] = token_embeddings(transformer.auto_model, features)
        for module in later_modules:
            features = module(features)
        return features
