"""The server's HTTP side: Slack's requests, health checks and Prometheus metrics."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import structlog
from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request

from bot.errors import SetupError
from bot.listeners.clicks import STORE_ERRORS
from bot.server.service import SlackService

log = structlog.get_logger()


class _Health:
    def __init__(self, service: SlackService) -> None:
        self._service = service

    async def parts(self) -> dict[str, bool]:
        try:
            async with asyncio.timeout(2):
                redis = bool(await self._service.bot.desk.redis.ping())
        except STORE_ERRORS:
            redis = False
        return {"slack": await self._service.is_listening(), "redis": redis}

    async def report(self, request: web.Request) -> web.Response:
        parts = await self.parts()
        return web.json_response(parts, status=200 if all(parts.values()) else 503)


class _Metrics:
    def __init__(self, service: SlackService, health: _Health) -> None:
        self._bot, self._health = service.bot, health
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        common: dict[str, Any] = {"namespace": "deskhand", "registry": registry}
        self._turns = Histogram("turn_seconds", "Time in the graph", ["intent"], **common)
        self._calls = Counter("model_calls", "Model calls", ["task", "outcome"], **common)
        self._tokens = Counter("model_tokens", "Model tokens, in and out", **common)
        self._dropped = Counter("dropped_sentences", "Stopped by the grounding check", **common)
        self._up = Gauge("up", "Whether a part is connected", ["part"], **common)
        self._waiting = Gauge("waiting", "Unfinished work on all replicas", ["kind"], **common)
        service.bot.desk.trace_listeners.append(self._count)

    def _count(self, trace: dict[str, Any]) -> None:
        log.info("turn", intent=trace["intent"], ms=trace["ms"])
        self._turns.labels(trace["intent"]).observe(trace["ms"] / 1000)
        self._dropped.inc(len(trace["dropped"]))
        for call in trace["calls"]:
            self._calls.labels(call["task"], call["outcome"]).inc()
            self._tokens.inc(call["tokens_in"] + call["tokens_out"])

    async def report(self, request: web.Request) -> web.Response:
        bot, parts = self._bot, await self._health.parts()
        for part, is_up in parts.items():
            self._up.labels(part).set(is_up)
        if parts["redis"]:
            redis = bot.desk.redis
            self._waiting.labels("lanes").set(await bot.workers.lanes.busy())
            self._waiting.labels("handoffs").set(await redis.zcard(bot.key("handoffs")))
            self._waiting.labels("refunds").set(await redis.zcard(bot.key("ledger", "open")))
            self._waiting.labels("set_aside").set(await redis.hlen(bot.alerts.aside_key))
        headers = {"Content-Type": CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=generate_latest(self._registry), headers=headers)


@asynccontextmanager
async def serve_http(service: SlackService, host: str, port: int) -> AsyncIterator[int]:
    """Gives the port, which the system chooses if it is 0."""

    async def slack_request(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError):
            raise web.HTTPBadRequest from None
        return await to_aiohttp_response(await service.app.async_dispatch(parsed))

    health, app = _Health(service), web.Application()
    app.router.add_get("/healthz", health.report)
    app.router.add_get("/readyz", health.report)
    app.router.add_get("/metrics", _Metrics(service, health).report)
    # Without the secret, nothing could tell Slack's requests from anyone else's.
    if service.bot.desk.settings.slack_signing_secret:
        app.router.add_post("/slack/events", slack_request)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=3)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            raise SetupError(f"--port: cannot listen on {host}:{port}: {error.strerror}.") from None
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
