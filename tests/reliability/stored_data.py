"""Keeps a desk's Redis and Slack in a file, with a pending refund and an open conversation.

`python -m tests.reliability.stored_data` writes stored/format-N for the current format.
Those folders are never rewritten: every later version must open and finish them.
"""

import asyncio
import base64
import json
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

from redis import Redis

from bot.standin.slack import SlackStandIn
from bot.storage.format import FORMAT_VERSION
from tests.desk import Harness
from tests.redis_servers import redis_server

STORED = Path(__file__).with_name("stored")
SAVERS = ("plain", "redis")
# No return window, so that the open request stands whatever the date.
_POLICY = "---\nkind: policy\nreturns:\n  final_sale: [gift card]\n---\n\nWe take goods back.\n"
_ORDERS = [
    {"number": number, "name": name, "email": email, "placed_at": "2025-03-03"}
    | {"status": "delivered", "currency": "USD"}
    | {"items": [{"name": item, "quantity": 1, "price": price}]}
    for number, name, email, item, price in (
        ("ST-1001", "Jordan Lee", "jordan@example.com", "Copper Kettle", "32.00"),
        ("ST-1002", "Sam Rivera", "sam@example.com", "Linen Apron", "18.50"),
    )
]
_READERS = {
    "string": ("SET", lambda redis, key: [redis.get(key)]),
    "ReJSON-RL": ("JSON.SET", lambda redis, key: [b"$", redis.execute_command("JSON.GET", key)]),
    "list": ("RPUSH", lambda redis, key: redis.lrange(key, 0, -1)),
    "set": ("SADD", lambda redis, key: sorted(redis.smembers(key))),
    "hash": ("HSET", lambda redis, key: [p for pair in redis.hgetall(key).items() for p in pair]),
    "zset": (
        "ZADD",
        lambda redis, key: [
            part
            for member, score in redis.zrange(key, 0, -1, withscores=True)
            for part in (repr(score).encode(), member)
        ],
    ),
}


def stored_harness(slack, shop, redis_url):
    """With ids that stay the same whatever the stand-in would choose."""
    harness = Harness(slack, shop, redis_url, "deskhand")
    harness.jordan = slack.add_user("Jordan", id="U0JORDAN")
    harness.sam = slack.add_user("Sam", id="U0SAM")
    harness.support = slack.add_channel("help", [harness.jordan, harness.sam], id="C0HELP")
    harness.managers = slack.add_channel("cards", [harness.maya], private=True, id="C0CARDS")
    harness.settings |= {"support_channels": "help", "managers_channel": "cards"}
    return harness


def load(file, slack, redis_url):
    stored = json.loads(file.read_text("utf-8"))
    with Redis.from_url(redis_url) as redis:
        for key, (command, parts, ttl) in stored["redis"].items():
            values = [p if isinstance(p, str) else base64.b64decode(p["base64"]) for p in parts]
            redis.execute_command(command, key, *values)
            if ttl > 0:
                redis.expire(key, ttl)
    for user in list(slack.users.values()):
        if user is not slack.bot:
            slack.dm(user)
    for message in stored["slack"]:
        channel, user = slack.channels[message.pop("channel")], slack.users[message.pop("user")]
        message["only_for"] = slack.users.get(message.get("only_for"))
        with patch.object(slack, "new_ts", return_value=message.pop("ts")):
            slack.post(channel, user, **message)


def dump(harness, redis_url):
    messages = [
        {"channel": message.channel.id, "user": message.user.id}
        | {f: getattr(message, f) for f in ("ts", "thread_ts", "text", "blocks", "metadata")}
        | {"only_for": message.only_for and message.only_for.id}
        for message in harness.slack.messages
        if not message.deleted and message.channel != harness.slack.dm(harness.olu)
    ]
    return {"redis": dict(_dump_redis(redis_url)), "slack": messages}


def _dump_redis(redis_url):
    """As the commands that would write it, which any server takes. pydocket only wakes workers."""
    with Redis.from_url(redis_url) as redis:
        for key in sorted(key.decode() for key in redis.scan_iter() if b":docket" not in key):
            command, read = _READERS[redis.type(key).decode()]
            yield key, (command, list(map(_as_text, read(redis, key))), redis.ttl(key))


def _as_text(value):
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}


async def _record(shop, saver):
    with redis_server(modules=saver == "redis") as server:
        async with SlackStandIn() as slack:
            harness = await stored_harness(slack, shop, server.url).start()
            await harness.request_refund("ST-1001")
            await harness.chat(harness.sam).say("I want to return order ST-1002, sam@example.com")
            await harness.stop()
        return dump(harness, server.url)


def write(folder, files, record):
    """The shop's files, and for each saver what `record(shop, saver)` makes of a copy of them."""
    folder.mkdir(parents=True)
    for name, text in files.items():
        (path := folder / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    for saver in SAVERS:
        with tempfile.TemporaryDirectory() as scratch:
            shop = shutil.copytree(folder / "shop", Path(scratch) / "shop")
            recorded = asyncio.run(record(shop, saver))
        (folder / f"{saver}.json").write_text(json.dumps(recorded) + "\n", "utf-8")


def shop_files(orders):
    return {
        "deskhand.toml": 'name = "Stored Shop"\n',  # without one, the data belongs to a folder
        "docs/returns-policy.md": _POLICY,
        "orders/orders.json": json.dumps(orders, indent=1) + "\n",
    }


if __name__ == "__main__":
    write(STORED / f"format-{FORMAT_VERSION}", shop_files(_ORDERS), _record)
