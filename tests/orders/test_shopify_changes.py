"""The real ledger changes orders through the real client, and the stand-in shows what happened."""

import itertools
import random
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import graphql
import pytest

from kb.catalogue.products import Choice
from tests.orders.forms import form
from tests.shopify_schema import document_errors, documents, variable_errors
from tests.tools.desk import Desk, FakeKnowledge
from tools.ledger.quote import Refusal, Swap
from tools.orders.model import Address

PRICES = {"mask": 3200, "comb": 900, "mini": 2000, "twin": 3200, "maxi": 4000, "gold": 50000}
MASK, COMB = {"mask": 1}, {"comb": 1}
AS_ORDERED = [("mask", 2), ("comb", 1)]
NEW_HOME = {"line1": "9 Elm St", "city": "Austin", "region": "tx", "postcode": "73301"}


class Catalogue(FakeKnowledge):
    def choices_for(self, name, sku=""):
        price = PRICES.get(sku)
        return [Choice(sku, sku, "", sku, price, "USD", True)] if price else []


class Store(Desk):
    """A desk with one order in Shopify."""

    def __init__(self, commerce, shopify, order, redis, namespace):
        super().__init__(redis, namespace, commerce.payout, source=commerce.source)
        self.commerce, self.shopify, self.order = commerce, shopify, order
        self.knowledge = Catalogue({"window_days": 30, "store_credit": True})
        self._ids = (f"{order.form['number'][1:]}-{n}" for n in itertools.count(1))

    async def approve(self, kind, lines=None, to=None, **more):
        if to:
            more["swaps"] = tuple(Swap(line, count, to) for line, count in lines.items())
        refund = await self.request(lines, kind, number=self.order.form["number"], **more)
        if isinstance(refund, Refusal):
            raise LookupError(refund.reason)
        outcome = await self.requests.approve("maria", refund.id, refund.version)
        assert outcome.result == "done"
        return outcome.request

    async def do(self, *args, **more):
        return await self.requests.settle((await self.approve(*args, **more)).id)

    async def retried(self, refund):
        await self.requests.retry("maria", refund.id)
        return await self.requests.settle(refund.id)

    async def read(self):
        return await self.commerce.source.find(self.order.form["number"])

    async def left(self):
        lines = await self.requests.returnable("jordan", self.order.form["number"])
        return {line.id: line.amount for line in lines}


@pytest.fixture
async def connect(shopify, start, redis, namespace):
    commerce, numbers = await start(**shopify.settings), itertools.count(1001)
    for sku, price in PRICES.items():
        shopify.add_variant(sku, str(Decimal(price) / 100))

    def connect(status="unshipped", **changes):
        number = next(numbers)
        order = shopify.add_order(form(number=f"#{number}", status=status, **changes))
        return Store(commerce, shopify, order, redis, f"{namespace}:{number}")

    return connect


@dataclass
class Case:
    status: str
    kind: str
    ask: dict
    contents: list
    left: dict  # what can be returned afterwards
    refunded: int = 0
    credited: int = 0
    invoiced: int = 0
    city: str = "San Francisco"

    def check(self, order):
        assert (order.contents, order.address["city"]) == (self.contents, self.city)
        assert (order.refunded, order.credited) == (self.refunded, self.credited)
        assert len(order.events) == bool(self.invoiced)
        assert len(order.returns) == (self.kind == "exchange")
        assert self.kind == "cancel" or order.balance == self.invoiced


def swaps(status, kind):
    for sku, money in {"mini": {"refunded": 12}, "twin": {}, "maxi": {"invoiced": 8}}.items():
        contents = [("mask", 1), ("comb", 1), (sku, 1)]
        left = {"mask": 3200, "comb": 900, sku: PRICES[sku]}
        ask = {"lines": MASK, "to": sku}
        yield f"{kind} {sku}", Case(status, kind, ask, contents, left, **money)


ONE_LESS = [("mask", 1), ("comb", 1)], {"mask": 3200, "comb": 900}
ALL_LEFT = {"mask": 6400, "comb": 900}
CASES = {
    **dict(swaps("delivered", "exchange")),
    **dict(swaps("unshipped", "change_items")),
    "remove": Case("unshipped", "remove_items", {"lines": MASK}, *ONE_LESS, refunded=32),
    "address": Case(
        "unshipped", "change_address", {"form": NEW_HOME}, AS_ORDERED, ALL_LEFT, city="Austin"
    ),
    "send again": Case(
        "delivered", "replacement", {"lines": MASK}, [*AS_ORDERED, ("mask", 1)], ALL_LEFT
    ),
    "lost, refunded": Case(
        "shipped", "replacement", {"lines": MASK, "wants_money": True}, *ONE_LESS, refunded=32
    ),
    "adjustment": Case(
        "delivered",
        "adjustment",
        {"lines": COMB, "form": {"amount": "4"}},
        AS_ORDERED,
        {"mask": 6400, "comb": 500},
        refunded=4,
    ),
    "credit": Case(
        "delivered", "return", {"lines": MASK, "to_credit": True}, *ONE_LESS, credited=32
    ),
    "cancel to credit": Case("unshipped", "cancel", {"to_credit": True}, [], {}, credited=78),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
async def test_approve_does_it_and_the_rest_stays_returnable_for_what_was_paid(connect, case):
    store = connect(case.status)
    assert (await store.do(case.kind, **case.ask)).status == "paid"
    case.check(store.order)
    assert await store.left() == case.left
    if case.invoiced:
        store.order.pay_balance()
    if case.left:
        unshipped = case.status == "unshipped"
        rest = await store.do("cancel" if unshipped else "return")
        assert (rest.status, rest.store_refunded, rest.store_quantities) == ("paid", 0, {})
        assert rest.amount == sum(case.left.values()) + 500 * unshipped


@pytest.mark.parametrize("fault", ["error", "cut"], ids=["call lost", "answer lost"])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
async def test_it_is_done_once_whichever_call_is_the_last(connect, shopify, case, fault):
    """Nothing is kept between calls but the ledger, so a lost call is a death at that point."""
    for fatal in itertools.count():
        store = connect(case.status)
        refund, calls = await store.approve(case.kind, **case.ask), itertools.count()
        shopify.on_call = lambda _, n=fatal, calls=calls: fault if next(calls) == n else None
        first = await store.requests.settle(refund.id)
        made, shopify.on_call = next(calls), lambda _: None
        if not (survived := made <= fatal):
            assert (made, first.steps) == (fatal + 1, refund.steps), "it went on after its death"
        shopify.forget_keys()
        if fatal % 2 == (fault == "cut"):
            shopify.sessions.clear()
        refund = await store.requests.settle(refund.id)
        if case.invoiced and not store.order.events:  # it died just before the invoice
            assert "cannot tell whether" in refund.steps[-1].note
            refund = await store.retried(refund)
        assert refund.status == "paid", fatal
        case.check(store.order)
        if survived:
            break
    assert fatal >= 4


async def test_every_operation_is_sent_with_variables_that_fit_shopifys_schema(connect, shopify):
    for case in CASES.values():
        assert (await connect(case.status).do(case.kind, **case.ask)).status == "paid"
    await connect().commerce.listings()
    assert set(shopify.calls) == set(documents())


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"orderId": None}, "non-null"),
        ({"restock": True}, "restock"),
        ({"currency": "usd"}, "CurrencyCode"),
        ({"shipping": {"amount": "1E+1"}}, "is no Money"),
    ],
)
def test_the_schema_check_catches_wrong_variables(changes, fault):
    document = graphql.parse(documents()["Refund"])
    variables = {"input": {"orderId": "1"} | changes, "key": "k"}
    assert fault in variable_errors(document, variables)[0].message


def test_the_schema_check_catches_unknown_and_deprecated_fields():
    assert len(document_errors(graphql.parse('{ order(id: "1") { colour totalPrice } }'))) == 2
    address = {"id": "1", "request": "r", "address": {"country": "Peru"}}
    (error,) = variable_errors(graphql.parse(documents()["SetAddress"]), address)
    assert "deprecated" in error.message


@pytest.mark.parametrize("kind", ["exchange", "change_items"])
async def test_with_discounts_and_tax_the_customer_never_owes_more_than_agreed(connect, kind):
    for seed in range(12):
        dice = random.Random(seed)
        rate, count = Decimal(dice.choice(["0", "0.0825", "0.2"])), dice.randint(1, 3)
        discount = Decimal(dice.randint(0, 1500)) / 100
        tax = round((96 - discount) * rate, 2)
        item = {"name": "Mask", "sku": "mask", "quantity": 3, "price": "32.00"}
        store = connect(
            "delivered" if kind == "exchange" else "unshipped",
            items=[item | {"discount": discount, "tax": tax}],
            tax_rate=rate,
        )
        refund = await store.do(kind, {"mask": count}, to=dice.choice(["mini", "twin", "maxi"]))
        assert refund.status == "paid"
        owed = store.order.balance * 100
        assert abs(owed - refund.charge * (1 + rate)) <= 4, seed  # each unit is rounded
        assert refund.charge or owed <= 0, seed
        if refund.charge:
            store.order.pay_balance()
        assert (await store.do("return" if kind == "exchange" else "cancel")).status == "paid"
        kept = store.order.moved("SALE") - store.order.refunded
        assert kept >= 0 and abs(kept - (5 if kind == "exchange" else 0)) * 100 <= 4, seed


@pytest.mark.parametrize("name", ["remove", "address", "change_items mini", "cancel to credit"])
async def test_an_order_that_ships_at_the_last_moment_is_left_alone(connect, shopify, name):
    case, rehearsal = CASES[name], connect()
    refund = await rehearsal.approve(case.kind, **case.ask)
    shopify.calls.clear()
    await rehearsal.requests.settle(refund.id)
    last = next(
        n for n, c in enumerate(shopify.calls) if c in ("CommitEdit", "SetAddress", "Cancel")
    )

    store = connect()
    refund, calls = await store.approve(case.kind, **case.ask), itertools.count(1)
    shopify.on_call = lambda _: (
        store.order.form.update(status="shipped") if next(calls) == last else None
    )
    refund = await store.requests.settle(refund.id)
    assert (refund.status, refund.is_done) == ("failed", False)
    assert "shipped meanwhile" in refund.steps[-1].note
    assert (store.order.contents, store.order.address["city"]) == (AS_ORDERED, "San Francisco")
    assert not store.order.moved("REFUND")


def open_return(shopify, order):
    unit = shopify._returnable(order)[0]
    lines = [{"fulfillmentLineItemId": unit["id"], "quantity": 1}]
    shopify._returnCreate(None, {"orderId": order.id, "returnLineItems": lines})


OBSTACLES = {
    "write_returns": ("exchange", lambda s, o: s.scopes.remove("write_returns")),
    "write_order_edits": ("change_items", lambda s, o: s.scopes.remove("write_order_edits")),
    "write_orders": ("change_items", lambda s, o: s.scopes.remove("write_orders")),
    "Unarchive": ("change_items", lambda s, o: vars(o).update(archived=True)),
    "warehouse": ("change_items", lambda s, o: vars(o).update(display_status="IN_PROGRESS")),
    "2 variants": ("exchange", lambda s, o: s.add_variant("MINI", "20")),
    "no variants": ("change_items", lambda s, o: s.variants[2].update(sku="mini-2")),
    "sold out": ("exchange", lambda s, o: s.variants[2].update(availableForSale=False)),
    "open return": ("exchange", open_return),
    "has been edited": (
        "exchange",
        lambda s, o: o.metafields.update(
            {("deskhand", "changes"): {"value": "7", "compareDigest": ""}}
        ),
    ),
}


@pytest.mark.parametrize("cause", OBSTACLES)
async def test_what_shopify_cannot_do_is_left_to_staff_with_its_cause(connect, shopify, cause):
    kind, obstruct = OBSTACLES[cause]
    store = connect("delivered" if kind == "exchange" else "unshipped")
    obstruct(shopify, store.order)
    refund = await store.do(kind, MASK, to="mini")
    assert (refund.waiting_for, refund.is_done) == ("retry", False)
    assert cause in refund.steps[-1].note and "mark it as done" in refund.steps[-1].note
    assert (store.order.contents, store.order.refunded) == (AS_ORDERED, 0)
    assert (await store.requests.mark_paid("maria", refund.id)).request.status == "paid"


async def test_another_currency_and_a_missing_sku_are_named(connect):
    assert "currency" in (await connect(currency="EUR").do("remove_items", MASK)).steps[-1].note
    store = connect("delivered", items=[{"name": "Vase", "quantity": 1, "price": "9"}])
    assert "Vase has no SKU" in (await store.do("replacement")).steps[-1].note


async def test_doctor_names_the_scopes_that_are_missing(connect, shopify):
    shopify.scopes -= {"write_returns", "write_order_edits"}
    detail = (await connect().commerce.check())[-1].detail
    assert "without write_returns, staff must carry out exchange" in detail
    assert "write_order_edits" in detail and "read_products" not in detail


@pytest.mark.parametrize(("adds", "status"), [(True, "paid"), (False, "failed")])
async def test_a_retry_does_not_repeat_what_staff_did_by_hand(connect, shopify, adds, status):
    store = connect()
    shopify.scopes.remove("write_order_edits")
    refund = await store.do("change_items", MASK, to="mini")
    shopify.scopes.add("write_order_edits")
    store.order.take_off({store.order.lines[0]["id"]: 1})
    if adds:
        store.order.add_line(store.order.priced(shopify.variants[2], 1))
    assert (await store.retried(refund)).status == status
    assert store.order.contents == [("mask", 1), ("comb", 1)] + [("mini", 1)] * adds
    assert store.order.refunded == 12 * adds


@pytest.mark.parametrize("stop", ["SaveJournal", "CommitEdit", "Refund"])
@pytest.mark.parametrize("fault", ["error", "cut"])
async def test_two_requests_alike_are_not_taken_for_each_other(connect, shopify, stop, fault):
    store = connect()
    both = [await store.approve("change_items", MASK, to="mini") for _ in range(2)]
    shopify.on_call = lambda name: fault if name == stop else None
    for refund in both:
        await store.requests.settle(refund.id)
    shopify.on_call = lambda _: None
    for refund in both:
        refund = await store.requests.settle(refund.id)
        if refund.waiting_for == "manager":  # the other one has changed the order
            await store.requests.approve("maria", refund.id, refund.version)
        assert (await store.requests.settle(refund.id)).status == "paid"
    assert store.order.contents == [("comb", 1), ("mini", 1), ("mini", 1)]
    assert store.order.refunded == 24


async def test_a_commit_that_arrives_late_is_not_joined_by_a_second(connect, shopify):
    store, shopify.on_call = connect(), lambda name: "error" if name == "CommitEdit" else None
    refund = await store.do("change_items", MASK, to="mini")
    (session,) = shopify.sessions

    def arrive(name):
        if name == "CommitEdit":
            shopify._orderEditCommit(None, session)

    shopify.on_call = arrive
    assert (await store.requests.settle(refund.id)).status == "paid"
    CASES["change_items mini"].check(store.order)


@pytest.mark.parametrize("name", ["exchange mini", "change_items mini", "remove"])
@pytest.mark.parametrize("fault", ["fail", "pending"])
async def test_a_change_is_done_even_if_its_money_is_not(connect, shopify, name, fault):
    case, shopify.script = CASES[name], [fault]
    store = connect(case.status)
    refund = await store.do(case.kind, **case.ask)
    assert (refund.is_done, refund.status == "paid", store.order.refunded) == (True, False, 0)
    assert await store.left() == case.left
    shopify.settle(succeed=False)
    await store.requests.settle(refund.id)
    assert (await store.retried(refund)).status == "paid"
    case.check(store.order)


async def test_an_invoice_that_cannot_be_sent_is_retried_alone(connect, shopify):
    store = connect()
    shopify.on_call = lambda name: store.order.form.update(email="") if name == "Mails" else None
    refund = await store.do("change_items", MASK, to="maxi")
    assert (refund.status, refund.is_done) == ("failed", True)
    assert "send the invoice" in refund.steps[-1].note
    shopify.on_call, store.order.form["email"] = lambda _: None, "jordan@example.com"
    assert (await store.retried(refund)).status == "paid"
    CASES["change_items maxi"].check(store.order)


@pytest.mark.parametrize("click", ["Retry", "Mark as done"])
async def test_an_invoice_that_the_timeline_shows_late_is_not_mailed_again(connect, shopify, click):
    store, shopify.on_call = connect(), lambda name: "cut" if name == "SendInvoice" else None
    refund = await store.do("change_items", MASK, to="maxi")
    mailed, shopify.on_call = store.order.events.pop(), lambda _: None
    refund = await store.requests.settle(refund.id)
    assert (refund.waiting_for, shopify.calls.count("SendInvoice")) == ("retry", 1)
    store.order.events.append(mailed)
    if click == "Retry":
        refund = await store.retried(refund)
    else:
        refund = (await store.requests.mark_paid("maria", refund.id, change=True)).request
    assert (refund.status, shopify.calls.count("SendInvoice")) == ("paid", 1)


@pytest.mark.parametrize(
    ("status", "swap", "drop"),
    [("unshipped", "change_items", "remove_items"), ("delivered", "exchange", "return")],
)
async def test_no_invoice_is_short_by_an_earlier_partial_refund(connect, status, swap, drop):
    store = connect(status)
    await store.do("adjustment", COMB, form={"amount": "3"})
    await store.do(drop, COMB)
    refund = await store.do(swap, MASK, to="maxi")
    assert (refund.waiting_for, store.order.contents) == ("retry", [("mask", 2)])
    assert "$3.00 too little" in refund.steps[-1].note and not store.order.events


@pytest.mark.parametrize(
    ("kind", "to", "back"), [("remove_items", None, 32), ("change_items", "twin", 0)]
)
async def test_a_dearer_item_that_is_not_paid_for_brings_back_only_what_was(
    connect, kind, to, back
):
    store = connect()
    await store.do("change_items", MASK, to="gold")
    order = await store.read()
    assert (order.total, order.outstanding) == (54600, 46800)
    comb = await store.request(COMB, "remove_items")
    assert (comb.amount, comb.adjustment) == (0, -900)  # it only lowers the debt
    await store.requests.withdraw("jordan", comb.id)
    assert (await store.do(kind, {"gold": 1}, to=to)).status == "paid"
    assert (store.order.refunded, store.order.balance) == (back, 0)
    await store.do("cancel")
    assert store.order.refunded == 78


@pytest.mark.parametrize("seed", range(24))
async def test_after_any_changes_a_cancellation_gives_back_all_that_was_paid(connect, seed):
    store, dice = connect(), random.Random(seed)
    for _ in range(5):
        if not (left := await store.left()):
            break
        kind, more = dice.choice(
            [
                ("change_items", {"to": dice.choice(list(PRICES))}),
                ("change_items", {"to": dice.choice(list(PRICES))}),
                ("remove_items", {"to_credit": dice.random() < 0.5}),
                ("adjustment", {"form": {"amount": "3"}}),
            ]
        )
        with suppress(LookupError):
            refund = await store.do(kind, {dice.choice(sorted(left)): 1}, **more)
            if "too little" in refund.steps[-1].note and store.order.written_off:
                await store.requests.call_off("maria", refund.id, "Left to staff")
            else:
                assert (refund.status, refund.store_refunded) == ("paid", 0)
        if store.order.balance > 0 and dice.random() < 0.5:
            store.order.pay_balance()
        held = store.order.moved("SALE") - store.order.moved("REFUND")
        # The shop holds the price of what is left and the shipping, less what it has invoiced.
        worth = Decimal(sum((await store.left()).values())) / 100
        assert held + max(store.order.balance, 0) >= worth + 5
    if store.order.contents:
        assert (await store.do("cancel")).status == "paid"
        assert store.order.moved("REFUND") == store.order.moved("SALE")


async def test_an_unpaid_difference_comes_off_the_return_of_that_item_alone(connect):
    store = connect("delivered")
    await store.do("exchange", MASK, to="maxi")
    assert [(await store.do("return", x)).amount for x in (COMB, {"maxi": 1}, MASK)] == [
        900,
        3200,
        3200,
    ]


async def test_a_dearer_item_gets_no_discount_that_the_old_one_had_not(connect):
    item = {"name": "Mask", "sku": "mask", "quantity": 1, "price": "32.00", "tax": "2.64"}
    store = connect(items=[item], tax_rate="0.0825")
    await store.do("change_items", MASK, to="gold")
    assert (store.order.lines[-1]["discount"], store.order.balance) == (0, Decimal("506.61"))


async def test_a_partial_refund_stays_off_the_item_that_is_swapped_in(connect):
    store = connect("delivered")
    await store.do("adjustment", {"mask": 2}, form={"amount": "10"})
    await store.do("exchange", {"mask": 2}, to="twin")
    assert await store.left() == {"comb": 900, "twin": 5400}


async def test_a_swap_that_staff_made_in_shopify_leaves_the_rest_at_its_price(connect, shopify):
    store = connect("delivered")
    store.order.take_off({store.order.lines[0]["id"]: 1})
    store.order.add_line(store.order.priced(shopify.variants[3], 1))
    assert ((await store.read()).total, (await store.request()).amount) == (7800, 7300)


async def test_items_can_be_dropped_from_an_order_that_is_not_paid_yet(connect):
    store = connect("unpaid")
    assert (await store.do("remove_items", COMB)).status == "paid"
    assert (store.order.contents, (await store.read()).total) == ([("mask", 2)], 6900)


async def test_credit_counts_against_what_the_card_can_get_back(connect):
    store = connect("delivered")
    await store.do("return", {"mask": 2}, to_credit=True)
    order = await store.read()
    assert (order.refunded, order.our_refunds) == (6400, (("r1001-1", 6400),))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"region": "Texas", "country": "U.S.A."}, ""),
        ({"country": "Estados Unidos"}, ""),
        ({"region": "Narnia"}, "Province is not valid"),
        ({"country": "Canada"}, "priced for US"),
    ],
)
async def test_an_address_is_taken_as_people_write_it(connect, typed, cause):
    store = connect()
    refund = await store.do("change_address", form=NEW_HOME | {"name": "Ana de Sol"} | typed)
    moved = Address(**NEW_HOME | {"name": "Ana de Sol", "region": "TX", "country": "US"})
    assert cause in refund.steps[-1].note
    assert (refund.status == "paid", (await store.read()).address == moved) == (not cause,) * 2
    assert store.order.address["phone"] == "+14155550100"


async def test_an_address_that_staff_correct_afterwards_is_not_overwritten(connect, shopify):
    store, shopify.on_call = connect(), lambda name: "cut" if name == "SetAddress" else None
    refund = await store.do("change_address", form=NEW_HOME)
    store.order.address["address1"] = "9 Elm Street"
    assert (await store.requests.settle(refund.id)).status == "paid"
    assert store.order.address["address1"] == "9 Elm Street"


async def test_the_products_type_is_among_an_items_tags(connect):
    item = {"name": "Bed", "quantity": 1, "price": "900", "tags": ["firm"], "type": "Mattress"}
    assert (await connect(items=[item]).read()).items[0].tags == ("firm", "Mattress")
