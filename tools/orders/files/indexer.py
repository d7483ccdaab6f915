"""Reads files into an index: small ones in a thread, large ones in a process of their own."""

import asyncio
import os
import pickle
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from kb.tables import TABLE_SUFFIXES, TableError
from tools.orders.files.drafts import Unreadable
from tools.orders.files.index import Index
from tools.orders.files.json_form import read_json
from tools.orders.files.sheets import read_sheet
from tools.orders.files.values import Conventions
from tools.orders.model import Order, OrderSourceError

MAX_FILE_BYTES = 4 * 1024**3
_THREAD_BYTES = 256 * 1024
_CHILD = "from tools.orders.files.indexer import child; child()"


class OrderFile(NamedTuple):
    name: str
    path: Path
    version: str
    made: float
    size: int


async def update(
    index: Path, conventions: Conventions, changed: Sequence[OrderFile], gone: Sequence[str] = ()
) -> None:
    """Parsing holds the interpreter's lock, which would slow every reply while a big file loads."""
    job = (index, conventions, changed, gone)
    try:
        if sum(file.size for file in changed) <= _THREAD_BYTES:
            await asyncio.to_thread(_update, *job)
            return
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _CHILD),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
    except (sqlite3.Error, OSError) as error:
        raise OrderSourceError(f"Could not write the order index {index}: {error}") from error
    try:
        _, errors = await process.communicate(pickle.dumps(job))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2] or "it was stopped"
        raise OrderSourceError(f"Could not write the order index {index}: {cause}")


def child() -> None:
    _update(*pickle.load(sys.stdin.buffer))


def _update(
    path: Path, conventions: Conventions, changed: Sequence[OrderFile], gone: Sequence[str]
) -> None:
    with closing(Index(path)) as index:
        for file in changed:
            index.replace(file.name, file.version, file.made, _read(file, conventions))
        for name in gone:  # last, so that the orders of a renamed file never vanish
            index.remove(name)


def _read(file: OrderFile, conventions: Conventions) -> Iterator[Order | Unreadable]:
    suffix = Path(file.name).suffix.lower()
    is_json = suffix in (".json", ".jsonl")
    if not is_json and suffix not in TABLE_SUFFIXES | {".txt"}:
        raise TableError("only JSON, CSV, TSV and .xlsx files are read; unpack or convert it")
    if not 0 < file.size <= MAX_FILE_BYTES:
        raise TableError("the file is over 4 GB; split it" if file.size else "the file is empty")
    with file.path.open("rb") as stream:
        yield from (read_json if is_json else read_sheet)(stream, conventions)
