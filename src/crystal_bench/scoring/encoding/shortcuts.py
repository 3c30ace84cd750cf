"""Speed-ups that rest on a library's internals. Each is held against that library's own way before it is used."""

import logging
import platform
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

logger = logging.getLogger(__name__)

# Float32 sums in another order differ by about 1e-6.
_TOLERANCE = 1e-4
_TYPICAL_ROWS = 1_024


def agrees(shortcut: str, compute: Callable[[], Any], expected: Any) -> bool:
    """Warn, and return False, if `compute` fails or returns other numbers."""
    try:
        found = np.asarray(compute())
        if found.shape == np.shape(expected) and np.allclose(found, expected, rtol=_TOLERANCE, atol=_TOLERANCE):
            return True
        cause = "it gives other numbers than the library"
    except Exception as error:  # noqa: BLE001
        # A changed internal can fail in any way.
        cause = f"{type(error).__name__}: {error}"
    logger.warning("%s is turned off (%s). Scores are unaffected, but slower.", shortcut, cause)
    return False


class _PackedLinear(torch.nn.Module):
    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _TYPICAL_ROWS)
        # Some models read a layer's weight for its type and device.
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        product: torch.Tensor = torch.ops.mkldnn._linear_pointwise(rows, self._packed, self.bias, "none", [], "")
        return product


def pack_linear_layers(model: torch.nn.Module, device: torch.device, probe: Callable[[], Any], expected: Any) -> None:
    """Run linear layers through oneDNN on x86. PyTorch's default library has under half its speed on AMD processors.

    The layers are swapped in place, for inference only, and put back unless `probe` still returns `expected`.
    """
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    if device.type != "cpu" or not is_x86 or not torch.backends.mkldnn.is_available():  # type: ignore[no-untyped-call]
        return
    places = [
        (parent, name, child)
        for parent in model.modules()
        for name, child in parent.named_children()
        if type(child) is torch.nn.Linear
    ]

    def packed_probe() -> Any:
        for parent, name, linear in places:
            setattr(parent, name, _PackedLinear(linear))
        return probe()

    if not agrees("oneDNN", packed_probe, expected):
        for parent, name, linear in places:
            setattr(parent, name, linear)
