"""Have Shopify e-mail the customer a link to pay what dearer items cost more."""

from tools.shopify.client import ShopifyRefused
from tools.shopify.writer import OrderWriter

MAILS = """query Mails($id: ID!) {
  order(id: $id) {
    events(first: 20, sortKey: CREATED_AT, reverse: true) { nodes { id action attributeToApp } }
  }
}"""

SEND_INVOICE = """mutation SendInvoice($id: ID!) {
  orderInvoiceSend(id: $id) { userErrors { message } }
}"""

_UNKNOWN = (
    "Deskhand cannot tell whether Shopify has mailed the invoice. If the order's timeline shows "
    "it, mark this as done. If not, Retry sends it."
)


def needs_invoice(writer: OrderWriter) -> bool:
    is_sent = writer.plan and writer.plan.invoiced
    return bool(writer.instruction.charge and writer.record.due and not is_sent)


async def send_invoice(writer: OrderWriter) -> None:
    """It takes no idempotency key, so the order's timeline tells whether a lost call sent it.

    The timeline may lag, so its silence proves nothing, and only a manager's Retry sends it again.
    """
    events = (await writer.client.call(MAILS, id=writer.order_id))["order"]["events"]["nodes"]
    mails = [
        each["id"] for each in events if each["action"] == "mail_sent" and each["attributeToApp"]
    ]
    plan, attempt = writer.plan, writer.instruction.key
    if not (plan and plan.invoicing and set(mails) - set(plan.mails)):
        if plan and plan.invoicing == attempt:
            raise ShopifyRefused(_UNKNOWN)
        await writer.note(invoicing=attempt, mails=mails)
        await writer.client.change(SEND_INVOICE, "send the invoice", id=writer.order_id)
    await writer.note(invoiced=True)
