"""All that can be done with a request. A customer's part is here, on top of a manager's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import get_args
from zoneinfo import ZoneInfo

from tools.access import NotProved, OrderAccess
from tools.actions.registry import ACTIONS, make_quote
from tools.customer import ProvedCustomer, ToolRunner
from tools.directory import Directory
from tools.ledger.balance import Balance
from tools.ledger.calls import new_call
from tools.ledger.checks import Case
from tools.ledger.decisions import MAX_NOTE, Decisions
from tools.ledger.ledger import Ledger
from tools.ledger.policy import ShopKnowledge
from tools.ledger.quote import Ask, Call, Kind, Line, Quote, Refusal
from tools.ledger.request import MAX_PHOTOS, ClickOutcome, Earlier, Request
from tools.payouts.base import Payout

MAX_EARLIER = 10


class RequestService(Decisions):
    """Methods that take an order number raise NotProved unless the order is the user's."""

    def __init__(
        self,
        access: OrderAccess,
        ledger: Ledger,
        directory: Directory,
        policy: Callable[[], ShopKnowledge],
        payout: Payout | None,
        timezone: ZoneInfo,
        kinds: Collection[str] = get_args(Kind),
        runner: ToolRunner | None = None,
    ) -> None:
        """`kinds` are those that customers may request."""
        super().__init__(access, ledger, directory, policy, payout, runner)
        self.kinds = frozenset(kinds)
        self._timezone = timezone

    async def returnable(self, user: str, number: str) -> list[Line]:
        """The lines that are neither refunded nor requested, with the quantity left."""
        balance = await self._balance(user, number)
        return list(balance.lines.values()) if balance.money or not balance.order.received else []

    async def swapped_in(self, user: str, number: str) -> list[str]:
        return (await self._balance(user, number)).swapped_in

    async def is_everything(self, user: str, number: str, lines: Mapping[str, int]) -> bool:
        return (await self._balance(user, number)).is_everything(lines)

    async def quote(self, user: str, number: str, ask: Ask) -> Quote | Refusal:
        """What `request` would ask for. Without lines, all that is left and may be asked for."""
        balance = await self._balance(user, number)
        is_strong = await self._access.is_strongly_proved(user, balance.order)
        now = await self._ledger.now()
        return self._quote(Case(balance, ask, self._shop(), now, self._timezone, is_strong))

    async def submit(
        self,
        id: str,
        user: str,
        number: str,
        ask: Ask,
        *,
        reason: str,
        origin: Mapping[str, str],
        photos: Sequence[Mapping[str, str]] = (),
    ) -> Request | Refusal:
        """Hold the items and their amount for a manager. The same `id` gives the same entry."""
        if existing := await self._ledger.get(id):
            if existing.user != user:
                raise NotProved
            return existing
        order, proof = await self._access.proved(user, number)
        history, shop = await self._ledger.for_user(user), self._shop()
        is_strong = await self._access.is_strongly_proved(user, order)

        def decide(
            requests: list[Request], now: datetime
        ) -> tuple[Request | None, Request | Refusal]:
            if same := next((request for request in requests if request.id == id), None):
                return None, same
            case = Case(Balance(order, requests), ask, shop, now, self._timezone, is_strong)
            if isinstance(quote := self._quote(case), Refusal):
                return None, quote
            if not ACTIONS[ask.kind].is_complete(ask):
                return None, case.refuse("no_such_items")
            request = Request(
                **vars(quote),
                id=id,
                user=user,
                requested=quote.amount,
                reason=reason.strip()[:MAX_NOTE],
                proof=proof,
                earlier=_earlier([*history, *requests]),
                photos=_with_photos((), photos),
                origin=dict(origin),
            ).after("requested", now, user)
            return request, request

        return await self._ledger.change(order.number, decide)

    async def submit_call(
        self, id: str, customer: ProvedCustomer, call: Call, origin: Mapping[str, str]
    ) -> Request:
        """Ask a manager to let a tool run. The same call is given back while it is unfinished."""
        history = await self._ledger.for_user(customer.slack_user)

        def decide(filed: list[Request], now: datetime) -> tuple[Request | None, Request]:
            new = replace(new_call(id, customer, call, origin, now), earlier=_earlier(history))
            twins = [*filed, *(r for r in history if r.waiting_for and r.call == new.call)]
            return (None, twins[0]) if twins else (new, new)

        return await self._ledger.change(id, decide)

    async def of_user(self, user: str) -> list[Request]:
        """Newest first."""
        return await self._ledger.for_user(user)

    async def withdraw(self, user: str, id: str, click: str = "") -> ClickOutcome:
        """Possible until a manager decides, and while the goods have not come back."""

        def edit(request: Request, now: datetime) -> Request:
            withdrawn = replace(request, status="withdrawn", waiting_for=None)
            return withdrawn.after("withdrawn", now, user, click=click)

        outcome = await self._edit_own(user, id, edit)
        if outcome.request and outcome.request.status == "withdrawn":
            return ClickOutcome("done", outcome.request)
        return outcome

    async def attach(self, user: str, id: str, photos: Sequence[Mapping[str, str]]) -> ClickOutcome:
        def edit(request: Request, now: datetime) -> Request:
            more = _with_photos(request.photos, photos)
            if more == request.photos:
                return request
            return replace(request, photos=more).after("photos", now, user)

        return await self._edit_own(user, id, edit)

    async def _balance(self, user: str, number: str) -> Balance:
        order = await self._access.order(user, number)
        return Balance(order, await self._ledger.for_order(order.number))

    def _quote(self, case: Case) -> Quote | Refusal:
        return make_quote(case) if case.ask.kind in self.kinds else case.refuse("turned_off")

    async def _edit_own(
        self, user: str, id: str, edit: Callable[[Request, datetime], Request]
    ) -> ClickOutcome:
        if (request := await self._ledger.get(id)) is None:
            return ClickOutcome("unknown")
        if request.user != user:
            return ClickOutcome("not_allowed")

        def decide(requests: list[Request], now: datetime) -> tuple[Request | None, ClickOutcome]:
            current = next(other for other in requests if other.id == id)
            if not current.can_be_withdrawn:
                return None, ClickOutcome("already", current)
            new = edit(current, now)
            return new, ClickOutcome("done", new)

        return await self._ledger.change(request.scope, decide)


def _with_photos(
    photos: Sequence[dict[str, str]], more: Sequence[Mapping[str, str]]
) -> tuple[dict[str, str], ...]:
    return (*photos, *(dict(photo) for photo in more if photo not in photos))[:MAX_PHOTOS]


def _earlier(requests: Sequence[Request]) -> tuple[Earlier, ...]:
    real = {r.id: r for r in requests if not r.practice and r.status != "withdrawn"}
    newest = sorted(real.values(), key=lambda request: request.created_at, reverse=True)
    return tuple(
        Earlier(
            id=r.id,
            order=r.call.title if r.call else r.order,
            amount=r.amount,
            currency=r.currency,
            status=r.status,
            kind=r.kind,
            at=r.created_at,
        )
        for r in newest[:MAX_EARLIER]
    )
