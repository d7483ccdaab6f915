"""The refund tools on a real Redis, with a shop, a workspace and a bank that tests can change."""

import itertools
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from kb.catalogue.products import Choice
from tools.access import OrderAccess
from tools.actions.registry import ACTIONS
from tools.ledger.ledger import Ledger
from tools.ledger.quote import Ask, Swap
from tools.ledger.service import RequestService
from tools.orders.model import Item, Order, OrderSourceError
from tools.orders.numbers import choose
from tools.payouts.base import OutcomeUnknown, PayoutResult

POLICY = """# Returns

We want you to love it. You can return items within 30 days of your order.

- Items must be unopened.
- Gift cards are final sale.

You can cancel until your order ships.
"""
MASK = Item(id="mask", name="Weekly Repair Mask", sku="WRM", quantity=2, price=3200)
COMB = Item(id="comb", name="Wide Tooth Comb", sku="WTC", quantity=1, price=900)
CHOICES = (
    Choice("MINI", "Mini Mask", "", "MINI", 1500, "USD", True),
    Choice("MAXI", "Maxi Mask", "", "MAXI", 4000, "USD", True),
)
KINDS = tuple(ACTIONS)


def details_of(kind, lines, pick):
    """The rest of a complete request of any kind. `pick` chooses one of several values."""
    more = {"to_credit": pick([False, False, True])}
    if ACTIONS[kind].swaps_items:
        new = pick(CHOICES).key
        return more | {"swaps": tuple(Swap(key, n, new) for key, n in (lines or {}).items())}
    if kind == "replacement":
        return more | {"claim": pick(["lost", "damaged"]), "wants_money": pick([False, True])}
    if kind == "change_address":
        return {"form": {"line1": pick(["1 Pier Lane", "2 Mill Road"]), "city": "Reno"}}
    return more | ({"form": {"amount": pick(["0.01", "5", "33%"])}} if kind == "adjustment" else {})


def days_ago(days):
    return datetime.now(UTC).date() - timedelta(days=days)


def an_order(**changes):
    items = changes.pop("items", (MASK, COMB))
    total = sum(item.price * item.quantity for item in items) - changes.get("discount", 0)
    total += changes.get("shipping", 0) + changes.get("tax", 0)
    usual = Order(
        number="LLM-1001",
        name="Jordan Lee",
        email="jordan@example.com",
        postcode="94107",
        placed_at=days_ago(5),
        fulfilment="delivered",
        currency="USD",
        items=tuple(items),
        total=total,
    )
    return replace(usual, **changes)


@dataclass
class Store:
    orders: dict = field(default_factory=dict)
    down: bool = False

    def put(self, *orders):
        self.orders |= {order.number: order for order in orders}

    def change(self, number="LLM-1001", /, **changes):
        self.put(replace(self.orders[number], **changes))

    async def find(self, number, *, fresh=False):
        if self.down:
            raise OrderSourceError("down")
        return self.orders.get(choose(number, self.orders))

    async def by_email(self, email, limit=10):
        return [order for order in self.orders.values() if order.email.lower() == email.lower()]


@dataclass
class Workspace:
    emails: dict = field(default_factory=lambda: {"jordan": "Jordan@Example.com"})
    managers: set = field(default_factory=lambda: {"maria", "mo"})

    async def email_of(self, user):
        return self.emails.get(user)

    async def is_manager(self, user):
        return user in self.managers


@dataclass
class FakeKnowledge:
    returns: dict | None = field(default_factory=lambda: {"window_days": 30})
    text: str | None = POLICY
    problem: str | None = None
    recalled: tuple = ()
    choices: tuple = CHOICES
    tags: dict = field(default_factory=dict)

    def policy(self):
        return self.text and SimpleNamespace(source="returns-policy.md", **vars(self))

    def recall_for(self, item_name, sku=""):
        return "notice" if item_name in self.recalled else None

    def tags_for(self, item_name, sku=""):
        return self.tags.get(item_name, ())

    def choices_for(self, item_name, sku=""):
        return [choice for choice in self.choices if choice.sku == sku]

    def is_tag(self, term):
        return any(term in tags for tags in self.tags.values())


class Crash(BaseException):
    """The process dies here."""


@dataclass
class Bank:
    """It honours no idempotency key, as after a day, so a second call would pay again."""

    name: str = "Bank"
    holds_orders: bool = False
    script: list = field(default_factory=list)  # what the next payments do; then "paid"
    payments: list = field(default_factory=list)
    status: dict = field(default_factory=dict)
    part_moved: int = 0
    down: bool = False

    @property
    def moved(self):
        return sum(p.amount for p in self.payments if self.status[p.key] != "failed")

    def covers(self, order):
        return order.payment_id != "cash"

    async def pay(self, instruction):
        action = self.script.pop(0) if self.script else "paid"
        if action not in ("lost", "crash before"):
            self.payments.append(instruction)
            self.status[instruction.key] = action if action in ("pending", "failed") else "paid"
        if action.startswith("crash"):
            raise Crash
        if action in ("lost", "timeout"):
            raise OutcomeUnknown
        return await self.find(instruction)

    async def unseen_refunds(self, instruction):
        return ""

    async def find(self, instruction):
        if self.down:
            raise OutcomeUnknown
        status = self.status.get(instruction.key)
        cause = "The card is closed." if status == "failed" else ""
        return status and PayoutResult(status, f"ref-{instruction.key}", cause, self.part_moved)


class Desk:
    def __init__(self, redis, namespace, bank=None, timezone="UTC", source=None):
        self.store, self.workspace, self.knowledge, self.bank = (
            Store(),
            Workspace(),
            FakeKnowledge(),
            bank,
        )
        self.store.put(an_order())
        self.access = OrderAccess(source or self.store, self.workspace, redis, namespace)
        self.ledger = Ledger(redis, namespace)
        self.requests = RequestService(
            self.access,
            self.ledger,
            self.workspace,
            lambda: self.knowledge,
            bank,
            ZoneInfo(timezone),
        )
        self._ids = itertools.count(1)

    async def quote(self, lines=None, kind="return", claim=None, **more):
        return await self.requests.quote("jordan", "LLM-1001", Ask(kind, lines, claim, **more))

    async def request(
        self, lines=None, kind="return", claim=None, user="jordan", number="1001", **more
    ):
        id = f"r{next(self._ids)}"
        return await self.requests.submit(
            id,
            user,
            number,
            Ask(kind, lines, claim, **more),
            reason="Too heavy",
            origin={"thread": "1.2"},
        )

    async def approved(self, lines=None, kind="return", **decision):
        refund = await self.request(lines, kind)
        outcome = await self.requests.approve("maria", refund.id, refund.version, **decision)
        assert outcome.result == "done"
        return outcome.request

    async def paid(self, lines=None):
        refund = await self.approved(lines)
        if self.bank:
            return await self.requests.settle(refund.id)
        return (await self.requests.mark_paid("maria", refund.id)).request
