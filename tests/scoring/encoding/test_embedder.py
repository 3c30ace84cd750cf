import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from support.commands import SMALL_ENCODER, SMALL_READER, run_python
from support.encoders import Counting
from support.servers import Handler, serving

from crystal_bench import Scorer
from crystal_bench.scoring.encoding import PAPER_ENCODER, Embedder, embedder, transformer
from crystal_bench.scoring.encoding.batches import token_batches
from crystal_bench.scoring.encoding.model_id import identify

TEXTS = ["The bar is tall.", "Three boats are moored at the pier, next to a small red lighthouse.", "It rains."]


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CRYSTAL_CACHE", str(tmp_path / "cache"))


def vectors(source, texts=TEXTS):
    found = source.embed(texts)
    return np.array([found[text].vector for text in texts])


@pytest.mark.parametrize("name", [SMALL_ENCODER, PAPER_ENCODER])
def test_vectors_equal_the_librarys_own(caplog, name):
    texts = [*TEXTS, "The bar is wide.", "A <pad> or [PAD] in a step is text.", "word " * 600]
    ours = transformer.TransformerEncoder(identify(name), "cpu")
    assert "turned off" not in caplog.text
    assert ours.encode_noting_cuts(texts)[0] == pytest.approx(SentenceTransformer(name).encode(texts), abs=1e-5)


def test_each_text_is_encoded_once_after_the_probe():
    encoder = Counting()
    scorer = Scorer(encoder)
    scorer.score([["a", "b", "a"], ["b"]], [["c"], ["c", "a"]])
    scorer.score([["d"]], [["c"]])
    assert list(map(sorted, encoder.calls[1:])) == [["a", "b", "c"], ["d"]]


@pytest.mark.parametrize(("value", "message"), [(1.0, "collapsed"), (0.0, "collapsed"), (np.nan, "NaN")])
def test_a_broken_encoder_is_refused(value, message):
    with pytest.raises(ValueError, match=message):
        Scorer(Counting(lambda _: np.full(8, value))).score([["a"]], [["b"]])


def test_a_warm_cache_loads_no_model(monkeypatch):
    expected = vectors(Embedder(SMALL_ENCODER))
    monkeypatch.setattr(embedder, "_load", lambda *_: pytest.fail("the model was loaded"))
    assert (vectors(Embedder(SMALL_ENCODER)) == expected).all()


def test_changed_weights_in_one_folder_get_new_vectors_and_collapsed_ones_are_refused(tmp_path):
    model, folder = SentenceTransformer(SMALL_ENCODER), tmp_path / "model"
    model.save(str(folder))
    before = identify(str(folder))
    vectors(Embedder(folder))
    torch.nn.init.zeros_(model[0].auto_model.encoder.layer[-1].output.LayerNorm.weight)
    model.save(str(folder))
    assert identify(str(folder)) != before
    with pytest.raises(ValueError, match="collapsed"):
        vectors(Embedder(folder))


def test_an_unknown_device_is_refused():
    with pytest.raises(ValueError, match="'cuda:99' is not available"):
        vectors(Embedder(SMALL_ENCODER, "cuda:99"))


def test_batches_stay_within_the_token_bound():
    assert list(token_batches([5, 300, 10, 45, 50], 100)) == [[1], [4, 3], [2, 0]]


def test_int8_is_close_has_its_own_cache_and_does_not_depend_on_the_batch(monkeypatch, tmp_path):
    pytest.importorskip("onnxruntime")
    exact, fast = vectors(Embedder(SMALL_ENCODER)), vectors(Embedder(SMALL_ENCODER, int8=True))
    assert 0.95 < (exact * fast).sum(axis=1).min() < 0.99999
    assert (vectors(Embedder(SMALL_ENCODER)) == exact).all()
    monkeypatch.setenv("CRYSTAL_CACHE_MB", "0")
    next((tmp_path / "cache").glob("int8-v2/*/int8.onnx")).write_bytes(b"damaged")
    embedder._load.cache_clear()
    assert (vectors(Embedder(SMALL_ENCODER, int8=True), TEXTS[:1]) == fast[:1]).all()
    assert Embedder(SMALL_ENCODER, int8=True).embed(["word " * 300])["word " * 300].was_cut


def test_downloaded_models_ask_the_hub_for_nothing():
    scorer = f"Scorer(verifier={SMALL_READER!r})"
    code = f"from crystal_bench import Scorer; {scorer}.score([['It is shut.']], [['It is closed.']])"
    Scorer(verifier=SMALL_READER).score([["It is shut."]], [["It is closed."]])
    asked = []

    class Recorder(Handler):
        def do_GET(self):
            asked.append(self.path)
            self.reply(404)

        do_HEAD = do_GET

    with serving(Recorder) as address:
        run_python(code, HF_ENDPOINT=address, CRYSTAL_CACHE_MB="0")
    assert asked == []
