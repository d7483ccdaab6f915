from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.tools.desk import COMB, MASK, FakeKnowledge, an_order, days_ago
from tools.access import NotProved
from tools.actions.registry import make_quote
from tools.ledger.balance import Balance
from tools.ledger.checks import Case
from tools.ledger.quote import Ask, Refusal
from tools.orders.model import Item, Parcel

CARD = Item(id="card", name="E-Gift Card $50", sku="GC50", quantity=1, price=5000)


async def test_a_quote_cites_the_rule_and_the_conditions_that_code_cannot_check(desk):
    quote = await desk.quote({"mask": 1})
    assert (quote.amount, quote.unchecked, quote.exception) == (3200, None, None)
    assert quote.rule.passage == "You can return items within 30 days of your order."
    assert (quote.rule.source, quote.rule.last_day) == ("returns-policy.md", days_ago(-25))
    [conditions] = quote.conditions
    assert "Items must be unopened." in conditions and "30 days" not in conditions


async def test_a_stranger_gets_no_quote_lines_or_request(desk):
    with pytest.raises(NotProved):
        await desk.requests.quote("mallory", "LLM-1001", Ask("return"))
    with pytest.raises(NotProved):
        await desk.requests.returnable("mallory", "LLM-1001")
    with pytest.raises(NotProved):
        await desk.request(user="mallory")


@pytest.mark.parametrize(
    ("placed_at", "hour", "refused"),
    [
        (date(2027, 3, 1), 6, False),
        (date(2027, 3, 1), 7, True),
        (datetime(2027, 3, 2, 3, tzinfo=UTC), 7, True),
        (datetime(2027, 3, 2, 9, tzinfo=UTC), 7, False),
    ],
)
def test_the_window_closes_at_the_shops_midnight(placed_at, hour, refused):
    balance, now = (
        Balance(an_order(placed_at=placed_at), []),
        datetime(2027, 4, 1, hour, tzinfo=UTC),
    )
    zone = ZoneInfo("America/Los_Angeles")
    quote = make_quote(Case(balance, Ask("return"), FakeKnowledge(), now, zone))
    assert isinstance(quote, Refusal) == refused


@pytest.mark.parametrize(
    ("changes", "kind", "lines", "reason"),
    [
        ({"placed_at": days_ago(40)}, "return", None, "too_old"),
        ({"paid": False}, "return", None, "unpaid"),
        ({"cancelled": True}, "return", None, "cancelled"),
        ({"refunded": 7300}, "return", None, "already_refunded"),
        ({"fulfilment": "unshipped"}, "return", None, "not_shipped"),
        ({"fulfilment": "partly_shipped"}, "cancel", None, "shipped"),
        ({"fulfilment": "unshipped"}, "cancel", {"comb": 1}, "whole_order_only"),
        ({"items": (MASK, replace(COMB, price=0))}, "return", {"comb": 1}, "nothing_paid"),
        *[({}, "return", {"mask": count}, "no_such_items") for count in (3, 0, -1)],
        ({}, "return", {"hat": 1}, "no_such_items"),
        ({}, "return", {}, "no_such_items"),
    ],
)
async def test_each_refusal_has_its_reason_and_leaves_no_entry(desk, changes, kind, lines, reason):
    desk.store.change(**changes)
    assert (await desk.request(lines, kind)).reason == reason
    assert await desk.ledger.open() == []


async def test_a_window_from_delivery_needs_every_parcel_delivered(desk):
    desk.knowledge.returns["window_from"] = "delivery"
    desk.store.change(placed_at=days_ago(60), parcels=(Parcel(delivered_at=days_ago(50)), Parcel()))
    assert (await desk.quote()).unchecked == "no_delivery_date"
    desk.store.change(delivered_at=days_ago(10))
    assert (await desk.quote()).unchecked is None
    desk.store.change(delivered_at=days_ago(40))
    assert (await desk.quote()).reason == "too_old"


@pytest.mark.parametrize(
    ("knowledge", "why"),
    [
        (FakeKnowledge(text=None), "no_policy"),
        (FakeKnowledge(returns=None), "no_rules"),
        (FakeKnowledge(returns={"send_back": "Post it."}), "no_window"),
        (FakeKnowledge(problem="bad front matter"), "invalid_rules"),
        *[
            (FakeKnowledge(returns={"window_days": v}), "invalid_rules")
            for v in ("soon", -1, True, 10**9)
        ],
        (FakeKnowledge(returns={"window_days": 30, "finalsale": ["x"]}), "invalid_rules"),
    ],
)
async def test_missing_or_invalid_rules_go_to_a_manager_unchecked(desk, knowledge, why):
    desk.knowledge = knowledge
    desk.store.change(placed_at=days_ago(400))
    quote = await desk.quote()
    assert (quote.unchecked, quote.rule.window_days) == (why, None)
    assert ("30 days" in quote.rule.passage) == (why != "no_policy")


@pytest.mark.parametrize("term", ["gift cards", "gc50", "Clearance"])
async def test_final_sale_items_are_refused_or_left_out_of_everything(desk, term):
    desk.knowledge.returns["final_sale"], desk.knowledge.tags = (
        [term, "ask"],
        {CARD.name: ("clearance",)},
    )
    desk.store.put(an_order(items=[MASK, CARD]))
    refusal = await desk.quote({"card": 1, "mask": 1})
    assert (refusal.reason, refusal.items) == ("final_sale", (CARD.name,))
    assert (refusal.rule.passage, refusal.exception_possible) == (
        "Gift cards are final sale.",
        True,
    )
    rest = await desk.quote()
    assert (rest.amount, rest.left_out) == (6400, (CARD.name,))
    assert (await desk.quote({"card": 1}, claim="wrong")).exception == "wrong"


async def test_the_sentence_on_another_final_sale_item_is_not_given_as_the_reason(desk):
    desk.knowledge.returns["final_sale"] = ["gift cards", "comb"]
    refusal = await desk.quote({"comb": 1})
    assert (refusal.reason, refusal.rule.passage) == ("final_sale", "")


async def test_damage_and_recalls_are_exceptions_to_the_window_for_those_items(desk):
    desk.store.change(placed_at=days_ago(90))
    assert (await desk.quote({"comb": 1}, claim="damaged")).exception == "damaged"
    desk.knowledge.recalled = (MASK.name,)
    quote = await desk.quote()
    assert (quote.exception, quote.amount, quote.left_out) == ("recalled", 6400, (COMB.name,))
    assert (await desk.quote({"comb": 1})).reason == "too_old"


@pytest.mark.parametrize(
    ("setting", "claim", "shipping"),
    [
        (False, "damaged", [0, 0]),
        (True, None, [0, 500]),
        ("faulty", None, [0, 0]),
        ("faulty", "damaged", [500, 0]),
    ],
)
async def test_shipping_is_refunded_as_the_policy_says_and_once(desk, setting, claim, shipping):
    desk.knowledge.returns["refund_shipping"] = setting
    desk.store.put(an_order(shipping=500))
    refunds = [await desk.request({"comb": 1}, claim=claim), await desk.request(claim=claim)]
    assert [refund.shipping for refund in refunds] == shipping
    assert sum(refund.amount for refund in refunds) == 7300 + sum(shipping)


async def test_a_cancellation_gives_back_everything_at_any_age(desk):
    desk.store.put(
        an_order(fulfilment="unshipped", placed_at=days_ago(90), shipping=500, total=8000)
    )
    quote = await desk.quote(kind="cancel")
    assert (quote.amount, quote.shipping, quote.adjustment) == (8000, 500, 200)
    assert quote.rule.passage == "You can cancel until your order ships."


async def test_the_rest_can_be_returned_later_and_nothing_twice(desk):
    first = await desk.request({"mask": 1})
    refusal = await desk.quote({"mask": 2})
    assert (refusal.reason, refusal.request_id) == ("already_pending", first.id)
    await desk.requests.withdraw("jordan", first.id)
    await desk.paid({"mask": 2})
    assert (await desk.quote({"mask": 1})).reason == "already_refunded"
    assert [line.id for line in await desk.requests.returnable("jordan", "1001")] == ["comb"]


@pytest.mark.parametrize(
    ("changes", "left"),
    [
        ({"refunded": 1000}, 6300),
        ({"outstanding": 1000}, 6300),
        ({"refunded": 1000, "shipping": 500, "total": 7800}, 6300),
        ({"refunded": 500, "shipping": 500, "total": 7800}, 7300),
        ({"refunded": 3200, "items": (replace(MASK, refunded_quantity=1), COMB)}, 4100),
    ],
)
async def test_money_refunded_at_the_store_or_never_paid_is_not_refunded(desk, changes, left):
    desk.store.change(**changes)
    assert (await desk.request({"comb": 1})).amount + (await desk.request()).amount == left


async def test_a_store_refund_that_fits_one_item_was_for_that_item(desk):
    desk.store.change(refunded=900)
    assert (await desk.quote({"comb": 1})).reason == "already_refunded"
    assert (await desk.quote()).amount == 6400


@pytest.mark.parametrize("also_at_store", [0, 150])
@pytest.mark.parametrize("units_shown", [0, 1])
async def test_our_refund_is_not_counted_again_in_a_later_export(desk, units_shown, also_at_store):
    await desk.paid({"mask": 1})
    items = (replace(MASK, refunded_quantity=units_shown), COMB)
    desk.store.change(refunded=3200 + also_at_store, items=items, as_of=datetime.now(UTC))
    assert (await desk.quote()).amount == 4100 - also_at_store


async def test_a_store_refund_from_before_ours_is_never_taken_for_ours(desk):
    desk.store.change(refunded=3200)
    await desk.paid({"mask": 1})
    assert (await desk.quote()).amount == 900


@pytest.mark.parametrize("days", [-1, 1])
async def test_an_exports_time_never_proves_that_its_refund_is_ours(desk, days):
    await desk.paid({"mask": 1})
    desk.store.change(refunded=3200, as_of=datetime.now(UTC) + timedelta(days=days))
    assert (await desk.quote()).certain == 900


async def test_refunded_items_stay_refunded_when_the_shop_changes_its_source(desk):
    await desk.paid({"comb": 1})
    desk.store.change(items=(replace(MASK, id="gid/1"), replace(COMB, id="gid/2")))
    assert (await desk.quote({"gid/2": 1})).reason == "already_refunded"


async def test_a_store_refund_of_another_item_is_not_taken_to_include_ours(desk):
    await desk.paid({"comb": 1})
    desk.store.change(refunded=3200)
    assert (await desk.quote()).amount == 3200
