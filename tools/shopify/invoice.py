"""Have Shopify e-mail the customer a link to pay what dearer items cost more."""

from tools.shopify.writer import OrderWriter

MAILS = """query Mails($id: ID!) {
  order(id: $id) {
    events(first: 20, sortKey: CREATED_AT, reverse: true) { nodes { id action attributeToApp } }
  }
}"""

SEND_INVOICE = """mutation SendInvoice($id: ID!) {
  orderInvoiceSend(id: $id) { userErrors { message } }
}"""


def needs_invoice(writer: OrderWriter) -> bool:
    is_sent = writer.plan and writer.plan.invoiced
    return bool(writer.instruction.charge and writer.record.due and not is_sent)


async def send_invoice(writer: OrderWriter) -> None:
    """It takes no idempotency key, so the order's timeline tells whether a lost call sent it."""
    events = (await writer.client.call(MAILS, id=writer.order_id))["order"]["events"]["nodes"]
    mails = [
        each["id"] for each in events if each["action"] == "mail_sent" and each["attributeToApp"]
    ]
    before = writer.plan.mails if writer.plan else None
    if before is None:
        await writer.note(mails=mails)
    if before is None or set(mails) <= set(before):
        await writer.client.change(SEND_INVOICE, "send the invoice", id=writer.order_id)
    await writer.note(invoiced=True)
