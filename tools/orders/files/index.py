"""The orders of a set of files, in SQLite: found at once, and never all in memory."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, date, datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import orjson
from xxhash import xxh3_128_intdigest

from kb.tables import TableError
from tools.orders.files.records import Record, Unreadable, order_of
from tools.orders.files.unread import UnreadMoney
from tools.orders.model import Order
from tools.orders.numbers import digits_key, number_key

_SHOWN_PROBLEMS = 20
_ROWS_AT_ONCE = 100  # in one statement, they take half the time
_WAIT_FOR_WRITER = 1800
_QUIET_SECONDS = 7 * 86400
_BY_EMAIL = "CREATE INDEX IF NOT EXISTS by_email ON orders (email, placed)"
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA journal_size_limit = 1000000;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -32000;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, version TEXT, made REAL, count INT, problems TEXT,
    digest TEXT DEFAULT '', dated REAL DEFAULT 0, days TEXT DEFAULT '{{}}');
CREATE TABLE IF NOT EXISTS orders (
    file INT, digits TEXT, identity TEXT, email TEXT, placed TEXT, progress TEXT, body BLOB);
CREATE INDEX IF NOT EXISTS by_number ON orders (digits, identity);
{_BY_EMAIL};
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
        # A file's time says when it was copied. One with no recent order may be far older.
        as_of = self.dated if self.made - self.dated > _QUIET_SECONDS else self.made
        return order_of(self.body, datetime.fromtimestamp(as_of, UTC))


def lookup_key(number: str) -> str:
    """Shared by every way of typing a number."""
    if (bare := number.lstrip("#")).isdecimal() and bare.isascii():  # most are, and it is quicker
        return bare
    return digits_key(number) or number_key(number)


class OrderIndex:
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
        with closing(OrderIndex(self.path)) as own:  # an open cursor would pin look-ups to the past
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
        self, name: str, version: str, made: float, entries: Iterable[Record | Unreadable]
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
        self, name: str, version: str, made: float, entries: Iterable[Record | Unreadable]
    ) -> None:
        file = self._db.execute(
            "INSERT INTO files (name, version, made) VALUES (?, ?, ?)", (name, version, made)
        ).lastrowid
        tally = _Tally()
        if not self._db.execute("SELECT 1 FROM orders").fetchone():
            self._db.execute("DROP INDEX by_email")  # it is made sooner at once than row by row
        rows = tally.rows(file, entries)
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            places = ",".join(["(?,?,?,?,?,?,?)"] * len(some))
            self._db.execute(f"INSERT INTO orders VALUES {places}", [*chain.from_iterable(some)])
        self._db.execute(_BY_EMAIL)
        latest = date.fromisoformat(max(tally.delivered[:10], *tally.days, "1970-01-01"))
        dated = datetime.combine(latest, time(12), UTC).timestamp()
        self._db.execute(
            """UPDATE files SET problems = ?2, digest = ?3, dated = ?4, days = ?5, count = (
                SELECT count(DISTINCT identity) FROM orders WHERE file = ?1 AND progress != '')
            WHERE id = ?1""",
            (
                file,
                orjson.dumps(tally.problems),
                f"{tally.digest:x}",
                dated,
                orjson.dumps(tally.days),
            ),
        )


class _Tally:
    """What is learned of a file while its orders are stored."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.days: defaultdict[str, int] = defaultdict(int)
        self.delivered = ""  # the latest delivery
        self.digest = 0

    def rows(
        self, file: int | None, entries: Iterable[Record | Unreadable]
    ) -> Iterator[tuple[object, ...]]:
        unread = 0
        try:
            for entry in entries:
                if isinstance(entry, Record):
                    number, email, placed, delivered, progress, body = entry
                    self.days[placed[:10]] += 1
                    if delivered > self.delivered:
                        self.delivered = delivered
                else:
                    number, email, placed, progress, body = (
                        entry.number,
                        "",
                        "",
                        "",
                        entry.cause.encode(),
                    )
                    if (unread := unread + 1) <= _SHOWN_PROBLEMS:
                        left_out = f"order {number[:40]}" if number else "it"
                        self.problems.append(f"{entry.cause} ({left_out} was left out)")
                if number:
                    self.digest += xxh3_128_intdigest(body)
                    key, identity = lookup_key(number), number.lstrip("#").upper()
                    yield file, key, identity, email.casefold() or None, placed, progress, body
        except UnreadMoney as error:
            self.problems, unread = [str(error)], 0
        if unread > _SHOWN_PROBLEMS:
            self.problems.append(f"{unread - _SHOWN_PROBLEMS} more orders were left out")
