"""Drains lanes: at once on the replica that filled them, otherwise on whichever pydocket wakes."""

import asyncio
import contextlib
import secrets
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import timedelta
from typing import Any, Protocol

import structlog
from docket import Docket, Perpetual, Retry, Worker
from redis.exceptions import ConnectionError as RedisGone
from redis.exceptions import RedisError
from redis.exceptions import TimeoutError as RedisSlow

from bot.queue.lanes import HELD, Batch, Lanes, Lease, Payload
from tools.lease import LEASE_SECONDS, LeaseLost

log = structlog.get_logger()

_FAILURES_BEFORE_GIVING_UP = 3
_SWEEP_SECONDS = 1.0
_SHUTDOWN_SECONDS = 25.0

LANES_AT_ONCE = 512
# A quarter of the Redis connections, which the acks and the renewal of leases need too.
REQUESTS_AT_ONCE = 16
_BACKLOG_WAKES = 100
_REQUESTS, _CARDS, _OTHERS = "refund:", "out:refund:", ""


class Later(Exception):
    """The first entry cannot be done now, through no fault of its own."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class Handler(Protocol):
    # How often workers may take up one entry. This stops one that kills its worker.
    patience: int

    async def handle(self, lease: Lease) -> None:
        """Do the lane's first entries and commit them."""

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        """Commit the first entry as failed, telling whoever is waiting for it."""


class Workers:
    def __init__(self, lanes: Lanes, redis_url: str, namespace: str) -> None:
        self.lanes = lanes
        self._docket = Docket(f"{namespace}:docket", redis_url, execution_ttl=timedelta(0))
        self._handlers: dict[str, Handler] = {}
        self._sweeps: list[Callable[[], Awaitable[None]]] = [self._wake_stranded]
        self._held: dict[asyncio.Task[None], Lease] = {}
        self._capacity = Capacity()
        self._stopping = False

    def serve(self, kind: str, handler: Handler) -> None:
        """Give the lanes named `kind:...` to a handler."""
        self._handlers[kind] = handler

    def sweep_with(self, sweep: Callable[[], Awaitable[None]]) -> None:
        """Run a search for dropped work every second on every replica, whatever its clock says."""
        self._sweeps.append(sweep)

    def repeat(self, chore: Callable[[], Awaitable[None]], *, seconds: float) -> None:
        """Run a chore regularly on one replica."""
        schedule = Perpetual(every=timedelta(seconds=seconds), automatic=True)

        async def task(_schedule: Perpetual = schedule) -> None:
            await chore()

        task.__name__ = chore.__name__
        self._docket.register(task)

    async def push(self, batch: Batch, *, under: Lease | None = None) -> None:
        claim = all(self._takes(lane) for lane, _, _ in batch.entries)
        self._start(await self.lanes.push(batch, claim=claim, under=under))

    async def route(self, route: Payload, *, at_once: bool = True) -> None:
        self._start(await self.lanes.route(route, claim=at_once and self._takes(route["lane"])))

    async def commit(self, lease: Lease, batch: Batch, count: int = 1) -> None:
        self._start(await self.lanes.commit(lease, count, batch))

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Work until the block ends, then finish what is under way."""
        retry = Retry(attempts=3, delay=timedelta(seconds=1))

        async def wake(lane: str, _retry: Retry = retry) -> None:
            if self._takes(lane):
                self._start(await self.lanes.claim(lane))

        self._docket.register(wake)
        async with (
            self._docket,
            background(keep_running(self._renew, LEASE_SECONDS / 4)),
            background(keep_running(self._run_docket, 1)),
            background(*(keep_running(sweep, _SWEEP_SECONDS) for sweep in self._sweeps)),
        ):
            try:
                yield
            finally:
                await self._finish()

    async def _run_docket(self) -> None:
        async with Worker(
            self._docket,
            name=secrets.token_hex(6),
            concurrency=32,
            redelivery_timeout=timedelta(seconds=LEASE_SECONDS),
            reconnection_delay=timedelta(seconds=1),
        ) as worker:
            await worker.run_forever()

    def _takes(self, lane: str) -> bool:
        return not self._stopping and self._capacity.fits(lane)

    def _start(self, leases: list[Lease]) -> None:
        for lease in leases:
            task = asyncio.create_task(self._drain(lease))
            self._held[task] = lease
            self._capacity.enter(lease.lane)
            task.add_done_callback(lambda done: self._capacity.leave(self._held.pop(done).lane))

    async def _drain(self, lease: Lease) -> None:
        HELD.set(lease)
        structlog.contextvars.bind_contextvars(thread=lease.lane.partition(":")[2])
        handler = self._handlers[lease.lane.partition(":")[0]]
        try:
            while lease.entries:
                async with self._capacity.turn(lease):
                    await self._do_first(handler, lease)
        except (LeaseLost, RedisError) as error:
            # The lease runs out, and a sweep hands the lane to the next worker.
            log.warning("lane left for another worker", cause=type(error).__name__)
        except Exception:
            log.exception("lane could not be set aside")

    async def _do_first(self, handler: Handler, lease: Lease) -> None:
        cause = "too many attempts"
        for failure in range(_FAILURES_BEFORE_GIVING_UP):
            if lease.attempt > handler.patience:
                break
            try:
                return await handler.handle(lease)
            except Later as later:
                return await self.lanes.release(lease, later.seconds)
            except (LeaseLost, RedisError):
                raise
            except Exception as error:
                # The search library wraps a lost connection, which is no fault of the entry's.
                if isinstance(error.__cause__, RedisGone | RedisSlow):
                    raise error.__cause__ from None
                log.exception("entry failed")
                cause = getattr(error, "error", "") or type(error).__name__
                lease.attempt += 1
                await asyncio.sleep(0.25 * 2**failure)
        reference = secrets.token_hex(3).upper()
        log.error("entry set aside", reference=reference, cause=cause)
        return await handler.give_up(lease, reference, cause)

    async def _renew(self) -> None:
        if self._held:
            await self.lanes.renew(self._held.values())

    async def _wake_stranded(self) -> None:
        # No task key: a wake that died with its replica must not block the next one.
        for lane in () if self._stopping else self._capacity.choose(await self.lanes.stranded()):
            await self._docket.add("wake")(lane)

    async def _finish(self) -> None:
        self._stopping = True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SHUTDOWN_SECONDS):
                while self._held:
                    await asyncio.wait(list(self._held))
        for task in list(self._held):
            task.cancel()


async def keep_running(step: Callable[[], Awaitable[object]], pause: float) -> None:
    """Repeat a step for ever. A failure, such as Redis being away, only skips that round."""
    while True:
        try:
            await step()
        except RedisError as error:
            log.warning("Redis is not answering", cause=type(error).__name__)
        except Exception:
            log.exception("background step failed")
        await asyncio.sleep(pause)


@contextlib.asynccontextmanager
async def background(*jobs: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run jobs for as long as the block lasts."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        yield
    finally:
        # Libraries below can swallow a cancellation that lands in their own time-outs.
        while pending := [task for task in tasks if not task.done()]:
            for task in pending:
                task.cancel()
            await asyncio.wait(pending, timeout=2)


class Capacity:
    """Requests, their cards and all other lanes each have `LANES_AT_ONCE` places of their own.

    One batch may overfill a share, which then takes nothing until it has drained.
    """

    def __init__(self) -> None:
        self._held: Counter[str] = Counter()
        self._lines: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(REQUESTS_AT_ONCE)
        )

    def fits(self, lane: str) -> bool:
        return self._held[_share(lane)] < LANES_AT_ONCE

    def enter(self, lane: str) -> None:
        self._held[_share(lane)] += 1

    def leave(self, lane: str) -> None:
        self._held[_share(lane)] -= 1

    def choose(self, waiting: Iterable[str]) -> list[str]:
        """The lanes to wake: customers' first, and so few others that the next sweep is soon."""
        lanes: dict[str, list[str]] = {_OTHERS: [], _REQUESTS: [], _CARDS: []}
        for lane in waiting:
            share = _share(lane)
            free = LANES_AT_ONCE - self._held[share]
            if len(lanes[share]) < (free if share == _OTHERS else min(free, _BACKLOG_WAKES)):
                lanes[share].append(lane)
        return [lane for chosen in lanes.values() for lane in chosen]

    def turn(self, lease: Lease) -> AbstractAsyncContextManager[None]:
        """Requests wait in a line for each kind of job, so a click is not behind a sweep."""
        if _share(lease.lane) != _REQUESTS:
            return nullcontext()
        return self._lines[lease.entries[0].payload.get("kind", "")]


def _share(lane: str) -> str:
    return next(share for share in (_REQUESTS, _CARDS, _OTHERS) if lane.startswith(share))
