import json

import pytest

from tests.bot.conftest import harness, plain_tracebacks, sample_shop  # noqa: F401
from tests.reliability.reaper import Reaper
from tests.standins.shopify import Shopify
from tests.standins.stripe import Stripe


@pytest.fixture
async def stripe():
    async with Stripe() as standin:
        yield standin


@pytest.fixture
async def shopify(sample_shop):  # noqa: F811
    """It has the sample shop's orders."""
    async with Shopify(prefix="LLM-") as standin:
        for order in json.loads((sample_shop / "orders" / "orders.json").read_text()):
            if order["number"] in ("LLM-1001", "LLM-1004"):
                standin.add_order(order)
        yield standin


@pytest.fixture
def reaper(monkeypatch):
    return Reaper(monkeypatch)


@pytest.fixture(autouse=True)
def flows_never_lapse(monkeypatch):
    """Stored conversations are as old as their fixtures."""
    monkeypatch.setattr("agent.turn.FLOW_SECONDS", 10**10)
