"""A Shopify store as a source of orders."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from zoneinfo import ZoneInfo

from tools.orders.model import Order, OrderSourceError
from tools.orders.numbers import choose, number_key
from tools.shopify import queries
from tools.shopify.client import Json, ShopifyClient, quoted
from tools.shopify.records import ShopifyRecord

_FIRST_ORDER = 1001
_AT_ONCE = 4  # more would only empty the rate limit's bucket
_SHOP_SECONDS = 600
_LONGEST_TERM = 254


@dataclass(frozen=True)
class Shop:
    name: str
    prefix: str
    suffix: str
    scopes: frozenset[str]

    @classmethod
    async def load(cls, client: ShopifyClient) -> Self:
        data = await client.call(queries.SHOP)
        shop = data["shop"]
        scopes = {scope["handle"] for scope in data["currentAppInstallation"]["accessScopes"]}
        scopes |= {scope.replace("write_", "read_") for scope in scopes}
        prefix, suffix = shop["orderNumberFormatPrefix"], shop["orderNumberFormatSuffix"]
        return cls(shop["name"], prefix, suffix, frozenset(scopes))


class ShopifyOrders:
    """Orders are never cached, so every look-up is fresh."""

    def __init__(self, client: ShopifyClient, timezone: ZoneInfo) -> None:
        self._client, self._timezone = client, timezone
        self._known: tuple[float, Shop] | None = None

    async def find(self, number: str, *, fresh: bool = False) -> Order | None:
        if not number_key(number) or len(number) > _LONGEST_TERM:
            return None
        shop, digits = await self._shop(), _serial(number)
        spellings = [number, number_key(number), "-".join(number.lstrip("#").split())]
        if digits:
            spellings += [f"{shop.prefix}{digits}{shop.suffix}", f"#{digits}"]
        search = " OR ".join(f"name:{quoted(name)}" for name in dict.fromkeys(spellings))
        # The search also gives near matches.
        ids = {node["name"]: node["id"] for node in await self._search(search, 25)}
        name = choose(number, ids)
        return await self._load(ids[name]) if name else None

    async def by_email(self, email: str, limit: int = 10) -> Sequence[Order]:
        email = email.strip().casefold()
        if not 0 < len(email) <= _LONGEST_TERM:
            return []
        found = await self._search(f"email:{quoted(email)}", min(3 * limit, 250))
        ids = [node["id"] for node in found if (node["email"] or "").casefold() == email]
        orders: list[Order] = []
        for start in range(0, min(limit, len(ids)), _AT_ONCE):
            batch = ids[:limit][start : start + _AT_ONCE]
            orders += filter(None, await asyncio.gather(*map(self._load, batch)))
        return orders

    async def hides(self, number: str) -> bool:
        """Whether a number that was not found is that of an order from before the last 60 days."""
        shop, digits = await self._shop(), _serial(number)
        spellings = (digits, number_key(f"{shop.prefix}{digits}{shop.suffix}"))
        if "read_all_orders" in shop.scopes or not digits or number_key(number) not in spellings:
            return False
        oldest = [_serial(node["name"]) for node in await self._search("", 1, newest_first=False)]
        return any(_FIRST_ORDER <= int(digits) < int(serial) for serial in oldest if serial)

    async def check(self) -> str:
        self._known = None
        shop = await self._shop()
        if "read_orders" not in shop.scopes:
            raise OrderSourceError("Give the Shopify app the read_orders scope.")
        for node in await self._search("", 1):
            await self._load(node["id"])
        lacks = {
            "read_all_orders": "only the last 60 days of orders can be seen",
            "read_products": "prices do not follow the store, and tags mark no final sale",
        }
        notes = [f"without {s}, {effect}" for s, effect in lacks.items() if s not in shop.scopes]
        return "; ".join([f"connected to {shop.name}", *notes])

    async def _shop(self) -> Shop:
        if self._known is None or self._known[0] < time.monotonic():
            self._known = (time.monotonic() + _SHOP_SECONDS, await Shop.load(self._client))
        return self._known[1]

    async def _search(self, search: str, first: int, newest_first: bool = True) -> list[Json]:
        data = await self._client.call(
            queries.SEARCH, search=search, first=first, newestFirst=newest_first
        )
        return list(data["orders"]["nodes"])

    async def _load(self, id: str) -> Order | None:
        tags = "read_products" in (await self._shop()).scopes
        record = await ShopifyRecord.load(self._client, id, tags=tags)
        return record.order(self._timezone) if record else None


def _serial(number: str) -> str:
    """The running number: the longest run of digits, since a prefix may have some too."""
    runs = re.findall(r"[0-9]+", number)
    return max(reversed(runs), key=len) if runs else ""
