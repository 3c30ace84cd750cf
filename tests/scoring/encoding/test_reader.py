import numpy as np
import pytest
from sentence_transformers import CrossEncoder
from support.commands import SMALL_ENCODER, SMALL_READER

from crystal_bench.scoring.encoding.classifier import PairClassifier
from crystal_bench.scoring.encoding.model_id import identify
from crystal_bench.scoring.encoding.reader import Inference, Reader

LONG = "The tall bar stands on the left of the short one, " * 16


@pytest.mark.parametrize(
    "pair", [("The magnets pull together.", "The magnets will attract."), (LONG, "A bar is tall.")]
)
def test_probabilities_equal_the_unchanged_models(pair):
    contradiction, entailment, _ = CrossEncoder(SMALL_READER).predict([pair], apply_softmax=True)[0]
    judged = Reader(SMALL_READER, "cpu", store=False).read([pair])[pair]
    assert np.array(judged) == pytest.approx([entailment, contradiction], abs=1e-4)


def test_a_pair_that_is_too_long_is_not_read_in_part():
    assert Reader(SMALL_READER, "cpu").read([(LONG * 4, "A bar is tall.")]) == {}


def test_a_model_without_the_labels_is_refused():
    with pytest.raises(ValueError, match="no inference model"):
        Reader(SMALL_ENCODER, "cpu").read([("It is red.", "It is blue.")])


def test_half_precision_keeps_the_probabilities(caplog):
    pairs, model = [("The gate is shut.", "The gate is open.")], identify(SMALL_READER)
    classifier = PairClassifier(model, Inference._fields)
    whole = classifier.probabilities(pairs)
    classifier.halve()
    assert (classifier.probabilities(pairs)[0], caplog.text) == (pytest.approx(whole[0], abs=0.01), "")
