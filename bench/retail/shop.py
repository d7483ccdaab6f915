"""Makes a shop from tau2's retail database."""

import csv
import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal

_RULES = """\
---
kind: policy
returns:
  window_days: 30
---

"""
POLICY = """\
# Returns, exchanges and changes

## Returns

You can return any items of a delivered order within 30 days of ordering, for a full refund.

## Exchanges

After delivery, you can exchange an item for another option of the same product, if it is in \
stock. You cannot exchange it for a different product. A delivered order can have one return or \
one exchange, not both, so name all the items at once.

## Changes before shipping

Until an order ships, you can change its delivery address, or change items to other options of the \
same products, if they are in stock. Items can be changed once, so name them all at once. You \
cannot add or remove items. An order that is on its way cannot be changed.

## Price differences

After an exchange or a change of items, you pay the difference in price or get it back.

## Cancellations

You can cancel an order until it ships. A cancellation is for the whole order.

## Refunds

A refund goes to the payment method that paid for the order, and takes 5 to 7 business days.

## Lost items

We do not refund or replace an item that was lost after it was delivered.
"""
# Deskhand's status, and an age in days: the data has no dates.
_STATES = {
    "pending": ("unshipped", 1),
    "processed": ("shipped", 3),
    "delivered": ("delivered", 7),
    "cancelled": ("cancelled", 7),
}
_ADDRESS_FIELDS = {
    "address1": "line1",
    "address2": "line2",
    "city": "city",
    "state": "region",
    "zip": "postcode",
    "country": "country",
}


def variant_of(item):
    """With the options' names, since many values are only "yes" or "high"."""
    return ", ".join(f"{name}: {value}" for name, value in item["options"].items())


def label_of(item):
    """As the ledger names it."""
    return f"{item['name']} ({variant_of(item)})"


def price_of(item):
    return Decimal(f"{item['price']:.2f}")


def address_of(address):
    return {ours: address[theirs] for theirs, ours in _ADDRESS_FIELDS.items()}


def write_shop(folder, database):
    for name in ("docs", "orders"):
        (folder / name).mkdir()
    (folder / "docs/returns-policy.md").write_text(_RULES + POLICY)
    with (folder / "docs/products.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(_catalogue(database["products"].values()))
    users = database["users"]
    orders = [_order(order, users[order["user_id"]]) for order in database["orders"].values()]
    (folder / "orders/orders.json").write_text(json.dumps(orders))


def _catalogue(products):
    yield "Title", "Variant", "SKU", "Price", "Stock"
    for product in products:
        for item in product["variants"].values():
            stock = 10 if item["available"] else 0
            yield product["name"], variant_of(item), item["item_id"], f"{item['price']:.2f}", stock


def _order(order, user):
    status, age = _STATES[order["status"]]
    parcels = [number for parcel in order["fulfillments"] for number in parcel["tracking_id"]]
    progress = {"status": "in transit"} if order["status"] == "processed" else {}
    name = "{first_name} {last_name}".format(**user["name"])
    return {
        "number": order["order_id"],
        "name": name,
        "email": user["email"],
        "postcode": user["address"]["zip"],
        "address": {"name": name, **address_of(order["address"])},
        "placed_at": str(datetime.now(UTC).date() - timedelta(days=age)),
        "status": status,
        "currency": "USD",
        "tracking": [{"number": number, **progress} for number in parcels],
        "items": [
            {
                "name": item["name"],
                "variant": variant_of(item),
                "sku": item["item_id"],
                "quantity": 1,
                "price": f"{item['price']:.2f}",
            }
            for item in order["items"]
        ],
    }
