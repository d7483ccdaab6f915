import asyncio
import re
import signal
from pathlib import Path

import pytest
from redis import exceptions

from agent.checkpoints import pool
from agent.checkpoints.format import format_key
from bot.errors import SetupError
from bot.storage.connection import check_redis, connect, redis_cautions
from bot.storage.format import FORMAT_VERSION, claim_format
from tests.redis_servers import DURABLE, free_port, redis_server


async def test_more_simultaneous_commands_than_connections_all_run(redis_url, namespace):
    async with connect(redis_url) as redis:
        counts = await asyncio.gather(*(redis.incr(f"{namespace}:count") for _ in range(300)))
    assert sorted(counts) == list(range(1, 301))


@pytest.mark.parametrize("steps", range(1, 12))
async def test_a_cancellation_is_never_swallowed_by_a_command(redis, steps):
    async def poll():
        for _ in range(200):
            await redis.ping()

    await redis.ping()
    task = asyncio.create_task(poll())
    for _ in range(steps):
        await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


@pytest.mark.parametrize("size", [1, 30_000_000], ids=["reading", "writing"])
async def test_a_frozen_server_times_out_and_its_late_reply_is_discarded(monkeypatch, size):
    monkeypatch.setattr(pool, "TIMEOUT_SECONDS", 1)
    with redis_server() as server:
        async with connect(server.url) as redis:
            await redis.ping()
            server.process.send_signal(signal.SIGSTOP)
            with pytest.raises(exceptions.TimeoutError):
                await redis.echo("x" * size)
            server.process.send_signal(signal.SIGCONT)
            assert await redis.echo("next") == "next"


@pytest.mark.parametrize("url", ["localhost:6379", "http://host", "redis://host:hunter2", ""])
def test_a_malformed_url_names_the_setting_and_not_its_value(url):
    with pytest.raises(SetupError, match="REDIS_URL") as refusal:
        connect(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--maxmemory-policy", "allkeys-lru"), "may evict the refund ledger"),
        (("--requirepass", "right"), "user name or password"),
        (("--cluster-enabled", "yes", "--cluster-port", str(free_port())), "Cluster"),
    ],
    ids=["eviction", "password", "cluster"],
)
async def test_an_unfit_server_is_named_with_its_cause(options, cause):
    with redis_server(options=options) as server:
        async with connect(server.url) as redis:
            [problem] = await check_redis(redis)
    assert cause in problem
    assert "REDIS_URL" in problem


async def test_a_replica_is_refused():
    with redis_server() as primary:
        options = ("--replicaof", "127.0.0.1", str(primary.port))
        with redis_server(options=options) as replica:
            async with connect(replica.url) as redis:
                [problem] = await check_redis(redis)
    assert "replica" in problem


async def test_a_server_that_is_down_is_a_problem_until_it_is_back():
    with redis_server(options=DURABLE) as server:
        async with connect(server.url) as redis:
            server.kill()
            [problem] = await check_redis(redis)
            server.start()
            assert await check_redis(redis) == []
    assert "does not answer" in problem


async def test_a_managed_servers_usual_settings_are_cautions_not_refusals():
    with redis_server(options=("--maxmemory-policy", "volatile-lru")) as server:
        async with connect(server.url) as redis:
            assert await check_redis(redis) == []
            no_log, eviction = await redis_cautions(redis)
    assert "appendonly yes" in no_log
    assert "volatile-lru" in eviction


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), None),
        (("--appendfsync", "everysec"), "does not sync every write"),
        (("--appendfsync", "no"), "does not sync every write"),
        (("--no-appendfsync-on-rewrite", "yes"), "does not sync every write"),
        (("--rename-command", "CONFIG", ""), "does not show"),
    ],
)
async def test_a_server_that_may_lose_its_last_writes_is_a_caution(options, words):
    with redis_server(options=(*DURABLE, *options)) as server:
        async with connect(server.url) as redis:
            cautions = await redis_cautions(redis)
    assert [words in caution for caution in cautions] == ([True] if words else [])


def test_compose_names_an_exact_redis():
    compose = (Path(__file__).parents[2] / "docker-compose.yml").read_text()
    assert re.search(r"image: redis:\d+\.\d+\.\d+\n", compose)


async def test_the_first_start_records_the_format_and_saver(redis, namespace):
    for saver in (None, "plain", "plain", None):
        await claim_format(redis, namespace, saver)
    assert await redis.hgetall(format_key(namespace)) == {
        "version": str(FORMAT_VERSION),
        "saver": "plain",
    }


async def test_a_newer_format_is_refused_and_left_as_it_is(redis, namespace):
    newer = {"version": str(FORMAT_VERSION + 1)}
    await redis.hset(format_key(namespace), mapping=newer)
    with pytest.raises(SetupError, match="Upgrade Deskhand"):
        await claim_format(redis, namespace, "plain")
    assert await redis.hgetall(format_key(namespace)) == newer
