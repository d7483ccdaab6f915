"""What an order's cells say of its items, its sums and its state, and whether that adds up."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from babel.numbers import get_currency_precision

from kb.money import digits_of, from_minor
from kb.tables import heading
from tools.orders.files.fields import SUM_FIELDS, BadField, Cells, Fields
from tools.orders.files.statuses import is_paid_on_delivery, meaning
from tools.orders.files.values import AMOUNTS, NOTHING, BadValue, Spelling, plain_amounts
from tools.orders.model import Fulfilment
from tools.orders.settings import Status

# Before discounts; discount; tax; units; lines; and what each line comes to, or -1 if they differ.
LineTotals = tuple[int, int, int, int, int, int]
SUMS = ("discount", "shipping", "tax", "total", "taxes_included")
Sums = tuple[int, int, int, int, bool]

_TAXES_INCLUDED = SUM_FIELDS.index("taxes_included")
_YES, _NO = {"yes", "y", "true"}, {"no", "n", "false"}
_YES_MEANS: dict[str, Status] = {"refunded": "refunded", "cancelled_at": "cancelled"}
_MONEY_CAME = ("paid", "partly_paid", "refunded", "partly_refunded")
_FULFILMENTS: tuple[Fulfilment, ...] = ("unshipped", "partly_shipped", "shipped", "delivered")


def _amounts(cells: Iterable[tuple[str, str]], spelling: Spelling, currency: str) -> dict[str, int]:
    found, read = {}, spelling.amount
    for name, text in cells:
        if not text or name not in AMOUNTS:
            continue
        try:
            value = read(text, currency)
        except BadValue as error:
            if text.lower() in NOTHING:
                continue
            raise BadField(str(error), name) from None
        if value >= 0 or name in ("fees", "fee_tax"):
            found[name] = value
        elif name in ("discount", "item_discount", "refunded"):  # often written as negatives
            found[name] = -value
        elif name != "outstanding":  # that would be the shop's debt to the customer
            raise BadField(f"{text!r} is negative", name)
    return found


def read_item(line: Fields, spelling: Spelling, currency: str) -> dict[str, Any]:
    """The fields of an Item that differ from their defaults. Its id is not yet unique."""
    name, amount = line.required("item", str), _amounts(line.items(), spelling, currency).get
    quantity = line.required("quantity", spelling.count)
    price, discount = amount("price"), amount("item_discount")
    if (paid := amount("item_total")) is not None:
        if price is None:
            before = max(amount("item_subtotal") or 0, paid + (discount or 0))
            price = -(-before // max(quantity, 1))
        discount = max(discount or 0, price * quantity - paid)
    if price is None:
        raise BadField("there is no price")
    refunded = line.optional("refunded_quantity", spelling.count) or 0
    if not quantity or refunded > quantity or (discount or 0) > price * quantity:
        raise BadField("the quantity is 0, or more is taken off than was bought")
    tags = [*line.text("tags").split(","), line.text("product_type")]
    item: dict[str, Any] = {"id": line.text("sku") or f"{name} {line.text('variant')}"}
    item |= {"name": " ".join(name.split()), "quantity": quantity, "price": price}
    optional = {
        "sku": line.text("sku").lstrip("'"),
        "variant": line.text("variant"),
        "tags": list(dict.fromkeys(filter(None, map(str.strip, tags)))),
        "discount": discount,
        "refunded_quantity": refunded,
    }
    if (tax := amount("item_tax")) is not None:
        item["tax"] = tax
    return item | {key: value for key, value in optional.items() if value}


def read_sums(
    cells: Cells, lines: LineTotals, spelling: Spelling, currency: str, *, net_prices: bool
) -> Sums:
    """Exports differ in what their discount and tax columns hold; the total tells which way."""
    gross, on_lines, tax_on_lines, units, count, each_line = lines
    stated_sums = plain_amounts(cells[:_TAXES_INCLUDED], currency) or map(
        _amounts(zip(SUM_FIELDS, cells, strict=True), spelling, currency).get,
        SUM_FIELDS[:_TAXES_INCLUDED],
    )
    subtotal, shipping, on_shipping, tax, fees, on_fees, stated, total = stated_sums
    stated, on_shipping, on_fees = stated or 0, on_shipping or 0, on_fees or 0
    # The tax on shipping and fees goes with them, so that no item is refunded a share of it.
    shipping, fees = (shipping or 0) + on_shipping, (fees or 0) + on_fees
    tax = max((tax or 0) - on_shipping - on_fees, tax_on_lines)
    included = cells[_TAXES_INCLUDED].lower() == "true"
    usual = (max(stated, on_lines), shipping)
    readings = [usual, (stated + on_lines, shipping)]
    if net_prices:
        readings.insert(0, (on_lines, shipping))
    if subtotal is not None:
        if subtotal > gross:
            raise BadField("the items add up to less, so a row is missing", "subtotal")
        # What the subtotal does not show of the discount was taken off the shipping.
        readings.insert(0, (gross - subtotal, shipping - max(0, stated - gross + subtotal)))

    # Each unit's price may have been rounded, to the digits that the currency is written with.
    rounding = (units + count) // 2 * _least_written(currency)
    fit = None if total is None else _fit(total - gross - fees, readings, tax, included, rounding)
    discount, shipping, included = fit or (*usual, included)
    if discount > gross + shipping:
        raise BadField("the discount is more than the order")
    if count > 1 and total == each_line and gross - discount > each_line:
        raise BadField("this is a line's total; map it as item_total", "total")
    expected = gross - discount + shipping + fees + (0 if included else tax)
    if total is None:
        total = max(expected, 0)
    elif not fit:
        name = "discount" if total < expected else "fees"
        raise BadField(
            "the items, discount, shipping and tax come to "
            f"{from_minor(expected, currency)}, not {from_minor(total, currency)}. Unless a row is "
            f'missing, add a column for the difference, and `{name} = "ITS HEADING"` under '
            "[orders.columns]",
            "total",
        )
    return discount, shipping, tax, total, included


def _fit(
    gap: int, readings: list[tuple[int, int]], tax: int, included: bool, rounding: int
) -> tuple[int, int, bool] | None:
    """The first discount and postage that explain the `gap`, and whether prices hold the tax."""
    for slack in (0, rounding):
        for inside in (included, True):
            for discount, postage in readings:
                if postage >= 0 and abs(gap + discount - postage - (0 if inside else tax)) <= slack:
                    return discount, postage, inside
    return None


@cache
def _least_written(currency: str) -> int:
    return int(10 ** max(digits_of(currency) - get_currency_precision(currency), 0))


def read_state(
    fields: Fields, spelling: Spelling, currency: str, *, delivered: bool, tracked: bool
) -> dict[str, Any]:
    """`refunded` is None if it is the whole total."""
    own = spelling.conventions.settings.statuses
    said: set[Status | None] = {
        fields.optional("status", meaning, own),
        fields.optional("fulfilment", meaning, own),
        fields.optional("payment_status", lambda word: meaning(word, own, of_payment=True)),
    }
    word = heading(fields.text("status"))
    if word == "on hold" and not fields.text("payment_status") and word not in map(heading, own):
        said.add("unpaid")  # most often, it is held for its payment
    for name, status in _YES_MEANS.items():
        if (answer := fields.text(name).lower()) in _YES | _NO:
            said.add(status if answer in _YES else None)
            del fields[name]
    amount = _amounts(fields.items(), spelling, currency).get
    refunded, outstanding = amount("refunded", 0), amount("outstanding", 0)
    if "partly_refunded" in said and not refunded:
        raise BadField("it was partly refunded, but no column says how much")
    implied = "shipped" if tracked else "unknown"
    fulfilment = next((word for word in _FULFILMENTS if word in said), implied)
    if delivered and fulfilment != "partly_shipped":
        fulfilment = "delivered"
    cancelled = "cancelled" in said or bool(fields.optional("cancelled_at", spelling.moment))
    uncollected = fulfilment in ("unshipped", "unknown") and said.isdisjoint(_MONEY_CAME)
    if uncollected and is_paid_on_delivery(fields.text("payment_method")):
        said.add("unpaid")
    paid = "unpaid" not in said and ("partly_paid" not in said or outstanding > 0)
    summary = (
        "refunded" if "refunded" in said else fulfilment.replace("_", " ").replace("unknown", "")
    )
    return {
        "status": fields.text("status").lower() or ("cancelled" if cancelled else summary),
        "fulfilment": fulfilment,
        "cancelled": cancelled,
        "paid": paid,
        "outstanding": outstanding if paid else 0,
        "refunded": None if "refunded" in said else refunded,
    }
