"""Files that survive a kill: one that is written whole or not at all, an append-only log, and a lock."""

import json
import logging
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from crystal_bench.errors import InputError

logger = logging.getLogger(__name__)


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, whose file takes the place of `path` when the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        with naming(path):
            yield scratch
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A write that fails, as on a full disk, raises an error without a path. Give it this one."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


class Journal:
    """JSON Lines. A line counts once its newline is written, so one that a kill cut short is left out.

    `skips_damage` is for a file whose records can be asked for again.
    """

    def __init__(self, path: Path, skips_damage: bool = False) -> None:
        self._path, self._skips_damage = path, skips_damage
        self._lock = threading.Lock()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if line.endswith(b"\n") and line.strip():
                    try:
                        yield json.loads(line)
                    except ValueError as error:
                        damage = f"{self._path}: line {number} is damaged."
                        if not self._skips_damage:
                            raise InputError(f"{damage} Remove that line, and run again.") from error
                        logger.warning("%s It is passed over, and its reply is asked for again.", damage)

    def may_start_with(self, key: str) -> bool:
        """Another program's file may be one line without a newline, which `append` would take for a torn record."""
        if not self._path.exists():
            return True
        start = f'{{"{key}": '.encode()
        with self._path.open("rb") as file:
            return start.startswith(file.read(len(start)))

    def append(self, record: dict[str, Any]) -> None:
        with self._lock, naming(self._path), self._path.open("a+b") as file:
            # Another process may have been killed in the middle of a line since our last one.
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            if file.read(1) not in (b"", b"\n"):
                file.seek(0)
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
            file.write(json.dumps(record).encode() + b"\n")
            file.flush()


def read_header(path: Path, newest_format: int, keys: Sequence[str]) -> dict[str, Any]:
    try:
        header: dict[str, Any] = json.loads(path.read_text("utf-8"))
        is_newer = header["format"] > newest_format
    except (ValueError, KeyError, TypeError):
        header, is_newer = {}, False
    if is_newer:
        raise InputError(f"{path} has format {header['format']}, from a newer release. Upgrade crystal-bench.")
    if not header.keys() >= set(keys):
        raise InputError(f"{path} is damaged, or was not written by crystal.")
    return header


def check_not_foreign(header: Path, own_files: Sequence[str]) -> None:
    """Refuse a folder in which we would overwrite, or take for ours, a file that something else wrote."""
    if header.exists():
        read_header(header, sys.maxsize, ["settings"])
    elif taken := [name for name in own_files if (header.parent / name).exists()]:
        raise InputError(f"{header.parent} already holds {taken[0]}, from something else. Use another folder.")


def write_header(path: Path, header: dict[str, Any]) -> None:
    write_whole(path, json.dumps(header, indent=2) + "\n")


@contextmanager
def locked(folder: Path, lock_name: str = ".lock") -> Iterator[None]:
    """The system frees the lock when its process dies."""
    try:
        held = FileLock(folder / lock_name).acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"{folder} is in use by another process. Wait for it, or use another folder.") from error
    with held:
        yield
