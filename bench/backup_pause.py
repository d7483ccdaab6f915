"""How long Redis is held up by a backup, and whether the backup is whole.

    python -m bench.backup_pause [--requests 100000] [--rate PER_SECOND]

The ledger holds copies of one paid request, and `--rate` new ones a second arrive meanwhile.
A pause is the longest command or transaction by Redis's own clock.
"""

import argparse
import asyncio
import itertools
import multiprocessing
import tempfile
import time
from pathlib import Path

import orjson
from redis import Redis

from bot.storage.backup import backup, restore
from bot.storage.connection import connect
from tests.redis_servers import redis_server
from tests.tools.desk import Desk

LEDGER = "shop:ledger:"


def add(pipe, entry, number):
    """The keys that the ledger writes for a request."""
    id, score = f"request{number}", 1.8e9 + number * 1.001
    pipe.set(f"{LEDGER}entry:{id}", entry)
    pipe.hset(f"{LEDGER}order:{number}", id, 4)
    pipe.zadd(f"{LEDGER}user:U{number // 2}", {id: score})
    pipe.zadd(f"{LEDGER}all", {id: score})


def keep_adding(url, entry, first, rate):
    with Redis.from_url(url) as redis:
        for number in itertools.count(first):
            add(pipe := redis.pipeline(), entry, number)
            pipe.execute()
            time.sleep(1 / rate)


async def measure(url, file, requests, rate):
    async with connect(url) as redis:
        paid = await Desk(redis, "sample").paid({"comb": 1})
        entry = await redis.get(f"sample:ledger:entry:{paid.id}")
        for start in range(0, requests, 1000):
            async with redis.pipeline() as pipe:
                for number in range(start, min(start + 1000, requests)):
                    add(pipe, entry, number)
                await pipe.execute()
        writer = multiprocessing.Process(target=keep_adding, args=(url, entry, requests, rate))
        if rate:
            writer.start()
        await redis.config_set("latency-monitor-threshold", 1)
        started = time.monotonic()
        try:
            contents = await backup(redis, "shop", file)
        finally:
            if rate:
                writer.kill()
        took = time.monotonic() - started
        pause = max(
            (event[3] for event in await redis.execute_command("LATENCY LATEST")), default=0
        )
        print(f"{contents}; {took:.1f} s; Redis's longest pause {pause} ms")
        listed = orjson.loads(file.read_bytes())["keys"]["ledger:all"][1]
        assert len(listed) // 2 == contents.refunds >= requests
        await redis.flushall()
        assert await restore(redis, "shop", file) == contents


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--rate", type=float, default=0)
    options = parser.parse_args()
    with redis_server() as server, tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(server.url, Path(folder, "backup"), options.requests, options.rate))


if __name__ == "__main__":
    main()
