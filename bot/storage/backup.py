"""Carries what cannot be rebuilt to another Redis, whichever saver either one uses."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import orjson
from pydantic import TypeAdapter
from redis.asyncio import Redis
from redis.exceptions import RedisError

from bot.errors import SetupError
from bot.storage.format import FORMAT_VERSION, claim_format, refuse_newer
from bot.storage.owner import Owner, claim, difference, read_owner
from bot.storage.snapshot import Value, read_keys, write_keys

LEDGER = "ledger:"
AREAS = {
    LEDGER: "refund ledger",
    "kb:": "documents added from Slack",
    "exports:": "order exports uploaded from Slack",
    "proof:": "proofs of ownership",
    "cards:": "record of managers' cards",
    "draft_mode": "draft mode",  # else a restored shop would go live unasked
}
LARGEST_FILE = 500 * 1024**2  # Redis takes no more in one command.


@dataclass(frozen=True)
class Contents:
    refunds: int
    documents: int
    keys: int

    def __str__(self) -> str:
        return f"refunds: {self.refunds}, added documents: {self.documents}, keys: {self.keys}"


async def backup(redis: Redis, namespace: str, path: Path) -> Contents:
    """Writes a new file that only its owner can read. Raises SetupError."""
    if path.exists():
        raise SetupError(f"{path} exists already. Give each backup a name of its own.")
    with _explained(f"write {path}"):
        await claim_format(redis, namespace)
        values = await read_keys(redis, namespace, list(AREAS))
        keys = {name: list(value) for name, value in values.items()}
        heading = {"deskhand_backup": FORMAT_VERSION, "owner": await read_owner(redis, namespace)}
        content = orjson.dumps({**heading, "sha256": _checksum(keys), "keys": keys})
        if len(content) > LARGEST_FILE:
            raise SetupError(
                f"The backup would be larger than {LARGEST_FILE // 1024**2} MB, which cannot be "
                "restored. Remove uploaded order exports, or copy Redis's own files."
            )
        _write_whole(path, content)
    return _contents(values)


async def restore(redis: Redis, namespace: str, path: Path, *, any_owner: bool = False) -> Contents:
    """Adds the file's keys, all or none, and overwrites nothing. Raises SetupError.

    Restoring a file a second time changes nothing.
    """
    with _explained(f"restore {path}"):
        recorded, values = _read(path)
        # After a disaster the shop's folder is made anew, and has another id.
        owner = {fact: value for fact, value in recorded.items() if fact != "id"}
        if not any_owner and (other := difference(owner, await read_owner(redis, namespace))):
            raise SetupError(
                f"{path} belongs to {other}, so nothing was restored. If this is the same shop, "
                "renamed or moved, add --claim."
            )
        await claim_format(redis, namespace)
        present = await read_keys(redis, namespace, list(AREAS))
        _refuse_conflicts(values, present)
        missing = {name: value for name, value in values.items() if name not in present}
        empty_area = None if _area(present, LEDGER) else LEDGER
        if not await write_keys(redis, namespace, missing, empty_area):
            raise SetupError(
                "Redis changed during the restore, so nothing was restored. Stop the bot first."
            )
        if not any_owner:
            await claim(redis, namespace, owner)
    return _contents(values)


def _refuse_conflicts(values: dict[str, Value], present: dict[str, Value]) -> None:
    # Two ledgers are never merged: each has checked its refunds against its own totals only.
    merging = _area(present, LEDGER) not in ({}, _area(values, LEDGER))
    for area, label in AREAS.items():
        # A key that expires, such as a count of failed proofs, may simply stay as it is.
        differing = any(
            value.expires_at < 0 and present.get(name, value) != value
            for name, value in _area(values, area).items()
        )
        if differing or (area == LEDGER and merging):
            raise SetupError(
                f"This Redis already has its own {label}, unlike the backup's, so nothing was "
                "restored. Restore into an empty Redis, before the bot first runs on it."
            )


def _read(path: Path) -> tuple[Owner, dict[str, Value]]:
    if path.stat().st_size > LARGEST_FILE:
        raise SetupError(f"{path} is larger than any backup ({LARGEST_FILE // 1024**2} MB).")
    try:
        file = json.loads(path.read_bytes())
        refuse_newer(file["deskhand_backup"], f"{path} is")
        if file["sha256"] != _checksum(file["keys"]):
            raise ValueError("wrong checksum")
        values = TypeAdapter(dict[str, Value]).validate_python(file["keys"])
        owner = TypeAdapter(dict[str, str]).validate_python(file.get("owner", {}))
        if not all(_is_sound(name, value) for name, value in values.items()):
            raise ValueError("unsound key")
    except (ValueError, TypeError, KeyError, RecursionError):
        raise SetupError(
            f"{path} is damaged, or is not a file from `deskhand backup`. Nothing was restored."
        ) from None
    return owner, values


def _is_sound(name: str, value: Value) -> bool:
    """Redis cannot undo half a script, so whatever it would refuse is refused here."""
    paired = value.kind not in ("hash", "zset") or len(value.parts) % 2 == 0
    scores = value.parts[1::2] if value.kind == "zset" else []
    return (
        name.startswith(tuple(AREAS))
        and paired
        and all(score == repr(float(score)) != "nan" for score in scores)
        and -1 <= value.expires_at < 2**53
    )


def _write_whole(path: Path, content: bytes) -> None:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder) / "draft"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)


@contextmanager
def _explained(doing: str) -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise SetupError(f"Could not {doing}. Redis said: {error}") from error
    except OSError as error:
        raise SetupError(f"Could not {doing}: {error.strerror}.") from error


def _checksum(keys: object) -> str:
    return hashlib.sha256(orjson.dumps(keys, option=orjson.OPT_SORT_KEYS)).hexdigest()


def _area(values: dict[str, Value], area: str) -> dict[str, Value]:
    return {name: value for name, value in values.items() if name.startswith(area)}


def _contents(values: dict[str, Value]) -> Contents:
    documents = values.get("kb:documents")
    return Contents(
        refunds=len(_area(values, f"{LEDGER}entry:")),
        documents=len(documents.parts) // 2 if documents else 0,
        keys=len(values),
    )
