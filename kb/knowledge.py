"""Keeps a shop's library in step with its folder, its added documents and the calendar."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import structlog
from redis.exceptions import RedisError

from kb.added import AddedDocument, AddedDocuments
from kb.catalogue.products import Listing
from kb.embedding import Embedder
from kb.findings import Retriever
from kb.folder import Stamp
from kb.library import Library
from kb.reading.documents import Document, Problem, read_safely
from kb.reading.repricing import StorePrices, repriced
from kb.reading.sandbox import Sandbox
from kb.reranker.runner import Reranker
from kb.search.chunks import Prepared, prepare
from kb.search.vectors import Progress, VectorStore
from kb.settings import DocumentSettings
from kb.site.refresh import SiteCopies

_POLL_SECONDS = 0.25
_SETTLE_SECONDS, _SETTLE_TRIES = 0.05, 8
log = structlog.get_logger()


class Knowledge:
    def __init__(
        self,
        docs_dir: Path,
        cache_dir: Path,
        embedder: Embedder,
        *,
        timezone: ZoneInfo,
        currency: str,
        policy_path: str,
        documents: Mapping[str, DocumentSettings],
        added: AddedDocuments | None = None,
        retriever: Retriever | None = None,
        reranker: Reranker | None = None,
        progress: Progress | None = None,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self.sites = SiteCopies(docs_dir, cache_dir / "sites", policy_path)
        self._embedder = embedder
        self._store = VectorStore(cache_dir, embedder, progress)
        self._timezone = timezone
        self._currency = currency
        self._policy_path = policy_path.removeprefix("docs/")
        self._settings = dict(documents)
        self._added = added
        self._retriever = retriever
        self.reranker = reranker
        self._now = now
        self._lock = asyncio.Lock()
        self._stamps: dict[str, Stamp] = {}
        self._files: dict[str, Stamp] | None = None
        self._added_stamps: dict[str, str] = {}
        self._documents: dict[str, Document | Problem] = {}
        self._prices = StorePrices()
        self._priced: tuple[date, StorePrices] | None = None
        self._read: dict[str, Prepared | Problem] = {}
        self._library = self._build({})

    @property
    def library(self) -> Library:
        """Hold on to it for a whole turn, so that an answer never mixes two versions."""
        if not self._library.holds_on(self._today()):
            self._library = self._build(self._read)
        return self._library

    async def refresh(self) -> bool:
        """Read what changed, off the event loop. Returns whether anything did."""
        async with self._lock:
            files = await self._settled_files()
            # A file of the shop always wins over an added document.
            stamps: dict[str, Stamp] = {**await self._poll_added(), **files}
            priced = self._today(), self._prices
            if stamps == self._stamps and priced == self._priced:
                return False
            changed = [path for path in stamps if stamps[path] != self._stamps.get(path)]
            added = {
                path: await self._added.get(path)
                for path in changed
                if self._added and path not in files
            }
            kept = {path: self._documents[path] for path in self._documents.keys() & stamps.keys()}
            documents = kept | await asyncio.to_thread(self._load, changed, added)
            read = await asyncio.to_thread(self._prepare, documents, *priced)
            differs = _versions(read) != _versions(self._read)
            if differs:
                self._library = await asyncio.to_thread(self._build, read)
                self._read = read
            self._stamps, self._documents, self._priced = stamps, documents, priced
            return differs

    async def follow(self, listings: Iterable[Listing]) -> None:
        """From now on, these prices and this stock overrule those of the documents."""
        self._prices = await asyncio.to_thread(StorePrices, listings)
        await self.refresh()

    async def watch(self, on_change: Callable[[Library], Awaitable[None]]) -> None:
        """Runs until cancelled. Also tells of changes that a direct `refresh` picked up."""
        told = self.library
        while True:
            started = time.monotonic()
            try:
                await self.refresh()
                if (library := self.library) is not told:
                    told = library
                    await on_change(library)
            except Exception:
                log.exception("could not refresh the documents")
            # A large folder is polled less often, to keep the watch to a small share of a core.
            await asyncio.sleep(min(max(_POLL_SECONDS, 20 * (time.monotonic() - started)), 0.75))

    async def _settled_files(self) -> dict[str, Stamp]:
        """Waits a moment for a save or a copy to finish, so that half a file is not served."""
        for _ in range(_SETTLE_TRIES):
            files = await asyncio.to_thread(self.sites.scan)
            before, self._files = self._files, files
            if before is None or before == files:
                break
            await asyncio.sleep(_SETTLE_SECONDS)
        return files

    async def _poll_added(self) -> dict[str, str]:
        try:
            self._added_stamps = await self._added.stamps() if self._added else {}
        except (RedisError, OSError):
            log.debug("keeping the added documents as last seen while Redis is away")
        return self._added_stamps

    def _load(
        self, paths: list[str], added: dict[str, AddedDocument | None]
    ) -> dict[str, Document | Problem]:
        with Sandbox() as sandbox:
            return {
                path: self._load_one(sandbox, path, added.get(path))
                for path in paths
                if added.get(path, True)  # None: it was removed a moment ago
            }

    def _load_one(
        self, sandbox: Sandbox, path: str, added: AddedDocument | None
    ) -> Document | Problem:
        try:
            content = added.content if added else self.sites.read(path)
            settings = added.settings if added else self._settings.get(path)
            return read_safely(sandbox, path, content, self._currency, settings, added=bool(added))
        except Exception as error:  # whatever one file does, the others keep serving
            log.warning("document skipped", path=path, error=type(error).__name__)
            return Problem(path, str(error))

    def _prepare(
        self, documents: Mapping[str, Document | Problem], today: date, prices: StorePrices
    ) -> dict[str, Prepared | Problem]:
        """Only the documents that differ from those in the library are embedded."""
        read: dict[str, Prepared | Problem] = {}
        known, fresh = _versions(self._read), []
        for path, each in documents.items():
            if isinstance(each, Problem):
                read[path] = each
            elif _version(current := repriced(each, today, prices)) == known.get(path):
                read[path] = self._read[path]
            else:
                fresh.append(current)
        return read | {each.document.path: each for each in prepare(fresh, self._store.vectors)}

    def _build(self, read: Mapping[str, Prepared | Problem]) -> Library:
        ordered = [read[path] for path in sorted(read)]
        return Library(
            [each for each in ordered if isinstance(each, Prepared)],
            [each for each in ordered if isinstance(each, Problem)],
            embedder=self._embedder,
            today=self._today(),
            currency=self._currency,
            policy_path=self._policy_path,
            retriever=self._retriever,
            reranker=self.reranker,
        )

    def _today(self) -> date:
        return self._now().astimezone(self._timezone).date()


def _version(document: Document) -> tuple[object, ...]:
    return document.version, document.added, document.listings


def _versions(read: Mapping[str, Prepared | Problem]) -> dict[str, object]:
    return {
        path: each if isinstance(each, Problem) else _version(each.document)
        for path, each in read.items()
    }
