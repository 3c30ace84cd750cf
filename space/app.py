"""The CRYSTAL Space. Off ZeroGPU the decorator does nothing, and this runs on whatever device is at hand."""

# ZeroGPU patches torch, so `spaces` must be imported before it.
import spaces  # isort: skip

import os
from collections.abc import Sequence

import torch

from crystal_bench.app.launching import launch
from crystal_bench.app.remote import RemoteEncoder
from crystal_bench.app.space import build_app
from crystal_bench.encoding import PAPER_ENCODER
from crystal_bench.encoding.model_id import identify
from crystal_bench.encoding.transformer import TransformerEncoder
from crystal_bench.records import Matrix

# Loaded at import: each GPU call runs in a forked worker, and whatever that loads is lost.
MODEL = identify(PAPER_ENCODER)
ENCODER = TransformerEncoder(MODEL, "cuda" if torch.cuda.is_available() else "cpu")

# OpenMP's threads do not survive a fork, and a worker that waited for them would hang.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


@spaces.GPU(duration=20)
def encode_batch(texts: Sequence[str]) -> tuple[Matrix, list[bool]]:
    return ENCODER.encode_noting_cuts(texts)


demo = build_app(os.environ.get("CRYSTAL_DATASET"), RemoteEncoder(str(MODEL), encode_batch))

if __name__ == "__main__":
    launch(demo)
