"""The facts about a refund. Money is in minor units; times are Redis's, in UTC."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal

Kind = Literal["return", "cancel"]
Claim = Literal["damaged", "wrong"]
Status = Literal["pending", "denied", "withdrawn", "approved", "paid", "failed"]
WaitingFor = Literal["manager", "goods", "staff_payment", "payout", "service", "retry"]
StepKind = Literal[
    "requested",
    "photos",  # more were attached
    "renewed",  # the order changed: new figures, and a new version to approve
    "lapsed",  # the order changed so that nothing is owed; note: a RefusalReason; now "denied"
    "withdrawn",
    "denied",
    "approved",
    "received",
    "waived",  # no return needed
    "manual",  # no service can pay this one after all, so staff do
    "submitted",  # the service has it, but money has not moved yet
    "paid",
    "failed",  # note: the cause
    "retried",
    "reversed",  # the service took back its word that it was paid; "failed" or "submitted" follows
    "matched",  # a manager found that the store's unclear sum is Deskhand's earlier refunds
    "separate",  # or that it is the store's own
    "held",  # staff had it to pay, but the latest export of the order cannot be read; note: why
    "released",  # it can be read again
]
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
]
Unchecked = Literal[
    "no_policy",
    "no_rules",
    "invalid_rules",
    "no_window",
    "no_delivery_date",
    "shipping_unknown",  # a cancellation, and the source does not say whether it has shipped
]
Result = Literal[
    "done",
    "not_allowed",
    "own_request",
    "already",
    "changed",
    "bad_amount",
    "in_doubt",
    "unavailable",
    "unknown",
]

MAX_PHOTOS = 10
PEOPLE: frozenset[WaitingFor] = frozenset({"manager", "goods", "staff_payment", "retry"})
BY_HAND: tuple[WaitingFor, ...] = ("staff_payment", "retry")  # staff may pay at any moment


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

    @property
    def too_old(self) -> bool:
        if self.age_days is None or self.window_days is None:
            return False
        return self.age_days > self.window_days


@dataclass(frozen=True, kw_only=True)
class Quote:
    """What would be refunded. amount = the lines' amounts + shipping + adjustment."""

    order: str
    kind: Kind
    lines: tuple[Line, ...]
    shipping: int = 0  # with its tax
    # Negative: already refunded at the store, or never paid. Positive: a cancelled order's fees.
    adjustment: int = 0
    amount: int
    currency: str
    rule: Rule = Rule()
    conditions: tuple[str, ...] = ()  # sentences of the policy that code cannot check
    claim: Claim | None = None
    exception: Literal["damaged", "wrong", "recalled"] | None = None  # why a rule was set aside
    unchecked: Unchecked | None = None
    send_back: str = ""
    recalled: bool = False  # every item is, so `send_back`'s conditions may not fit
    left_out: tuple[str, ...] = ()  # dropped from "everything": final sale, or `rule.too_old`
    order_total: int = 0
    # Refunded at the store, apart from what went through this ledger.
    store_refunded: int = 0
    store_quantities: dict[str, int] = field(default_factory=dict)
    # A sum at the store that looks like earlier refunds of this ledger, but may be separate ones.
    store_unclear: int = 0
    in_doubt: int = 0  # the part of `amount` that is not owed if they are separate
    basis: str = ""  # a digest of the order's figures, to notice a change
    as_of: datetime | None = None
    practice: bool = False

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
    items: tuple[str, ...] = ()  # the names that it is about, if not the whole order
    refund_id: str = ""  # the request in the way, if there is one
    exception_possible: bool = False  # damage or a wrong item would still go to a manager
    as_of: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Step:
    kind: StepKind
    by: str  # a user; "" for Deskhand itself
    at: datetime
    amount: int
    note: str = ""
    reference: str = ""
    click: str = ""


@dataclass(frozen=True, kw_only=True)
class Earlier:
    """Another refund to the same customer, for the manager to see."""

    id: str
    order: str
    amount: int
    currency: str
    status: Status
    at: datetime


@dataclass(frozen=True, kw_only=True)
class Refund(Quote):
    """A ledger entry. Once approved, `amount` is what was approved, at most `requested`."""

    id: str
    user: str  # "" once forgotten
    requested: int
    status: Status = "pending"
    waiting_for: WaitingFor | None = "manager"
    reason: str = ""
    proof: str = ""  # "profile", "code", "email", "name_and_postcode" or "practice"
    earlier: tuple[Earlier, ...] = ()
    photos: tuple[dict[str, str], ...] = ()
    origin: dict[str, str] = field(default_factory=dict)
    version: int = 1  # of the figures; an approval names the version that it saw
    decided_by: str = ""
    note: str = ""
    service: str = ""  # the payout service; "" when staff pay
    reference: str = ""  # the service's
    attempt: int = 1
    sent: bool = False  # this attempt may have reached the service
    moved: int = 0  # sent by attempts that failed part of the way
    payment_id: str = ""  # what the service knows the order by
    # Managers' findings: how much more of the store's sum is ours, and how much in all is its own.
    matched: int = 0
    separate: int = 0
    # What staff had been told to pay when the order changed. They may have paid it already.
    with_staff: Quote | None = None
    steps: tuple[Step, ...] = ()
    told: int = 0  # how many steps people have been told of
    forgotten: bool = False  # the customer is erased from it as soon as it is finished
    format: int = 2  # entries without it are read through `upgrade`

    @property
    def created_at(self) -> datetime:
        return self.steps[0].at

    @property
    def payout_key(self) -> str:
        return f"deskhand-{self.id}-{self.attempt}"

    def last(self, *kinds: StepKind) -> Step | None:
        return next((step for step in reversed(self.steps) if step.kind in kinds), None)

    def after(self, kind: StepKind, at: datetime, by: str = "", **facts: str) -> "Refund":
        """This entry with one more step. `facts` are the step's note, reference and click."""
        step = Step(kind=kind, by=by, at=at, amount=self.amount, **facts)
        return replace(self, steps=(*self.steps, step))

    @property
    def tried(self) -> bool:
        """Whether any attempt to pay it may have left a mark on the order."""
        return self.sent or self.attempt > 1

    @property
    def bounced(self) -> bool:
        """Whether a service took an attempt that then failed. An export may still list it."""
        return any(step.kind == "failed" and step.reference for step in self.steps)

    @property
    def may_be_reversed(self) -> bool:
        """Whether a service has paid it. A bank can still send the money back."""
        return self.status == "paid" and bool(self.service and self.amount)

    @property
    def is_held(self) -> bool:
        """Whether staff should wait, since the order may have been refunded."""
        step = self.last("held", "released")
        return step is not None and step.kind == "held" and self.waiting_for in BY_HAND

    @property
    def stands(self) -> bool:
        """Whether it holds its items and amount against the order."""
        return self.status not in ("denied", "withdrawn")


@dataclass(frozen=True)
class Outcome:
    """What a click did. `refund` is None if it is unknown, or not this person's to see."""

    result: Result
    refund: Refund | None = None
