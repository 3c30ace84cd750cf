"""A disk cache that several processes share. When it fails, it costs time and never a result."""

import hashlib
import logging
import os
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from crystal_bench.errors import InputError

logger = logging.getLogger(__name__)

_DEFAULT_MEGABYTES = 2_000
_SECONDS_FOR_LOCK = 20
_KEYS_IN_A_QUERY = 900
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def cache_folder() -> Path:
    return Path(os.environ.get("CRYSTAL_CACHE") or user_cache_path("crystal-bench")).expanduser()


class DiskCache:
    """Bytes by text, within a namespace that names whatever produced them. The oldest entries leave first."""

    def __init__(self, namespace: str) -> None:
        self._namespace = namespace
        self._path = cache_folder() / "cache-v1.sqlite"
        self._most_bytes = _size_limit()
        self._warned = False

    def get(self, texts: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        by_key = {self._key(text): text for text in texts}
        keys = list(by_key)
        with self._surviving_faults():
            if keys and self._most_bytes and self._path.exists():
                with closing(self._connect()) as database:
                    for start in range(0, len(keys), _KEYS_IN_A_QUERY):
                        some = keys[start : start + _KEYS_IN_A_QUERY]
                        query = f"SELECT key, value, checksum FROM entries WHERE key IN ({','.join('?' * len(some))})"
                        for key, value, checksum in database.execute(query, some):
                            # SQLite notices damage to its own structure, not to a stored value.
                            if key in by_key and isinstance(value, bytes) and zlib.crc32(key + value) == checksum:
                                found[by_key[key]] = value
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        if not values or not self._most_bytes:
            return
        keyed = ((self._key(text), value) for text, value in values.items())
        rows = [(key, value, zlib.crc32(key + value)) for key, value in keyed]
        with self._surviving_faults():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(self._connect()) as database, database:
                database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
                self._evict(database)

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self._namespace}\0{text}".encode(errors="surrogatepass"), digest_size=16).digest()

    def _connect(self) -> sqlite3.Connection:
        # A connection for each call is safe across threads and forks. No WAL: it does not work on network disks.
        database = sqlite3.connect(self._path, timeout=_SECONDS_FOR_LOCK, isolation_level="IMMEDIATE")
        try:
            if not database.execute("PRAGMA page_count").fetchone()[0]:
                database.executescript("PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL")
            # Checksums guard the values, so a write need not wait for the disk.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER)")
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _evict(self, database: sqlite3.Connection) -> None:
        used = (
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        oldest = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY rowid LIMIT 128)"
        while database.execute(used).fetchone()[0] > self._most_bytes and database.execute(oldest).rowcount:
            pass

    @contextmanager
    def _surviving_faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with suppress(OSError):
                    self._path.unlink()
            if not self._warned:
                logger.warning("The cache %s failed (%s). Scores are unaffected, but slower.", self._path, error)
            self._warned = True


def _size_limit() -> int:
    setting = os.environ.get("CRYSTAL_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not setting.isdecimal():
        raise InputError(f"CRYSTAL_CACHE_MB is {setting!r}. Set it to a whole number of megabytes, or 0 for no cache.")
    return int(setting) * 10**6
