import asyncio
import hashlib
import json
import stat

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import SetupError
from bot.storage import snapshot
from bot.storage.backup import Contents, backup, restore
from bot.storage.connection import connect
from bot.storage.format import claim_format
from bot.storage.private import private_redis
from bot.storage.snapshot import Value, read_keys, write_keys
from kb.added import AddedDocuments
from kb.settings import DocumentSettings
from tests.redis_servers import redis_server
from tests.tools.desk import Desk
from tools.orders.files.uploads import Uploads

NOTICE = "# Horario\n\nAbrimos a las 9 🧴".encode()


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.json"


@pytest.fixture
async def saved(redis, namespace, file):
    """A backup with a paid and a pending refund, from another namespace."""
    source = f"{namespace}-source"
    desk = Desk(redis, source)
    await desk.paid({"comb": 1})
    await desk.request({"mask": 1})
    await AddedDocuments(redis, source).add("hours.md", NOTICE, DocumentSettings(), "U1")
    await backup(redis, source, file)
    return file


async def everything(redis, namespace):
    values = await read_keys(redis, namespace, [""])
    return {name: value for name, value in values.items() if name != "format"}


async def test_a_shop_moves_from_its_private_redis_to_one_with_modules(
    tmp_path, file, modules_redis_url, redis, namespace
):
    with private_redis(tmp_path) as url:
        async with connect(url) as private:
            await claim_format(private, "shop", "plain")
            old = Desk(private, "shop")
            paid, pending = await old.paid({"comb": 1}), await old.request({"mask": 2})
            await AddedDocuments(private, "shop").add("hours.md", NOTICE, DocumentSettings(), "U1")
            await Uploads(private, "shop").add("orders.csv", b"\xff\x00export", "1.0")
            await private.set("shop:cards:refund:r2", "C1 1.5")
            written = await backup(private, "shop", file)

    assert await restore(redis, namespace, file) == written == Contents(2, 1, written.keys)

    await claim_format(redis, namespace, "redis")
    new = Desk(redis, namespace)
    assert await new.ledger.for_order("LLM-1001") == [paid, pending]
    assert (await new.requests.approve("maria", pending.id, pending.version)).result == "done"
    assert (await new.quote({"comb": 1})).reason == "already_refunded"
    assert [each.content for each in await AddedDocuments(redis, namespace).all()] == [NOTICE]
    assert await Uploads(redis, namespace).content("orders.csv") == b"\xff\x00export"
    assert await redis.get(f"{namespace}:cards:refund:r2") == "C1 1.5"


words = st.lists(st.text(max_size=5), min_size=1, max_size=4, unique=True)
scores = st.floats(allow_nan=False, allow_subnormal=False).filter(bool)


@given(words=words, score=scores)
def test_every_kind_of_key_comes_back_equal(redis_url, tmp_path_factory, words, score):
    folder = tmp_path_factory.mktemp("backup")
    source, target = f"{folder.name}[a]", f"{folder.name}[b]"

    async def round_trip():
        async with connect(redis_url) as redis:
            await redis.set(f"{source}:ledger:{words[0]}:s", words[0])
            await redis.hset(f"{source}:kb:h", mapping=dict(zip(words, words[::-1], strict=True)))
            await redis.zadd(f"{source}:ledger:z", dict.fromkeys(words, score))
            await redis.rpush(f"{source}:cards:l", *words, *words)
            await redis.sadd(f"{source}:proof:s", *words)
            await redis.expire(f"{source}:proof:s", 3600)
            await backup(redis, source, folder / "file")
            await restore(redis, target, folder / "file")
            assert await redis.zscore(f"{target}:ledger:z", words[0]) == score
            assert await redis.lrange(f"{target}:cards:l", 0, -1) == words * 2
            assert await redis.ttl(f"{target}:proof:s") > 0
            return await everything(redis, source), await everything(redis, target)

    before, after = asyncio.run(round_trip())
    assert len(after) == 5
    assert after == before


async def test_a_backup_holds_no_conversations_and_is_private(redis, namespace, file):
    await redis.mset({f"{namespace}:checkpoints:C1": "hi", f"{namespace}-demo:ledger:x": "1"})
    assert await backup(redis, namespace, file) == Contents(0, 0, 0)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(file.parent.iterdir()) == [file]


async def test_a_backup_of_a_busy_ledger_is_of_one_instant(redis, namespace, tmp_path):
    keys = [f"{namespace}:ledger:{number}" for number in range(200)]
    await redis.mset(dict.fromkeys(keys, 0))

    async def write():
        for version in range(10**9):
            await redis.mset(dict.fromkeys(keys, version))

    writer = asyncio.create_task(write())
    for number in range(5):
        await backup(redis, namespace, tmp_path / str(number))
    writer.cancel()

    for file in tmp_path.iterdir():
        assert len({str(value) for value in json.loads(file.read_text())["keys"].values()}) == 1


@pytest.mark.parametrize("rounds", [1, 100], ids=["in one step", "in steps"])
async def test_keys_that_come_and_go_agree_with_their_large_indexes(
    redis, namespace, monkeypatch, rounds
):
    monkeypatch.setattr(snapshot, "_MEMBERS_AT_ONCE", 100)
    monkeypatch.setattr(snapshot, "_KEYS_AT_ONCE", 20)
    monkeypatch.setattr(snapshot, "_MOST_ROUNDS", rounds)
    ledger = f"{namespace}:ledger:"

    async def write(numbers, pause):
        for n in numbers:
            async with redis.pipeline() as pipe:
                pipe.set(f"{ledger}entry:{n}", n).delete(f"{ledger}entry:{n - 300}")
                pipe.zadd(f"{ledger}all", {n: n}).zrem(f"{ledger}all", n - 300)
                await pipe.hset(f"{ledger}by", n, n).hdel(f"{ledger}by", n - 300).execute()
            await asyncio.sleep(pause)

    await write(range(300), 0)
    writer = asyncio.create_task(write(range(300, 10**9), 0.005))
    taken = [await read_keys(redis, namespace, ["ledger:"]) for _ in range(5)]
    writer.cancel()
    for values in taken:
        indexes = [values.pop(f"ledger:{name}").parts[::2] for name in ("all", "by")]
        assert indexes == [[value.parts[0] for value in values.values()]] * 2
        assert len(values) == 300


async def test_a_server_that_reports_no_changes_is_backed_up_all_the_same(file):
    with redis_server() as server:
        async with connect(server.url) as redis:
            await Desk(redis, "shop").paid({"comb": 1})
            await redis.execute_command("ACL SETUSER default -client|tracking")
            assert (await backup(redis, "shop", file)).refunds == 1


async def test_a_backup_asks_for_a_few_keys_at_a_time(file):
    with redis_server() as server:
        async with connect(server.url) as redis:
            await redis.mset({f"shop:ledger:entry:{n}": n for n in range(5000)})
            assert (await backup(redis, "shop", file)).refunds == 5000
            assert (await redis.info("commandstats"))["cmdstat_eval"]["calls"] >= 25


async def test_a_backup_never_replaces_a_file(redis, namespace, saved):
    before = saved.read_bytes()
    with pytest.raises(SetupError, match="exists already"):
        await backup(redis, namespace, saved)
    assert saved.read_bytes() == before


@pytest.mark.parametrize("command", [backup, restore])
async def test_a_wrong_path_is_named(redis, namespace, tmp_path, command):
    with pytest.raises(SetupError, match=r"nowhere/file\.json: No such file"):
        await command(redis, namespace, tmp_path / "nowhere" / "file.json")


async def test_restoring_twice_changes_nothing(redis, namespace, saved):
    await restore(redis, namespace, saved)
    once = await everything(redis, namespace)
    await restore(redis, namespace, saved)
    assert await everything(redis, namespace) == once != {}


async def test_an_older_backup_never_undoes_a_decision(redis, namespace, saved):
    await restore(redis, namespace, saved)
    desk = Desk(redis, namespace)
    await desk.requests.deny("maria", "r2", "Opened")
    with pytest.raises(SetupError, match="its own refund ledger"):
        await restore(redis, namespace, saved)
    assert (await desk.ledger.get("r2")).status == "denied"


@pytest.mark.parametrize(
    ("key", "named"), [("ledger:entry:other", "refund ledger"), ("kb:stamps", "documents")]
)
async def test_nothing_is_restored_beside_differing_data(redis, namespace, saved, key, named):
    await redis.hset(f"{namespace}:{key}", "field", "value")
    with pytest.raises(SetupError, match=named):
        await restore(redis, namespace, saved)
    assert list(await everything(redis, namespace)) == [key]


@pytest.mark.parametrize("arrived", ["ledger:other", "kb:b"])
async def test_a_write_that_slips_in_first_stops_the_whole_restore(redis, namespace, arrived):
    await redis.set(f"{namespace}:{arrived}", "new")
    values = dict.fromkeys(["ledger:a", "kb:b"], Value("string", ["old"], -1))
    assert not await write_keys(redis, namespace, values, "ledger:")
    assert await everything(redis, namespace) == {arrived: Value("string", ["new"], -1)}


async def test_a_full_server_takes_nothing(saved):
    with redis_server(options=("--maxmemory", "1")) as server:
        async with connect(server.url) as full:
            with pytest.raises(SetupError, match="maxmemory"):
                await restore(full, "shop", saved)
            assert await full.dbsize() == 0


def sealed(keys):
    checksum = hashlib.sha256(orjson.dumps(keys, option=orjson.OPT_SORT_KEYS)).hexdigest()
    return orjson.dumps({"deskhand_backup": 1, "sha256": checksum, "keys": keys})


FINE = {"ledger:a": ["string", ["1"], -1]}
DAMAGE = {
    "cut short": lambda content: content[:-40],
    "an amount changed": lambda content: content.replace(b"3200", b"9200"),
    "empty": lambda _: b"",
    "binary": lambda _: bytes(range(256)),
    "other JSON": lambda _: b'[{"number": "LLM-1001"}]',
    "deeply nested": lambda _: b"[" * 100_000,
    "a foreign key": lambda _: sealed(FINE | {"format": ["string", ["9"], -1]}),
    "an unknown kind": lambda _: sealed(FINE | {"ledger:b": ["stream", [], -1]}),
    "half a pair": lambda _: sealed(FINE | {"ledger:b": ["hash", ["field"], -1]}),
    "a bad score": lambda _: sealed(FINE | {"ledger:b": ["zset", ["id", "nan"], -1]}),
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_damaged_file_is_refused_whole(redis, namespace, saved, damage):
    saved.write_bytes(DAMAGE[damage](saved.read_bytes()))
    with pytest.raises(SetupError, match="damaged"):
        await restore(redis, namespace, saved)
    assert await redis.keys(f"{namespace}:*") == []


async def test_a_file_that_an_editor_saved_again_still_restores(redis, namespace, saved):
    indented = json.dumps(json.loads(saved.read_bytes()), indent=2, sort_keys=True)
    saved.write_text(indented, encoding="utf-8-sig", newline="\r\n")
    assert (await restore(redis, namespace, saved)).refunds == 2


async def test_a_newer_format_is_refused(redis, namespace, file):
    file.write_text('{"deskhand_backup": 99, "layout": "unknown today"}')
    with pytest.raises(SetupError, match=r"format 99.*Upgrade Deskhand"):
        await restore(redis, namespace, file)


async def test_a_file_in_the_first_format_restores(redis, namespace, file):
    file.write_bytes(sealed(FINE))
    await restore(redis, namespace, file)
    assert await redis.get(f"{namespace}:ledger:a") == "1"
