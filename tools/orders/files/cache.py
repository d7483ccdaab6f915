"""Where the indexes are kept. They hold customers' details, so unused ones do not linger."""

import hashlib
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from tools.orders.files.index import OrderIndex
from tools.orders.files.values import Conventions
from tools.orders.model import OrderSourceError

# Raise it when the same file would be read differently, so that old indexes are not used.
_READER_VERSION = 6
_UNUSED_SECONDS = 30 * 86400


def open_index(cache: Path, owner: str, conventions: Conventions) -> OrderIndex:
    """Other settings get another index, so processes that differ never undo each other's work."""
    digest = hashlib.sha256(f"{_READER_VERSION} {owner} {conventions}".encode(errors="replace"))
    path = cache / f"{digest.hexdigest()[:16]}.sqlite"
    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
        mark_used(path)
        for used in cache.glob("*.used"):
            if used.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                _delete(used)
        try:
            return OrderIndex(path)
        except sqlite3.DatabaseError:  # it is only a cache
            _delete(path)
            return OrderIndex(path)
    except (OSError, sqlite3.Error) as error:
        raise OrderSourceError(f"Could not write to {cache}: {error}") from error


def mark_used(index: Path) -> None:
    with suppress(OSError):
        index.with_suffix(".used").touch()


def _delete(index: Path) -> None:
    for part in index.parent.glob(f"{index.stem}.*"):
        part.unlink(missing_ok=True)
