"""Give money back, to the payments that it came from or as store credit."""

import re

from kb.money import format_money, from_minor
from tools.orders.model import OrderSourceError
from tools.payouts.base import Instruction, PayoutResult
from tools.shopify.client import Json, ShopifyRefused, user_errors
from tools.shopify.records import FAILED, LABEL, ShopifyRecord
from tools.shopify.writer import OrderWriter

REFUND = """mutation Refund($input: RefundInput!, $key: String!) {
  refundCreate(input: $input) @idempotent(key: $key) {
    refund { id }
    userErrors { message }
  }
}"""

_UNSETTLED = re.compile(r"idempoten|in progress|concurrent|try again", re.IGNORECASE)
_TOO_LITTLE = "Shopify holds less of this order's payment than the refund needs."


async def make_refund(writer: OrderWriter) -> PayoutResult:
    instruction = writer.instruction
    data = await writer.client.call(REFUND, input=_refund_input(writer), key=instruction.key)
    await writer.reload()
    if result := find_refund(writer.record, instruction):
        return result
    cause = user_errors(data["refundCreate"])
    if not cause or _UNSETTLED.search(cause):
        raise OrderSourceError(cause or "Shopify does not show the refund yet.")
    if instruction.to_credit:
        raise ShopifyRefused(
            f"Shopify refused the store credit: {cause} It needs new customer accounts, and an "
            "order with a customer. Or give the credit by hand, then mark it as paid."
        )
    raise ShopifyRefused(f"Shopify refused the refund: {cause}")


def find_refund(record: ShopifyRecord, instruction: Instruction) -> PayoutResult | None:
    if not (refunds := _noted(record, _note(instruction))):
        return None
    reference, transactions = refunds[0]["id"], refunds[0]["transactions"]["nodes"]
    statuses = {transaction["status"] for transaction in transactions}
    if statuses == {"SUCCESS"} or (instruction.to_credit and not statuses):
        return PayoutResult("paid", reference)
    if statuses - FAILED - {"SUCCESS"}:
        return PayoutResult("pending", reference)
    codes = ", ".join(t["errorCode"] for t in transactions if t["errorCode"])
    cause = f"The payment gateway refused the refund ({codes or 'no reason given'})."
    if moved := record.total(t for t in transactions if t["status"] == "SUCCESS"):
        part = format_money(moved, record.currency)
        cause += f" {part} of it was paid to another payment method; only the rest is owed."
    return PayoutResult("failed", reference, cause, moved)


def _note(instruction: Instruction) -> str:
    """Outlasts the idempotency key, which Shopify forgets after a day."""
    return f"{LABEL.format(instruction.request_id)} Attempt {instruction.key}."


def _noted(record: ShopifyRecord, text: str) -> list[Json]:
    return [refund for refund in record.node["refunds"] if text in (refund["note"] or "")]


def _refund_input(writer: OrderWriter) -> Json:
    record, instruction = writer.record, writer.instruction
    earlier = _noted(record, LABEL.format(instruction.request_id))
    sent = (t for r in earlier for t in r["transactions"]["nodes"] if t["status"] not in FAILED)
    owed = instruction.amount - record.total(sent)
    if not 0 < owed <= record.total(record.payments()) - record.refunded:
        raise ShopifyRefused(_TOO_LITTLE)
    request = {
        "orderId": record.node["id"],
        "currency": record.currency,
        "note": _note(instruction),
        "notify": False,
        "transactions": [] if instruction.to_credit else _transactions(record, owed),
    }
    if instruction.to_credit:
        credit = {"amount": str(from_minor(owed, record.currency)), "currencyCode": record.currency}
        request["refundMethods"] = [{"storeCreditRefund": {"amount": credit}}]
    # A change, a cancellation or a failed attempt has already taken the items off the order.
    are_off = instruction.changes_order or record.node["cancelledAt"] or earlier
    if are_off or instruction.kind == "adjustment":
        return request
    request["refundLineItems"] = [
        {"lineItemId": line, "quantity": count, "restockType": "NO_RESTOCK"}
        for line, count in writer.units().items()
    ]
    if shipping := min(instruction.shipping, record.money(record.node["currentShippingPriceSet"])):
        request["shipping"] = {"amount": str(from_minor(shipping, record.currency))}
    return request


def _transactions(record: ShopifyRecord, owed: int) -> list[Json]:
    """Back to the payments it came from; gift cards first, so that they do not turn into cash."""
    transactions = []
    for payment in sorted(record.payments(), key=lambda p: p["gateway"] != "gift_card"):
        parent = {"id": payment["id"]}
        used = record.total(t for t in record.refunds_made() if t["parentTransaction"] == parent)
        if (amount := min(owed, record.money(payment["amountSet"]) - used)) <= 0:
            continue
        # Shopify would record this refund as successful, although nobody has sent the money.
        if payment["manualPaymentGateway"]:
            raise ShopifyRefused(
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
        raise ShopifyRefused(_TOO_LITTLE)
    return transactions
