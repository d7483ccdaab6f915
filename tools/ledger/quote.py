"""What a customer asks for, and the quote or refusal that it gets. Money is in minor units."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, Literal, NamedTuple, Self
from zoneinfo import ZoneInfo

from kb.catalogue.products import Choice
from tools.orders.model import Address, Fulfilment, Order, Parcel, local_day

Kind = Literal[
    "return",
    "cancel",
    "exchange",
    "change_items",
    "remove_items",
    "change_address",
    "replacement",
    "adjustment",
    "custom",  # a call of one of the shop's own tools. It has no order.
]
Fault = Literal["damaged", "wrong"]
Claim = Literal[Fault, "lost"]
RefusalReason = Literal[
    "too_old",
    "final_sale",
    "already_refunded",
    "already_pending",
    "unpaid",
    "cancelled",
    "shipped",  # too late to cancel
    "not_shipped",  # too early to return
    "no_such_items",  # lines or quantities that the order does not have
    "whole_order_only",  # part of an order cannot be cancelled
    "nothing_paid",  # the items were free
    "already_swapped",  # the items were exchanged, so the order no longer says what they have
    "in_transit",  # too early to exchange
    "out_of_stock",
    "not_sold",  # the catalogue has no such item, in the order's currency
    "same_item",  # a swap for the very item that they have
    "no_postcode",  # in a country where the order had one
    "no_change",  # the order is like that already
    "bad_amount",  # no amount, or more than `Refusal.most`
    "weak_proof",  # typed details cannot send goods or credit elsewhere
    "no_credit",  # the shop gives no store credit
    "turned_off",  # the shop has left this kind out of its actions
]
Unchecked = Literal[
    "no_policy",
    "no_rules",
    "invalid_rules",
    "no_window",
    "no_delivery_date",
    "shipping_unknown",  # it must not have shipped, and the source does not say
]
_FIGURES = (
    "lines",
    "shipping",
    "adjustment",
    "amount",
    "currency",
    "order_total",
    "ordered",
    "store_refunded",
    "store_quantities",
    "store_unclear",
    "in_doubt",
    "basis",
    "as_of",
)


class Swap(NamedTuple):
    line: str
    quantity: int
    new: str  # a `Choice.key`


@dataclass(frozen=True)
class Ask:
    """What a customer asks for, before any check."""

    kind: Kind
    lines: Mapping[str, int] | None = None  # None: all that is left
    claim: Claim | None = None
    swaps: tuple[Swap, ...] = ()
    form: Mapping[str, str] | None = None  # the answers to the action's form
    wants_money: bool = False  # rather than a replacement
    to_credit: bool = False

    @property
    def unswapped(self) -> dict[str, int]:
        """The units for which no new item is chosen yet."""
        left = dict(self.lines or {})
        for swap in self.swaps:
            left[swap.line] = left.get(swap.line, 0) - swap.quantity
        return {line: count for line, count in left.items() if count}


@dataclass(frozen=True, kw_only=True)
class Line:
    """Some units of one order line, and what was paid for them."""

    id: str
    name: str  # with its variant
    quantity: int
    price: int = 0  # for these units together, before discount and added tax
    discount: int = 0
    tax: int = 0  # added on top of the price
    amount: int = 0  # price - discount + tax
    sku: str = ""


@dataclass(frozen=True, kw_only=True)
class NewItem:
    """What the customer gets in place of some units of a line."""

    line: str
    name: str  # with its variant
    sku: str
    quantity: int
    price: int  # for these units together
    key: str  # finds it in the catalogue again; "" if it is not listed there
    in_stock: bool | None  # None where the catalogue does not say

    @classmethod
    def of(cls, choice: Choice, line: str, quantity: int) -> Self:
        return cls(
            line=line,
            name=choice.name,
            sku=choice.sku,
            quantity=quantity,
            price=choice.price * quantity,
            key=choice.key,
            in_stock=choice.in_stock,
        )

    @property
    def described(self) -> str:
        return f"{self.quantity} × {self.name}" + (f" (SKU {self.sku})" if self.sku else "")


@dataclass(frozen=True)
class Shipment:
    """What the order said of its parcels when a claim was made."""

    placed_at: date
    fulfilment: Fulfilment
    delivered_at: date | None
    parcels: tuple[Parcel, ...]

    @classmethod
    def of(cls, order: Order, timezone: ZoneInfo) -> Self:
        def day(moment: date | None) -> date | None:
            return local_day(moment, timezone) if moment else None

        parcels = tuple(replace(p, delivered_at=day(p.delivered_at)) for p in order.parcels)
        placed = local_day(order.placed_at, timezone)
        return cls(placed, order.fulfilment, day(order.delivered_at), parcels)


@dataclass(frozen=True, kw_only=True)
class Call:
    """One of the shop's own tools, with the arguments that the customer confirmed."""

    tool: str
    title: str
    arguments: dict[str, Any]
    account: str = ""  # a digest of the proved address that it is for


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The policy as it was applied."""

    source: str = ""
    passage: str = ""
    window_days: int | None = None
    window_from: Literal["order", "delivery"] = "order"
    start: date | None = None
    last_day: date | None = None
    age_days: int | None = None
    final_sale: tuple[str, ...] = ()  # the requested items that are on final sale
    refund_shipping: bool | Literal["faulty"] = False
    problem: str = ""  # why the rules could not be read
    product_rule: str = ""  # its entry in the policy's `products`; "" for the general rule
    items: tuple[str, ...] = ()  # what it applied to, in an order where some item has its own rule

    @property
    def too_old(self) -> bool:
        if self.age_days is None or self.window_days is None:
            return False
        return self.age_days > self.window_days


@dataclass(frozen=True, kw_only=True)
class Quote:
    """What would be done. With `refunds_lines`, amount = the lines + shipping + adjustment."""

    order: str
    kind: Kind
    lines: tuple[Line, ...]
    shipping: int = 0  # with its tax
    # Negative: already refunded at the store, or never paid. Positive: a cancelled order's fees.
    adjustment: int = 0
    amount: int
    currency: str
    rule: Rule = Rule()
    other_rules: tuple[Rule, ...] = ()  # for items that `rule` does not cover
    conditions: tuple[str, ...] = ()  # the policy's words, apart from those that the rules cite
    conditions_cut: bool = False  # the policy is too long to quote whole
    claim: Claim | None = None
    exception: Literal["damaged", "wrong", "recalled"] | None = None  # why a rule was set aside
    unchecked: Unchecked | None = None
    send_back: str = ""
    recalled: bool = False  # every item is, so `send_back`'s conditions may not fit
    left_out: tuple[str, ...] = ()  # dropped from "everything": final sale, or too old
    order_total: int = 0
    ordered: dict[str, int] = field(default_factory=dict)  # each line's whole quantity just then
    # Refunded at the store, apart from what went through this ledger.
    store_refunded: int = 0
    store_quantities: dict[str, int] = field(default_factory=dict)
    # A sum at the store that looks like earlier refunds of this ledger, but may be separate ones.
    store_unclear: int = 0
    in_doubt: int = 0  # the part of `amount` that is not owed if they are separate
    basis: str = ""  # a digest of the order's figures, to notice a change
    as_of: datetime | None = None
    practice: bool = False
    new_items: tuple[NewItem, ...] = ()
    charge: int = 0  # what the customer owes for dearer items. Deskhand never takes it.
    address: Address | None = None
    old_address: Address | None = None
    shipment: Shipment | None = None
    sold_out: bool = False  # so the money is offered in place of a replacement
    to_credit: bool = False  # the amount is store credit

    @property
    def rules(self) -> tuple[Rule, ...]:
        return (self.rule, *self.other_rules)

    @property
    def changes_order(self) -> bool:
        """Whether there is more to do than to pay. A cancellation is part of its refund."""
        return bool(self.new_items) or self.kind in ("remove_items", "change_address", "custom")

    @property
    def is_money_instead(self) -> bool:
        """Of a replacement. Nobody should read its name as a promise of goods."""
        return self.kind == "replacement" and not self.new_items

    @property
    def refunds_lines(self) -> bool:
        """Whether the amount is all that was paid for the lines, rather than a difference."""
        return not self.new_items and self.kind not in ("adjustment", "change_address")

    @property
    def figures(self) -> dict[str, Any]:
        """The fields that follow from the order, and are renewed when it changes."""
        return {name: getattr(self, name) for name in _FIGURES}

    def name_of(self, line_id: str) -> str:
        return next(line.name for line in self.lines if line.id == line_id)

    @property
    def certain(self) -> int:
        """The most that can be approved until a manager has cleared up the doubt."""
        return self.amount - self.in_doubt

    @property
    def discount(self) -> int:
        return sum(line.discount for line in self.lines)

    @property
    def tax(self) -> int:
        return sum(line.tax for line in self.lines)


@dataclass(frozen=True, kw_only=True)
class Refusal:
    reason: RefusalReason
    order: str
    rule: Rule = Rule()
    other_rules: tuple[Rule, ...] = ()  # that bar other items
    items: tuple[str, ...] = ()  # the names that it is about, if not the whole order
    request_id: str = ""  # the request in the way, if there is one
    exception_possible: bool = False  # damage or a wrong item would still go to a manager
    kind: Kind = "return"
    most: int = 0  # that could be asked for
    currency: str = ""
    as_of: datetime | None = None
