"""Run a BERT-like encoder on its real tokens alone.

A reward encodes a few dozen steps of mixed lengths at a time, and padding would be over a third of that work.
"""

from itertools import groupby
from typing import Any

import torch

_LIKE_BERT = ("BertModel", "RobertaModel", "XLMRobertaModel")


def can_skip_padding(model: Any) -> bool:
    """Other architectures put more than a mask into their attention, and some poolings read every layer."""
    return type(model).__name__ in _LIKE_BERT and not (model.config.is_decoder or model.config.output_hidden_states)


def token_embeddings(model: Any, features: dict[str, Any]) -> torch.Tensor:
    """Return the model's last hidden state, with zeros at the padding."""
    is_real = features["attention_mask"].bool()
    padded = model.embeddings(input_ids=features["input_ids"], token_type_ids=features.get("token_type_ids"))
    runs = [(len(list(texts)), length) for length, texts in groupby(is_real.sum(dim=1).tolist())]
    tokens = padded[is_real]
    for layer in model.encoder.layer:
        tokens = layer.attention.output(_attend(layer.attention.self, tokens, runs), tokens)
        tokens = layer.output(layer.intermediate(tokens), tokens)
    return torch.zeros_like(padded).index_put_((is_real,), tokens)


def _attend(attention: Any, tokens: torch.Tensor, runs: list[tuple[int, int]]) -> torch.Tensor:
    """Each run is (texts, length). Texts of one length attend as one batch, which needs no mask."""
    sizes = [texts * length for texts, length in runs]
    projections = [project(tokens).split(sizes) for project in (attention.query, attention.key, attention.value)]
    attended = []
    for run, *parts in zip(runs, *projections, strict=True):
        query, key, value = (part.view(*run, attention.num_attention_heads, -1).transpose(1, 2) for part in parts)
        heads = torch.nn.functional.scaled_dot_product_attention(query, key, value)
        attended.append(heads.transpose(1, 2).reshape(-1, tokens.shape[1]))
    return torch.cat(attended)
