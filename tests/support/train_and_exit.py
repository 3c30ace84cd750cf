"""Runs the launchers' script, and fails if it leaves its process group open, which only sometimes aborts the exit."""

import runpy
from pathlib import Path

import torch

if __name__ == "__main__":
    try:
        runpy.run_path(str(Path(__file__).parents[2] / "trainer" / "train.py"), run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    assert not torch.distributed.is_initialized(), "The process group is still open."
