"""Finds and reads a site's pages: from its product feed, its sitemaps and its links."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from html import unescape
from itertools import count
from typing import Any

from yarl import URL

from kb.errors import KnowledgeError
from kb.reading.sandbox import Sandbox
from kb.site.addresses import (
    HELPFUL,
    Site,
    is_listing,
    is_private,
    is_under,
    joined,
    page_key,
    reason_to_skip,
)
from kb.site.feeds import read_feed
from kb.site.fetcher import MAX_LIST_BYTES, Failed, Fetched, Fetcher, Gone, Refused, Unread
from kb.site.manifest import ImportSource
from kb.site.parsing import Visit, parse_page, parse_script, parse_sitemap

MAX_PAGES = 5_000
MAX_FEED_PRODUCTS = 10_000
_MAX_SITEMAPS, _MAX_STYLE_SHEETS, _MAX_ADDRESSES = 100, 300, 200_000
# Shopify's sitemap leaves the policies out, and a theme's menu may need a script.
_SHOPIFY_PAGES = ("/policies/refund-policy", "/policies/shipping-policy", "/pages/faq")
_MAX_SCRIPTS, _MAX_REFRESHES = 12, 3
_POLICY = re.compile(r"(?i)return|refund|shipping|deliver|faq")
_REQUESTS_AT_ONCE, _SANDBOXES = 4, 2
_STYLE_LINK = re.compile(
    rb"(?i)<link\b(?=[^<>]{0,600}\bstylesheet)[^<>]{0,600}?href=[\"']?([^\"'\s<>]+)"
)
_NOT_FOUND = re.compile(r"(?i)\W*(?:error )?(?:404\b.*|(?:page )?not found)\W*")
_CLOSED = re.compile(
    r"(?i)(?:under|for) maintenance|just a moment|unavailable|opening soon|back soon"
)

Progress = Callable[[int, int], None]


@dataclass
class Crawl:
    """What a site gave, by `page_key`."""

    visits: dict[str, Visit] = field(default_factory=dict)
    unread: dict[str, Unread] = field(default_factory=dict)
    in_sitemap: set[str] = field(default_factory=set)
    in_feed: set[str] = field(default_factory=set)
    on_home: set[str] = field(default_factory=set)
    """What the first page links to."""
    moves: dict[str, str] = field(default_factory=dict)
    home: Visit | None = None
    scope: str = ""
    incomplete: str = ""
    """What failed, so that there may be more than was found."""
    limit: str = ""
    """The limit that was reached."""


async def crawl(
    site: Site, known: Collection[URL], source: ImportSource, progress: Progress
) -> Crawl:
    """`known` pages are asked for even if nothing leads to them, to learn whether they are gone."""
    with ExitStack() as stack:
        sandboxes = [stack.enter_context(Sandbox()) for _ in range(_SANDBOXES)]
        async with Fetcher(site) as fetcher:
            crawler = Crawler(site, fetcher, sandboxes, progress)
            return await crawler.run(known, source)


class Crawler:
    def __init__(
        self, site: Site, fetcher: Fetcher, sandboxes: list[Sandbox], progress: Progress
    ) -> None:
        self._site, self._fetcher, self._progress = site, fetcher, progress
        self._found = Crawl()
        self._idle: asyncio.Queue[Sandbox] = asyncio.Queue()
        for sandbox in sandboxes:
            self._idle.put_nowait(sandbox)
        self._queue: asyncio.PriorityQueue[tuple[int, int, URL]] = asyncio.PriorityQueue()
        self._order = count()
        self._seen: set[str] = set()
        self._links: set[str] = set()
        self._texts: set[int] = set()
        self._translations: list[str] = []
        self._sheets: dict[URL, asyncio.Task[str]] = {}
        self._asked = 0
        self._usual: URL | None = None

    async def run(self, known: Collection[URL], source: ImportSource) -> Crawl:
        found, start = self._found, self._site.start
        sitemaps = await self._fetcher.read_robots(obey=source.obey_robots)
        self._seen.add(page_key(start))
        home = found.home = await self._visit(start, is_home=not page_key(start))
        # Without the first page, the site's language and currency are unknown.
        if isinstance(found.unread.get(page_key(start)), Failed | Refused):
            return found
        start = home.url if home else start
        self._usual = home.canonical if home else None
        listed = await self._sitemaps(start, sitemaps)
        linked = self._own(home.links if home else ())
        found.on_home = {page_key(url) for url in linked}
        linked += self._own(home.scripted if home else ())
        if home and not any(_POLICY.search(url.path) for url in linked):
            linked += await self._scripted_links(home)
        found.in_sitemap = {page_key(url) for url in listed}
        found.scope = _scope(page_key(self._site.start), [*listed, *linked, *known])
        if not (home or known or found.scope) and page_key(start):  # a slip in the address
            return found
        others = map(page_key, self._own(map(str, home.translations if home else ())))
        self._translations = [key for key in others if not is_under(page_key(start), key)]
        if not await self._feed(start.with_path(found.scope), source):
            self._seen.update(page_key(url) for url in known if "/product" in url.path)
        self._add([*known, start.with_path(found.scope or "/"), *linked, *listed])
        is_shopify = any(key.startswith(("/policies/", "/products/")) for key in self._seen)
        guesses = [path for path in _SHOPIFY_PAGES if is_shopify and path not in self._seen]
        self._add(start.with_path(path) for path in guesses)
        try:
            async with asyncio.TaskGroup() as group:
                workers = [group.create_task(self._work()) for _ in range(_REQUESTS_AT_ONCE)]
                await self._queue.join()
                for worker in workers:
                    worker.cancel()
        finally:
            for task in self._sheets.values():
                task.cancel()
        for path in guesses:
            if isinstance(found.unread.get(path), Gone):
                del found.unread[path]
        found.incomplete = self._fetcher.stopped or found.incomplete
        return found

    async def _sandboxed(self, function: Callable[..., Any], *arguments: object) -> Any:
        sandbox = await self._idle.get()
        try:
            return await asyncio.to_thread(sandbox.call, function, *arguments)
        finally:
            self._idle.put_nowait(sandbox)

    def _own(self, addresses: Iterable[str]) -> list[URL]:
        urls = filter(None, (joined(self._site.start, address) for address in addresses))
        return [*filter(self._site.owns, (self._site.rehomed(url, self._usual) for url in urls))]

    async def _sitemaps(self, start: URL, named: list[str]) -> list[URL]:
        pending = self._own(named) or [start.with_path("/sitemap.xml")]
        pages: list[URL] = []
        for number, url in enumerate(pending):
            if number >= _MAX_SITEMAPS or len(pages) > _MAX_ADDRESSES:
                break
            try:
                fetched = await self._fetcher.get(url, MAX_LIST_BYTES)
                is_index, addresses = await self._sandboxed(parse_sitemap, fetched.content)
            except (Failed, KnowledgeError) as error:
                self._found.incomplete = f"a sitemap cannot be read ({error})"
            except Unread:
                continue
            else:
                if addresses and not self._own(addresses[:100]):
                    # The sitemap of a preview or a copy names the site's usual address.
                    self._usual = self._usual or joined(start, addresses[0])
                urls = await asyncio.to_thread(self._own, addresses[:_MAX_ADDRESSES])
                pending += [
                    each for each in urls[:_MAX_SITEMAPS] if is_index and each not in pending
                ]
                pages += [] if is_index else urls
        return pages

    async def _scripted_links(self, home: Visit) -> list[URL]:
        """Hand-made sites keep their menus in one script, or in a file that a script loads."""
        pending, links = list(home.scripts), []
        asked: set[URL] = set()
        for url in filter(self._site.owns, pending):
            if url not in asked and len(asked) < _MAX_SCRIPTS and not is_private(url):
                asked.add(url)
                with suppress(Unread, KnowledgeError):
                    content = (await self._fetcher.get(url)).content
                    named, menus = await self._sandboxed(parse_script, content, home.url)
                    links += named
                    pending += menus
        return self._own(map(str, links))

    async def _feed(self, base: URL, source: ImportSource) -> bool:
        """False if a feed that there was is failing, so that its products are best left alone."""
        found = self._found
        try:
            currency = (found.home and found.home.currency) or source.currency
            visits = await read_feed(self._fetcher, base, currency, self._sandboxed)
            if not visits:
                raise Failed("it gives no products")
        except Failed as error:
            if source.has_feed:
                found.incomplete = f"the product feed failed ({error})"
            return not source.has_feed
        if len(visits) > MAX_FEED_PRODUCTS:
            found.limit = f"{MAX_FEED_PRODUCTS:,} products"
        for visit in visits[:MAX_FEED_PRODUCTS]:
            found.visits[key := page_key(visit.url)] = visit
            found.in_feed.add(key)
        self._seen.update(page_key(visit.url) for visit in visits)
        return True

    def _add(self, urls: Iterable[URL]) -> None:
        found = self._found
        for url in filter(self._site.owns, urls):
            key = page_key(url)
            if (
                key in self._seen
                or not is_under(key, found.scope)
                or len(self._seen) > _MAX_ADDRESSES
            ):
                continue
            self._seen.add(key)
            reason = reason_to_skip(url, found.scope)
            if any(is_under(key, other) for other in self._translations):
                reason = "other languages and countries"
            elif found.in_feed and is_listing(key):
                reason = "lists of products"
            if reason:
                found.unread[key] = Unread(reason)
            else:
                # Policies and help come first and lists last, so that a limit costs the least.
                rank = 0 if HELPFUL.search(key) else 1 + is_listing(key)
                self._queue.put_nowait((rank, next(self._order), url))

    async def _work(self) -> None:
        while True:
            *_, url = await self._queue.get()
            if self._asked >= MAX_PAGES:
                self._found.limit = f"{MAX_PAGES:,} pages"
                self._found.unread[page_key(url)] = Unread("past the limit")
            elif visit := await self._visit(url, is_home=not page_key(url)):
                # A page that repeats another may be one of an endless series.
                text = hash((visit.page.title, visit.page.body))
                if text not in self._texts or is_listing(page_key(url)) or "page" in url.query:
                    links = (*visit.links, *visit.scripted)
                    self._add(self._own(link for link in links if link not in self._links))
                    self._links.update(links)
                self._texts.add(text)
            self._progress(self._asked, min(self._asked + self._queue.qsize(), MAX_PAGES))
            self._queue.task_done()

    async def _visit(self, url: URL, *, is_home: bool) -> Visit | None:
        found, key = self._found, page_key(url)
        self._asked += 1
        try:
            visit = await self._read(url, is_home)
            _refuse_stand_in(visit)
        except KnowledgeError as error:
            found.unread[key] = Unread(str(error))
        except Unread as error:
            found.unread[key] = error.with_traceback(None)
        else:
            if (moved := page_key(visit.url)) != key:
                found.unread[key], found.moves[key] = Gone("moved"), moved
            self._seen.add(moved)
            found.visits.setdefault(moved, replace(visit, links=(), scripted=()))
            return visit
        return None

    async def _read(self, url: URL, is_home: bool) -> Visit:
        """A page that sends its visitors on at once counts as a redirect."""
        for _ in range(_MAX_REFRESHES):
            fetched = await self._fetcher.get(url)
            if fetched.type not in ("text/html", "application/xhtml+xml", "application/pdf"):
                raise Unread("pictures and other files")
            visit: Visit = await self._sandboxed(
                parse_page, fetched, await self._style_sheets(fetched), is_home
            )
            if not visit.onward:
                return visit
            if is_private(url := self._site.rehomed(visit.onward, self._usual)):
                raise Refused("asks for a password")
        raise Refused("redirects without end")

    async def _style_sheets(self, fetched: Fetched) -> list[str]:
        """They say what the page hides."""
        links = (unescape(x.decode(errors="replace")) for x in _STYLE_LINK.findall(fetched.content))
        urls = [
            url for link in links if (url := joined(fetched.url, link)) and self._site.owns(url)
        ]
        for url in urls:
            if url not in self._sheets and len(self._sheets) < _MAX_STYLE_SHEETS:
                self._sheets[url] = asyncio.create_task(self._style_sheet(url))
        return [await self._sheets[url] for url in urls if url in self._sheets]

    async def _style_sheet(self, url: URL) -> str:
        try:
            return (await self._fetcher.get(url)).content.decode("utf-8-sig", "replace")
        except Failed as error:
            raise Failed(f"its style sheet failed ({error})") from None
        except Unread:
            return ""


def _scope(key: str, urls: list[URL]) -> str:
    """An address with pages under it means that part of the site. Any other means all of it."""
    path = key.partition("?")[0]
    has_more = any(page_key(url).startswith(f"{path}/") for url in urls)
    return path if has_more and not is_listing(path) else ""


def _refuse_stand_in(visit: Visit) -> None:
    """Some servers say 200 for a page that is missing, or for a site that is closed."""
    page = visit.page
    if not page.product and _NOT_FOUND.fullmatch(page.title):
        raise Gone("not found")
    if not page.product and len(page.body) < 500 and _CLOSED.search(page.title):
        raise Failed("the site says that it is closed")
