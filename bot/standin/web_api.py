"""The HTTP side of Slack: the Web API, response URLs, uploads and downloads."""

import asyncio
import random
import secrets
from collections.abc import Callable

from aiohttp import web

from bot.standin.content import Json
from bot.standin.errors import ApiError
from bot.standin.faults import Fault, RateLimits
from bot.standin.methods import chat, conversations, files, users, views
from bot.standin.methods.request import ApiRequest
from bot.standin.model import ApiCall
from bot.standin.workspace import WorkspaceState

_METHODS = chat.METHODS | conversations.METHODS | files.METHODS | users.METHODS | views.METHODS
_LOGIN_PAGE = "<!DOCTYPE html><title>Slack</title><p>Sign in to see this file.</p>"


class WebApi:
    def __init__(self, workspace: WorkspaceState, socket_url: Callable[[], str], seed: int) -> None:
        self.bot_token = f"xoxb-{secrets.token_hex(12)}"
        self.app_token = f"xapp-{secrets.token_hex(12)}"
        self.calls: list[ApiCall] = []
        self.faults: list[Fault] = []
        self.limits: RateLimits | None = None
        self.page_limit = 1000
        self._workspace = workspace
        self._socket_url = socket_url
        self._dice = random.Random(seed)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._method),
            web.post("/respond/{id}", self._respond),
            web.post("/upload/{id}", self._upload),
            web.get("/files-pri/{id}/{name}", self._download),
        ]

    def request(self, args: Json) -> ApiRequest:
        return ApiRequest(self._workspace, args, self.page_limit)

    async def _method(self, http: web.Request) -> web.Response:
        body = await http.json() if _is_json(http) else await http.post()
        call = ApiCall(http.match_info["method"], {**http.query, **body})
        token = call.args.pop("token", None) or _bearer(http)
        response = await self._serve(http, call, lambda: self._answer(call, token))
        if token == self.bot_token:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self._workspace.scopes))
        return response

    def _answer(self, call: ApiCall, token: str) -> web.Response:
        opens_socket = call.method == "apps.connections.open"
        if not opens_socket and call.method not in _METHODS:
            raise ApiError("unknown_method")
        if token not in (self.bot_token, self.app_token):
            raise ApiError("invalid_auth" if token else "not_authed")
        if opens_socket != (token == self.app_token):
            raise ApiError("not_allowed_token_type")
        if self.limits and (seconds := self.limits.retry_after(call)):
            return _unavailable(call, 429, seconds)
        if opens_socket:
            return web.json_response({"ok": True, "url": self._socket_url()})
        return web.json_response({"ok": True, **_METHODS[call.method](self.request(call.args))})

    async def _respond(self, http: web.Request) -> web.Response:
        call = ApiCall("response_url", await http.json())

        def answer() -> web.Response:
            grant = self._workspace.response_urls.get(http.match_info["id"])
            chat.respond(self.request(call.args), grant)
            return web.Response(text="ok")

        return await self._serve(http, call, answer, refusal_status=404)

    async def _upload(self, http: web.Request) -> web.Response:
        file = self._workspace.files.get(http.match_info["id"])
        if file is None or file.state != "expected":
            raise web.HTTPNotFound
        file.content, file.state = await http.read(), "uploaded"
        return web.Response(text=f"OK - {len(file.content)}")

    async def _download(self, http: web.Request) -> web.Response:
        def answer() -> web.Response:
            # Slack answers a download without the right token with its login page, and a 200.
            if _bearer(http) != self.bot_token or "files:read" not in self._workspace.scopes:
                return web.Response(text=_LOGIN_PAGE, content_type="text/html")
            if file := self._workspace.files.get(http.match_info["id"]):
                return web.Response(body=file.content, content_type=file.mimetype)
            raise ApiError("file_not_found")

        call = ApiCall("download", {"file": http.match_info["id"]})
        return await self._serve(http, call, answer, refusal_status=404)

    async def _serve(
        self,
        http: web.Request,
        call: ApiCall,
        answer: Callable[[], web.Response],
        refusal_status: int = 200,
    ) -> web.Response:
        self.calls.append(call)
        fault = next((f for f in self.faults if f.strikes(call, self._dice)), Fault(call.method))
        if fault.delay:
            await asyncio.sleep(fault.delay)
        if fault.status:
            return _unavailable(call, fault.status, fault.retry_after)
        try:
            if fault.error:
                raise ApiError(fault.error)
            response = answer()
        except ApiError as error:
            call.error, call.detail = error.code, error.detail
            body: Json = {"ok": False, "error": error.code, **error.fields}
            if error.detail:
                body["response_metadata"] = {"messages": [f"[ERROR] {error.detail}"]}
            response = web.json_response(body, status=refusal_status)
        if fault.cut and http.transport:
            http.transport.abort()
        return response


def _is_json(http: web.Request) -> bool:
    return http.content_type == "application/json" and http.can_read_body


def _bearer(http: web.Request) -> str:
    return http.headers.get("Authorization", "").removeprefix("Bearer ")


def _unavailable(call: ApiCall, status: int, retry_after: int) -> web.Response:
    if status != 429:
        call.error = f"http_{status}"
        return web.Response(status=status, text="<h1>Server error</h1>", content_type="text/html")
    call.error = "ratelimited"
    body = {"ok": False, "error": call.error}
    return web.json_response(body, status=status, headers={"Retry-After": str(retry_after)})
