"""The Socket Mode connection, rebuilt whenever it does not mend itself."""

import asyncio
import contextlib
import logging

import orjson
import structlog
from aiohttp import ClientWebSocketResponse, WSMessage
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from bot.errors import SetupError
from bot.slack.api import SlackApi, SlackRefused, SlackUnreachable

log = structlog.get_logger()

_CONNECT_SECONDS = 15
_CHECK_SECONDS = 0.5
_CHECKS_BEFORE_REBUILDING = 3
_LONGEST_PAUSE = 10.0


class Socket:
    def __init__(self, app: AsyncApp, api: SlackApi, app_token: str) -> None:
        self._app = app
        self._api = api
        self._token = app_token
        self._handler: AsyncSocketModeHandler | None = None
        self._dismissed: ClientWebSocketResponse | None = None

    async def is_connected(self) -> bool:
        if self._handler is None or self._handler.client.current_session is self._dismissed:
            return False
        return await self._handler.client.is_connected()

    async def open(self) -> None:
        """The first connection. A wrong token stops the start."""
        try:
            await self._connect()
        except SlackRefused as refusal:
            raise SetupError(
                f"SLACK_APP_TOKEN: Slack answered {refusal}; make an app-level token with the "
                "connections:write scope."
            ) from None
        except (SlackUnreachable, TimeoutError):
            raise SetupError("SLACK_API_URL: Slack's socket cannot be reached.") from None

    async def keep_open(self) -> None:
        down = 0
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            down = 0 if await self.is_connected() else down + 1
            if down >= _CHECKS_BEFORE_REBUILDING:
                try:
                    await self._connect()
                except (SlackRefused, SlackUnreachable, TimeoutError) as error:
                    log.warning("Slack's socket is down", cause=type(error).__name__)
                    await asyncio.sleep(min(down / 4, _LONGEST_PAUSE))

    async def close(self) -> None:
        if handler := self._handler:
            self._handler = None
            with contextlib.suppress(Exception):
                await asyncio.wait_for(handler.close_async(), 2)  # type: ignore[no-untyped-call]

    async def _connect(self) -> None:
        await self.close()
        opened = await self._api.read("apps.connections.open", app_token=self._token)
        # The SDK logs whole payloads with its errors, and those hold customers' words.
        silent = logging.Logger("slack_socket", logging.CRITICAL)
        self._handler = AsyncSocketModeHandler(self._app, self._token, silent, self._api.client)
        self._handler.client.wss_uri = opened["url"]
        self._handler.client.on_message_listeners.append(self._note_dismissal)
        async with asyncio.timeout(_CONNECT_SECONDS):
            await self._handler.connect_async()  # type: ignore[no-untyped-call]

    async def _note_dismissal(self, frame: WSMessage) -> None:
        """If its successor fails to open, the SDK goes on calling a dismissed socket connected."""
        maybe = '"disconnect"' in frame.data
        if maybe and self._handler and orjson.loads(frame.data).get("type") == "disconnect":
            self._dismissed = self._handler.client.current_session
