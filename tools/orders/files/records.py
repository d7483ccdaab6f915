"""An order as the index keeps it: checked, but made into an Order only when it is looked up."""

from datetime import date, datetime
from typing import Any, NamedTuple

import orjson

from tools.orders.files.fields import said
from tools.orders.files.terms import SUMS
from tools.orders.model import Address, Item, Order, Parcel
from tools.orders.numbers import line_ids


class Record(NamedTuple):
    number: str
    email: str
    placed_at: str  # in ISO form, as is the next
    delivered_at: str
    progress: str  # sorts copies of an order from its oldest state to its newest
    body: bytes  # for `order_of`; the same however the file was saved


class Unreadable(NamedTuple):
    """`number` is empty if not even that could be read."""

    number: str
    cause: str


def order_of(body: bytes, as_of: datetime | None = None) -> Order:
    """Nothing here can fail: whatever might was read by `Builder`."""
    own, person, address, items, parcels, sums, refunded, state = orjson.loads(body)
    number, email, postcode, placed_at, delivered_at = own
    name, first_name, last_name, payment_id = map(said, person)
    ids = line_ids(item["id"] for item in items)
    delivery = _address(address)
    return Order(
        number=number,
        name=name or f"{first_name} {last_name}".strip(),
        email=email,
        postcode=postcode or (delivery.postcode if delivery else ""),
        address=delivery,
        placed_at=_moment(placed_at),
        delivered_at=_moment(delivered_at),
        items=tuple(
            Item(**item | {"id": id, "tags": tuple(item.get("tags", ()))})
            for id, item in zip(ids, items, strict=True)
        ),
        parcels=tuple(
            Parcel(**parcel | {"delivered_at": _moment(parcel["delivered_at"])})
            for parcel in parcels
        ),
        payment_id=payment_id,
        as_of=as_of,
        refunded=refunded,
        **dict(zip(SUMS, sums, strict=True)),
        **state,
    )


def _moment(text: str) -> Any:
    return (datetime if "T" in text else date).fromisoformat(text) if text else None


def _address(cells: list[str]) -> Address | None:
    parts = [" ".join(said(cell).split()) for cell in cells]
    if not parts or not parts[0]:
        return None
    line1, line2, city, region, postcode, country, name, first_name, last_name = parts
    return Address(
        name=name or f"{first_name} {last_name}".strip(),
        line1=line1,
        line2=line2,
        city=city,
        region=region,
        postcode=postcode,
        country=country,
    )
