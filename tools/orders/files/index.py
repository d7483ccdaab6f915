"""The orders of a set of files, in SQLite: found at once, and never all in memory."""

import hashlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import NamedTuple

import orjson

from kb.tables import TableError
from tools.orders.files.drafts import Unreadable
from tools.orders.files.unread import UnreadMoney
from tools.orders.model import Address, Item, Order, Parcel
from tools.orders.numbers import digits_key, number_key

_SHOWN_PROBLEMS = 20
_WAIT_FOR_WRITER = 1800
_QUIET_SECONDS = 7 * 86400
_STAGES = ("unknown", "unshipped", "partly_shipped", "shipped", "delivered")
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 1000000;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -32000;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, version TEXT, made REAL, count INT, problems TEXT,
    digest TEXT DEFAULT '', dated REAL DEFAULT 0, days TEXT DEFAULT '{}');
CREATE TABLE IF NOT EXISTS orders (
    file INT, digits TEXT, identity TEXT, email TEXT, placed TEXT, progress TEXT, body BLOB);
CREATE INDEX IF NOT EXISTS by_number ON orders (digits, identity);
CREATE INDEX IF NOT EXISTS by_email ON orders (email, placed);
CREATE INDEX IF NOT EXISTS by_file ON orders (file);
"""
_COPIES = """SELECT digits, identity, progress, made, name, body, digest, dated
    FROM orders JOIN files ON files.id = orders.file"""


class IndexedFile(NamedTuple):
    version: str
    orders: int
    problems: list[str]
    made: float
    digest: str  # of its orders, so the same however the file is named or saved
    days: dict[str, int]  # how many orders were placed on each

    def was_exported_before(self, other: "IndexedFile") -> bool:
        """It stops sooner, and unlike a file of corrections it skips none of the other's orders."""
        if self.orders < 2 or not other.days or (last := max(self.days)) >= max(other.days):
            return False
        first = min(self.days)
        # Its last day may have gone on after the export.
        whole = (day for day in other.days if first <= day < last or day == first)
        return all(self.days.get(day, 0) >= other.days[day] for day in whole)


class Copy(NamedTuple):
    """An order as one file has it. Copies of an order sort from its oldest state to its newest."""

    digits: str
    identity: str
    progress: str  # empty if the order could not be read; `body` then holds the cause
    made: float
    file: str
    body: bytes
    digest: str
    dated: float  # the latest date in its file

    def order(self) -> Order:
        fields = orjson.loads(self.body)
        for dated in (fields, *fields["parcels"]):
            for name in {"placed_at", "delivered_at"} & dated.keys():
                if text := dated[name]:
                    dated[name] = (datetime if "T" in text else date).fromisoformat(text)
        fields["items"] = tuple(Item(**i | {"tags": tuple(i["tags"])}) for i in fields["items"])
        fields["parcels"] = tuple(Parcel(**parcel) for parcel in fields["parcels"])
        fields["address"] = fields["address"] and Address(**fields["address"])
        # A file's time says when it was copied. One with no recent order may be far older.
        as_of = self.dated if self.made - self.dated > _QUIET_SECONDS else self.made
        return Order(**fields | {"our_refunds": (), "as_of": datetime.fromtimestamp(as_of, UTC)})


def lookup_key(number: str) -> str:
    """Shared by every way of typing a number."""
    return digits_key(number) or number_key(number)


class Index:
    """One connection, for one thread at a time. A reader never waits for a writer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = sqlite3.connect(path, timeout=_WAIT_FOR_WRITER, check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def files(self) -> dict[str, IndexedFile]:
        query = "SELECT name, version, count, problems, made, digest, days FROM files ORDER BY name"
        return {
            name: IndexedFile(version, count, orjson.loads(text), made, digest, orjson.loads(days))
            for name, version, count, text, made, digest, days in self._db.execute(query)
        }

    def copies(self, key: str) -> list[Copy]:
        return list(map(Copy._make, self._db.execute(f"{_COPIES} WHERE digits = ?", (key,))))

    def keys_for(self, email: str, limit: int) -> list[str]:
        query = """SELECT digits FROM orders WHERE email = ?
            GROUP BY digits ORDER BY max(placed) DESC LIMIT ?"""
        return [key for (key,) in self._db.execute(query, (email, limit))]

    def all_copies(self) -> Iterator[Copy]:
        with closing(Index(self.path)) as own:  # an open cursor would pin look-ups to the past
            yield from map(Copy._make, own.select(f"{_COPIES} ORDER BY digits, identity"))

    def select(self, query: str) -> sqlite3.Cursor:
        return self._db.execute(query)

    def count(self, other: Path | None) -> int:
        """How many different orders can be read here and in the `other` index."""
        files = self.files()
        if len(files) <= 1 and not other:
            return sum(file.orders for file in files.values())
        query = "SELECT DISTINCT digits, identity FROM main.orders WHERE progress != ''"
        if other:
            self._db.execute("ATTACH ? AS other", (str(other),))
            query += " UNION " + query.replace("main.", "other.")
        return int(self._db.execute(f"SELECT count(*) FROM ({query})").fetchone()[0])

    def superseded_by(self, name: str) -> list[str]:
        """The other files, all of whose orders this one has too, at least as far along."""
        query = """SELECT name FROM files AS old WHERE name != :name AND NOT EXISTS (
            SELECT 1 FROM orders AS a WHERE a.file = old.id AND NOT EXISTS (
                SELECT 1 FROM orders AS b INDEXED BY by_number
                WHERE (b.digits, b.identity) = (a.digits, a.identity) AND b.progress >= a.progress
                AND b.file = (SELECT id FROM files WHERE name = :name)))"""
        return [found for (found,) in self._db.execute(query, {"name": name})]

    def remove(self, name: str) -> None:
        with self._db:
            self._delete(name)

    def replace(
        self, name: str, version: str, made: float, entries: Iterable[Order | Unreadable]
    ) -> None:
        """Swap in a file's orders in one step. If it cannot be read, its earlier orders stay."""
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                done = "SELECT 1 FROM files WHERE name = ? AND version = ?"
                if not self._db.execute(done, (name, version)).fetchone():  # by another process
                    self._delete(name)
                    self._insert(name, version, made, entries)
        except (TableError, OSError) as error:
            cause = (error.strerror if isinstance(error, OSError) else None) or str(error)
            both = [cause], [f"{cause} (its orders as last read stay in use)"]
            with self._db:
                self._db.execute(
                    """INSERT INTO files (name, version, made, count, problems)
                    VALUES (?1, ?2, ?3, 0, ?4) ON CONFLICT (name)
                    DO UPDATE SET version = ?2, problems = iif(count, ?5, ?4)""",
                    (name, version, made, *map(orjson.dumps, both)),
                )

    def _delete(self, name: str) -> None:
        query = "DELETE FROM orders WHERE file = (SELECT id FROM files WHERE name = ?)"
        self._db.execute(query, (name,))
        self._db.execute("DELETE FROM files WHERE name = ?", (name,))

    def _insert(
        self, name: str, version: str, made: float, entries: Iterable[Order | Unreadable]
    ) -> None:
        file = self._db.execute(
            "INSERT INTO files (name, version, made) VALUES (?, ?, ?)", (name, version, made)
        ).lastrowid
        problems: list[str] = []
        days: Counter[str] = Counter()
        unread, digest, latest = 0, 0, "1970-01-01"

        def until_stopped() -> Iterator[Order | Unreadable]:
            nonlocal problems, unread
            try:
                yield from entries
            except UnreadMoney as error:
                problems, unread = [str(error)], 0

        for entry in until_stopped():
            if isinstance(entry, Unreadable):
                unread += 1
                left_out = f"order {entry.number[:40]}" if entry.number else "it"
                if unread <= _SHOWN_PROBLEMS:
                    problems.append(f"{entry.cause} ({left_out} was left out)")
            else:
                days[str(entry.placed_at)[:10]] += 1
                latest = max(latest, str(entry.placed_at), str(entry.delivered_at or ""))
            if entry.number:
                row = _row(entry)
                digest += int.from_bytes(hashlib.blake2b(row[-1], digest_size=12).digest())
                self._db.execute("INSERT INTO orders VALUES (?,?,?,?,?,?,?)", (file, *row))
        dated = datetime.combine(date.fromisoformat(latest[:10]), time(12), UTC).timestamp()
        if unread > _SHOWN_PROBLEMS:
            problems.append(f"{unread - _SHOWN_PROBLEMS} more orders were left out")
        self._db.execute(
            """UPDATE files SET problems = ?2, digest = ?3, dated = ?4, days = ?5, count = (
                SELECT count(DISTINCT identity) FROM orders WHERE file = ?1 AND progress != '')
            WHERE id = ?1""",
            (file, orjson.dumps(problems), f"{digest:x}", dated, orjson.dumps(days)),
        )


def _row(entry: Order | Unreadable) -> tuple[str, str, str | None, str, str, bytes]:
    keys = lookup_key(entry.number), entry.number.lstrip("#").upper()
    if isinstance(entry, Unreadable):
        return *keys, None, "", "", entry.cause.encode()
    # Copying or re-saving an old export makes it look new, but an order only ever moves forward.
    stage = _STAGES.index(entry.fulfilment)
    progress = f"{entry.refunded:016}{entry.cancelled:d}{stage}{entry.paid:d}"
    email = entry.email.casefold() or None
    return *keys, email, str(entry.placed_at), progress, orjson.dumps(entry)
