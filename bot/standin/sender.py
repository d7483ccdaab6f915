"""Carries events, clicks and commands to the app, over Socket Mode or signed HTTP."""

import asyncio
import contextlib
import hashlib
import hmac
import json
import random
import secrets
import time
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from bot.standin.content import Json
from bot.standin.model import APP_ID

MAX_SOCKETS = 10

Kind = Literal["events_api", "interactive", "slash_commands"]


@dataclass
class Delivery:
    """One attempt to hand the app a payload. Times are on the `time.monotonic` clock."""

    kind: Kind
    payload: Json = field(repr=False)
    retry: int = 0
    sent_at: float = field(default_factory=time.monotonic)
    acked_at: float | None = None
    response: Json = field(default_factory=dict)

    @property
    def acked(self) -> bool:
        return self.acked_at is not None


class EventSender:
    def __init__(self, ack_timeout: float, retry_delays: Sequence[float], seed: int) -> None:
        self.signing_secret = secrets.token_hex(16)
        self.ack_timeout = ack_timeout
        self.retry_delays = retry_delays
        self.urls: Sequence[str] = ()
        self.sockets: dict[web.WebSocketResponse, web.Request] = {}
        self.deliveries: list[Delivery] = []
        self._tickets: set[str] = set()
        self._awaited: dict[str, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._session: aiohttp.ClientSession | None = None
        self._dice = random.Random(seed)

    def new_ticket(self) -> str:
        self._tickets.add(ticket := secrets.token_hex(16))
        return ticket

    async def serve_socket(self, http: web.Request) -> web.WebSocketResponse:
        if http.match_info["ticket"] not in self._tickets or len(self.sockets) >= MAX_SOCKETS:
            raise web.HTTPForbidden
        self._tickets.remove(http.match_info["ticket"])
        socket = web.WebSocketResponse(timeout=0.2, compress=False)
        await socket.prepare(http)
        self.sockets[socket] = http
        try:
            hello = {"num_connections": len(self.sockets), "connection_info": {"app_id": APP_ID}}
            await socket.send_json({"type": "hello", **hello})
            async for frame in socket:
                ack = frame.json() if frame.type is web.WSMsgType.TEXT else {}
                waiter = self._awaited.get(ack.get("envelope_id", ""))
                if waiter and not waiter.done():
                    waiter.set_result(ack.get("payload") or {})
        finally:
            self.sockets.pop(socket, None)
        return socket

    async def disconnect(self, reason: str) -> None:
        sockets, self.sockets = self.sockets, {}
        for socket in sockets:
            with contextlib.suppress(ConnectionError):
                await socket.send_json({"type": "disconnect", "reason": reason})

    def drop_sockets(self) -> None:
        sockets, self.sockets = self.sockets, {}
        for http in sockets.values():
            if http.transport:
                http.transport.abort()

    async def send(self, kind: Kind, payload: Json, retry: int = 0) -> Delivery:
        """Returns after this attempt. Only events are tried again, in the background."""
        delivery = Delivery(kind, payload, retry)
        self.deliveries.append(delivery)
        try:
            async with asyncio.timeout(self.ack_timeout):
                carry = self._over_http if self.urls else self._over_socket
                delivery.response = await carry(delivery)
            delivery.acked_at = time.monotonic()
        except (OSError, aiohttp.ClientError):
            if kind == "events_api" and retry < len(self.retry_delays):
                self.in_background(self._try_again(delivery))
        return delivery

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.drop_sockets()
        if self._session:
            await self._session.close()

    async def _try_again(self, failed: Delivery) -> None:
        await asyncio.sleep(self.retry_delays[failed.retry])
        await self.send(failed.kind, failed.payload, failed.retry + 1)

    async def _over_socket(self, delivery: Delivery) -> Json:
        if not self.sockets:
            raise ConnectionError("the app is not connected")
        id = secrets.token_hex(16)
        envelope = {
            "envelope_id": id,
            "type": delivery.kind,
            "payload": delivery.payload,
            "accepts_response_payload": delivery.kind != "events_api",
        }
        if delivery.kind == "events_api":
            reason = "timeout" if delivery.retry else ""
            envelope |= {"retry_attempt": delivery.retry, "retry_reason": reason}
        self._awaited[id] = asyncio.get_running_loop().create_future()
        try:
            await self._dice.choice(list(self.sockets)).send_json(envelope)
            return await self._awaited[id]
        finally:
            del self._awaited[id]

    async def _over_http(self, delivery: Delivery) -> Json:
        content_type = "application/x-www-form-urlencoded"
        if delivery.kind == "events_api":
            body, content_type = json.dumps(delivery.payload), "application/json"
        elif delivery.kind == "interactive":
            body = urlencode({"payload": json.dumps(delivery.payload)})
        else:
            body = urlencode(delivery.payload)
        now = str(int(time.time()))
        signed = hmac.new(self.signing_secret.encode(), f"v0:{now}:{body}".encode(), hashlib.sha256)
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": now,
            "X-Slack-Signature": f"v0={signed.hexdigest()}",
        }
        if delivery.retry:
            headers["X-Slack-Retry-Num"] = str(delivery.retry)
            headers["X-Slack-Retry-Reason"] = "http_timeout"
        if self._session is None:
            connector = aiohttp.TCPConnector(limit=0)
            self._session = aiohttp.ClientSession(connector=connector, raise_for_status=True)
        url = self._dice.choice(self.urls)
        async with self._session.post(url, data=body.encode(), headers=headers) as response:
            text = await response.text()
        if text and response.content_type == "application/json":
            return dict(json.loads(text))
        return {"text": text} if text else {}
