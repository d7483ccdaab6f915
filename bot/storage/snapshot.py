"""Reads and writes groups of Redis keys at one instant, as text that any server accepts.

Reading does not hold Redis up. Keys are copied a few at a time while Redis reports which ones
change, and those are read again in one transaction, until nothing else has changed beside them.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import orjson
from redis.asyncio import Redis

from bot.storage.changes import ChangedKeys, ChangesUnknown, changed_keys

# The large ledger of an old shop takes longer than the client's usual time-out allows.
PATIENCE_SECONDS = 300
_KEYS_AT_ONCE = 200
_MEMBERS_AT_ONCE = 2000
# Rounds in which a large key is still read in pages, in the hope that it stands still meanwhile.
_GENTLE_ROUNDS = 5
_MOST_ROUNDS = 100
_PAGED = ("hash", "zset")

_ROW = """#!lua flags=no-writes
local readers = {
  none = function(key) return {} end,
  string = function(key) return {redis.call('GET', key)} end,
  hash = function(key) return redis.call('HGETALL', key) end,
  set = function(key) return redis.call('SMEMBERS', key) end,
  list = function(key) return redis.call('LRANGE', key, 0, -1) end,
  zset = function(key) return redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') end,
}
local counters = {hash = 'HLEN', zset = 'ZCARD'}
local function row(key, most)
  local kind = redis.call('TYPE', key).ok
  if not readers[kind] then error({err = key .. ' is a ' .. kind}) end
  local large = most and counters[kind] and redis.call(counters[kind], key) > most
  return {key, kind, large and {} or readers[kind](key), redis.call('PEXPIRETIME', key)}
end
local rows = {}
"""
# A hash or sorted set with more than ARGV[1] members is left empty.
_READ_SOME = f"""{_ROW}
for n, key in ipairs(KEYS) do rows[n] = row(key, tonumber(ARGV[1])) end
return rows
"""
_READ_ALL = f"""{_ROW}
local cursor = '0'
repeat
  local page = redis.call('SCAN', cursor, 'MATCH', ARGV[1], 'COUNT', 10000)
  cursor = page[1]
  for _, key in ipairs(page[2]) do
    for n = 2, #ARGV do
      if key:sub(1, #ARGV[n]) == ARGV[n] then rows[#rows + 1] = row(key) end
    end
  end
until cursor == '0'
return rows
"""

# With a shebang, a full or read-only server refuses the script before its first write.
_WRITE = """#!lua
local rows = cjson.decode(ARGV[1])
if ARGV[2] ~= '' then
  local cursor = '0'
  repeat
    local page = redis.call('SCAN', cursor, 'MATCH', ARGV[2], 'COUNT', 10000)
    if #page[2] > 0 then return 0 end
    cursor = page[1]
  until cursor == '0'
end
for _, row in ipairs(rows) do
  if redis.call('EXISTS', row[1]) == 1 then return 0 end
end
local adders = {string = 'SET', set = 'SADD', list = 'RPUSH'}
for _, row in ipairs(rows) do
  local key, kind, parts = row[1], row[2], row[3]
  if kind == 'hash' then
    for n = 1, #parts, 2 do redis.call('HSET', key, parts[n], parts[n + 1]) end
  elseif kind == 'zset' then
    for n = 1, #parts, 2 do redis.call('ZADD', key, parts[n + 1], parts[n]) end
  else
    for _, part in ipairs(parts) do redis.call(adders[kind], key, part) end
  end
  if row[4] ~= '-1' then redis.call('PEXPIREAT', key, row[4]) end
end
return 1
"""


class Value(NamedTuple):
    kind: Literal["string", "hash", "set", "list", "zset"]
    parts: list[str]
    """A hash's fields and values, or a sorted set's members and scores, take turns."""
    expires_at: int
    """Milliseconds since the epoch, or -1 for never."""


async def read_keys(redis: Redis, namespace: str, areas: Sequence[str]) -> dict[str, Value]:
    """Every key that starts with one of `areas`, by its name without the namespace."""
    prefix = f"{namespace}:"
    starts = tuple(prefix + area for area in areas)
    try:
        async with changed_keys(redis, starts) as changes:
            values = await _read_in_steps(redis, _under(prefix), starts, changes)
    except ChangesUnknown:  # then only a pause gives one instant
        values = _values(await _patiently(redis, _READ_ALL, _under(prefix), *starts))
    return {
        key.removeprefix(prefix): Value(kind, _comparable(kind, parts), expires_at)
        for key, (kind, parts, expires_at) in sorted(values.items())
        if parts
    }


async def _read_in_steps(
    redis: Redis, pattern: str, starts: tuple[str, ...], changes: ChangedKeys
) -> dict[str, Value]:
    found = redis.scan_iter(pattern, count=_MEMBERS_AT_ONCE)
    stale = {key async for key in found if key.startswith(starts)}
    values: dict[str, Value] = {}
    large: dict[str, str] = {}  # the kind of each key that the script leaves empty
    times_changed: Counter[str] = Counter()
    for attempt in range(_MOST_ROUNDS):
        keys = sorted(stale)
        split = len(keys) - _KEYS_AT_ONCE if len(keys) > _MEMBERS_AT_ONCE else 0
        early, last = keys[:split], keys[split:]
        for start in range(0, len(early), _KEYS_AT_ONCE):
            values |= await _read_together(redis, early[start : start + _KEYS_AT_ONCE], {})
        whole = {key: large[key] for key in last if key in large and attempt >= _GENTLE_ROUNDS}
        # Listening beside it leaves the least time for a change that only seems to come before it.
        listening = asyncio.create_task(changes.until_published())
        try:
            read = await _read_together(redis, last, whole, changes.channel)
            changed = await listening
        finally:
            listening.cancel()
        values |= read
        paged = {k: v.kind for k in keys if (v := values[k]).kind in _PAGED and not v.parts}
        if not paged and changed <= read.keys():
            return values
        for key, kind in paged.items():
            values[key] = values[key]._replace(parts=await _read_in_pages(redis, key, kind))
        large |= paged
        await redis.publish(changes.channel, "")
        changed |= await changes.until_published()
        # A key that never stands still can only be caught by the transaction, so it stays there.
        times_changed.update(changed)
        busy = {key for key, times in times_changed.items() if times > 1}
        stale = changed | (busy - large.keys())
    raise ChangesUnknown


async def _read_together(
    redis: Redis, keys: Collection[str], whole: Mapping[str, str], channel: str = ""
) -> dict[str, Value]:
    """Of the large keys, only the `whole` ones are read: outside the script, which is slower."""
    async with redis.pipeline() as pipe:
        pipe.eval(_READ_SOME, len(keys), *keys, _MEMBERS_AT_ONCE)
        for key, kind in whole.items():
            if kind == "hash":
                pipe.hgetall(key)
            else:
                pipe.zrange(key, 0, -1, withscores=True)
        if channel:
            pipe.publish(channel, "")
        rows, *members = await pipe.execute()
    values = _values(rows)
    for key, pairs in zip(whole, members, strict=False):
        values[key] = values[key]._replace(parts=_flat(dict(pairs)))
    return values


async def _read_in_pages(redis: Redis, key: str, kind: str) -> list[str]:
    scan = redis.hscan_iter if kind == "hash" else redis.zscan_iter
    return _flat({name: value async for name, value in scan(key, count=_MEMBERS_AT_ONCE)})


def _flat(pairs: Mapping[Any, Any]) -> list[str]:
    return [str(part) for pair in pairs.items() for part in pair]


def _values(rows: list[Any]) -> dict[str, Value]:
    return {key: Value(*rest) for key, *rest in rows}


async def write_keys(
    redis: Redis, namespace: str, values: Mapping[str, Value], empty_area: str | None
) -> bool:
    """Writes all, or nothing if one of the keys exists or `empty_area` is not empty."""
    rows = [
        (f"{namespace}:{name}", value.kind, value.parts, str(value.expires_at))
        for name, value in values.items()
    ]
    pattern = _under(f"{namespace}:{empty_area}") if empty_area else ""
    return bool(await _patiently(redis, _WRITE, orjson.dumps(rows), pattern))


async def _patiently(redis: Redis, script: str, *arguments: str | bytes) -> Any:
    pool = redis.connection_pool
    connection = pool.connection_class(
        **{**pool.connection_kwargs, "socket_timeout": PATIENCE_SECONDS}
    )
    try:
        await connection.send_command("EVAL", script, 0, *arguments)
        return await connection.read_response()
    finally:
        await connection.disconnect()


def _comparable(kind: str, parts: list[str]) -> list[str]:
    """Servers differ in the order of fields, and in how they print a score."""
    if kind == "set":
        return sorted(parts)
    if kind not in ("hash", "zset"):
        return parts
    seconds = parts[1::2] if kind == "hash" else [repr(float(score)) for score in parts[1::2]]
    return [part for pair in sorted(zip(parts[::2], seconds, strict=True)) for part in pair]


def _under(prefix: str) -> str:
    return re.sub(r"[^\w:]", r"\\\g<0>", prefix) + "*"
