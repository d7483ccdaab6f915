"""Refunds and cancellations made in Shopify, which passes the money to its payment gateway."""

import asyncio
import re

from kb.money import format_money, from_minor
from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import Instruction, OutcomeUnknown, PayoutResult
from tools.shopify import queries
from tools.shopify.client import Json, Refused, ShopifyClient
from tools.shopify.orders import Shop
from tools.shopify.records import FAILED, LABEL, Record

_JOB_WAITS = (0.1, 0.4, 1, 2, 4)
_UNSETTLED = re.compile(r"idempoten|in progress|concurrent|try again", re.IGNORECASE)


class ShopifyPayout:
    name = "Shopify"
    holds_orders = True

    def __init__(self, client: ShopifyClient) -> None:
        self._client = client

    def covers(self, order: Order) -> bool:
        return order.store_id.startswith("gid://shopify/Order/")

    async def check(self) -> str:
        if "write_orders" not in (await Shop.load(self._client)).scopes:
            raise OrderSourceError("Give the Shopify app the write_orders scope.")
        return "the app may refund and cancel"

    async def find(self, instruction: Instruction) -> PayoutResult | None:
        try:
            return _result(await self._record(instruction), instruction)
        except OrderSourceError as error:
            raise OutcomeUnknown(str(error)) from error

    async def pay(self, instruction: Instruction) -> PayoutResult:
        try:
            record = await self._record(instruction)
            if earlier := _result(record, instruction):
                return earlier
            # Stop the goods first: if they cannot be stopped, no money must leave.
            if instruction.kind == "cancel" and not record.node["cancelledAt"]:
                record = await self._cancel(instruction)
            if not instruction.amount:
                return _result(record, instruction) or PayoutResult(
                    "failed", cause="It is cancelled, but its payment was captured meanwhile."
                )
            request = _refund_input(record, instruction)
            data = await self._client.call(queries.REFUND, input=request, key=instruction.key)
        except Refused as refusal:
            return PayoutResult("failed", cause=str(refusal))
        except OrderSourceError as error:
            raise OutcomeUnknown(str(error)) from error
        if result := await self.find(instruction):
            return result
        cause = _messages(data["refundCreate"]["userErrors"])
        if not cause or _UNSETTLED.search(cause):
            raise OutcomeUnknown(cause or "Shopify does not show the refund yet.")
        return PayoutResult("failed", cause=f"Shopify refused the refund: {cause}")

    async def _record(self, instruction: Instruction) -> Record:
        order = instruction.order
        record = await Record.load(self._client, order.store_id) if self.covers(order) else None
        if record is None:
            raise Refused("Shopify no longer shows this order; the app needs read_all_orders.")
        return record

    async def _cancel(self, instruction: Instruction) -> Record:
        data = await self._client.call(
            queries.CANCEL, id=instruction.order.store_id, note=_label(instruction)
        )
        job = data["orderCancel"]["job"]
        for wait in _JOB_WAITS:
            if job and not job["done"]:
                await asyncio.sleep(wait)
                job = (await self._client.call(queries.JOB, id=job["id"]))["job"]
        record = await self._record(instruction)
        if record.node["cancelledAt"]:
            return record
        if job and not job["done"]:
            raise OutcomeUnknown("Shopify is still cancelling the order.")
        cause = _messages(data["orderCancel"]["orderCancelUserErrors"]) or "it gave no reason"
        raise Refused(f"Shopify did not cancel the order, so nothing was refunded: {cause}")


def _label(instruction: Instruction) -> str:
    return LABEL.format(instruction.refund_id)


def _note(instruction: Instruction) -> str:
    """Outlasts the idempotency key, which Shopify forgets after a day."""
    return f"{_label(instruction)} Attempt {instruction.key}."


def _noted(record: Record, text: str) -> list[Json]:
    return [refund for refund in record.node["refunds"] if text in (refund["note"] or "")]


def _result(record: Record, instruction: Instruction) -> PayoutResult | None:
    if not instruction.amount:  # cancelling also releases a payment that was only authorised
        done = record.node["cancelledAt"] and not record.payments()
        return PayoutResult("paid") if done else None
    if not (refunds := _noted(record, _note(instruction))):
        return None
    reference, transactions = refunds[0]["id"], refunds[0]["transactions"]["nodes"]
    statuses = {transaction["status"] for transaction in transactions}
    if statuses == {"SUCCESS"}:
        return PayoutResult("paid", reference)
    if statuses - FAILED - {"SUCCESS"}:
        return PayoutResult("pending", reference)
    codes = ", ".join(t["errorCode"] for t in transactions if t["errorCode"])
    cause = f"The payment gateway refused the refund ({codes or 'no reason given'})."
    if moved := record.total(t for t in transactions if t["status"] == "SUCCESS"):
        part = format_money(moved, record.currency)
        cause += f" {part} of it was paid to another payment method; only the rest is owed."
    return PayoutResult("failed", reference, cause, moved)


def _refund_input(record: Record, instruction: Instruction) -> Json:
    earlier = _noted(record, _label(instruction))
    sent = (t for r in earlier for t in r["transactions"]["nodes"] if t["status"] not in FAILED)
    request = {
        "orderId": record.node["id"],
        "currency": record.currency,
        "note": _note(instruction),
        "notify": False,
        "transactions": _transactions(record, instruction.amount - record.total(sent)),
    }
    # A cancellation or a failed attempt has already taken the items off the order.
    if earlier or record.node["cancelledAt"]:
        return request
    if instruction.lines.keys() - record.lines.keys():
        raise Refused("The order's items have changed in Shopify.")
    request["refundLineItems"] = [
        {"lineItemId": record.lines[line]["id"], "quantity": count, "restockType": "NO_RESTOCK"}
        for line, count in instruction.lines.items()
    ]
    if shipping := min(instruction.shipping, record.money(record.node["currentShippingPriceSet"])):
        request["shipping"] = {"amount": str(from_minor(shipping, record.currency))}
    return request


def _transactions(record: Record, owed: int) -> list[Json]:
    """Back to the payments it came from; gift cards first, so that they do not turn into cash."""
    transactions = []
    for payment in sorted(record.payments(), key=lambda p: p["gateway"] != "gift_card"):
        parent = {"id": payment["id"]}
        used = record.total(t for t in record.refunds_made() if t["parentTransaction"] == parent)
        if (amount := min(owed, record.money(payment["amountSet"]) - used)) <= 0:
            continue
        # Shopify would record this refund as successful, although nobody has sent the money.
        if payment["manualPaymentGateway"]:
            raise Refused(
                f"The order was paid outside Shopify ({payment['gateway']}), so Shopify cannot "
                "send the money back. Pay it by hand, then mark it as paid."
            )
        owed -= amount
        transactions.append(
            {
                "orderId": record.node["id"],
                "parentId": payment["id"],
                "gateway": payment["gateway"],
                "kind": "REFUND",
                "amount": str(from_minor(amount, record.currency)),
            }
        )
    if owed or not transactions:
        raise Refused("Shopify holds less of this order's payment than the refund needs.")
    return transactions


def _messages(errors: list[Json]) -> str:
    return "; ".join(error["message"] for error in errors)
