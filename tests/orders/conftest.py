from contextlib import AsyncExitStack
from zoneinfo import ZoneInfo

import pytest

from tests.standins.shopify import Shopify
from tests.standins.stripe import Stripe
from tools.orders.settings import OrderSettings, ServiceSettings
from tools.orders.sources import open_commerce


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "orders").mkdir()
    return tmp_path / "orders"


@pytest.fixture
async def shopify():
    async with Shopify() as standin:
        yield standin


@pytest.fixture
async def stripe():
    async with Stripe() as standin:
        yield standin


@pytest.fixture
async def start(folder, tmp_path, redis, namespace):
    """Starts a replica; those with the same `cache` share an index, as a restart does."""
    async with AsyncExitStack() as stack:

        async def start(settings=None, *, cache="cache", timeout=15, **services):
            commerce = open_commerce(
                settings or OrderSettings(),
                ServiceSettings(**services),
                folder=folder,
                cache_dir=tmp_path / cache,
                timezone=ZoneInfo("America/New_York"),
                currency="USD",
                redis=redis,
                namespace=namespace,
                timeout=timeout,
            )
            return await stack.enter_async_context(commerce)

        yield start
