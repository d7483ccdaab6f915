"""A folder of order files, and the exports uploaded beside it, as one source of orders."""

import asyncio
import heapq
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import structlog
from redis.exceptions import RedisError

from tools.orders.files import indexer
from tools.orders.files.cache import mark_used, open_index
from tools.orders.files.index import Copy, IndexedFile, OrderIndex, lookup_key
from tools.orders.files.indexer import OrderFile
from tools.orders.files.uploads import MAX_UPLOAD_BYTES, Uploads, upload_name
from tools.orders.files.values import Conventions
from tools.orders.model import Order, OrderSourceError, UnreadableOrder
from tools.orders.numbers import choose
from tools.orders.settings import OrderSettings

log = structlog.get_logger()


class OrderProblem(NamedTuple):
    path: str
    cause: str


@dataclass(frozen=True)
class AddedExport:
    name: str
    count: int
    problems: Sequence[str]


class FileOrders:
    """An OrderSource. Call `refresh` before the first look-up, and `close` after the last."""

    def __init__(
        self,
        folder: Path,
        cache_dir: Path,
        *,
        timezone: ZoneInfo,
        currency: str,
        settings: OrderSettings | None = None,
        uploads: Uploads | None = None,
    ) -> None:
        self._folder, self._cache, self._uploads = folder, cache_dir / "orders", uploads
        self._conventions = Conventions(settings or OrderSettings(), timezone, currency)
        self._own = open_index(self._cache, f"folder {folder.resolve()}", self._conventions)
        self._uploaded: OrderIndex | None = None
        self._listing: dict[str, str] = {}
        self._folder_lock, self._upload_lock = asyncio.Lock(), asyncio.Lock()
        self._counted: object = None
        self._away = ""  # why the folder cannot be listed
        self._identity: tuple[int, int] | None = None
        self._made: dict[str, float] = {}  # when each of the folder's files was, by its digest
        self.count = 0
        self.changes = 0  # goes up whenever the orders or the problems may differ

    @property
    def problems(self) -> list[OrderProblem]:
        away = [OrderProblem(self._folder.name, self._away)] if self._away else []
        return away + [
            OrderProblem(name if index is self._own else f"upload {name}", cause)
            for index in self._indexes
            for name, file in index.files().items()
            for cause in file.problems
        ]

    async def find(self, number: str, *, fresh: bool = False) -> Order | None:
        await (self.refresh(settle=0.25) if fresh else self._follow_uploads())
        newest = {copy.identity: copy for copy in self._newest(lookup_key(number))}
        if (identity := choose(number.lstrip("#").upper(), newest)) is None:
            return None
        if not (copy := newest[identity]).progress:
            raise UnreadableOrder(f"{copy.file} cannot be read at {copy.body.decode()}")
        return copy.order()

    async def by_email(self, email: str, limit: int = 10) -> Sequence[Order]:
        await self._follow_uploads()
        email = email.strip().casefold()
        keys = {key for index in self._indexes for key in index.keys_for(email, limit)}
        orders = (copy.order() for key in keys for copy in self._newest(key) if copy.progress)
        theirs = (order for order in orders if order.email.casefold() == email)
        return heapq.nlargest(limit, theirs, key=lambda o: (str(o.placed_at), o.number))

    def __iter__(self) -> Iterator[Order]:
        streams = (self._timed(index, index.all_copies()) for index in self._indexes)
        copies = heapq.merge(*streams, key=lambda copy: copy[:2])
        return (copy.order() for copy in _newest_of_each(copies) if copy.progress)

    async def refresh(self, settle: float = 0) -> bool:
        """Read what is new or changed, and say whether anything was.

        A file that is still being copied would look like one with fewer orders, so changes are
        read only once they have stood still for `settle` seconds.
        """
        async with self._folder_lock:
            before, (changed, gone) = None, await self._changes()
            while settle and (changed or gone) and (changed, gone) != before:
                await asyncio.sleep(settle)
                before, (changed, gone) = (changed, gone), await self._changes()
            if changed or gone:
                await indexer.update(self._own.path, self._conventions, changed, gone)
        await self._follow_uploads()
        for index in self._indexes:
            mark_used(index.path)
        state = self._away, [index.files() for index in self._indexes]
        if differs := state != self._counted:
            await self._date_files()
            self.count, self._counted = await asyncio.to_thread(self._count), state
            self.changes += 1
        return differs

    async def watch(self, interval: float = 1.0) -> None:
        """Keep up with the folder until cancelled."""
        while True:
            await asyncio.sleep(interval)
            try:
                if await self.refresh(settle=interval):
                    log.info("orders_reloaded", orders=self.count, problems=len(self.problems))
            except (OrderSourceError, RedisError, sqlite3.Error, OSError) as error:
                log.warning("orders_not_reloaded", error=type(error).__name__)
                await asyncio.sleep(10 * interval)

    async def add_export(self, name: str, content: bytes) -> AddedExport:
        """Raises OrderSourceError with the cause, and keeps nothing, if no order can be read."""
        if self._uploads is None:
            raise OrderSourceError("Uploads need Redis.")
        if len(content) > MAX_UPLOAD_BYTES:
            raise OrderSourceError("The file is over 50 MB. Put it in the shop's orders folder.")
        name, at = await asyncio.to_thread(upload_name, name, content), await self._uploads.now()
        async with self._upload_lock:
            index = self._upload_index(self._uploads)
            await self._index_upload(index, name, at, content)
            read = index.files()[name]
            if not read.orders:
                await indexer.update(index.path, self._conventions, [], [name])
                cause = read.problems[0] if read.problems else "it has no orders"
                raise OrderSourceError(f"{Path(name).name}: {cause}")
            await self._uploads.add(name, content, at)
            added = await self._uploads.listing()
            with closing(OrderIndex(index.path)) as own:
                # What this one replaces stays, so that it can be taken back.
                for old in added.keys() & await asyncio.to_thread(own.superseded_by, name):
                    for older in added.keys() & await asyncio.to_thread(own.superseded_by, old):
                        if float(added[older]) < float(added[old]):
                            await self._uploads.remove(older)
        await self.refresh()
        return AddedExport(name, read.orders, read.problems)

    async def uploaded(self) -> dict[str, IndexedFile]:
        """By the names that `add_export` gave them, newest first."""
        await self._follow_uploads()
        files = self._uploaded.files() if self._uploaded else {}
        return dict(sorted(files.items(), key=lambda named: -named[1].made))

    async def overruled(self, name: str) -> list[tuple[str, str]]:
        """The orders of an upload that count as another file has them, each with that file."""

        def compare() -> list[tuple[str, str]]:
            streams = (self._timed(index, index.all_copies()) for index in self._indexes)
            copies, lost = heapq.merge(*streams, key=lambda copy: copy[:2]), []
            for _, group in groupby(copies, key=lambda copy: copy[:2]):
                same = list(group)
                if own := [copy for copy in same if copy.file == name and copy.progress]:
                    [winner] = _newest_of_each(same)
                    if winner.body != max(own).body:
                        lost.append((winner.identity, winner.file))
            return lost

        return await asyncio.to_thread(compare)

    async def remove_export(self, name: str) -> bool:
        """Take back an upload, by the name that `add_export` gave it or the code before its /."""
        removed = False
        if self._uploads is not None:
            for known in await self._uploads.listing():
                if name in (known, known.partition("/")[0]):
                    removed = await self._uploads.remove(known)
        await self.refresh()
        return removed

    def close(self) -> None:
        for index in self._indexes:
            index.close()

    @property
    def _indexes(self) -> list[OrderIndex]:
        return [self._own, self._uploaded] if self._uploaded else [self._own]

    def _newest(self, key: str) -> Iterator[Copy]:
        try:
            copies = (c for index in self._indexes for c in self._timed(index, index.copies(key)))
            return _newest_of_each(sorted(copies))
        except sqlite3.Error as error:
            raise OrderSourceError(f"Delete the damaged order index in {self._cache}") from error

    def _timed(self, index: OrderIndex, copies: Iterable[Copy]) -> Iterator[Copy]:
        """Touching, copying or saving a file again does not make its orders newer."""
        seen = self._made if index is self._own else {}
        return (copy._replace(made=seen.get(copy.digest, copy.made)) for copy in copies)

    async def _date_files(self) -> None:
        later = list(self._uploaded.files().values()) if self._uploaded else []
        own = [file for file in self._own.files().values() if file.orders]
        times: dict[str, float] = {}
        for file in sorted(own, key=lambda file: (max(file.days), -file.made), reverse=True):
            made = file.made
            if self._uploads:
                made = await self._uploads.first_seen(file.digest, made)
            # It may have been touched before it was first seen.
            newer = (o for o in later if o.made <= made and file.was_exported_before(o))
            made = min((other.made - 1 for other in newer), default=made)
            later.append(file._replace(made=times.setdefault(file.digest, made)))
        self._made = times

    def _count(self) -> int:
        with closing(OrderIndex(self._own.path)) as own:
            return own.count(self._uploaded.path if self._uploaded else None)

    async def _changes(self) -> tuple[list[OrderFile], list[str]]:
        known = {name: file.version for name, file in self._own.files().items()}
        try:
            found = await asyncio.to_thread(indexer.list_files, self._folder)
            stat = self._folder.stat()
        except OSError as error:
            if known or self._folder.exists():
                self._away = (
                    f"{Path(error.filename or self._folder).name} cannot be opened "
                    f"({error.strerror}); the orders as last read stay in use"
                )
            return [], []
        # A volume that is unmounted leaves another, empty folder in its place.
        identity = (stat.st_dev, stat.st_ino)
        if known and not found and self._identity not in (None, identity):
            self._away = "an empty folder has taken its place; the orders as last read stay in use"
            return [], []
        self._away, self._identity = "", identity
        changed = [file for file in found if known.get(file.name) != file.version]
        return changed, sorted(known.keys() - {file.name for file in found})

    async def _follow_uploads(self) -> None:
        """Every look-up asks Redis, so an upload counts on all replicas from the same moment."""
        if self._uploads is None or await self._uploads.listing() == self._listing:
            return
        async with self._upload_lock:
            listing, index = await self._uploads.listing(), self._upload_index(self._uploads)
            known = index.files()
            for name, at in listing.items():
                if name not in known or known[name].version != at:
                    await self._index_upload(index, name, at, await self._uploads.content(name))
            await indexer.update(index.path, self._conventions, [], list(known.keys() - listing))
            self._listing = listing

    def _upload_index(self, uploads: Uploads) -> OrderIndex:
        owner = f"uploads {uploads.namespace}"
        self._uploaded = self._uploaded or open_index(self._cache, owner, self._conventions)
        return self._uploaded

    async def _index_upload(self, index: OrderIndex, name: str, at: str, content: bytes) -> None:
        with tempfile.TemporaryDirectory(dir=self._cache) as scratch:
            file = OrderFile(name, Path(scratch, "upload"), at, float(at), len(content))
            await asyncio.to_thread(file.path.write_bytes, content)
            await indexer.update(index.path, self._conventions, [file])


def _newest_of_each(copies: Iterable[Copy]) -> Iterator[Copy]:
    for _, group in groupby(copies, key=lambda copy: copy[:2]):
        same = list(group)
        best = max(same)
        # An unreadable row in a later export might say "refunded", so it hides the earlier ones.
        yield next((c for c in same if not c.progress and c.made >= best.made), best)
