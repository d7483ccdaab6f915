"""Made-up orders on which staff try the refund flow. They never reach a payout service."""

import re
import secrets
from datetime import date, timedelta

from redis.asyncio import Redis

from tools.orders.model import Item, Order
from tools.orders.numbers import number_key

LIFETIME = timedelta(days=30)
_NUMBER = re.compile(r"TRY\d{6}")


class PracticeOrders:
    def __init__(self, redis: Redis, namespace: str) -> None:
        self._redis = redis
        self._prefix = f"{namespace}:practice:"

    async def create(self, owner: str, today: date, currency: str) -> Order:
        while True:
            key = f"TRY{100_000 + secrets.randbelow(900_000)}"
            value = f"{owner} {today} {currency}"
            if await self._redis.set(self._prefix + key, value, ex=LIFETIME, nx=True):
                return _order(key, today, currency)

    async def find(self, number: str) -> tuple[Order, str] | None:
        """The order and its owner."""
        key = number_key(number)
        if not _NUMBER.fullmatch(key) or not (value := await self._redis.get(self._prefix + key)):
            return None
        owner, day, currency = str(value).split()
        return _order(key, date.fromisoformat(day), currency), owner


def _order(key: str, day: date, currency: str) -> Order:
    return Order(
        number=f"TRY-{key[3:]}",
        name="",
        email="",
        placed_at=day,
        delivered_at=day,
        status="delivered",
        fulfilment="delivered",
        currency=currency,
        items=(Item(id="practice", name="Practice item", quantity=1, price=2000),),
        total=2000,
        practice=True,
    )
