import numpy as np
import pytest
from sentence_transformers import CrossEncoder

from crystal_bench.encoding.entailment import NLI_MODEL, Entailment

LONG = "The tall bar stands on the left of the short one, " * 16


@pytest.mark.parametrize(
    "pair", [("The magnets pull together.", "The magnets will attract."), (LONG, "A bar is tall.")]
)
def test_probabilities_equal_the_unchanged_models(pair):
    contradiction, entailment, _ = CrossEncoder(NLI_MODEL).predict([pair], apply_softmax=True)[0]
    judged = Entailment("cpu").judge([pair], store=False)[pair]
    assert np.array(judged) == pytest.approx([entailment, contradiction], abs=1e-4)
