"""From an order's fields as text to an Order: whole, or not at all."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypeVar

from babel.numbers import get_currency_precision

from kb.money import digits_of, from_minor
from kb.tables import heading, is_number
from tools.orders.files.statuses import is_paid_on_delivery, meaning
from tools.orders.files.values import AMOUNTS, NOTHING, BadValue, Spelling, identifier, mark_of
from tools.orders.model import Address, Fulfilment, Item, Order, Parcel
from tools.orders.numbers import line_ids
from tools.orders.settings import Status

T = TypeVar("T")

MAX_LINES = 5000
_FIVE_DIGIT_POSTCODES = frozenset(
    {"US", "DE", "FR", "IT", "ES", "MX", "FI", "PR", "USA", "UNITED STATES"}
)
_YES, _NO = {"yes", "y", "true"}, {"no", "n", "false"}
_YES_MEANS: dict[str, Status] = {"refunded": "refunded", "cancelled_at": "cancelled"}
_MONEY_CAME = ("paid", "partly_paid", "refunded", "partly_refunded")
_FULFILMENTS: tuple[Fulfilment, ...] = ("unshipped", "partly_shipped", "shipped", "delivered")


class Cell(NamedTuple):
    text: str
    place: str  # such as "row 7, Lineitem price"


class Fields(dict[str, Cell]):
    """The filled fields of an order or of one of its lines, by our names for them."""

    def __init__(self, place: str) -> None:
        self.place = place

    def text(self, name: str) -> str:
        text = self[name].text if name in self else ""
        return "" if text.lower() in NOTHING else text

    def optional(self, name: str, read: Callable[..., T], *args: Any) -> T | None:
        return self.required(name, read, *args) if self.text(name) else None

    def required(self, name: str, read: Callable[..., T], *args: Any) -> T:
        if name not in self:
            raise BadValue(f"{self.place}: there is no {name}")
        try:
            return read(self[name].text, *args)
        except BadValue as error:
            raise BadValue(f"{self[name].place}: {error}") from None


@dataclass
class Draft:
    fields: Fields
    lines: list[Fields] = field(default_factory=list)
    parcels: list[Fields] = field(default_factory=list)
    marks: frozenset[str] = frozenset()  # of currencies, apart from those in its amounts
    net_prices: bool = False  # its lines have had the order's discount taken off


class Unreadable(NamedTuple):
    """`number` is empty if not even that could be read."""

    number: str
    cause: str


def build(draft: Draft, spelling: Spelling) -> Order | Unreadable:
    number = ""
    try:
        number = draft.fields.required("number", identifier)
        return _order(number, draft, spelling)
    except BadValue as error:
        return Unreadable(number, str(error))


def _order(number: str, draft: Draft, spelling: Spelling) -> Order:
    fields = draft.fields
    if not 0 < len(draft.lines) <= MAX_LINES:
        raise BadValue(f"{fields.place}: an order needs between 1 and {MAX_LINES} items")
    currency = _currency(draft, spelling)

    def amount(source: Fields, name: str) -> int | None:
        value = source.optional(name, spelling.amount, currency)
        if value is None or value >= 0 or name in ("fees", "fee_tax"):
            return value
        if name in ("discount", "item_discount", "refunded"):  # often written as negatives
            return -value
        if name == "outstanding":  # the shop owes the customer
            return 0
        raise BadValue(f"{source[name].place}: {source.text(name)!r} is negative")

    names = [line.required("item", str) for line in draft.lines]
    ids = line_ids(
        line.text("sku") or f"{name} {line.text('variant')}"
        for name, line in zip(names, draft.lines, strict=True)
    )
    items = tuple(
        _item(line_id, line, spelling, amount)
        for line_id, line in zip(ids, draft.lines, strict=True)
    )
    sums = _sums(draft, items, amount, currency)
    delivered_at = fields.optional("delivered_at", spelling.moment)
    parcels = tuple(_parcel(parcel, spelling) for parcel in draft.parcels)
    address = _address(fields)
    return Order(
        number=number,
        name=fields.text("name")
        or f"{fields.text('first_name')} {fields.text('last_name')}".strip(),
        email=fields.text("email").removeprefix("mailto:"),
        postcode=_postcode(fields.text("postcode"), fields.text("country"))
        or (address.postcode if address else ""),
        address=address,
        placed_at=fields.required("placed_at", spelling.moment),
        delivered_at=delivered_at,
        currency=currency,
        items=items,
        parcels=parcels,
        payment_id=fields.text("payment_id"),
        **sums,
        **_state(fields, spelling, sums["total"], amount, delivered_at, bool(parcels)),
    )


def _currency(draft: Draft, spelling: Spelling) -> str:
    cells = (
        source[name] for source in (draft.fields, *draft.lines) for name in AMOUNTS & source.keys()
    )
    # A cell that is no number at all is reported when it is read.
    marked = {mark for cell in cells if (mark := mark_of(cell.text)) and is_number(cell.text)}
    try:
        return spelling.currency(draft.fields.text("currency"), draft.marks.union(marked))
    except BadValue as error:
        raise BadValue(f"{draft.fields.place}: {error}") from None


Amount = Callable[[Fields, str], int | None]


def _item(line_id: str, line: Fields, spelling: Spelling, amount: Amount) -> Item:
    quantity = line.required("quantity", spelling.count)
    price, discount = amount(line, "price"), amount(line, "item_discount")
    if (paid := amount(line, "item_total")) is not None:
        if price is None:
            before = max(amount(line, "item_subtotal") or 0, paid + (discount or 0))
            price = -(-before // max(quantity, 1))
        discount = max(discount or 0, price * quantity - paid)
    if price is None:
        raise BadValue(f"{line.place}: there is no price")
    refunded = line.optional("refunded_quantity", spelling.count) or 0
    if not quantity or refunded > quantity or (discount or 0) > price * quantity:
        raise BadValue(f"{line.place}: the quantity is 0, or more is taken off than was bought")
    tags = [*line.text("tags").split(","), line.text("product_type")]
    return Item(
        id=line_id,
        name=" ".join(line["item"].text.split()),
        sku=line.text("sku").lstrip("'"),
        variant=line.text("variant"),
        tags=tuple(dict.fromkeys(filter(None, map(str.strip, tags)))),
        quantity=quantity,
        price=price,
        discount=discount or None,
        tax=amount(line, "item_tax"),
        refunded_quantity=refunded,
    )


def _sums(draft: Draft, items: tuple[Item, ...], amount: Amount, currency: str) -> dict[str, Any]:
    """Exports differ in what their discount and tax columns hold; the total tells which way."""
    fields = draft.fields
    gross = sum(item.price * item.quantity for item in items)
    on_lines = sum(item.discount or 0 for item in items)
    stated, shipping = amount(fields, "discount") or 0, amount(fields, "shipping") or 0
    # The tax on shipping and fees goes with them, so that no item is refunded a share of it.
    on_shipping, on_fees = amount(fields, "shipping_tax") or 0, amount(fields, "fee_tax") or 0
    shipping, fees = shipping + on_shipping, (amount(fields, "fees") or 0) + on_fees
    tax = (amount(fields, "tax") or 0) - on_shipping - on_fees
    tax = max(tax, sum(item.tax or 0 for item in items))
    subtotal, total = amount(fields, "subtotal"), amount(fields, "total")
    included = fields.text("taxes_included").lower() == "true"
    usual = (max(stated, on_lines), shipping)
    readings = [usual, (stated + on_lines, shipping)]
    if draft.net_prices:
        readings.insert(0, (on_lines, shipping))
    if subtotal is not None:
        if subtotal > gross:
            raise BadValue(
                f"{fields['subtotal'].place}: the items add up to less, so a row is missing"
            )
        # What the subtotal does not show of the discount was taken off the shipping.
        readings.insert(0, (gross - subtotal, shipping - max(0, stated - gross + subtotal)))

    def parts(discount: int, postage: int, inside: bool) -> int:
        return gross - discount + postage + fees + (0 if inside else tax)

    # Each unit's price may have been rounded, to the digits that the currency is written with.
    rounding = (sum(item.quantity for item in items) + len(items)) // 2
    rounding *= 10 ** max(digits_of(currency) - get_currency_precision(currency), 0)
    fits = (
        (discount, postage, inside)
        for slack in (0, rounding)
        for inside in (included, True)
        for discount, postage in readings
        if total is not None
        and postage >= 0
        and abs(total - parts(discount, postage, inside)) <= slack
    )
    fit = next(fits, None)
    discount, shipping, included = fit or (*usual, included)
    if discount > gross + shipping:
        raise BadValue(f"{fields.place}: the discount is more than the order")
    if (
        len(items) > 1
        and gross - discount > (total or 0)
        and all(total == item.price * item.quantity for item in items)
    ):
        raise BadValue(f"{fields['total'].place}: this is a line's total; map it as item_total")
    expected = parts(discount, shipping, included)
    if total is None:
        total = max(expected, 0)
    elif not fit:
        name = "discount" if total < expected else "fees"
        raise BadValue(
            f"{fields['total'].place}: the items, discount, shipping and tax come to "
            f"{from_minor(expected, currency)}, not {from_minor(total, currency)}. Unless a row is "
            f'missing, add a column for the difference, and `{name} = "ITS HEADING"` under '
            "[orders.columns]"
        )
    sums = {"discount": discount, "shipping": shipping, "tax": tax, "total": total}
    return sums | {"taxes_included": included}


def _state(
    fields: Fields,
    spelling: Spelling,
    total: int,
    amount: Amount,
    delivered_at: date | None,
    tracked: bool,
) -> dict[str, Any]:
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
    refunded, outstanding = amount(fields, "refunded") or 0, amount(fields, "outstanding") or 0
    if "partly_refunded" in said and not refunded:
        raise BadValue(f"{fields.place}: it was partly refunded, but no column says how much")
    implied = "shipped" if tracked else "unknown"
    fulfilment = next((word for word in _FULFILMENTS if word in said), implied)
    if delivered_at and fulfilment != "partly_shipped":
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
        "refunded": total if "refunded" in said else refunded,
    }


def _address(fields: Fields) -> Address | None:
    def part(name: str) -> str:
        return " ".join(fields.text(f"address_{name}").split())

    if not part("line1"):
        return None
    return Address(
        name=part("name") or f"{part('first_name')} {part('last_name')}".strip(),
        line1=part("line1"),
        line2=part("line2"),
        city=part("city"),
        region=part("region"),
        postcode=_postcode(part("postcode"), part("country")),
        country=part("country"),
    )


def _postcode(text: str, country: str) -> str:
    postcode = _code(text)
    # A spreadsheet drops the leading zero of 02134.
    if postcode.isdigit() and country.upper() in _FIVE_DIGIT_POSTCODES:
        return postcode.zfill(5)
    return postcode


def _code(text: str) -> str:
    """A code that a spreadsheet has rounded is lost, but the order is still good without it."""
    try:
        return identifier(text)
    except BadValue:
        return ""


def _parcel(fields: Fields, spelling: Spelling) -> Parcel:
    return Parcel(
        carrier=fields.text("carrier"),
        tracking=_code(fields.text("tracking")),
        url=fields.text("tracking_url"),
        status=fields.text("status"),
        delivered_at=fields.optional("delivered_at", spelling.moment),
    )
