"""Cancel a whole order and restock it. Its money is refunded separately."""

import asyncio

from tools.orders.model import OrderSourceError
from tools.shopify.client import ShopifyRefused, user_errors
from tools.shopify.records import LABEL
from tools.shopify.writer import OrderWriter

CANCEL = """mutation Cancel($id: ID!, $note: String!) {
  orderCancel(
    orderId: $id, reason: CUSTOMER, restock: true, notifyCustomer: false, staffNote: $note,
    refundMethod: { originalPaymentMethodsRefund: false }
  ) {
    job { id done }
    userErrors: orderCancelUserErrors { message }
  }
}"""

JOB = "query Job($id: ID!) { job(id: $id) { id done } }"

_JOB_WAITS = (0.1, 0.4, 1, 2, 4)
_NOT_CANCELLED = "Shopify did not cancel the order, so nothing was refunded: {}"


async def cancel_order(writer: OrderWriter) -> None:
    if writer.record.fulfilment != "unshipped":
        raise ShopifyRefused(_NOT_CANCELLED.format("it has shipped meanwhile."))
    note = LABEL.format(writer.instruction.request_id)
    answer = (await writer.client.call(CANCEL, id=writer.order_id, note=note))["orderCancel"]
    job = answer["job"]
    for wait in _JOB_WAITS:
        if job and not job["done"]:
            await asyncio.sleep(wait)
            job = (await writer.client.call(JOB, id=job["id"]))["job"]
    await writer.reload()
    if writer.record.node["cancelledAt"]:
        return
    if job and not job["done"]:
        raise OrderSourceError("Shopify is still cancelling the order.")
    raise ShopifyRefused(_NOT_CANCELLED.format(user_errors(answer) or "it gave no reason"))
