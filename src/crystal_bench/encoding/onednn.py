"""Run linear layers through oneDNN on x86 CPUs.

The arithmetic is still float32. PyTorch's default library, MKL, runs at under half the speed on AMD processors.
"""

import platform
from collections.abc import Callable
from typing import Any

import torch

from crystal_bench.encoding.shortcuts import agrees

_TYPICAL_ROWS = 1_024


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
    """Swap the layers in place, for inference only. They are put back unless `probe` still returns `expected`."""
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
