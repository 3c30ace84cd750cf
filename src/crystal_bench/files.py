"""The one way in which a file is stored: whole, or not at all."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def write_whole(path: Path, content: bytes | str | Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        for part in [content] if isinstance(content, bytes | str) else content:
            file.write(part if isinstance(part, bytes) else part.encode(errors="replace"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, whose file takes the place of `path` when the block ends without an error."""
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
