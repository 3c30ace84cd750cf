"""Run the encoder with 8-bit weights in ONNX Runtime. It is converted once, from the user's own encoder."""

import hashlib
import json
import logging
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from crystal_bench.errors import InputError
from crystal_bench.records import Matrix
from crystal_bench.scoring.encoding.cache import cache_folder
from crystal_bench.scoring.encoding.model_id import ModelId, folder_hash

logger = logging.getLogger(__name__)

_CHECK_TEXTS = ["Two boats.", "The taller of the two bars stands on the left, and it reaches 45 on the axis."]
_LEAST_AGREEMENT = 0.9
_CONVERSIONS = "int8-v2"
_TOKEN_FEATURES = ("input_ids", "attention_mask", "token_type_ids")
_FIXED_FEATURES = ("modality", "prompt_length")


class Int8Encoder:
    def __init__(self, model: ModelId) -> None:
        stem = hashlib.sha256(f"{model.name}@{model.revision}".encode()).hexdigest()[:16]
        # A conversion's folder is named after its content, which shows damage.
        stored = (cache_folder() / _CONVERSIONS).glob(f"{stem}-*")
        whole = next((folder for folder in stored if folder.name == f"{stem}-{folder_hash(folder)[:16]}"), None)
        if whole:
            self._open(whole)
            return
        with tempfile.TemporaryDirectory() as scratch:
            expected = _convert(model, Path(scratch))
            self._open(Path(scratch))
            if _cosines(self.encode_noting_cuts(_CHECK_TEXTS)[0], expected).min() < _LEAST_AGREEMENT:
                raise InputError(f"The encoder {model} does not survive conversion to int8. Score without int8.")
            _store(Path(scratch), cache_folder() / _CONVERSIONS / f"{stem}-{folder_hash(Path(scratch))[:16]}")

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Matrix, list[bool]]:
        """One text a run, and one run a core: in a batch, dynamic quantisation makes a vector depend on the others."""
        import torch

        encodings = self._tokenizer.encode_batch([self._prompt + text for text in texts])
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            vectors = list(pool.map(lambda one: self._session.run(None, {"ids": np.array([one.ids])})[0], encodings))
        return np.concatenate(vectors), [bool(encoding.overflowing) for encoding in encodings]

    def _open(self, folder: Path) -> None:
        settings = json.loads((folder / "settings.json").read_text())
        self._prompt = settings["prompt"]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(settings["length_limit"])
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / "int8.onnx", options, ["CPUExecutionProvider"])


def _convert(model: ModelId, folder: Path) -> Any:
    """Write the int8 model and its tokenizer, and return the exact vectors of the check texts."""
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    from crystal_bench.scoring.encoding.transformer import default_prompt, load_sentence_transformer

    encoder = load_sentence_transformer(model, torch.device("cpu"))
    example = encoder.preprocess(_CHECK_TEXTS[:1], default_prompt(encoder))
    # Static embeddings and models with a chat template prepare their input in a way of their own.
    is_plain = example.get("modality") == "text" and example.keys() <= {*_TOKEN_FEATURES, *_FIXED_FEATURES}
    if not (is_plain and hasattr(encoder.tokenizer, "backend_tokenizer")):
        raise InputError(f"The encoder {model} is no plain transformer, so it has no int8 form. Score without int8.")
    fixed = {name: example[name] for name in _FIXED_FEATURES if name in example}

    class FromIds(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.encoder = encoder

        def forward(self, ids: torch.Tensor) -> Any:
            features = fixed | {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            return self.encoder(features)["sentence_embedding"][:, : encoder.truncate_dim]

    ids, exact = example["input_ids"], folder / "float32.onnx"
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            axes = {"ids": {1: "tokens"}}
            torch.onnx.export(FromIds().eval(), (ids,), exact, input_names=["ids"], dynamic_axes=axes, dynamo=False)
        # The reduced range keeps AVX2 processors from saturating.
        quantize_dynamic(
            exact, folder / "int8.onnx", ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
    finally:
        logging.disable(logging.NOTSET)
    exact.unlink()
    encoder.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"prompt": default_prompt(encoder), "length_limit": encoder.max_seq_length}
    (folder / "settings.json").write_text(json.dumps(settings))
    return encoder.encode(_CHECK_TEXTS)


def _store(converted: Path, folder: Path) -> None:
    try:
        shutil.copytree(converted, folder, dirs_exist_ok=True)
    except OSError as error:
        logger.warning("The int8 encoder could not be cached in %s (%s), so each run converts it.", folder, error)
        with suppress(OSError):
            shutil.rmtree(folder)


def _cosines(one: Matrix, other: Matrix) -> Any:
    return (one * other).sum(axis=1) / np.linalg.norm(one, axis=1) / np.linalg.norm(other, axis=1)
