"""Serves the page, a stream of what it should show, and the visitor's actions."""

import asyncio
import contextlib
import json
import socket
from collections.abc import AsyncIterator
from pathlib import Path

from aiohttp import web
from aiohttp.helpers import content_disposition_header
from pydantic import TypeAdapter, ValidationError

from bot.playground import guard
from bot.playground.actions import Action
from bot.playground.snapshot import snapshot
from bot.playground.state import Playground
from bot.standin.errors import NotPossible

MAX_UPLOAD_MB = 25
FRAME_SECONDS = 0.03

_STATIC = Path(__file__).with_name("static")
_SAFE_TO_SHOW = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp"})


@contextlib.asynccontextmanager
async def serve_page(playground: Playground, listener: socket.socket) -> AsyncIterator[guard.Login]:
    site, login = _PlaygroundPages(playground), guard.Login(listener.getsockname()[1])
    # Files travel as base64, a third larger.
    most = MAX_UPLOAD_MB * 2**20 * 4 // 3
    app = web.Application(middlewares=[guard.own_origin_only, login.required], client_max_size=most)
    app.on_response_prepare.append(guard.add_headers)
    app.add_routes(
        [
            web.get("/", site.page),
            web.get("/state/{persona}", site.watch),
            web.post("/act", site.act),
            web.get("/files/{id}", site.file),
            web.static("/static", _STATIC),
        ]
    )
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield login
    finally:
        await runner.cleanup()


class _PlaygroundPages:
    def __init__(self, playground: Playground) -> None:
        self._playground = playground
        self._actions: TypeAdapter[Action] = TypeAdapter(Action)

    async def page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def watch(self, request: web.Request) -> web.StreamResponse:
        persona = request.match_info["persona"]
        if persona not in self._playground.personas:
            raise web.HTTPNotFound
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        self._playground.watchers.add(changed := asyncio.Event())
        try:
            with contextlib.suppress(ConnectionError):
                while True:
                    changed.clear()
                    state = json.dumps(snapshot(self._playground, persona))
                    await response.write(f"data: {state}\n\n".encode())
                    await asyncio.sleep(FRAME_SECONDS)
                    await changed.wait()
        finally:
            self._playground.watchers.discard(changed)
        return response

    async def act(self, request: web.Request) -> web.Response:
        try:
            action = self._actions.validate_json(await request.read())
            return web.json_response(await action.perform(self._playground))
        except web.HTTPRequestEntityTooLarge:
            return _refusal(413, f"The playground takes files of up to {MAX_UPLOAD_MB} MB.")
        except ValidationError as error:
            return _refusal(400, f"That request is malformed: {error.errors()[0]['msg']}.")
        except NotPossible as error:
            return _refusal(409, str(error))

    async def file(self, request: web.Request) -> web.Response:
        file = self._playground.slack.files.get(request.match_info["id"])
        if file is None:
            raise web.HTTPNotFound
        if file.mimetype in _SAFE_TO_SHOW:
            return web.Response(body=file.content, content_type=file.mimetype)
        disposition = content_disposition_header("attachment", filename=file.name)
        return web.Response(body=file.content, headers={"Content-Disposition": disposition})


def _refusal(status: int, reason: str) -> web.Response:
    return web.json_response({"error": reason}, status=status)
