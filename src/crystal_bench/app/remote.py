"""Score on a GPU that is lent by the call, as on ZeroGPU, and on the CPU when it is refused."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from crystal_bench.reporting.report import Report
from crystal_bench.scorer import Scorer

logger = logging.getLogger(__name__)

# Takes the predictions, the references, and whether to check facts. A visitor's calls are counted, so it does it all.
ScoreOnGpu = Callable[[Any, Any, bool], Report]

GPU_REFUSED = "The GPU was refused, so this was scored on the CPU, which is slower."


class LentGpuScorer(Scorer):
    def __init__(self, on_gpu: ScoreOnGpu, verify: bool) -> None:
        # Outside a GPU call, ZeroGPU only pretends to have CUDA.
        super().__init__(verify=verify, device="cpu")
        self._on_gpu, self._verify = on_gpu, verify

    def score(
        self,
        predictions: Any,
        references: Any,
        *,
        by: Sequence[str] = (),
        progress: Callable[[int, int], object] | None = None,
    ) -> Report:
        try:
            return self._on_gpu(predictions, references, self._verify)
        except Exception as error:  # noqa: BLE001  A spent quota, a full queue and a time-out differ in type.
            logger.warning("The GPU was refused: %s", error)
        report = super().score(predictions, references, by=by, progress=progress)
        report.summary["notes"].insert(0, GPU_REFUSED)
        return report
