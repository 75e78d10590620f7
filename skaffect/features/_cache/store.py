"""Bytes by key in an SQLite file of bounded size, with locks that processes share."""

import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from multiprocessing.util import Finalize
from pathlib import Path

from joblib.externals.loky.backend import resource_tracker

_FILE = "skaffect-rows-1.sqlite"  # another layout gets another number
_KEYS_PER_QUERY = 900
_PATIENCE_S = 600.0  # then whoever holds a lock is taken to be stuck
_ROW_OVERHEAD = 64  # bytes of key and index

_temporary: list[str] = []
_creating = threading.Lock()


def _remove(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    resource_tracker.unregister(folder, "folder")


def is_ours(folder: str | None) -> bool:
    """Return whether a temporary folder, perhaps another process's, is there and this user's."""
    try:
        return folder is not None and os.stat(folder).st_uid == getattr(os, "getuid", int)()
    except OSError:
        return False


def temporary_folder() -> str | None:
    """Return this process's private folder, which goes when it ends; None if none can be made."""
    with _creating, suppress(OSError):
        if not _temporary or not is_ours(_temporary[-1]):
            _temporary.append(tempfile.mkdtemp(prefix="skaffect-cache-"))
            resource_tracker.register(_temporary[-1], "folder")
            Finalize(None, _remove, (_temporary[-1],), exitpriority=0)
        return _temporary[-1]
    return None


class Store:
    """An open cache. When it holds more than `max_bytes`, the oldest entries go."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._locks, self._max_bytes = folder / "skaffect-locks", max_bytes
        self._locks.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = folder / _FILE
        if not self._file.exists():
            os.close(os.open(self._file, os.O_CREAT, 0o600))
        self._db = sqlite3.connect(self._file, timeout=_PATIENCE_S, isolation_level="IMMEDIATE")
        try:
            self._db.executescript(
                "PRAGMA synchronous = OFF;"
                "CREATE TABLE IF NOT EXISTS rows (key BLOB UNIQUE, value BLOB);"
            )
        except sqlite3.DatabaseError as error:
            self._db.close()
            raise OSError(f"Cached cannot open {self._file} ({error}). Delete it.") from error

    def close(self) -> None:
        self._db.close()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the entries that it has."""
        found: dict[bytes, bytes] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            query = f"SELECT key, value FROM rows WHERE key IN ({','.join('?' * len(some))})"
            found.update(self._db.execute(query, some))
        return found

    def _excess(self) -> int:
        used, free, size = (
            self._db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (used - free) * size - self._max_bytes

    def put(self, entries: dict[bytes, bytes]) -> None:
        """Add entries, as many as fit."""
        fitting, needed = [], 0
        for entry in entries.items():
            if needed + len(entry[1]) + _ROW_OVERHEAD <= self._max_bytes:
                needed += len(entry[1]) + _ROW_OVERHEAD
                fitting.append(entry)
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            while self._excess() + needed > 0 and self._drop_oldest():
                pass
            self._db.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?)", fitting)

    def _drop_oldest(self) -> int:
        return self._db.execute(
            "DELETE FROM rows WHERE rowid <= (SELECT min(rowid) FROM rows)"
            " + ((SELECT max(rowid) FROM rows) - (SELECT min(rowid) FROM rows)) / 32"
        ).rowcount

    @contextmanager
    def lock(self, number: int, wait: bool) -> Iterator[bool]:
        """Try to hold a lock, and yield whether it is held. A process that dies lets go."""
        path = self._locks / str(number)
        with closing(sqlite3.connect(path, timeout=_PATIENCE_S * wait)) as holder:
            with suppress(sqlite3.OperationalError):
                holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            yield holder.in_transaction
