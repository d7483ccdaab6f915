"""The only way to an order. Each method checks for itself who is asking."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Literal

from redis.asyncio import Redis

from tools.clock import redis_now
from tools.customer import ProvedCustomer
from tools.directory import Directory
from tools.mail import Mailer
from tools.orders.mentions import MAX_MENTIONS, Located, locate
from tools.orders.model import Order, OrderSource
from tools.orders.numbers import digits_key
from tools.orders.practice import PracticeOrders
from tools.proof.attempts import Attempts
from tools.proof.claims import Claims, digest
from tools.proof.codes import Codes
from tools.proof.details import emails_in, names, offers_proof, postcode_key, postcodes_in
from tools.proof.mailboxes import PROOF_LIFETIME, Mailboxes
from tools.text import words

__all__ = ["Located", "NotProved", "OrderAccess", "Proof", "offers_proof"]

MAX_FAILURES = 5  # in an hour


class NotProved(Exception):
    """There is no such order, or the user has not shown it to be theirs."""


@dataclass(frozen=True)
class Proof:
    outcome: Literal["proved", "needed", "wrong", "locked"]
    method: str = ""  # "profile", "code", "email", "name_and_postcode" or "practice"


@dataclass(frozen=True)
class _Details:
    """What can prove one order. A detail that the order lacks is empty."""

    email: str
    postcode: str
    addressee: str  # the name and postcode together

    @classmethod
    def of(cls, order: Order) -> "_Details":
        postcode, name = postcode_key(order.postcode), words(order.name)
        addressee = f"{name[0]} {name[-1]} {postcode}" if name and postcode else ""
        return cls(order.email.strip().casefold(), postcode, addressee)


class OrderAccess:
    """Methods that read orders let OrderSourceError through.

    With a mailer, only a Slack profile or a mailed code is proof. Typed details are then none.
    """

    def __init__(
        self,
        source: OrderSource,
        directory: Directory,
        redis: Redis,
        namespace: str,
        mailer: Mailer | None = None,
    ) -> None:
        self.codes = Codes(redis, namespace, mailer) if mailer else None
        self._mailboxes = Mailboxes(redis, namespace)
        self._source = source
        self._directory = directory
        self._redis = redis
        self._proofs = f"{namespace}:proof:user:"
        self._claims = Claims(redis, namespace)
        self._attempts = Attempts(redis, f"{namespace}:proof:failures:", MAX_FAILURES, 3600)
        self._practice = PracticeOrders(redis, namespace)

    async def locate(self, text: str, *, expecting: bool = False) -> Located:
        """The order numbers in a message; `expecting` if the bot has just asked for one."""
        return await locate(text, self._find, expecting=expecting)

    async def note_public_text(self, user: str, text: str) -> None:
        """Note a message that others can read: its details now prove nothing for them."""
        if details := emails_in(text) | postcodes_in(text):
            await self._claims.note(user, details)

    async def take_code(self, user: str, text: str) -> tuple[str, str]:
        """A message without its mailed code, and that code. Call it before the text is kept."""
        return await self.codes.take_from(user, text) if self.codes else (text, "")

    async def prove(self, user: str, number: str, text: str = "") -> Proof:
        order = await self._find(number)
        if order is None:
            return Proof("needed")
        if method := await self._known(user, order):
            return Proof("proved", method)
        if self.codes:
            return Proof("needed")
        emails, postcodes = emails_in(text), await self._postcodes_offered(order, text)
        # Each detail in a message is a guess, but an address with a postcode is just one.
        failures, tickets = await self._attempts.charge(user, max(len(emails), len(postcodes)))
        if not tickets:
            return Proof("locked" if failures >= MAX_FAILURES else "needed")
        if failures > MAX_FAILURES:
            if failures - len(tickets) >= MAX_FAILURES:
                await self._attempts.release(user, tickets)  # trying does not lengthen the lock
            return Proof("locked")
        named = names(text, order.name)
        proof = await self._judge(user, order, emails, postcodes if named else set())
        if proof.outcome == "proved":
            await self._attempts.release(user, tickets)
            await self._remember(user, order, proof.method)
        elif failures == MAX_FAILURES:
            return Proof("locked")
        return proof

    async def order(self, user: str, number: str) -> Order:
        return (await self.proved(user, number))[0]

    async def proved(self, user: str, number: str) -> tuple[Order, str]:
        """The user's own order, and how they proved it."""
        order = await self._find(number)
        if order is None or not (method := await self._known(user, order)):
            raise NotProved
        return order, method

    async def is_strongly_proved(self, user: str, order: Order) -> bool:
        """Whether the user controls the order's address. Typed details show only that they know it.

        Anything that shows an address, or sends goods or credit elsewhere, needs this.
        """
        if order.practice:
            return bool(await self._known(user, order))
        return await self.placed_by(user, order)

    async def addresses(self, user: str) -> dict[str, str]:
        """The addresses that the user controls, each with its proof: "profile" or "code"."""
        mailed = await self._mailboxes.of(user)
        profile = (await self._directory.email_of(user) or "").strip().casefold()
        found = {profile: "profile"} if profile else {}
        return found | {address: "code" for address in mailed if address != profile}

    async def recent(self, user: str) -> list[Order]:
        """The orders placed with the addresses that the user controls, newest first."""
        orders: list[Order] = []
        for email in await self.addresses(user):
            found = await self._source.by_email(email)
            if theirs := [order for order in found if _Details.of(order).email == email]:
                await self._claims.grant(user, email, "profile")
                orders += theirs
        return sorted(orders, key=lambda order: str(order.placed_at), reverse=True)

    async def customer(self, user: str, address: str = "") -> ProvedCustomer | None:
        """The user as the owner of `address`, or else of their address with the latest order."""
        proofs, orders = await self.addresses(user), await self.recent(user)
        likeliest = [*(_Details.of(order).email for order in orders), *reversed(proofs)]
        if (email := address or next(iter(likeliest), "")) not in proofs:
            return None
        orders = [order for order in orders if _Details.of(order).email == email]
        name, numbers = orders[0].name if orders else "", tuple(order.number for order in orders)
        return ProvedCustomer(email, name, numbers, user, proofs[email])

    async def inspect(self, staff_user: str, number: str) -> Order | None:
        """Any order, for a caller that has found `staff_user` to be an admin."""
        return await self._find(number)

    async def reread(self, number: str) -> Order | None:
        """The order behind a ledger entry as it is this moment. Not for showing to anyone."""
        return await self._find(number, fresh=True)

    async def placed_by(self, user: str, order: Order) -> bool:
        """Whether the user controls the order's address."""
        return _Details.of(order).email in await self.addresses(user)

    async def practice_order(
        self, user: str, currency: str = "USD", timezone: tzinfo = UTC
    ) -> Order:
        today = (await redis_now(self._redis)).astimezone(timezone).date()
        return await self._practice.create(user, today, currency)

    async def forget(self, user: str) -> None:
        """Drop the user's proofs. What they said in channels stays useless to others."""
        await self._redis.delete(self._proofs + user)
        await self._mailboxes.forget(user)
        if self.codes:
            await self.codes.forget(user)

    async def _find(self, number: str, *, fresh: bool = False) -> Order | None:
        if practice := await self._practice.find(number):
            return practice[0]
        return await self._source.find(number, fresh=fresh)

    async def _known(self, user: str, order: Order) -> str:
        """How the order is already known to be the user's; "" if it is not."""
        if order.practice:
            return "practice" if await self._practice.find(order.number) == (order, user) else ""
        email = _Details.of(order).email
        if self.codes:
            return (await self.addresses(user)).get(email, "")
        method = await self._redis.hget(self._proofs + user, _proof_field(order))
        if method and not await self._claims.on_other_profile(user, email):
            return str(method)
        if strong := (await self.addresses(user)).get(email, ""):
            await self._remember(user, order, strong)
        return strong

    async def _postcodes_offered(self, order: Order, text: str) -> set[str]:
        """The postcodes in the text that count as guesses. Order numbers are none."""
        postcodes = postcodes_in(text) - {digits_key(order.number).lstrip("0")}
        length, named = len(postcode_key(order.postcode)) or 5, names(text, order.name)
        if named and (fitting := {code for code in postcodes if len(code) == length}):
            return fitting
        # Nothing can be proved now, so this only tells a wrong detail from a stray number.
        if sum(word.isalpha() for word in words(text)) >= 2:
            for code in sorted(postcodes)[:MAX_MENTIONS]:
                if (named or len(code) == length) and not await self._find(code):
                    return {code}
        return set()

    async def _judge(self, user: str, order: Order, emails: set[str], postcodes: set[str]) -> Proof:
        details = _Details.of(order)
        if details.email in emails:
            method, detail = "email", details.email
        elif details.addressee and details.postcode in postcodes:
            method, detail = "name_and_postcode", details.addressee
        else:
            # The same answer as for the right order, or a copied address would show which it is.
            copied = [email for email in emails if not await self._claims.usable(user, email)]
            return Proof("locked" if copied else "wrong")
        # Noted before it is checked, so that of two people at once at most one gets through.
        await self._claims.note(user, [detail])
        if (
            await self._claims.on_other_profile(user, details.email)
            or not await self._claims.usable(user, detail)
            or (method != "email" and not await self._own_postcode(user, details))
        ):
            return Proof("locked")
        return Proof("proved", method)

    async def _own_postcode(self, user: str, details: _Details) -> bool:
        """Names are public, so a postcode that someone else has said spoils the pair."""
        return await self._claims.holds(user, details.addressee) or await self._claims.usable(
            user, details.postcode
        )

    async def _remember(self, user: str, order: Order, method: str) -> None:
        details = _Details.of(order)
        # Anyone can put another's details on an order, so only the one that was used is granted.
        await self._claims.note(user, filter(None, [details.email, details.addressee]))
        used = details.addressee if method == "name_and_postcode" else details.email
        await self._claims.grant(
            user, used, "profile" if method in ("profile", "code") else "proved"
        )
        if details.addressee:
            await self._claims.grant(user, details.postcode, "resident")
        async with self._redis.pipeline() as pipe:
            pipe.hset(self._proofs + user, _proof_field(order), method)
            pipe.expire(self._proofs + user, PROOF_LIFETIME)
            await pipe.execute()


def _proof_field(order: Order) -> str:
    # A number that comes to mean someone else's order is proved afresh.
    details = _Details.of(order)
    return digest(order.number, details.email or details.addressee)
