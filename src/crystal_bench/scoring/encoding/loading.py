"""Load and run a helper model inside any process, a distributed trainer's included."""

import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError
from transformers.integrations import deepspeed
from transformers.utils import logging

from crystal_bench.errors import InputError, unloadable

_FSDP_SWITCH = "FSDP_CPU_RAM_EFFICIENT_LOADING"
_loading = threading.RLock()
_FIRST_PROCESS = os.getpid()


@contextmanager
def loading_whole(name: str) -> Iterator[None]:
    """Make `from_pretrained` load every weight, and leave the trainer's state as it was.

    transformers consults process-wide state. Under ZeRO-3 it shards each new model across the ranks, and under FSDP it
    leaves the weights unloaded on every rank but the first. Random numbers are set aside too, so that a resumed run,
    which loads at another step, samples the same completions.
    """
    with _loading, torch.random.fork_rng(devices=[]):
        # transformers can clear ZeRO-3's settings but not hand them over. It holds them in a private weak reference.
        zero3 = {name: value for name, value in vars(deepspeed).items() if isinstance(value, weakref.ref)}
        fsdp = os.environ.pop(_FSDP_SWITCH, None)
        shows_progress = logging.is_progress_bar_enabled()
        if zero3:
            deepspeed.unset_hf_deepspeed_config()
        logging.disable_progress_bar()
        try:
            yield
        except InputError:
            raise
        except (OSError, ValueError, SafetensorError) as error:
            raise unloadable(name, error) from error
        finally:
            vars(deepspeed).update(zero3)
            if fsdp is not None:
                os.environ[_FSDP_SWITCH] = fsdp
            if shows_progress:
                logging.enable_progress_bar()


def pick_device(requested: str | None) -> torch.device:
    """Default to this process's own GPU, then MPS, then the CPU. A requested device must exist."""
    if requested is None:
        if torch.cuda.is_available():
            return torch.device("cuda", torch.cuda.current_device())
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=requested).device
    except (RuntimeError, AssertionError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The device {requested!r} is not available ({cause}). Try 'cpu'.") from error


def on_device(features: Mapping[str, Any], device: torch.device) -> dict[str, Any]:
    return {name: value.to(device) if isinstance(value, torch.Tensor) else value for name, value in features.items()}


@contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """Compute in float32, whatever a trainer has switched on."""
    if os.getpid() != _FIRST_PROCESS:
        # A forked child has none of OpenMP's threads, and would wait for them for ever.
        torch.set_num_threads(1)
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        yield
