"""The CRYSTAL Space. Off ZeroGPU the decorator does nothing, and this runs on whatever device is at hand."""

# ZeroGPU patches torch, so `spaces` must be imported before it.
import spaces  # isort: skip

import os
from typing import Any

import torch

from crystal_bench import Scorer
from crystal_bench.app.launching import launch
from crystal_bench.app.space import build_app, load_models
from crystal_bench.reporting.report import Report

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SCORERS = {verify: Scorer(verify=verify, device=DEVICE) for verify in (True, False)}
# Loaded at import: each GPU call runs in a forked worker, and whatever that loads is lost.
load_models(DEVICE)


def seconds_needed(predictions: Any, references: Any, verify: bool) -> int:
    """A visitor's quota must cover the time that is asked for, so one example asks for little."""
    return min(120, 10 + len(predictions) // (5 if verify else 200))


@spaces.GPU(duration=seconds_needed)
def score_on_gpu(predictions: Any, references: Any, verify: bool) -> Report:
    return SCORERS[verify].score(predictions, references)


demo = build_app(os.environ.get("CRYSTAL_DATASET"), score_on_gpu)

if __name__ == "__main__":
    launch(demo)
