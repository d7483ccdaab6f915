"""Vectors kept on disk, so that only new text is ever embedded."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import structlog

from kb.embedding import DIMENSIONS, MODEL, Embedder, HalfVectors

Progress = Callable[[int, int], None]
_BATCH = 200
log = structlog.get_logger()


class VectorStore:
    def __init__(self, directory: Path, embedder: Embedder, progress: Progress | None) -> None:
        self._path = directory / f"vectors-{MODEL.replace('/', '-')}.sqlite"
        self._embedder = embedder
        self._progress = progress or (lambda done, total: None)

    def vectors(self, texts: Sequence[str]) -> HalfVectors:
        """Blocks. A damaged or unwritable cache costs time, never an answer."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            return self._through(self._path, texts)
        except (sqlite3.Error, OSError) as error:
            log.warning("vector cache unusable", path=str(self._path), cause=str(error))
            if type(error) is sqlite3.DatabaseError:
                self._path.unlink(missing_ok=True)
            return self._through(":memory:", texts)

    def _through(self, path: Path | str, texts: Sequence[str]) -> HalfVectors:
        rows = np.empty((len(texts), DIMENSIONS), np.float16)
        places: dict[bytes, list[int]] = {}
        for at, text in enumerate(texts):
            places.setdefault(hashlib.sha256(text.encode()).digest()[:16], []).append(at)
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            for keys in _batches(list(places)):
                query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(keys))})"
                for key, blob in db.execute(query, keys):
                    rows[places.pop(key)] = np.frombuffer(blob, np.float16)
            done = 0
            for keys in _batches(list(places)):
                self._progress(done, len(places))
                fresh = self._embedder.embed([texts[places[key][0]] for key in keys])
                with db:  # batch by batch, so that an interrupted first start resumes
                    for key, vector in zip(keys, fresh.astype(np.float16), strict=True):
                        db.execute("REPLACE INTO vectors VALUES (?, ?)", (key, vector.tobytes()))
                        rows[places[key]] = vector
                done += len(keys)
        if done:
            self._progress(done, done)
        return rows


def _batches(keys: list[bytes]) -> list[list[bytes]]:
    return [keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH)]
