"""Each shortcut gives way, with a warning, when a library changes under it."""

import weakref

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from support.commands import SMALL_ENCODER, SMALL_READER
from transformers.integrations import deepspeed

from crystal_bench.scoring.encoding import classifier, shortcuts, transformer
from crystal_bench.scoring.encoding.loading import loading_whole
from crystal_bench.scoring.encoding.model_id import identify
from crystal_bench.scoring.encoding.reader import Inference

TEXTS = ["The bar is tall.", "Three boats are moored at the pier.", "word " * 300]
PAIRS = [("The gate is shut.", "The gate is closed."), ("Two dogs run across a wide field.", "A cat sleeps.")]
DROP = classifier._distances_up_to


def renamed(*_):
    raise AttributeError("renamed")


def without_bias(self, rows):
    return rows @ self.weight.T


LOST_BIAS = (shortcuts._PackedLinear, "forward", without_bias, "oneDNN")


@pytest.mark.parametrize(
    ("owner", "name", "fault", "shortcut"),
    [
        LOST_BIAS,
        (shortcuts._PackedLinear, "__init__", renamed, "oneDNN"),
    ],
)
def test_the_encoder_gives_way(monkeypatch, caplog, owner, name, fault, shortcut):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(owner, name, fault)
    vectors, cuts = transformer.TransformerEncoder(identify(SMALL_ENCODER), "cpu").encode_noting_cuts(TEXTS)
    assert vectors == pytest.approx(SentenceTransformer(SMALL_ENCODER).encode(TEXTS), abs=1e-5)
    assert cuts == [False, False, True]
    assert caplog.text.count("is turned off") == caplog.text.count(f"{shortcut} is turned off") == 1


def probabilities():
    model = classifier.PairClassifier(identify(SMALL_READER), Inference._fields)
    model.move_to(torch.device("cpu"))
    return np.array(model.probabilities(PAIRS))


@pytest.fixture(scope="module")
def unchanged():
    return probabilities()


@pytest.mark.parametrize(
    ("owner", "name", "fault", "shortcut"),
    [
        LOST_BIAS,
        (classifier, "_distances_up_to", lambda _, encoder: DROP(2, encoder), "unused positions"),
    ],
)
def test_the_classifier_gives_way(unchanged, monkeypatch, caplog, owner, name, fault, shortcut):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr(owner, name, fault)
    assert probabilities() == pytest.approx(unchanged, abs=1e-5)
    assert caplog.text.count("is turned off") == caplog.text.count(f"{shortcut} is turned off") == 1


def test_a_renamed_deepspeed_setting_is_still_set_aside_and_restored(monkeypatch):
    settings = torch.nn.Module()
    monkeypatch.delattr(deepspeed, "_hf_deepspeed_config_weak_ref")
    with loading_whole("model"):
        pass
    monkeypatch.setattr(deepspeed, "_renamed", weakref.ref(settings), raising=False)
    monkeypatch.setattr(deepspeed, "unset_hf_deepspeed_config", lambda: setattr(deepspeed, "_renamed", None))
    with loading_whole("model"):
        assert deepspeed._renamed is None
    assert deepspeed._renamed() is settings
