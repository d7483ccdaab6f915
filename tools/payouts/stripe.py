"""Refunds of Stripe payments, for orders whose `payment_id` is a PaymentIntent or a charge."""

import re
import ssl
from decimal import Decimal
from typing import Any

import aiohttp
import stripe

from kb.money import format_money, from_minor, to_minor
from tools.lease import CURRENT_LEASE, fence
from tools.orders.model import Order, OrderSourceError
from tools.orders.settings import ServiceSettings
from tools.payouts.base import Instruction, OutcomeUnknown, PayoutResult

# Stripe's units are not always ISO 4217's: it counts ISK and UGX in hundredths.
_NO_DECIMALS = "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF"
_THREE_DECIMALS = "BHD JOD KWD OMR TND"
_PAYMENT = re.compile(r"(?:pi|ch|py)_\w+", re.ASCII)
_KEY, _ENTRY = "deskhand_key", "deskhand_refund"
_DEAD = ("failed", "canceled")
_REFUSALS = (
    stripe.InvalidRequestError,
    stripe.CardError,
    stripe.AuthenticationError,
    stripe.PermissionError,
)
# The SDK lets a connection that breaks in the middle of an answer through as it is.
_ERRORS = (stripe.StripeError, aiohttp.ClientError, TimeoutError)


class StripePayout:
    name = "Stripe"
    holds_orders = False

    def __init__(self, settings: ServiceSettings, timeout: float) -> None:
        key = settings.stripe_api_key.get_secret_value()
        self._test_mode = "_test_" in key
        trusted = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=stripe.ca_bundle_path))
        self._session = aiohttp.ClientSession(
            connector=trusted, trace_configs=[fence(CURRENT_LEASE)]
        )
        self._api = stripe.StripeClient(
            key,
            base_addresses={"api": settings.stripe_api_url} if settings.stripe_api_url else {},
            http_client=stripe.AIOHTTPClient(
                aiohttp.ClientTimeout(total=timeout), session=self._session
            ),
            max_network_retries=0,  # the ledger retries, after asking what happened
        ).v1

    async def close(self) -> None:
        await self._session.close()

    def covers(self, order: Order) -> bool:
        return bool(_PAYMENT.fullmatch(order.payment_id))

    async def check(self) -> str:
        try:
            for resource in (self._api.refunds, self._api.payment_intents, self._api.charges):
                await resource.list_async({"limit": 1})
        except _ERRORS as error:
            raise OrderSourceError(_cause(error)) from error
        return "connected with a test key: no real money moves" if self._test_mode else "connected"

    async def find(self, instruction: Instruction) -> PayoutResult | None:
        return _result_among(await self._look_up(instruction.order), instruction)

    async def unseen_refunds(self, instruction: Instruction) -> str:
        return _unseen(await self._look_up(instruction.order), instruction)

    async def pay(self, instruction: Instruction) -> PayoutResult:
        order = instruction.order
        try:
            refunds = await self._refunds(order)
            if earlier := _result_among(refunds, instruction):
                return earlier
            if cause := await self._obstacle(instruction, refunds):
                return PayoutResult("failed", cause=cause)
            request = _payment(order) | {
                "amount": int(_units(instruction.amount, order.currency)),
                "reason": "requested_by_customer",
                "metadata": {_KEY: instruction.key, _ENTRY: instruction.request_id},
            }
            options: stripe.RequestOptions = {"idempotency_key": instruction.key}
            return _result(await self._api.refunds.create_async(request, options))
        except _REFUSALS as error:
            # The refusal may be the doing of an earlier request with this key that arrived late.
            late = isinstance(error, stripe.InvalidRequestError) and await self.find(instruction)
            return late or PayoutResult("failed", cause=_cause(error))
        except _ERRORS as error:
            raise OutcomeUnknown(_cause(error)) from error

    async def _look_up(self, order: Order) -> list[stripe.Refund]:
        try:
            return await self._refunds(order)
        except _ERRORS as error:
            if getattr(error, "code", None) == "resource_missing":  # no payment, so no refund
                return []
            raise OutcomeUnknown(_cause(error)) from error

    async def _refunds(self, order: Order) -> list[stripe.Refund]:
        page = await self._api.refunds.list_async(_payment(order) | {"limit": 100})
        return [refund async for refund in page.auto_paging_iter()]

    async def _obstacle(self, instruction: Instruction, refunds: list[stripe.Refund]) -> str:
        """An export or the ledger may be out of date, or the payment in another currency."""
        order = instruction.order
        resource = self._api.charges if "charge" in _payment(order) else self._api.payment_intents
        currency = (await resource.retrieve_async(order.payment_id)).currency.upper()
        if currency != order.currency:
            return f"The order is in {order.currency}, but its Stripe payment is in {currency}."
        if _units(instruction.amount, currency) % 1:
            return f"Stripe cannot refund {format_money(instruction.amount, currency)} exactly."
        return _unseen(refunds, instruction)


def _unseen(refunds: list[stripe.Refund], instruction: Instruction) -> str:
    currency = instruction.order.currency
    live = [refund for refund in refunds if refund.status not in _DEAD]
    if lost := [r for r in live if _key_of(r) and _entry_of(r) not in instruction.others]:
        return (
            f"Stripe has a Deskhand refund that the ledger lacks ({_listed(lost, currency)}), "
            "as after restoring a backup. If it was for the same items, call this off. "
            "If not, pay this one by hand."
        )
    elsewhere = [refund for refund in live if not _key_of(refund)]
    if sum(r.amount for r in elsewhere) > _units(instruction.store_refunded, currency):
        return (
            "Stripe has a refund that this amount does not allow for "
            f"({_listed(elsewhere, currency)}). Add a fresh export, or settle it by hand."
        )
    return ""


def _payment(order: Order) -> Any:
    return {"payment_intent" if order.payment_id.startswith("pi_") else "charge": order.payment_id}


def _decimals(currency: str) -> int:
    return 0 if currency in _NO_DECIMALS else 3 if currency in _THREE_DECIMALS else 2


def _units(minor: int, currency: str) -> Decimal:
    return from_minor(minor, currency).scaleb(_decimals(currency))


def _listed(refunds: list[stripe.Refund], currency: str) -> str:
    def money(units: int) -> str:
        return format_money(
            to_minor(Decimal(units).scaleb(-_decimals(currency)), currency), currency
        )

    return ", ".join(f"{money(refund.amount)} as {refund.id}" for refund in refunds[:5])


def _entry_of(refund: stripe.Refund) -> str:
    return str(getattr(refund.metadata, _ENTRY, ""))


def _key_of(refund: stripe.Refund) -> str:
    return str(getattr(refund.metadata, _KEY, ""))


def _result_among(refunds: list[stripe.Refund], instruction: Instruction) -> PayoutResult | None:
    # A restored ledger may not know of a later attempt, which is the same debt paid.
    live = (r for r in refunds if _entry_of(r) == instruction.request_id and r.status not in _DEAD)
    found = next(live, None) or next((r for r in refunds if _key_of(r) == instruction.key), None)
    currency = instruction.order.currency
    if found is None:
        return None
    if found.status not in _DEAD and found.amount != _units(instruction.amount, currency):
        # After a restore, it was approved again for another amount.
        cause = f"Stripe has already paid {_listed([found], currency)} for this request."
        return PayoutResult("failed", cause=cause)
    return _result(found)


def _result(refund: stripe.Refund) -> PayoutResult:
    if refund.status in _DEAD:
        reason = getattr(refund, "failure_reason", None) or str(refund.status)
        return PayoutResult("failed", refund.id, f"Stripe said: {reason.replace('_', ' ')}.")
    return PayoutResult("paid" if refund.status == "succeeded" else "pending", refund.id)


def _cause(error: Exception) -> str:
    # Stripe's own words for these two repeat part of the key.
    if isinstance(error, stripe.AuthenticationError):
        return "Stripe rejected the key. Check STRIPE_API_KEY."
    if isinstance(error, stripe.PermissionError):
        return "STRIPE_API_KEY must be able to write Refunds and read Charges and PaymentIntents."
    if isinstance(error, stripe.StripeError) and error.http_status:
        return f"Stripe said: {(error.user_message or '')[:300]}"
    return "Stripe gave no answer."
