"""A request as the ledger keeps it: its quote, its status and its steps. Times are Redis's, UTC."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from tools.ledger.quote import Call, Kind, Line, Quote

# "paid" is any request that is carried out in full, with or without money.
Status = Literal["pending", "denied", "withdrawn", "approved", "paid", "failed"]
WaitingFor = Literal[
    "manager", "goods", "staff_action", "staff_payment", "payout", "service", "retry"
]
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
    "done",  # the order is changed, or the goods are sent
    "paid",
    "failed",  # note: the cause
    "retried",
    "reversed",  # the service took back its word that it was paid; "failed" or "submitted" follows
    "matched",  # a manager found that the store's unclear sum is Deskhand's earlier refunds
    "separate",  # or that it is the store's own
    "held",  # staff had it to pay, but the order may have been refunded meanwhile; note: why
    "released",  # the cause is gone
]
Result = Literal[
    "done",
    "not_allowed",
    "own_request",
    "already",
    "changed",
    "bad_amount",
    "in_doubt",
    "out_of_stock",
    "unavailable",
    "unknown",
]

MAX_PHOTOS = 10
# Staff may carry these out at any moment.
BY_HAND: tuple[WaitingFor, ...] = ("staff_action", "staff_payment", "retry")
PEOPLE: frozenset[WaitingFor] = frozenset({"manager", "goods", *BY_HAND})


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
    """Another request of the same customer, for the manager to see."""

    id: str
    order: str
    amount: int
    currency: str
    status: Status
    at: datetime
    kind: Kind = "return"


@dataclass(frozen=True, kw_only=True)
class Request(Quote):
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
    call: Call | None = None
    format: int = 2  # entries without it are read through `upgrade`

    @property
    def created_at(self) -> datetime:
        return self.steps[0].at

    @property
    def scope(self) -> str:
        """Entries of one scope are changed one at a time: an order's, or a call by itself."""
        return self.id if self.call else self.order

    @property
    def payout_key(self) -> str:
        return f"deskhand-{self.id}-{self.attempt}"

    def closed(self) -> "Request":
        """With nothing more to do or pay. A change that is made keeps its hold on the items."""
        if self.is_done:
            return replace(self, status="paid", waiting_for=None, amount=0)
        return replace(self, status="denied", waiting_for=None)

    def last(self, *kinds: StepKind) -> Step | None:
        return next((step for step in reversed(self.steps) if step.kind in kinds), None)

    def after(self, kind: StepKind, at: datetime, by: str = "", **facts: str) -> "Request":
        """This entry with one more step. `facts` are the step's note, reference and click."""
        step = Step(kind=kind, by=by, at=at, amount=self.amount, **facts)
        return replace(self, steps=(*self.steps, step))

    @property
    def is_done(self) -> bool:
        """Whether its change to the order is made. Money may still be owed."""
        return self.last("done") is not None

    @property
    def can_be_withdrawn(self) -> bool:
        return self.waiting_for in ("manager", "goods") and not self.is_done

    @property
    def outward_status(self) -> str:
        return "done" if self.status == "paid" and self.changes_order else self.status

    @property
    def is_about_money(self) -> bool:
        """Whether finance should see it."""
        return bool(self.requested or self.amount) or not self.changes_order

    @property
    def held_lines(self) -> tuple[Line, ...]:
        """The units that can be asked for no more. Goods that the customer has stay returnable."""
        has_them = self.kind == "adjustment" or (self.kind == "replacement" and self.is_done)
        return () if has_them else self.lines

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
    def is_underway(self) -> bool:
        """Whether its change may already show in the order."""
        is_begun = self.is_done or self.tried or self.waiting_for == "staff_action"
        return self.changes_order and is_begun

    @property
    def is_held(self) -> bool:
        """Whether staff should wait, since the order may have been refunded."""
        step = self.last("held", "released", "renewed")
        return step is not None and step.kind == "held" and self.waiting_for in BY_HAND

    def held_for(self, cause: str, now: datetime) -> "Request":
        """On hold, if staff have it to pay. Without a cause, released."""
        if not (cause and self.amount and self.waiting_for in BY_HAND):
            return self.after("released", now) if self.is_held else self
        is_known = self.is_held and (step := self.last("held")) and step.note == cause
        return self if is_known else self.after("held", now, note=cause)

    @property
    def stands(self) -> bool:
        """Whether it holds its items and amount against the order."""
        return self.status not in ("denied", "withdrawn")


@dataclass(frozen=True)
class ClickOutcome:
    """What a click did. `request` is None if it is unknown, or not this person's to see."""

    result: Result
    request: Request | None = None
