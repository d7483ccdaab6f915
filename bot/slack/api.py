"""Slack's Web API, paced by its own 429s, with its failures sorted into two kinds."""

import asyncio
import contextlib
import time
import warnings
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, cast

import aiohttp
import orjson
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.queue.lanes import HELD
from tools.lease import fence

Json = dict[str, Any]

STATUS = "assistant.threads.setStatus"
TIMEOUT_SECONDS = 10
LARGEST_FILE = 50 * 1024 * 1024
_OPTIONAL_TIMEOUT_SECONDS = 3
_READ_ATTEMPTS = 3
_SLACK_TROUBLE = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}
# A little under Slack's limits. Every stream that starts must also be able to stop.
_OPTIONAL_PER_MINUTE = {
    "chat.startStream": 19,
    "chat.appendStream": 90,
    STATUS: 400,
}


class SlackRefused(Exception):
    """Slack said no, so nothing happened."""

    def __init__(self, method: str, error: str, needed: str = "") -> None:
        super().__init__(f"{method}: {error}" + (f" ({needed})" if needed else ""))
        self.error = error


class SlackUnreachable(Exception):
    """No clear answer came, so the call may or may not have happened."""


class RateLimited(Exception):
    """A call that should not wait would have had to."""


SLACK_ERRORS = (RateLimited, SlackRefused, SlackUnreachable)


@dataclass
class _Limit:
    """Callers that met a 429 queue here, so that one at a time tries again."""

    until: float = 0.0
    waiting: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class SlackApi:
    def __init__(self, session: aiohttp.ClientSession, token: str, url: str) -> None:
        self.session = session
        # The SDK's own retry would post twice after a dropped connection.
        self.client = AsyncWebClient(
            token, url, timeout=TIMEOUT_SECONDS, session=session, retry_handlers=[]
        )
        self.scopes: frozenset[str] = frozenset()
        self._limits: dict[tuple[str, str], _Limit] = {}
        # Set once the call that puts up a thread's status has ended.
        self._statuses_on_the_way: dict[tuple[str, str], asyncio.Event] = {}
        self._optional: defaultdict[str, deque[float]] = defaultdict(deque)

    @contextlib.asynccontextmanager
    async def turn_for(self, method: str, channel: str = "") -> AsyncIterator[None]:
        """Wait until a method that met a 429 may be tried again."""
        key = _limit_key(method, channel)
        if (limit := self._limits.get(key)) is None:
            yield
            return
        limit.waiting += 1
        try:
            async with limit.turn:
                await asyncio.sleep(limit.until - time.monotonic())
                yield
        finally:
            limit.waiting -= 1
            if not limit.waiting and limit.until <= time.monotonic():
                self._limits.pop(key, None)

    async def call(self, method: str, **arguments: Any) -> Json:
        """Make a call, waiting out any 429s."""
        while True:
            async with self.turn_for(method, arguments.get("channel", "")):
                with contextlib.suppress(RateLimited):
                    return await self.call_once(method, **arguments)

    async def read(self, method: str, **arguments: Any) -> Json:
        """`call` for what is safe to repeat, with a few more tries."""
        for attempt in range(_READ_ATTEMPTS - 1):
            with contextlib.suppress(SlackUnreachable):
                return await self.call(method, **arguments)
            await asyncio.sleep(0.1 * 3**attempt)
        return await self.call(method, **arguments)

    async def pages(self, method: str, key: str, **arguments: Any) -> AsyncIterator[Any]:
        cursor = None
        while True:
            page = await self.read(method, limit=200, cursor=cursor, **arguments)
            for item in page[key]:
                yield item
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return

    def can_spare(self, method: str, channel: str) -> bool:
        """Take from the budget of a call that the customer can do without."""
        now, recent = time.monotonic(), self._optional[method]
        while recent and recent[0] < now - 61:
            recent.popleft()
        for key in (_limit_key(method, channel), _limit_key("chat.postMessage", channel)):
            if (limit := self._limits.get(key)) and (limit.waiting or limit.until > now):
                return False
        if len(recent) >= _OPTIONAL_PER_MINUTE[method]:
            return False
        recent.append(now)
        return True

    async def call_briefly(self, method: str, **arguments: Any) -> Json:
        """`call_once` with little patience."""
        try:
            async with asyncio.timeout(_OPTIONAL_TIMEOUT_SECONDS):
                return await self.call_once(method, **arguments)
        except TimeoutError:
            raise SlackUnreachable(f"{method}: TimeoutError") from None

    async def set_status(self, channel: str, thread_ts: str, text: str) -> None:
        ended = self._statuses_on_the_way[channel, thread_ts] = asyncio.Event()
        place = {"channel_id": channel, "thread_ts": thread_ts}
        try:
            with contextlib.suppress(*SLACK_ERRORS):
                await self.call_briefly(STATUS, **place, status=text, loading_messages=[text[:50]])
        finally:
            ended.set()
            self._statuses_on_the_way.pop((channel, thread_ts), None)

    def is_setting_status(self, channel: str, thread_ts: str) -> bool:
        return (channel, thread_ts) in self._statuses_on_the_way

    async def clear_status(self, channel: str, thread_ts: str) -> None:
        """Also one that is still on its way. It gives up rather than hold up replies."""
        if ended := self._statuses_on_the_way.get((channel, thread_ts)):
            await ended.wait()
        with contextlib.suppress(TimeoutError, SlackRefused, SlackUnreachable):
            async with asyncio.timeout(_OPTIONAL_TIMEOUT_SECONDS):
                await self.read(STATUS, channel_id=channel, thread_ts=thread_ts, status="")

    async def call_once(self, method: str, **arguments: Any) -> Json:
        try:
            response = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            # The SDK's message repeats the whole response, which must not reach a log.
            raise self._sorted(method, arguments.get("channel", ""), error.response) from None
        except (aiohttp.ClientError, TimeoutError, OSError) as error:
            raise SlackUnreachable(f"{method}: {type(error).__name__}") from None
        if method == "auth.test":
            granted = response.headers.get("x-oauth-scopes", "")
            self.scopes = frozenset(granted.replace(",", " ").split())
        return cast(Json, response.data)

    async def download(self, file_id: str) -> tuple[Json, bytes]:
        """A file's description and content."""
        file = (await self.read("files.info", file=file_id))["file"]
        if file.get("is_external") or file.get("size", 0) > LARGEST_FILE:
            raise SlackRefused("download", "file_too_large_or_external")
        headers = {"Authorization": f"Bearer {self.client.token}"}
        patience = aiohttp.ClientTimeout(total=120)
        try:
            async with self.session.get(
                file["url_private"], headers=headers, timeout=patience, raise_for_status=True
            ) as response:
                return file, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise SlackUnreachable(f"download: {type(error).__name__}") from None

    def _sorted(self, method: str, channel: str, response: object) -> Exception:
        if not isinstance(response, AsyncSlackResponse):
            return SlackUnreachable(f"{method}: unreadable response")
        data = response.data if isinstance(response.data, dict) else {}
        error = data.get("error", "")
        if response.status_code == 429 or error in ("ratelimited", "rate_limited"):
            limit = self._limits.setdefault(_limit_key(method, channel), _Limit())
            limit.until = time.monotonic() + float(response.headers.get("Retry-After", 1))
            return RateLimited(method)
        if response.status_code >= 500 or not error or error in _SLACK_TROUBLE:
            return SlackUnreachable(f"{method}: {error or response.status_code}")
        return SlackRefused(method, error, data.get("needed", ""))


@contextlib.asynccontextmanager
async def open_api(token: str, url: str) -> AsyncIterator[SlackApi]:
    # Its successor cannot show any words.
    warnings.filterwarnings("ignore", f"{STATUS} is deprecated")
    async with aiohttp.ClientSession(
        trace_configs=[fence(HELD)],
        connector=aiohttp.TCPConnector(limit=256),
        timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        json_serialize=lambda value: orjson.dumps(value).decode(),
    ) as session:
        yield SlackApi(session, token, url.rstrip("/") + "/")


def _limit_key(method: str, channel: str) -> tuple[str, str]:
    """Posts are limited for each channel, everything else for the workspace."""
    return method, channel if method == "chat.postMessage" else ""
