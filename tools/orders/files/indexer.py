"""Reads files into an index: small ones in a thread, large ones in a process of their own."""

import asyncio
import gc
import os
import pickle
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from kb.tables import TABLE_SUFFIXES, TableError
from tools.orders.files.index import OrderIndex
from tools.orders.files.json_form import read_json
from tools.orders.files.records import Record, Unreadable
from tools.orders.files.sheets import read_sheet
from tools.orders.files.values import Conventions
from tools.orders.model import OrderSourceError

MAX_FILE_BYTES = 4 * 1024**3
_THREAD_BYTES = 256 * 1024
_NOT_ORDERS = frozenset({".md", ".tmp", ".part", ".crdownload", ".db", ".ini"})
_CHILD = "from tools.orders.files.indexer import child; child()"


class OrderFile(NamedTuple):
    name: str
    path: Path
    version: str
    made: float
    size: int


def list_files(folder: Path) -> list[OrderFile]:
    """All but notes, hidden files, and what editors and browsers leave behind.

    Raises OSError for a folder or a link's target that is away, since its orders are not gone.
    """
    found = []
    for path in sorted(_paths(folder)):
        name = path.relative_to(folder)
        if path.is_symlink():
            path.stat()
        if path.suffix.lower() in _NOT_ORDERS or path.stem.lower() == "readme":
            continue
        with suppress(FileNotFoundError):  # deleted since it was listed
            if path.is_file():
                stat = path.stat()
                version = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
                shown = name.as_posix().encode(errors="replace").decode()
                found.append(OrderFile(shown, path, version, stat.st_mtime, stat.st_size))
    return found


def _paths(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if not path.name.startswith((".", "~$")) and path.name != "lost+found":
            yield from _paths(path) if path.is_dir() and not path.is_symlink() else [path]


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
    gc.set_threshold(100_000)  # by default it walks the rows in hand again and again
    _update(*pickle.load(sys.stdin.buffer))


def _update(
    path: Path, conventions: Conventions, changed: Sequence[OrderFile], gone: Sequence[str]
) -> None:
    with closing(OrderIndex(path)) as index:
        for file in changed:
            index.replace(file.name, file.version, file.made, _read(file, conventions))
        for name in gone:  # last, so that the orders of a renamed file never vanish
            index.remove(name)


def _read(file: OrderFile, conventions: Conventions) -> Iterator[Record | Unreadable]:
    suffix = Path(file.name).suffix.lower()
    is_json = suffix in (".json", ".jsonl")
    if not is_json and suffix not in TABLE_SUFFIXES | {".txt"}:
        raise TableError("only JSON, CSV, TSV and .xlsx files are read; unpack or convert it")
    if not 0 < file.size <= MAX_FILE_BYTES:
        raise TableError("the file is over 4 GB; split it" if file.size else "the file is empty")
    with file.path.open("rb") as stream:
        yield from (read_json if is_json else read_sheet)(stream, conventions)
