"""The conversation graph's state. Only strings, integers, lists and dicts survive every saver."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from langgraph.channels import UntrackedValue

from agent.routing.router import Guess
from tools.ledger.quote import Claim, Kind
from tools.orders.mentions import Located

FlowKind = Literal[Kind, "status"]
FlowStep = Literal[
    "", "order", "proof", "items", "quantity", "new_item", "form", "reason", "confirm", "exception"
]
Photo = dict[str, str]


class Flow(TypedDict):
    """Something that a customer wants done with one order. A model or buttons fill its slots."""

    id: str
    kind: FlowKind
    step: FlowStep  # the slot that it waits for
    order: str
    items: dict[str, int] | None  # by line id, with 0 until it is counted; empty for everything
    said: str  # words that may name the items, kept until the order is proved
    claim: Claim | None
    loose_claim: bool  # it may be true of only some of the items
    swaps: list[list[Any]]  # each a `Swap`
    shortlists: dict[str, list[str]]  # by line id, the new items that a model has picked out
    form: dict[str, str] | None
    wants_money: bool
    to_credit: bool
    reason: str
    photos: list[Photo]
    shown: str  # a digest of the last summary: all that a yes can confirm
    shown_at: int


class Button(TypedDict):
    label: str
    action: str
    value: str


class PendingToolCall(TypedDict):
    """A call of one of the shop's own tools that waits for proof, or for the customer's yes."""

    id: str  # the request's, once it is sent
    tool: str
    arguments: str  # as JSON; "" until they are given
    shown: str  # a digest of its summary; "" while it waits for proof
    at: int


class Customer(TypedDict):
    """One user's part in a conversation."""

    flows: list[Flow]
    orders: list[str]  # those that they have proved here
    unproved: list[str]  # those that they named last and have yet to prove
    details: str  # half a proof, such as a name without its postcode
    email: str  # it proved one order, and is tried on the next
    tried: list[str]  # the orders that it has been tried on
    order: str  # the one under discussion
    request: str  # the order of the request that they last sent or heard of
    in_orders: bool  # the returns agent took their last message
    photos: list[Photo]  # that belong to no flow yet
    asking: str  # what the last reply asked for, which decides what a bare yes means
    buttons: list[Button]  # the last ones offered; typing a label presses one
    offered: str  # why a person was offered
    misses: int  # turns in a row that got them nowhere
    warned: list[str]  # the recall notices that they have been given about their orders
    last_reply: str  # a digest of the returns agent's, if it gave the last one
    seen_at: int
    tool_wish: PendingToolCall | None


class Utterance(TypedDict):
    """One message of the conversation, without contact details."""

    user: str  # who wrote it, or to whom it was written
    by: Literal["customer", "model", "desk"]
    text: str
    private: bool  # only this user's returns agent may see it
    in_full: NotRequired[str]  # for that agent alone: with a street, or a SKU like a phone number


class Handoff(TypedDict):
    reason: str
    order: str  # verified, or ""
    named: NotRequired[str]  # those that are not


class Outcome(TypedDict):
    """The reply to one or more messages."""

    handled: list[str]  # their ids
    intent: str
    language: str
    text: str  # Markdown that everyone in the thread may see
    private: str  # only for the customer
    buttons: list[Button]  # only theirs to click; they go with `private` if there is any
    sources: list[str]
    suggestions: list[str]
    answered: bool
    question: str  # as put to the documents, without contact details; "" if none was
    asking: str  # what the reply asks the customer for, if anything
    handoff: Handoff | None
    refunds: list[str]  # ledger entries that this turn changed
    alerts: NotRequired[list[str]]  # for the admins
    # For the figures. Format 2 stored none of these.
    topic: NotRequired[str]  # the router's, though "thanks" only if it was sure
    kind: NotRequired[str]  # of the flow that it is about
    pressed: NotRequired[str]  # the action of the button that the message pressed
    products: NotRequired[list[str]]  # those under discussion
    about: NotRequired[list[str]]  # those that the question names or points to
    left_open: NotRequired[list[str]]  # the parts of a message that its answer does not cover
    unfinished: NotRequired[bool]  # the customer has yet to take the next step
    rate: NotRequired[bool]  # it ends by asking whether it helped
    draft: NotRequired["Outcome"]  # in draft mode: the answer, which waits for staff


class Delivered(TypedDict):
    """A draft as staff sent it."""

    user: str
    text: str
    private: bool
    asking: str
    buttons: list[Button]


@dataclass(frozen=True)
class Reading:
    """What `classify` made of the message."""

    guess: Guess = field(default_factory=Guess)
    located: Located = field(default_factory=Located)
    pressed: Button | None = None  # clicked, or typed as its label or a bare yes or no
    news: str = ""  # the order of a request that has moved on since their last message
    tools: tuple[str, ...] = ()  # the shop's own that it may be asking for
    store_failed: bool = False  # its order numbers could not be looked up
    model_failed: bool = False
    concern: str = ""  # see `Services.concern`
    is_beyond_doubt: bool = False  # of the concern


class State(TypedDict, total=False):
    epoch: int  # rises when staff resolve a hand-off, which starts a fresh context
    language: str
    messages: list[Utterance]
    customers: dict[str, Customer]
    focus: list[str]  # the products under discussion
    asked: list[str]  # the questions put to the documents
    outcome: Outcome
    reading: Annotated[Reading | None, UntrackedValue]
    memory: dict[str, Any] | None  # a conversation in format 1, until its next turn


def blank_state(epoch: int, language: str) -> State:
    return State(
        epoch=epoch, language=language, messages=[], customers={}, focus=[], asked=[], memory=None
    )


def blank_customer() -> Customer:
    return Customer(
        flows=[],
        orders=[],
        unproved=[],
        details="",
        email="",
        tried=[],
        order="",
        request="",
        in_orders=False,
        photos=[],
        asking="",
        buttons=[],
        offered="",
        misses=0,
        warned=[],
        last_reply="",
        seen_at=0,
        tool_wish=None,
    )


def blank_flow(flow_id: str, kind: FlowKind, order: str) -> Flow:
    return Flow(
        id=flow_id,
        kind=kind,
        step="",
        order=order,
        items=None,
        said="",
        claim=None,
        loose_claim=False,
        swaps=[],
        shortlists={},
        form=None,
        wants_money=False,
        to_credit=False,
        reason="",
        photos=[],
        shown="",
        shown_at=0,
    )
