"""One-time codes, mailed to prove an address.

Nothing here reads an order. Every address gets its code alike, so neither the reply nor its timing
can tell whether an address has orders.
"""

import re
import secrets
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Literal

from redis.asyncio import Redis

from tools.mail import Mailer, MailFailed
from tools.proof.attempts import Attempts
from tools.proof.claims import Claims, digest
from tools.proof.details import NAMED_ORDER
from tools.proof.mailboxes import Mailboxes

CODE_MINUTES = 10
TRIES = 3
CODES_FOR_A_USER = 6
CODES_FOR_AN_ADDRESS = 12  # more than one user gets, so that nobody alone can shut its owner out
_DAY = 24 * 3600
# Longer than a code works, so that a late one is still known for a code.
_RECORD_SECONDS = 3600
# Six digits that stand alone: not part of an order number, a price, a link or a telephone number.
_CODE = re.compile(
    rf"{NAMED_ORDER.pattern}|(?<![\w#$€£@/-])(?<!\d[.,])"
    r"(?P<code>[0-9]{3}[ -]?[0-9]{3})(?![\w@/-]|[.,]\d| \d{3,4}\b)",
    re.IGNORECASE,
)

CodeResult = Literal["proved", "wrong", "expired"]


class Codes:
    """A user waits for one code at a time, and it works for nobody else."""

    def __init__(self, redis: Redis, namespace: str, mailer: Mailer) -> None:
        self._redis = redis
        self._mailer = mailer
        self._mailboxes, self._claims = Mailboxes(redis, namespace), Claims(redis, namespace)
        prefix = f"{namespace}:codes:"
        self._record = f"{prefix}user:"
        self._live = f"{prefix}live:"  # from a code's digest to its user's, while it works
        self._per_user = Attempts(redis, f"{prefix}sent:", CODES_FOR_A_USER, _DAY)
        self._per_address = Attempts(redis, f"{prefix}sent:", CODES_FOR_AN_ADDRESS, _DAY)

    async def send(
        self, user: str, address: str, message_id: str, compose: Callable[[str], tuple[str, str]]
    ) -> bool:
        """False at a limit. `compose` gives a code's subject and text. Raises MailFailed.

        A message that is taken up again, as after a crash, sends no second code.
        """
        key, occasion = self._record + user, digest(message_id, address)
        if await self._redis.hget(key, "sent_for") == occasion:
            return True
        code = f"{secrets.randbelow(10**6):06}"
        async with AsyncExitStack() as unless_sent:
            for attempts, who in ((self._per_user, user), (self._per_address, address)):
                count, tickets = await attempts.charge(digest(who))
                unless_sent.push_async_callback(attempts.release, digest(who), tickets)
                if count > attempts.limit:
                    return False
            try:
                await self._mailer.send(address, *compose(code))
            except MailFailed as error:
                if error.logged_in:  # it counts, or a slow server would deliver them without limit
                    unless_sent.pop_all()
                raise
            unless_sent.pop_all()
        async with self._redis.pipeline() as pipe:
            pipe.delete(key)
            pipe.hset(key, mapping={"address": address, "code": digest(code), "sent_for": occasion})
            pipe.expire(key, _RECORD_SECONDS)
            pipe.set(self._live + digest(code), digest(user), ex=CODE_MINUTES * 60)
            await pipe.execute()
        return True

    async def awaited_at(self, user: str) -> str:
        """Where the user's last code went, unless they have used it."""
        address, used = await self._redis.hmget(self._record + user, ["address", "used_in"])
        return "" if used else str(address or "")

    async def take_from(self, user: str, text: str) -> tuple[str, str]:
        """The text without codes, and a digest of the user's own for `check`.

        Someone else's code stops working. Else a stranger could have one sent to a customer, and
        read it when they ask in a channel what it is.
        """
        typed = list(dict.fromkeys(filter(None, map(_digest_of, _CODE.finditer(text)))))
        if not typed:
            return text, ""
        owners = await self._redis.mget([self._live + code for code in typed])
        others = [c for c, o in zip(typed, owners, strict=True) if o not in (None, digest(user))]
        if others:
            await self._redis.delete(*(self._live + code for code in others))
        own = typed if await self.awaited_at(user) else []
        hidden = {*others, *own, await self._redis.hget(self._record + user, "code")}
        masked = _CODE.sub(
            lambda found: "[code]" if _digest_of(found) in hidden else found[0], text
        )
        return masked, next(iter(own), "")

    async def check(self, user: str, code: str, message_id: str) -> CodeResult:
        """`code` is from `take_from`. The same message again gets "proved" again."""
        key = self._record + user
        async with self._redis.pipeline() as pipe:
            # Counted before it is compared, so that parallel guesses cannot pass the limit.
            pipe.hincrby(key, "tries")
            pipe.expire(key, _RECORD_SECONDS, nx=True)
            pipe.hgetall(key)
            tries, _, record = await pipe.execute()
        if record.get("used_in") == digest(message_id):
            return "proved"
        live = self._live + record.get("code", "")
        if tries > TRIES or await self._redis.get(live) != digest(user):
            return "expired"
        if not secrets.compare_digest(code, record["code"]):
            return "wrong" if tries < TRIES else "expired"
        await self._mailboxes.grant(user, record["address"])
        await self._claims.grant(user, record["address"], "profile")
        async with self._redis.pipeline() as pipe:
            pipe.delete(live)
            pipe.hset(key, "used_in", digest(message_id))
            pipe.hdel(key, "address")
            await pipe.execute()
        return "proved"

    async def forget(self, user: str) -> None:
        await self._redis.delete(self._record + user)


def _digest_of(found: re.Match[str]) -> str:
    return digest(re.sub(r"\D", "", found["code"])) if found["code"] else ""
