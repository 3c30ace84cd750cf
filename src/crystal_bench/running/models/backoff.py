"""How long to wait before a server is asked again."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from random import SystemRandom

logger = logging.getLogger(__name__)

LONGEST_WAIT = 3_600

_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30
_WORTH_TELLING = 1


def backoff(attempt: int) -> float:
    """Return the seconds before a call's attempt, counted from 0. The jitter keeps workers from returning at once."""
    seconds = min(_FIRST_BACKOFF * 2.0 ** min(attempt - 1, 10), _LONGEST_BACKOFF) if attempt else 0
    # Not the module's own generator, which a trainer has seeded.
    return seconds * SystemRandom().uniform(0.75, 1)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Read the wait that a server asks for, given in seconds or as a date."""
    written = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0, float(written))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(written).timestamp() - time.time())
    return None


class Pause:
    """A wait that all of one server's workers share."""

    def __init__(self, server: str) -> None:
        self._server, self._until, self._lock = server, 0.0, threading.Lock()

    def extend(self, seconds: float) -> None:
        with self._lock:
            now = time.monotonic()
            if now + seconds - max(self._until, now) >= _WORTH_TELLING:
                logger.warning("%s is busy, so all calls wait for %.0f s.", self._server, seconds)
            self._until = max(self._until, now + seconds)

    def wait(self, stop: threading.Event) -> bool:
        """Return False if `stop` ended the wait."""
        while (left := self._until - time.monotonic()) > 0:
            if stop.wait(left):
                return False
        return True
