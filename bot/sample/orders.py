"""The sample shop's orders, in the form of an order file."""

from datetime import date, timedelta
from typing import Any


def _customer(name: str, email: str, *where: str) -> dict[str, Any]:
    address = dict(zip(("line1", "city", "region", "postcode"), where, strict=True))
    return {
        "name": name,
        "email": email,
        "postcode": address["postcode"],
        "address": {"name": name, **address, "country": "US"},
    }


_JORDAN = _customer(
    "Jordan Lee", "jordan@example.com", "48 Alder Lane", "San Francisco", "CA", "94107"
)
_SAM = _customer("Sam Rivera", "sam@example.com", "7 Pecan Court", "Austin", "TX", "78704")
_PRIYA = _customer("Priya Nair", "priya@example.com", "215 Quarry Row", "Cambridge", "MA", "02139")
_PRODUCTS = {
    "CLS": ("Clarifying Shampoo", "19.00"),
    "DCC": ("Define Curl Cream", "24.00"),
    "GC50": ("Gift Card", "50.00"),
    "HSS": ("Heat Shield Spray", "22.00"),
    "HYS": ("Hydrate Shampoo", "18.00"),
    "MHO": ("Moonlight Hair Oil", "28.00"),
    "SLC": ("Silk Conditioner", "19.00"),
    "SSB-S": ("Satin Sleep Bonnet", "16.00"),
    "SSS": ("Scalp Soothe Serum", "26.00"),
    "VLM": ("Volume Mousse", "21.00"),
    "WRM": ("Weekly Repair Mask", "32.00"),
    "WTC": ("Wide-Tooth Comb", "12.00"),
}
_SIZES = {"SSB-S": "Small"}
_POSTAGE = "5.95"
_DAYS_TO_DELIVER = 4


def sample_orders(today: date) -> list[dict[str, Any]]:
    """Orders that between them show each thing a customer can run into."""

    def order(
        number: int,
        customer: dict[str, Any],
        days_ago: int,
        status: str,
        quantities: dict[str, int],
        **more: object,
    ) -> dict[str, Any]:
        placed = today - timedelta(days=days_ago)
        if status in ("delivered", "refunded"):
            more["delivered_at"] = str(placed + timedelta(days=_DAYS_TO_DELIVER))
        items = [
            {"name": _PRODUCTS[sku][0], "sku": sku, "quantity": count, "price": _PRODUCTS[sku][1]}
            | ({"variant": _SIZES[sku]} if sku in _SIZES else {})
            for sku, count in quantities.items()
        ]
        return {
            "number": f"LLM-{number}",
            **customer,
            "placed_at": str(placed),
            "status": status,
            "currency": "USD",
            "items": items,
            **more,
        }

    one_parcel = [_parcel("UPS", "1Z999AA10123456784", "in transit")]
    two_parcels = [
        _parcel("USPS", "9400100000000000000017", "out for delivery"),
        _parcel("UPS", "1Z999AA10123456795", "in transit"),
    ]
    three_items = {"DCC": 2, "HYS": 1, "WTC": 1}
    return [
        order(1001, _JORDAN, 8, "delivered", {"WRM": 1}),
        order(1002, _JORDAN, 75, "delivered", {"DCC": 1}, shipping=_POSTAGE),
        order(1003, _JORDAN, 12, "delivered", three_items, discount="7.80", tax="6.05"),
        order(1004, _JORDAN, 0, "unshipped", {"MHO": 1}, shipping=_POSTAGE),
        order(1005, _JORDAN, 2, "shipped", {"HSS": 1, "WRM": 1}, tracking=one_parcel),
        order(1006, _JORDAN, 20, "refunded", {"VLM": 1}, shipping=_POSTAGE),
        order(1007, _SAM, 6, "delivered", {"HYS": 1, "SLC": 2}),
        order(1008, _SAM, 10, "delivered", {"GC50": 1}),
        order(1009, _SAM, 48, "delivered", {"SSS": 1}, shipping=_POSTAGE),
        order(1010, _SAM, 3, "shipped", {"CLS": 1, "DCC": 1, "MHO": 1}, tracking=two_parcels),
        order(1011, _PRIYA, 1, "unpaid", {"DCC": 1}, shipping=_POSTAGE),
        order(1012, _PRIYA, 15, "cancelled", {"SLC": 1}, shipping=_POSTAGE, refunded="24.95"),
        order(1013, _JORDAN, 9, "delivered", {"SSB-S": 1}, shipping=_POSTAGE),
    ]


def _parcel(carrier: str, number: str, status: str) -> dict[str, str]:
    url = f"https://tracking.example.com/{number}"
    return {"carrier": carrier, "number": number, "url": url, "status": status}
