"""Everything that can be done with a refund. A customer's part is here, on top of a manager's."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.access import NotProved, OrderAccess
from tools.directory import Directory
from tools.payouts.base import Payout
from tools.refunds.balance import Balance
from tools.refunds.decisions import MAX_NOTE, Decisions
from tools.refunds.ledger import Ledger
from tools.refunds.model import (
    MAX_PHOTOS,
    Claim,
    Earlier,
    Kind,
    Line,
    Outcome,
    Quote,
    Refund,
    Refusal,
)
from tools.refunds.policy import ShopKnowledge
from tools.refunds.quotes import Ask, make_quote

MAX_EARLIER = 10


class Refunds(Decisions):
    """Methods that take an order number raise NotProved unless the order is the user's."""

    def __init__(
        self,
        access: OrderAccess,
        ledger: Ledger,
        directory: Directory,
        policy: Callable[[], ShopKnowledge],
        payout: Payout | None,
        timezone: ZoneInfo,
    ) -> None:
        super().__init__(access, ledger, directory, payout)
        self._shop = policy
        self._timezone = timezone

    async def returnable(self, user: str, number: str) -> list[Line]:
        """The lines that are neither refunded nor requested, with the quantity left."""
        order = await self._access.order(user, number)
        balance = Balance(order, await self._ledger.for_order(order.number))
        return list(balance.lines.values()) if balance.money else []

    async def quote(
        self,
        user: str,
        number: str,
        kind: Kind = "return",
        lines: Mapping[str, int] | None = None,
        claim: Claim | None = None,
    ) -> Quote | Refusal:
        """What `request` would ask for. Without `lines`, all that is left and may be returned."""
        order = await self._access.order(user, number)
        balance = Balance(order, await self._ledger.for_order(order.number))
        ask, now = Ask(kind, lines, claim), await self._ledger.now()
        return make_quote(balance, ask, self._shop(), now, self._timezone)

    async def request(
        self,
        id: str,
        user: str,
        number: str,
        kind: Kind = "return",
        lines: Mapping[str, int] | None = None,
        claim: Claim | None = None,
        *,
        reason: str,
        origin: Mapping[str, str],
        photos: Sequence[Mapping[str, str]] = (),
    ) -> Refund | Refusal:
        """Hold the items and their amount for a manager. The same `id` gives the same entry."""
        if existing := await self._ledger.get(id):
            if existing.user != user:
                raise NotProved
            return existing
        order, proof = await self._access.proved(user, number)
        history, ask, shop = (
            await self._ledger.for_user(user),
            Ask(kind, lines, claim),
            self._shop(),
        )

        def decide(refunds: list[Refund], now: datetime) -> tuple[Refund | None, Refund | Refusal]:
            if same := next((refund for refund in refunds if refund.id == id), None):
                return None, same
            quote = make_quote(Balance(order, refunds), ask, shop, now, self._timezone)
            if isinstance(quote, Refusal):
                return None, quote
            refund = Refund(
                **vars(quote),
                id=id,
                user=user,
                requested=quote.amount,
                reason=reason.strip()[:MAX_NOTE],
                proof=proof,
                earlier=_earlier([*history, *refunds]),
                photos=_with_photos((), photos),
                origin=dict(origin),
            ).after("requested", now, user)
            return refund, refund

        return await self._ledger.change(order.number, decide)

    async def of_user(self, user: str) -> list[Refund]:
        """Newest first."""
        return await self._ledger.for_user(user)

    async def withdraw(self, user: str, id: str, click: str = "") -> Outcome:
        """Possible until a manager decides, and while the goods have not come back."""

        def edit(refund: Refund, now: datetime) -> Refund:
            withdrawn = replace(refund, status="withdrawn", waiting_for=None)
            return withdrawn.after("withdrawn", now, user, click=click)

        outcome = await self._edit_own(user, id, edit)
        if outcome.refund and outcome.refund.status == "withdrawn":
            return Outcome("done", outcome.refund)
        return outcome

    async def attach(self, user: str, id: str, photos: Sequence[Mapping[str, str]]) -> Outcome:
        def edit(refund: Refund, now: datetime) -> Refund:
            more = _with_photos(refund.photos, photos)
            if more == refund.photos:
                return refund
            return replace(refund, photos=more).after("photos", now, user)

        return await self._edit_own(user, id, edit)

    async def _edit_own(
        self, user: str, id: str, edit: Callable[[Refund, datetime], Refund]
    ) -> Outcome:
        if (refund := await self._ledger.get(id)) is None:
            return Outcome("unknown")
        if refund.user != user:
            return Outcome("not_allowed")

        def decide(refunds: list[Refund], now: datetime) -> tuple[Refund | None, Outcome]:
            current = next(other for other in refunds if other.id == id)
            if current.waiting_for not in ("manager", "goods"):
                return None, Outcome("already", current)
            new = edit(current, now)
            return new, Outcome("done", new)

        return await self._ledger.change(refund.order, decide)


def _with_photos(
    photos: Sequence[dict[str, str]], more: Sequence[Mapping[str, str]]
) -> tuple[dict[str, str], ...]:
    return (*photos, *(dict(photo) for photo in more if photo not in photos))[:MAX_PHOTOS]


def _earlier(refunds: Sequence[Refund]) -> tuple[Earlier, ...]:
    real = {r.id: r for r in refunds if not r.practice and r.status != "withdrawn"}
    newest = sorted(real.values(), key=lambda refund: refund.created_at, reverse=True)
    return tuple(
        Earlier(
            id=r.id,
            order=r.order,
            amount=r.amount,
            currency=r.currency,
            status=r.status,
            at=r.created_at,
        )
        for r in newest[:MAX_EARLIER]
    )
