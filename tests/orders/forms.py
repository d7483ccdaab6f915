"""Order files for tests to start from."""

from datetime import UTC, datetime, timedelta

EXPORT = """\
Name,Email,Financial Status,Fulfillment Status,Currency,Subtotal,Shipping,Taxes,Total,\
Discount Amount,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,\
Billing Name,Billing Zip,Billing Country,Cancelled at,Refunded Amount
#1001,zoe@example.com,paid,fulfilled,USD,1254.50,5.00,10.00,1269.50,10.00,\
2026-03-04 21:30:00 -0500,2,Mask,32.00,M1,Zoë Muñoz,'02134,US,,0.00
#1001,zoe@example.com,,,,,,,,,2026-03-04 21:30:00 -0500,1,Salon Chair,1200.50,C1,,,,,
#1002,al@example.com,pending,unfulfilled,USD,9.00,0.00,0.00,9.00,0.00,\
2026-03-25 08:00:00 -0400,1,Comb,9.00,,Al Roy,10001,US,,0.00
"""


def form(days_ago=5, **changes):
    """An order of two masks and a comb: 78.00 with its shipping."""
    return {
        "number": "#1001",
        "name": "Jordan Lee",
        "email": "jordan@example.com",
        "postcode": "94107",
        "placed_at": str(datetime.now(UTC).date() - timedelta(days=days_ago)),
        "status": "delivered",
        "currency": "USD",
        "shipping": "5.00",
        "items": [
            {"name": "Mask", "sku": "mask", "quantity": 2, "price": "32.00"},
            {"name": "Comb", "sku": "comb", "quantity": 1, "price": "9.00"},
        ],
    } | changes
