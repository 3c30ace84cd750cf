"""Make many calls, so that every answerable one is reached and no paid reply is lost."""

import logging
import signal
import threading
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from queue import Empty, SimpleQueue
from random import Random
from typing import Any, Generic, NamedTuple, Never, TypeVar

from tqdm import tqdm

from crystal_bench.errors import InputError
from crystal_bench.files import Journal
from crystal_bench.running.models.backend import Backend, Outcome, OutcomeKind, Request, is_final
from crystal_bench.scoring.inputs.replies import read_usage

logger = logging.getLogger(__name__)

FAILURES_IN_A_ROW = 16
GRACE_SECONDS = 20

_SHOWN_ERRORS = 3
_Key = TypeVar("_Key")


@dataclass(frozen=True, slots=True)
class Call(Generic[_Key]):
    key: _Key
    label: str
    """Names the call in a warning."""
    backend: Backend
    request: Callable[[], Request]
    """Is called just before its turn, so few pictures are in memory at once."""
    earlier_failures: int = 0


@dataclass
class Tally:
    kinds: Counter[OutcomeKind] = field(default_factory=Counter)
    last_error: str = ""
    gave_up: bool = False


class ReplyLog:
    """A journal of outcomes. A record's first fields say which call it belongs to, and together they are its key."""

    def __init__(self, path: Path, fields: Sequence[str]) -> None:
        self._journal, self._fields = Journal(path), fields
        self.records: dict[tuple[Any, ...], dict[str, Any]] = {}
        """Each call's final record, or else its latest."""
        self.failures: Counter[tuple[Any, ...]] = Counter()
        for record in self._journal:
            self._remember(record)

    def is_done(self, key: tuple[Any, ...]) -> bool:
        return is_final(self.records.get(key, {}))

    def keep(self, key: tuple[Any, ...], outcome: Outcome) -> None:
        self.append(key, outcome.record())

    def append(self, key: tuple[Any, ...], facts: Mapping[str, Any]) -> None:
        self._journal.append(record := {**dict(zip(self._fields, key, strict=True)), **facts})
        self._remember(record)

    def _remember(self, record: dict[str, Any]) -> None:
        # A run of format 1 numbered no samples.
        key = tuple(record.get(name, 0) for name in self._fields)
        self.failures[key] += "error" in record
        if not self.is_done(key):
            self.records[key] = record


def ask_all(calls: Iterable[Call[_Key]], keep: Callable[[_Key, Outcome], None], concurrency: int, title: str) -> Tally:
    """Hand each outcome to `keep` as it arrives, with at most `concurrency` batches under way.

    A fatal outcome raises InputError, and Ctrl-C or SIGTERM ends the program, once the calls under way are kept.
    """
    ordered = sorted(calls, key=lambda call: call.earlier_failures)
    with tqdm(total=len(ordered), desc=title, unit="call", delay=1, leave=False, disable=None) as bar:
        return _Asking(list(_batches(ordered)), keep, concurrency, bar).run()


def _batches(calls: Sequence[Call[_Key]]) -> Iterator[list[Call[_Key]]]:
    for backend, neighbours in groupby(calls, lambda call: call.backend):
        own = list(neighbours)
        yield from (own[start : start + backend.batch_size] for start in range(0, len(own), backend.batch_size))


class _Arrival(NamedTuple, Generic[_Key]):
    call: Call[_Key]
    outcome: Outcome
    was_drawn: bool


class _Asking(Generic[_Key]):
    """Workers and signal handlers only post events. This thread alone keeps outcomes and decides what starts."""

    def __init__(
        self,
        waiting: list[list[Call[_Key]]],
        keep: Callable[[_Key, Outcome], None],
        concurrency: int,
        bar: "tqdm[Never]",
    ) -> None:
        self._waiting, self._keep, self._concurrency, self._bar = waiting, keep, concurrency, bar
        # An outcome, a reason to stop, or None at the end of a batch.
        self._events: SimpleQueue[_Arrival[_Key] | BaseException | None] = SimpleQueue()
        self._stop = threading.Event()
        self._ending: BaseException | None = None
        self._deadline = float("inf")
        self._under_way = self._tokens = 0
        # Each backend whose last call failed, and how many drawn calls have confirmed it since.
        self._failing: dict[Backend, int] = {}
        self._shown: set[str] = set()
        self._random = Random(0)
        self._tally = Tally()

    def run(self) -> Tally:
        try:
            with _posting_signals(self._events.put):
                self._start_some()
                while self._under_way and time.monotonic() < self._deadline:
                    with suppress(Empty):
                        self._handle(self._events.get(timeout=0.2))
                    self._start_some()
                while not self._events.empty():
                    self._handle(self._events.get())
        finally:
            self._stop.set()
        if self._ending:
            raise self._ending
        if self._waiting:
            self._tally.gave_up = True
            logger.warning("Stopped after %d calls from all over the set failed in a row.", FAILURES_IN_A_ROW)
        return self._tally

    def _start_some(self) -> None:
        if self._ending or max(self._failing.values(), default=0) >= FAILURES_IN_A_ROW:
            return
        # Until there is more than rejections, calls go one by one, so a wrong key costs few.
        is_untried = self._tally.kinds.keys() <= {"own fault"}
        while self._waiting and self._under_way < self._concurrency:
            if self._under_way and is_untried and not self._waiting[0][0].backend.has_answered:
                return
            # Neighbours tend to fail together, so after a failure the next call is drawn from anywhere.
            is_drawn = bool(self._failing)
            least = self._waiting[0][0].earlier_failures
            equals = bisect_right(self._waiting, least, key=lambda batch: batch[0].earlier_failures)
            batch = self._waiting.pop(self._random.randrange(equals) if is_drawn else 0)
            self._under_way += 1
            # A daemon, so that a stalled server cannot hold up the program's end.
            threading.Thread(target=self._work, args=(batch, is_drawn), daemon=True).start()

    def _work(self, batch: list[Call[_Key]], is_drawn: bool) -> None:
        try:
            calls = {}
            for call in batch:
                try:
                    calls[call.request()] = call
                except InputError as error:
                    self._events.put(_Arrival(call, Outcome("own fault", error=str(error)), is_drawn))
            for request, outcome in batch[0].backend.ask(list(calls), self._stop):
                self._events.put(_Arrival(calls[request], outcome, is_drawn))
        except BaseException as error:  # noqa: BLE001 - raised again by `run`
            self._events.put(error)
        finally:
            self._events.put(None)

    def _handle(self, event: _Arrival[_Key] | BaseException | None) -> None:
        if event is None:
            self._under_way -= 1
        elif isinstance(event, BaseException):
            self._end(event)
        else:
            self._keep(event.call.key, event.outcome)
            self._count(*event)

    def _count(self, call: Call[_Key], outcome: Outcome, was_drawn: bool) -> None:
        kinds = self._tally.kinds
        kinds[outcome.kind] += 1
        self._tokens += read_usage(outcome.reply or {}).completion_tokens or 0
        self._bar.set_postfix(failed=kinds["own fault"] + kinds["try later"], tokens=self._tokens, refresh=False)
        self._bar.update()
        if outcome.is_final:
            self._failing.pop(call.backend, None)
        elif outcome.kind == "fatal":
            self._end(InputError(outcome.error))
        else:
            # A rejection says nothing of the others if the model has answered, or if this one always fails.
            is_its_own = outcome.kind == "own fault" and (call.backend.has_answered or call.earlier_failures > 0)
            self._failing[call.backend] = self._failing.get(call.backend, 0) + (was_drawn and not is_its_own)
            self._tally.last_error = outcome.error
            if outcome.error not in self._shown and len(self._shown) < _SHOWN_ERRORS:
                self._shown.add(outcome.error)
                logger.warning("The call for %s failed: %s", call.label, outcome.error)

    def _end(self, cause: BaseException) -> None:
        is_signal = not isinstance(cause, Exception)
        if self._ending:
            self._deadline = 0 if is_signal else self._deadline
            return
        self._ending, self._deadline = cause, time.monotonic() + GRACE_SECONDS
        self._stop.set()
        if is_signal or self._under_way > 1:
            logger.warning(
                "Stopping. The calls under way get up to %d s; Ctrl-C ends the wait. The same command resumes.",
                GRACE_SECONDS,
            )


@contextmanager
def _posting_signals(post: Callable[[BaseException], None]) -> Iterator[None]:
    """A handler that the program set itself, as a trainer may, is left alone."""
    defaults = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    is_main = threading.current_thread() is threading.main_thread()
    taken = {number: usual for number, usual in defaults.items() if is_main and signal.getsignal(number) == usual}

    def handler(number: int, _: object) -> None:
        post(KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number))

    for number in taken:
        signal.signal(number, handler)
    try:
        yield
    finally:
        for number, usual in taken.items():
            signal.signal(number, usual)
