"""What was saved with an encoder holds here as it does in sentence-transformers."""

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from support.commands import SMALL_ENCODER

from crystal_bench.scoring.encoding import Embedder

TEXTS = ["A bar.", "Three boats are moored at the pier, next to a small red lighthouse."]


def agreement(folder, int8=False):
    found = Embedder(folder, int8=int8).embed(TEXTS)
    expected = SentenceTransformer(str(folder)).encode(TEXTS, normalize_embeddings=True)
    return (np.array([found[text].vector for text in TEXTS]) * expected).sum(axis=1).min()


def test_a_prompt_outside_the_pooling_and_a_shorter_vector(tmp_path):
    prompts = {"step": "Represent this step of a solution for searching similar ones: "}
    model = SentenceTransformer(SMALL_ENCODER, prompts=prompts, default_prompt_name="step", truncate_dim=128)
    model.set_pooling_include_prompt(False)
    model.save(str(tmp_path))
    assert agreement(tmp_path) == pytest.approx(1, abs=1e-5)
    pytest.importorskip("onnxruntime")
    assert agreement(tmp_path, int8=True) > 0.97


def test_a_static_embedding_scores_and_has_no_int8_form(tmp_path, caplog):
    torch.manual_seed(0)
    static = StaticEmbedding(SentenceTransformer(SMALL_ENCODER).tokenizer, embedding_dim=64)
    SentenceTransformer(modules=[static]).save(str(tmp_path))
    assert agreement(tmp_path) == pytest.approx(1, abs=1e-5)
    assert not Embedder(tmp_path).embed(["word " * 900])["word " * 900].was_cut
    assert "turned off" not in caplog.text
    pytest.importorskip("onnxruntime")
    with pytest.raises(ValueError, match="no int8 form"):
        agreement(tmp_path, int8=True)
