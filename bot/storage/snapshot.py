"""Reads and writes groups of Redis keys at one instant, as text that any server accepts."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import orjson
from redis.asyncio import Redis

# The large ledger of an old shop takes longer than the client's usual time-out allows.
PATIENCE_SECONDS = 300

_READ = """#!lua flags=no-writes
local readers = {
  string = function(key) return {redis.call('GET', key)} end,
  hash = function(key) return redis.call('HGETALL', key) end,
  set = function(key) return redis.call('SMEMBERS', key) end,
  list = function(key) return redis.call('LRANGE', key, 0, -1) end,
  zset = function(key) return redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') end,
}
local rows, cursor = {}, '0'
repeat
  local page = redis.call('SCAN', cursor, 'MATCH', ARGV[1], 'COUNT', 10000)
  cursor = page[1]
  for _, key in ipairs(page[2]) do
    for n = 2, #ARGV do
      if key:sub(1, #ARGV[n]) == ARGV[n] then
        local kind = redis.call('TYPE', key).ok
        if not readers[kind] then return redis.error_reply(key .. ' is a ' .. kind) end
        rows[#rows + 1] = {key, kind, readers[kind](key), redis.call('PEXPIRETIME', key)}
      end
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
    rows = await _patiently(redis, _READ, _under(prefix), *(prefix + area for area in areas))
    return {
        key.removeprefix(prefix): Value(kind, _comparable(kind, parts), expires_at)
        for key, kind, parts, expires_at in sorted(rows)
    }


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
