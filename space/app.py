"""The CRYSTAL Space. Off ZeroGPU the decorator does nothing, and this runs on whatever device is at hand."""

# ZeroGPU patches torch, so `spaces` must be imported before it.
import spaces  # isort: skip

import os

import torch

from crystal_bench import Scorer
from crystal_bench.app.launching import launch
from crystal_bench.app.remote import seconds_needed
from crystal_bench.app.space import build_app, load_models
from crystal_bench.records import Attempt, SampleScore

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SCORERS = {verify: Scorer(verify=verify, device=DEVICE) for verify in (True, False)}
# Loaded at import: each GPU call runs in a forked worker, and whatever that loads is lost.
load_models(DEVICE)


@spaces.GPU(duration=seconds_needed)
def score_on_gpu(attempts: list[Attempt], verify: bool) -> list[SampleScore]:
    return SCORERS[verify].score_attempts(attempts)


demo = build_app(os.environ.get("CRYSTAL_DATASET"), score_on_gpu)

if __name__ == "__main__":
    launch(demo)
