"""Requests to one site: never elsewhere, within its robots.txt, at its pace and within limits."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Self

import aiohttp
from protego import Protego
from yarl import URL

from kb.errors import KnowledgeError
from kb.site.addresses import Site, is_private, joined

AGENT = "Deskhand"
MAX_PAGE_BYTES = 5 * 1024**2
MAX_LIST_BYTES = 50 * 1024**2
MAX_TOTAL_BYTES = 1024**3
LONGEST_WAIT = 120
BARRED = "barred by robots.txt"
_TRIES, _REDIRECTS, _FAILURES_IN_A_ROW = 5, 5, 30
_PAUSE = 0.1
_TIMEOUT = aiohttp.ClientTimeout(total=60, sock_connect=15, sock_read=20)


class Unread(Exception):
    """An address gave nothing. The message is the reason, as the summary shows it."""


class Gone(Unread):
    """The site says that there is no such page."""


class Failed(Unread):
    """The page may well be there."""


class Refused(Unread):
    """The site will not show it. For a sitemap or a feed, that often means that it has none."""


@dataclass(frozen=True)
class Fetched:
    url: URL
    """After redirects."""
    content: bytes
    type: str
    charset: str
    robots: str
    """Its X-Robots-Tag."""


class Fetcher:
    def __init__(self, site: Site) -> None:
        self.stopped = ""
        """Why no more requests are made."""
        self._site = site
        self._robots = Protego.parse("")
        is_local = site.start.host in ("localhost", "127.0.0.1", "::1")
        self._pause = 0.0 if is_local else _PAUSE
        self._next = 0.0
        self._bytes = self._failures = 0
        self._session = aiohttp.ClientSession(
            headers={"User-Agent": f"{AGENT} (site import)"},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_TIMEOUT,
            trust_env=not is_local,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def read_robots(self, *, obey: bool) -> list[str]:
        """Returns the sitemaps that it names. Without an answer, nothing may be read."""
        try:
            fetched = await self.get(self._site.start.with_path("/robots.txt"))
        except Failed as error:
            raise KnowledgeError(f"{self._site.start.origin()} cannot be read: {error}.") from None
        except Unread:
            return []
        robots = Protego.parse(fetched.content[:500_000].decode("utf-8-sig", "replace"))
        self._robots = robots if obey else self._robots
        self._pause = max(self._pause, min(robots.crawl_delay(AGENT) or 0, LONGEST_WAIT))
        self._next = time.monotonic() + self._pause
        return list(robots.sitemaps)

    def is_barred(self, url: URL) -> bool:
        return not self._robots.can_fetch(str(url), AGENT)

    async def get(self, url: URL, limit: int = MAX_PAGE_BYTES) -> Fetched:
        for _ in range(_REDIRECTS + 1):
            if not self._site.owns(url):
                raise Unread(f"leads to another site, {url.origin()}")
            if self.is_barred(url):
                raise Unread(BARRED)
            answer = await self._patiently(url, limit)
            if isinstance(answer, Fetched):
                return answer
            if is_private(answer):
                raise Refused("asks for a password")
            url = answer
        raise Refused("redirects without end")

    async def _patiently(self, url: URL, limit: int) -> Fetched | URL:
        for attempt in range(_TRIES):
            while (wait := self._next - time.monotonic()) > 0 and not self.stopped:
                await asyncio.sleep(wait)
            if self.stopped:
                raise Failed(self.stopped)
            self._next = time.monotonic() + self._pause
            try:
                async with self._session.get(url.with_user(None), allow_redirects=False) as reply:
                    cause = f"HTTP {reply.status}"
                    if reply.status == 429 or (
                        reply.status == 503 and "Retry-After" in reply.headers
                    ):
                        self._slow_down(reply.headers.get("Retry-After", ""), attempt)
                        continue
                    if reply.status < 500:
                        self._failures = 0
                        return await self._read(url, reply, limit)
            except TimeoutError:
                cause = "no answer in time"
                break
            except aiohttp.ClientError as error:
                cause = _explain(error)
            if attempt:
                break
        else:
            self.stopped = "the site keeps asking for a pause"
        self._failures += 1
        if self._failures >= _FAILURES_IN_A_ROW:
            self.stopped = "the site stopped answering"
        raise Failed(cause)

    def _slow_down(self, retry_after: str, attempt: int) -> None:
        """Every request waits, and later ones keep further apart."""
        wait = float(2**attempt)
        with suppress(ValueError, TypeError):
            wait = (
                float(retry_after)
                if retry_after.strip().isdecimal()
                else (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
            )
        if wait > LONGEST_WAIT:
            self.stopped = f"the site asks for a pause of {wait:,.0f} seconds"
        else:
            self._next = max(self._next, time.monotonic() + wait)
            self._pause = max(self._pause, min(1.5 * self._pause, 2))

    async def _read(self, url: URL, reply: aiohttp.ClientResponse, limit: int) -> Fetched | URL:
        if reply.status in (404, 410):
            raise Gone("not found")
        if 300 <= reply.status < 400 and (target := joined(url, reply.headers.get("Location", ""))):
            return target
        if reply.status != 200:
            raise Refused(f"HTTP {reply.status}")
        content = bytearray()
        async for block in reply.content.iter_chunked(256 * 1024):
            content += block
            self._bytes += len(block)
            if self._bytes > MAX_TOTAL_BYTES:
                self.stopped = f"the limit of {MAX_TOTAL_BYTES // 1024**2:,} MB was reached"
                raise Failed(self.stopped)
            if len(content) > limit:
                raise Unread(f"larger than {limit // 1024**2} MB")
        robots = reply.headers.get("X-Robots-Tag", "")
        return Fetched(url, bytes(content), reply.content_type, reply.charset or "", robots)


def _explain(error: aiohttp.ClientError) -> str:
    if isinstance(error, aiohttp.ClientSSLError):
        return "its HTTPS or its certificate is faulty"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "no connection"
    return "the answer broke off"
