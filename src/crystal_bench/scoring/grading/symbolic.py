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
from queue import Empty, SimpleQueue

from crystal_bench.errors import FormulaCheckerError

# The child limits its own processor time, so a busy machine moves no verdict. Windows has no such timer.
_SECONDS_TO_COMPARE = 600 if hasattr(signal, "setitimer") else 30
_SECONDS_TO_START = 600


class _Worker:
    def __init__(self) -> None:
        # -P keeps this folder off the child's import path.
        script = Path(__file__).with_name("symbolic_worker.py")
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(script)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._replies: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._read_replies, daemon=True).start()
        if not self._reply(_SECONDS_TO_START):
            self.stop()
            raise FormulaCheckerError(
                "The formula checker failed its self-test, so formulas cannot be graded. "
                "Install the math-verify version in constraints.txt."
            )

    def ask(self, request: list[object]) -> bytes:
        """Return the reply, or nothing if the child ran out of time or memory."""
        assert self._process.stdin
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        return self._reply(_SECONDS_TO_COMPARE)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _reply(self, seconds: float) -> bytes:
        try:
            return self._replies.get(timeout=seconds)
        except Empty:
            return b""

    def _read_replies(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._replies.put(line)
        self._replies.put(b"")


class _Checker:
    """One worker for each process, started on first use and replaced when it has to be killed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: _Worker | None = None

    def stop(self) -> None:
        if self._worker:
            self._worker.stop()

    def compare(self, request: list[object]) -> bool:
        with self._lock:
            if self._worker is None or not self._worker.alive:
                self._worker = _Worker()
            reply = b""
            try:
                reply = self._worker.ask(request)
            finally:
                # Also after Ctrl-C: a late reply would be taken for the next question's.
                if not reply:
                    self._worker.stop()
        if not reply:
            raise TimeoutError
        return bool(json.loads(reply))


@cache
def _checker_of(process_id: int) -> _Checker:
    """A forked child must not use its parent's worker, nor stop it."""
    checker = _Checker()
    atexit.register(lambda: checker.stop() if os.getpid() == process_id else None)
    return checker


@lru_cache(maxsize=4096)
def same_formula(answer: str, gold: str, relative: float = 0.0, absolute: float = 0.0) -> bool:
    """Compare two plain formulas, allowing numbers the given errors. Raises TimeoutError if SymPy does not finish."""
    return _checker_of(os.getpid()).compare([answer, gold, relative, absolute])
