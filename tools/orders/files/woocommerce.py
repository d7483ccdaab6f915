"""WooCommerce's usual order exports: those of WebToffee's and AlgolPlus's plug-ins."""

import re
from collections.abc import Mapping
from decimal import Decimal

from kb.tables import Exact, heading
from tools.orders.files.fields import LINE_FIELDS, ORDER_FIELDS, BadField, Cells, Fields
from tools.orders.files.values import Spelling

NET_QUANTITY = "Quantity (- Refund)"
COLUMNS = {
    "number": ("order_number", "order_id"),
    "placed_at": ("order_date",),
    "status": ("status", "Order Status"),
    "email": ("billing_email", "Email (Billing)"),
    "first_name": ("billing_first_name", "First Name (Billing)"),
    "last_name": ("billing_last_name", "Last Name (Billing)"),
    "postcode": ("billing_postcode", "Postcode (Billing)"),
    "country": ("billing_country", "Country Code (Billing)"),
    "currency": ("order_currency", "Currency"),
    "shipping": ("shipping_total", "Order Shipping Amount"),
    "shipping_tax": ("shipping_tax_total", "Order Shipping Tax Amount"),
    "fees": ("fee_total", "Total Fee"),
    "fee_tax": ("fee_tax_total",),
    "tax": ("tax_total", "Order Total Tax Amount"),
    "discount": ("discount_total", "Cart Discount Amount"),
    "total": ("order_total", "Order Total Amount"),
    "refunded": ("refunded_total", "Order Refund Amount", "refund_items"),
    "payment_id": ("transaction_id",),
    "payment_method": ("payment_method", "Payment Method Title"),
    "item": ("Product Item 1 Name", "item_name", "Product Name", "Name"),
    "sku": ("Product Item 1 SKU", "item_sku", "SKU"),
    "quantity": ("Product Item 1 Quantity", "item_quantity", "Quantity", NET_QUANTITY),
    "price": ("Item Cost",),
    "item_subtotal": ("Product Item 1 Subtotal", "item_subtotal"),
    "item_total": ("Product Item 1 Total", "item_total"),
    "item_tax": ("item_total_tax", "item_tax"),
    "refunded_quantity": ("item_refunded_qty",),
}
# Other figures of these exports, which the total or the refunded sum already holds.
REPEATED = re.compile(
    r"(?:cart|order) discount.*|discount amount.*|(?:shipping|fee|tax|coupon) items|meta .*"
    r"|item refunded|product current price|order line.*|item cost .*"
)
PACKED = re.compile(r"line item \d+")
_PACKED_KEYS = {"name": "item", "sku": "sku", "quantity": "quantity", "total": "item_total"}
_PACKED_KEYS |= {"sub_total": "item_subtotal", "tax": "item_tax"}
_AWAITING_MONEY = ("pending", "on hold", "checkout draft")


def unpacked(cell: str) -> dict[str, str]:
    """The fields of "name:Mug|sku:M1|quantity:2|total:40.00"."""
    # What follows "meta:" may have been typed by the customer.
    pairs = (part.partition(":") for part in re.split(r"\|(?=\w+:)", cell.split("|meta:")[0]))
    return {_PACKED_KEYS[key]: text for key, _, text in pairs if key in _PACKED_KEYS and text}


def translate(fields: dict[str, list[str]], own_statuses: Mapping[str, object]) -> None:
    """Put the columns of statuses and refunds in our terms."""
    if "refunded" in fields:
        fields["refunded"] = [cell and _refunded(cell) for cell in fields["refunded"]]
    words = fields["status"]
    meanings = {word: _status(word, own_statuses) for word in set(words)}
    payments = fields.get("payment_status") or [""] * len(words)
    fields["status"] = [meanings[word][0] for word in words]
    fields["payment_status"] = [p or meanings[w][1] for p, w in zip(payments, words, strict=True)]


def _refunded(cell: str) -> str:
    amounts = re.findall(r"(?:^|;)amount:-?(\d+(?:\.\d+)?)", cell)
    return Exact(sum(map(Decimal, amounts))) if amounts else cell


def _status(word: str, own_statuses: Mapping[str, object]) -> tuple[str, str]:
    """The status, and the payment status that it implies."""
    if heading(word) in map(heading, own_statuses):
        return word, ""
    word = word.removeprefix("wc-")
    if (status := heading(word)) not in _AWAITING_MONEY:
        return word, ""
    return "pending" if status == "checkout draft" else word, "unpaid"


def restore_quantities(own: Cells, items: list[Cells], spelling: Spelling) -> list[Cells]:
    """The export leaves refunded units out of a line, so the total must tell which they were."""

    def amount(fields: Fields, name: str) -> int:
        return fields.optional(name, spelling.amount, spelling.conventions.currency) or 0

    order = Fields(ORDER_FIELDS, own)
    if not amount(order, "refunded"):
        return items
    lines = [Fields(LINE_FIELDS, item, at) for at, item in enumerate(items)]
    prices = [amount(line, "price") for line in lines]
    kept = [line.required("quantity", spelling.count) for line in lines]
    bought = [max(count, 1) for count in kept]
    gap = amount(order, "total") - sum(p * n for p, n in zip(prices, bought, strict=True))
    gap -= sum(amount(order, name) for name in ("shipping", "tax", "fees"))
    if gap > (slack := sum(bought)):
        fits = [
            (position, units)
            for position, price in enumerate(prices)
            if price and abs(gap - (units := round(gap / price)) * price) <= slack
        ]
        if len(fits) != 1:
            raise BadField(
                "it does not show which items were refunded; "
                f'export the field "Quantity" in place of "{NET_QUANTITY}"'
            )
        bought[fits[0][0]] += fits[0][1]
    for line, left, count in zip(lines, kept, bought, strict=True):
        line.update(refunded_quantity=str(count - left), quantity=str(count))
    return [tuple(line.get(name, "") for name in LINE_FIELDS) for line in lines]
