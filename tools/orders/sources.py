"""Opens the order source and the payout service that a shop's settings name."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from redis.asyncio import Redis

from kb.catalogue.products import Listing
from tools.orders.files.store import AddedExport, FileOrders
from tools.orders.files.uploads import Uploads
from tools.orders.model import Order, OrderSource, OrderSourceError
from tools.orders.settings import OrderSettings, ServiceSettings
from tools.payouts.base import Payout

if TYPE_CHECKING:
    from tools.shopify.orders import ShopifyOrders


@dataclass(frozen=True)
class ConnectionCheck:
    """`detail` says what was found and, after a failure, how to fix it."""

    name: str
    ok: bool
    detail: str


@dataclass
class Commerce:
    source: OrderSource
    files: FileOrders
    payout: Payout | None = None  # None: staff pay by hand
    # Each says what it found, or raises OrderSourceError with the fix.
    probes: dict[str, Callable[[], Awaitable[str]]] = field(default_factory=dict)
    # Today's prices and stock, where a store is connected.
    listings: Callable[[], Awaitable[list[Listing]]] | None = None

    async def add_export(self, name: str, content: bytes) -> AddedExport:
        """Raises OrderSourceError with the cause if no order can be read."""
        return await self.files.add_export(name, content)

    async def check(self) -> list[ConnectionCheck]:
        await self.files.refresh()
        checks = [
            ConnectionCheck("Order files", False, f"{p.path}: {p.cause}")
            for p in self.files.problems
        ]
        if self.files.count:
            checks.insert(0, ConnectionCheck("Order files", True, f"{self.files.count:,} orders"))
        elif self.source is self.files:
            fix = "No orders yet. Put an export in the orders folder, or set SHOPIFY_SHOP."
            checks.append(ConnectionCheck("Order files", False, fix))
        for name, probe in self.probes.items():
            try:
                checks.append(ConnectionCheck(name, True, await probe()))
            except OrderSourceError as error:
                checks.append(ConnectionCheck(name, False, str(error)))
        return checks


@dataclass(frozen=True)
class _StoreThenFiles:
    """Files supply the orders that the store no longer shows, but never stand in when it fails."""

    store: "ShopifyOrders"
    files: OrderSource

    async def find(self, number: str, *, fresh: bool = False) -> Order | None:
        live = await self.store.find(number, fresh=fresh)
        order = live or await self.files.find(number, fresh=fresh)
        if order is None and await self.store.hides(number):
            raise OrderSourceError(
                "Shopify shows this app only the last 60 days of orders. "
                "Give it the read_all_orders scope, or add an export of the older ones."
            )
        return order

    async def by_email(self, email: str, limit: int = 10) -> Sequence[Order]:
        live = await self.store.by_email(email, limit)
        numbers = {order.number for order in live}
        older = [o for o in await self.files.by_email(email, limit) if o.number not in numbers]
        return [*live, *older][:limit]


@asynccontextmanager
async def open_commerce(
    settings: OrderSettings,
    services: ServiceSettings,
    *,
    folder: Path,
    cache_dir: Path,
    timezone: ZoneInfo,
    currency: str,
    redis: Redis | None = None,
    namespace: str = "",
    timeout: float = 15.0,
) -> AsyncIterator[Commerce]:
    """The files are read on entry and watched until exit. No service is called until needed."""
    async with AsyncExitStack() as stack:
        files = FileOrders(
            folder,
            cache_dir,
            timezone=timezone,
            currency=currency,
            settings=settings,
            uploads=Uploads(redis, namespace) if redis else None,
        )
        stack.callback(files.close)
        await files.refresh()
        watcher = asyncio.create_task(files.watch())
        stack.push_async_callback(asyncio.wait, [watcher])
        stack.callback(watcher.cancel)
        commerce = Commerce(files, files)
        if services.shopify_shop:
            from tools.shopify.client import ShopifyClient
            from tools.shopify.orders import ShopifyOrders
            from tools.shopify.payout import ShopifyPayout
            from tools.shopify.prices import store_listings

            client = ShopifyClient(services, timeout)
            stack.push_async_callback(client.close)
            store = ShopifyOrders(client, timezone)
            commerce.source = _StoreThenFiles(store, files)
            commerce.listings = lambda: store_listings(client)
            commerce.probes["Shopify"] = store.check
            if services.payout == "shopify":
                commerce.payout = shopify = ShopifyPayout(client)
                commerce.probes["Shopify refunds"] = shopify.check
        if services.payout == "stripe":
            from tools.payouts.stripe import StripePayout

            commerce.payout = stripe = StripePayout(services, timeout)
            stack.push_async_callback(stripe.close)
            commerce.probes["Stripe"] = stripe.check
        yield commerce
