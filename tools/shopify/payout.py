"""Approved requests, carried out in Shopify: first the goods, then the invoice or the money.

Each step is skipped if the order shows it, so `pay` can start again after a death anywhere.
"""

from dataclasses import replace

from tools.orders.model import Order, OrderSourceError
from tools.payouts.base import Instruction, OutcomeUnknown, PayoutResult
from tools.shopify.address import change_address
from tools.shopify.cancel import cancel_order
from tools.shopify.client import ShopifyClient, ShopifyRefused
from tools.shopify.edit import edit_order
from tools.shopify.exchange import exchange_items
from tools.shopify.invoice import needs_invoice, send_invoice
from tools.shopify.orders import Shop
from tools.shopify.refund import find_refund, make_refund
from tools.shopify.writer import OrderWriter

# Beyond write_orders, which everything needs.
_SCOPES = {
    "exchange": ("write_returns", "read_products"),
    "change_items": ("write_order_edits", "read_products"),
    "remove_items": ("write_order_edits",),
    "replacement": ("write_order_edits", "read_products"),
}
_BY_HAND = "Put that right and retry, do it all by hand and mark it as done, or call it off."


class ShopifyPayout:
    name = "Shopify"
    holds_orders = True

    def __init__(self, client: ShopifyClient) -> None:
        self._client = client

    def covers(self, order: Order) -> bool:
        return order.store_id.startswith("gid://shopify/Order/")

    async def check(self) -> str:
        scopes = (await Shop.load(self._client)).scopes
        if "write_orders" not in scopes:
            raise OrderSourceError("Give the Shopify app the write_orders scope.")
        lacks = dict.fromkeys(s for needs in _SCOPES.values() for s in needs if s not in scopes)
        if not lacks:
            return "the app may refund, cancel, change and exchange"
        notes = (
            f"without {scope}, staff must carry out "
            + ", ".join(kind for kind, needs in _SCOPES.items() if scope in needs)
            for scope in lacks
        )
        return "; ".join(["the app may refund, cancel and change addresses", *notes])

    async def find(self, instruction: Instruction) -> PayoutResult | None:
        """None also for an attempt that is half done, which `pay` finishes."""
        try:
            return _result(await self._open(instruction))
        except OrderSourceError as error:
            raise OutcomeUnknown(str(error)) from error

    async def unseen_refunds(self, instruction: Instruction) -> str:
        return ""  # the order was read from Shopify, with all of them

    async def pay(self, instruction: Instruction) -> PayoutResult:
        changed = instruction.is_done
        try:
            writer = await self._open(instruction)
            if earlier := _result(writer):
                return earlier
            # The goods come first: if they cannot be stopped or changed, no money must leave.
            if instruction.changes_order:
                await _change(writer)
                changed = True
            elif instruction.kind == "cancel" and not writer.record.node["cancelledAt"]:
                await cancel_order(writer)
            return replace(await _settle_up(writer), changed=changed)
        except ShopifyRefused as refusal:
            cause = str(refusal)
            if changed:
                cause = f"The order is changed, and only the money is left to settle. {cause}"
            if instruction.changes_order and not changed:
                cause = f"{cause} {_BY_HAND}"
            return PayoutResult("failed", cause=cause, changed=changed)
        except OrderSourceError as error:
            raise OutcomeUnknown(str(error)) from error

    async def _open(self, instruction: Instruction) -> OrderWriter:
        if not self.covers(instruction.order):
            raise ShopifyRefused(
                "Shopify no longer shows this order; the app needs read_all_orders."
            )
        return await OrderWriter.open(self._client, instruction)


async def _change(writer: OrderWriter) -> None:
    instruction = writer.instruction
    if writer.is_changed:
        return
    if instruction.address:
        await change_address(writer, instruction.address)
        return
    # Even before a refusal: if staff then do it by hand, a retry sees that it is done.
    if writer.plan is None:
        await writer.announce()
    scopes = (await Shop.load(writer.client)).scopes
    if lacks := [scope for scope in _SCOPES[instruction.kind] if scope not in scopes]:
        raise ShopifyRefused(f"The Shopify app lacks {' and '.join(lacks)} among its scopes.")
    await (exchange_items if instruction.kind == "exchange" else edit_order)(writer)
    await writer.reload()


async def _settle_up(writer: OrderWriter) -> PayoutResult:
    if needs_invoice(writer):
        await send_invoice(writer)
    if writer.instruction.amount:
        return await make_refund(writer)
    if writer.instruction.kind == "cancel" and writer.record.payments():
        raise ShopifyRefused("It is cancelled, but its payment was captured meanwhile.")
    return PayoutResult("paid")


def _result(writer: OrderWriter) -> PayoutResult | None:
    instruction, record = writer.instruction, writer.record
    if instruction.amount:
        result = find_refund(record, instruction)
    elif instruction.changes_order:
        result = PayoutResult("paid") if writer.is_changed and not needs_invoice(writer) else None
    else:  # cancelling also releases a payment that was only authorised
        is_over = record.node["cancelledAt"] and not record.payments()
        result = PayoutResult("paid") if is_over else None
    return result and replace(result, changed=instruction.changes_order)
