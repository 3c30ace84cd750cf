"""Hold each shortcut that rests on a library's internals against that library's own way."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

logger = logging.getLogger(__name__)

# Float32 sums in another order differ by about 1e-6.
_TOLERANCE = 1e-4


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
