"""A shop with sizes, stock and addresses."""

import json
from datetime import UTC, datetime, timedelta

from tools.ledger.export import as_request

EMAIL = "jordan@example.com"
HOME = {"name": "Jordan Lee", "line1": "12 Elm Street", "city": "Reno", "postcode": "89501"}
OFFICE = {"line1": "400 Harbor Road", "line2": "Suite 9", "city": "Portland", "postcode": "97201"}
POLICY = """---
returns:
  window_days: 30
{rules}---
# Returns
You can return or exchange items within 30 days.
An item can be exchanged if it is in stock.
"""
PRODUCTS = """Title,Variant,SKU,Price,Stock
Rain Jacket,Small,RJ-S,100.00,4
Rain Jacket,Medium,RJ-M,100.00,4
Rain Jacket,Large,RJ-L,110.00,4
Rain Jacket,Tall,RJ-T,110.00,0
Umbrella,Black,4107812777,20.00,9
Umbrella,Red,UM-R,15.00,9
Lantern,,LAN,40.00,0
Wool Scarf,,SCF,60.00,3
"""
JACKET = {"name": "Rain Jacket", "variant": "Small", "sku": "RJ-S", "price": "100.00"}
UMBRELLA = {"name": "Umbrella", "variant": "Black", "sku": "4107812777", "price": "20.00"}
LANTERN = {"name": "Lantern", "sku": "LAN", "price": "40.00"}


def orders():
    def order(number, status, days, *items, **more):
        return {
            "number": f"OF-{number}",
            "name": "Jordan Lee",
            "email": EMAIL,
            "address": HOME,
            "placed_at": str(datetime.now(UTC).date() - timedelta(days=days)),
            "status": status,
            "currency": "USD",
            "items": [{"quantity": 1} | item for item in items],
        } | more

    tracking = [{"carrier": "UPS", "number": "1Z42", "status": "in transit"}]
    return [
        order(2001, "delivered", 6, JACKET, UMBRELLA | {"quantity": 2}),
        order(2002, "unshipped", 1, JACKET, UMBRELLA),
        order(2003, "shipped", 20, JACKET, tracking=tracking),
        order(2004, "delivered", 8, LANTERN),
        order(2005, "delivered", 70, JACKET),
    ]


def write_shop(folder, rules=""):
    for name in ("docs", "orders"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "docs/returns-policy.md").write_text(POLICY.format(rules=rules))
    (folder / "docs/products.csv").write_text(PRODUCTS)
    (folder / "orders/orders.json").write_text(json.dumps(orders()))
    return folder


async def requests(shop):
    return [as_request(each) async for each in shop.desk.ledger.all()]
