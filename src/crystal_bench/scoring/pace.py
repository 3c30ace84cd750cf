"""Size the chunks of a scoring job by how long they take, and tell a person who waits how long it will be."""

import sys
import time
from typing import Self

from tqdm import tqdm

FEW_STEPS, SOME_STEPS, MOST_STEPS = 64, 512, 4_096

_QUICK_SECONDS = 4
_LONG_SECONDS = 60


class Pace:
    """A chunk has `steps` steps. That grows while chunks are quick, as they are on a GPU or from the cache."""

    def __init__(self, samples: int, first_steps: int, has_listener: bool) -> None:
        self._least, self._most = first_steps, SOME_STEPS if has_listener else MOST_STEPS
        self.steps, self._left = min(self._least, self._most), samples
        self._bar = tqdm(total=samples, desc="Scoring", unit="sample", delay=2, leave=False, disable=None)
        self._since, self._is_first, self._has_told = time.monotonic(), True, has_listener

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def advance(self, samples: int) -> None:
        seconds, self._since = time.monotonic() - self._since, time.monotonic()
        self._left -= samples
        self._bar.update(samples)
        self.steps = min(self._most, 2 * self.steps if seconds < _QUICK_SECONDS else max(self._least, self.steps // 2))
        # The first chunk also loads the models.
        estimate, self._is_first = 0 if self._is_first else seconds / samples * self._left, False
        if estimate > _LONG_SECONDS and not self._has_told:
            self._has_told = True
            tqdm.write(
                f"Scoring the remaining {self._left:,} samples will take about {estimate / 60:,.0f} min.", sys.stderr
            )
