"""The stand-in as a service: its port, its tokens, its connections and its faults."""

from collections.abc import Iterable, Sequence
from typing import Self

from aiohttp import web

from bot.standin import payloads
from bot.standin.content import Json
from bot.standin.faults import RateLimits
from bot.standin.model import ApiCall, Message
from bot.standin.sender import Delivery, EventSender
from bot.standin.web_api import WebApi
from bot.standin.workspace import ALL_SCOPES, Change, WorkspaceState

MAX_BODY = 64 * 2**20


class SlackServer(WorkspaceState):
    def __init__(
        self,
        *,
        scopes: Iterable[str] = ALL_SCOPES,
        events: Iterable[str] | None = None,
        rate_limits: bool = False,
        echo: bool = True,
        ack_timeout: float = 3.0,
        retry_delays: Sequence[float] = (0, 60, 300),
        seed: int = 0,
    ) -> None:
        """`scopes` and `events` are as in an app manifest. `echo` sends the app its own posts."""
        super().__init__(scopes)
        self.events = None if events is None else set(events)
        self.echo = echo
        self.sender = EventSender(ack_timeout, retry_delays, seed)
        self.api = WebApi(self, self._socket_url, seed)
        self.api.limits = RateLimits() if rate_limits else None
        self.bot_token, self.app_token = self.api.bot_token, self.api.app_token
        self.signing_secret = self.sender.signing_secret
        self.calls, self.faults = self.api.calls, self.api.faults
        self.deliveries = self.sender.deliveries
        self.listeners.append(self._echo)

    async def __aenter__(self) -> Self:
        app = web.Application(client_max_size=MAX_BODY)
        app.add_routes([*self.api.routes(), web.get("/link/{ticket}", self.sender.serve_socket)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.echo = False
        await self.sender.close()
        await self._runner.cleanup()

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    @property
    def connections(self) -> int:
        return len(self.sender.sockets)

    def calls_to(self, method: str) -> list[ApiCall]:
        return [call for call in self.calls if call.method == method]

    @property
    def refused(self) -> list[ApiCall]:
        return [call for call in self.calls if call.error]

    def deliver_to(self, *urls: str) -> None:
        """Send signed HTTP to any one of these request URLs; with none, use Socket Mode."""
        self.sender.urls = urls

    async def disconnect(self, reason: str = "refresh_requested") -> None:
        """Tell every socket to reconnect. They get no more payloads."""
        await self.sender.disconnect(reason)

    def drop_sockets(self) -> None:
        """Cut every socket without a word."""
        self.sender.drop_sockets()

    async def send_event(self, event: Json, *, retry: int = 0) -> Delivery | None:
        """Deliver any event under a fresh event_id, unless the app does not subscribe to it."""
        if self.events is not None and payloads.subscription_of(event) not in self.events:
            return None
        return await self.sender.send("events_api", payloads.callback(self, event), retry)

    def _socket_url(self) -> str:
        return f"ws{self.url.removeprefix('http')}/link/{self.sender.new_ticket()}"

    def _echo(self, change: Change, message: Message | None) -> None:
        listening = self.echo and (self.sender.urls or self.sender.sockets)
        if not (listening and message and message.from_bot) or message.ephemeral:
            return
        if change == "posted":
            [event] = payloads.message_events(self, message)
            self.sender.in_background(self.send_event(event))
        elif change in ("edited", "deleted"):
            event = payloads.change_event(self, message, message.to_wire())
            self.sender.in_background(self.send_event(event))
