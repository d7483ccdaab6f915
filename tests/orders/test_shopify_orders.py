import asyncio
import json

import pytest
from pydantic import ValidationError

from tests.orders.forms import form
from tools.orders.model import OrderSourceError
from tools.orders.settings import ServiceSettings


@pytest.fixture
async def commerce(shopify, start):
    shopify.add_order(form())
    return await start(**shopify.settings)


async def test_an_order_comes_whole_with_its_amounts_and_parcels(shopify, commerce):
    items = [
        {"name": f"Item {n}", "quantity": 1, "price": "1000", "discount": "100", "tax": "90"}
        | {"tags": ["final sale"]}
        for n in range(30)
    ]
    tracking = [{"carrier": "UPS", "number": number} for number in ("1Z1", "1Z2")]
    changes = {"status": "shipped", "currency": "JPY", "items": items, "tracking": tracking}
    shopify.add_order(form(number="#1002", shipping="500", **changes))
    order = await commerce.source.find("1002")
    assert (order.total, order.discount, order.tax, order.shipping) == (30200, 3000, 2700, 500)
    assert (len(order.items), order.items[-1].tags, order.as_of) == (30, ("final sale",), None)
    assert [(p.tracking, p.status) for p in order.parcels] == [
        ("1Z1", "in transit"),
        ("1Z2", "in transit"),
    ]


async def test_only_the_very_order_or_address_is_taken_from_a_loose_search(shopify, commerce):
    shopify.prefix = "EN"
    shopify.add_order(form(days_ago=1, number="EN20011", email="jordan@example.com.au"))
    assert await commerce.source.find("2001") is None
    shopify.add_order(form(days_ago=2, number="EN2001"))
    assert (await commerce.source.find("en 2001")).number == "EN2001"
    orders = await commerce.source.by_email("Jordan@example.com")
    assert [order.number for order in orders] == ["EN2001", "#1001"]


async def test_a_customers_text_stays_text_in_a_search(shopify, commerce):
    assert await commerce.source.by_email('x\\" OR email:"j') == []
    assert shopify.searches == [r'email:"x\\\" or email:\"j"']


async def test_a_token_is_shared_and_renewed_when_it_is_rejected(shopify, commerce):
    await asyncio.gather(*(commerce.source.find("1001") for _ in range(3)))
    shopify.tokens.clear()
    assert all(await asyncio.gather(*(commerce.source.find("1001") for _ in range(3))))
    assert shopify.tokens_issued == 2


async def test_a_token_is_renewed_before_it_expires(shopify, commerce):
    shopify.token_seconds = 60
    await commerce.source.by_email("nobody@example.com")
    await commerce.source.by_email("nobody@example.com")
    assert shopify.tokens_issued == 2


async def test_throttling_is_waited_out_but_not_for_ever(shopify, commerce, start):
    shopify.throttled = 3
    assert await commerce.source.find("1001")
    shopify.throttled = 10**6
    with pytest.raises(OrderSourceError, match="throttling"):
        await (await start(timeout=0.2, **shopify.settings)).source.find("1001")


async def test_an_order_past_sixty_days_is_not_called_unknown(shopify, commerce, folder):
    shopify.scopes = {"write_orders"}
    shopify.orders["#1001"].form = form(days_ago=90)
    shopify.add_order(form(number="#1500"))
    with pytest.raises(OrderSourceError, match="read_all_orders"):
        await commerce.source.find("1001")
    assert [await commerce.source.find(n) for n in ("999", "1501", "SS-1200")] == [None] * 3
    assert "60 days" in (await commerce.check())[0].detail

    (folder / "older.json").write_text(json.dumps([form(days_ago=90)]))
    order = await commerce.source.find("1001", fresh=True)
    assert order.as_of and not commerce.payout.covers(order)


async def test_a_stale_export_never_stands_in_for_a_store_that_is_down(shopify, commerce):
    await commerce.add_export("orders.json", json.dumps([form()]).encode())
    shopify.down = True
    with pytest.raises(OrderSourceError, match="503"):
        await commerce.source.find("1001")


@pytest.mark.parametrize(
    ("state", "settings", "fix"),
    [
        ({"protected_data": False}, {}, "enable protected customer data"),
        ({"scopes": {"read_orders"}}, {}, "write_orders"),
        ({"scopes": set()}, {}, "read_orders"),
        ({}, {"shopify_client_secret": "wrong"}, "SHOPIFY_CLIENT_SECRET"),
        ({}, {"shopify_client_id": "", "shopify_access_token": "old"}, "Tokens expire"),
    ],
)
async def test_each_failed_check_comes_with_its_fix(shopify, start, state, settings, fix):
    shopify.add_order(form())
    vars(shopify).update(state)
    checks = await (await start(**shopify.settings | settings)).check()
    assert fix in next(check.detail for check in checks if not check.ok)


@pytest.mark.parametrize(
    "typed", ["my-shop", "https://My-Shop.myshopify.com/admin", "admin.shopify.com/store/my-shop"]
)
def test_the_store_may_be_named_as_in_the_browser(typed):
    settings = ServiceSettings(shopify_shop=typed, shopify_access_token="x")
    assert settings.shopify_shop == "my-shop.myshopify.com"


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"shopify_shop": "shop.example.com", "shopify_access_token": "hush"}, "myshopify.com"),
        ({"shopify_shop": "my-shop", "shopify_client_secret": "hush"}, "SHOPIFY_CLIENT_ID"),
        ({"payout": "shopify"}, "SHOPIFY_SHOP"),
        ({"payout": "stripe"}, "STRIPE_API_KEY"),
    ],
)
def test_incomplete_settings_are_named_and_secrets_are_not(settings, named):
    with pytest.raises(ValidationError, match=named) as caught:
        ServiceSettings(**settings)
    assert "hush" not in str(caught.value)
