"""Compare formulas in a child process that can be killed.

SymPy can compute for ever, and Math-Verify's own time limit uses signals, which work on the main thread only.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from functools import cache, lru_cache
from pathlib import Path

from crystal_bench.errors import FormulaCheckerError

# The child limits its own processor time, so a busy machine moves no verdict. Windows has no such timer.
_SECONDS_TO_COMPARE = 600 if hasattr(signal, "setitimer") else 30
_SECONDS_TO_START = 600


class _Checker:
    """One child for each process, started on first use and replaced when it has to be killed."""

    def __init__(self) -> None:
        self._lock, self._owner = threading.Lock(), os.getpid()
        self._child: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def compare(self, request: list[object]) -> bool:
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self._start()
            if not (reply := self._reply(_SECONDS_TO_COMPARE, json.dumps(request).encode() + b"\n")):
                raise TimeoutError
        return bool(json.loads(reply))

    def _start(self) -> None:
        # -P keeps this folder off the child's import path.
        command = [sys.executable, "-P", str(Path(__file__).with_name("symbolic_worker.py"))]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        if not self._reply(_SECONDS_TO_START):
            raise FormulaCheckerError(
                "The formula checker failed its self-test, so formulas cannot be graded. "
                "Install the math-verify version in constraints.txt."
            )

    def _reply(self, seconds: float, request: bytes = b"") -> bytes:
        """Return nothing if the child ran out of time or memory."""
        assert self._child and self._child.stdin and self._child.stdout
        reply, timer = b"", threading.Timer(seconds, self._child.kill)
        timer.start()
        try:
            self._child.stdin.write(request)
            reply = self._child.stdout.readline()
        finally:
            timer.cancel()
            # Also after Ctrl-C: a late reply would be taken for the next question's.
            if not reply:
                self._stop()
        return reply

    def _stop(self) -> None:
        if self._child and os.getpid() == self._owner:
            self._child.kill()
            self._child.wait()


@cache
def _checker_of(process_id: int) -> _Checker:
    """A forked child must not use its parent's worker, nor stop it."""
    return _Checker()


@lru_cache(maxsize=4096)
def same_formula(answer: str, gold: str, relative: float = 0.0, absolute: float = 0.0) -> bool:
    """Compare two plain formulas, allowing numbers the given errors. Raises TimeoutError if SymPy does not finish."""
    return _checker_of(os.getpid()).compare([answer, gold, relative, absolute])
