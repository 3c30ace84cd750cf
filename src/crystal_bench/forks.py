"""Make a fork wait until no other thread is in the middle of scoring.

A child gets every lock as it stood: ours, an import's, SQLite's. The thread that held one is gone, so the child hangs.
"""

import importlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from crystal_bench.errors import InputError

_MOST_SECONDS = 120
# Hooks run before a fork in the reverse of their order. These take locks that scoring needs, so ours must come later.
_LOCK_BEFORE_A_FORK = ("logging", "concurrent.futures.thread", "filelock")


class _Gate:
    def __init__(self) -> None:
        self._gave_up = False
        self.reset()

    def reset(self) -> None:
        self._is_torn = self._gave_up
        self._entrance, self._changed = threading.RLock(), threading.Condition()
        self._inside: set[int] = set()

    @contextmanager
    def passage(self) -> Iterator[None]:
        if self._is_torn:
            raise InputError("This process was forked in the middle of scoring. Start it with the 'spawn' method.")
        me = threading.get_ident()
        if me in self._inside:
            yield
            return
        try:
            with self._entrance:
                self._inside.add(me)
            yield
        finally:
            with self._changed:
                self._inside.discard(me)
                self._changed.notify_all()

    def close(self) -> None:
        self._entrance.acquire()
        # An encoder that forks is inside itself, and other threads may be waiting for its lock.
        if threading.get_ident() not in self._inside:
            with self._changed:
                self._gave_up = not self._changed.wait_for(lambda: not self._inside, _MOST_SECONDS)

    def open(self) -> None:
        self._gave_up = False
        self._entrance.release()


_gate = _Gate()
if hasattr(os, "register_at_fork"):
    for _module in _LOCK_BEFORE_A_FORK:
        importlib.import_module(_module)
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_gate.reset)

# A context manager, and a decorator. Work inside it must not wait for another thread that enters it.
forks_wait = _gate.passage
