"""An order as Shopify describes it, and what that means."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from kb.money import to_minor
from tools.orders.model import Address, Fulfilment, Item, Order, Parcel
from tools.orders.numbers import line_ids
from tools.shopify import queries
from tools.shopify.client import Json, ShopifyClient
from tools.shopify.journal import PLANS, Journal, LineState

FAILED = frozenset({"FAILURE", "ERROR"})
LABEL = "Deskhand refund {}."  # starts the note of each refund that Deskhand makes
_OURS = re.compile(LABEL.format(r"([^\s.]+)"))


class ShopifyRecord:
    def __init__(self, node: Json) -> None:
        self.node = node
        self.currency: str = node["presentmentCurrencyCode"]
        self.states = self._states()
        try:
            plans, self.is_journal_damaged = PLANS.validate_json(_value(node["journal"])), False
        except ValidationError:
            plans, self.is_journal_damaged = [], True
        self.journal = Journal(plans, self.states)
        # A replacement stands for the line that was paid for, which stays returnable.
        again = self.journal.replacements
        lines = [line for line in node["lineItems"]["nodes"] if line["id"] not in again]
        ids = line_ids(line["sku"] or line["name"] for line in lines)
        self.lines: dict[str, Json] = dict(zip(ids, lines, strict=True))

    @classmethod
    async def load(
        cls, client: ShopifyClient, id: str, *, tags: bool = False
    ) -> "ShopifyRecord | None":
        lines: list[Json] = []
        after = None
        while node := (await client.call(queries.ORDER, id=id, after=after, tags=tags))["order"]:
            page = node["lineItems"]
            lines += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return cls(node | {"lineItems": {"nodes": lines}})
            after = page["pageInfo"]["endCursor"]
        return None

    def money(self, bag: Json | None) -> int:
        return to_minor(Decimal(bag["presentmentMoney"]["amount"]), self.currency) if bag else 0

    def total(self, parts: Iterable[Json], field: str = "amountSet") -> int:
        return sum(self.money(part[field]) for part in parts)

    def refunds_made(self) -> list[Json]:
        """The transactions that have given money back or are about to."""
        made = self.node["transactions"]
        return [t for t in made if t["kind"] == "REFUND" and t["status"] not in FAILED]

    def payments(self) -> list[Json]:
        made = self.node["transactions"]
        return [t for t in made if t["kind"] in ("SALE", "CAPTURE") and t["status"] == "SUCCESS"]

    def added_tax(self, line: Json) -> int:
        return 0 if self.node["taxesIncluded"] else self.total(line["taxLines"], "priceSet")

    def worth(self, line: Json) -> int:
        """What a whole line was sold for."""
        price: int = self.money(line["originalUnitPriceSet"]) * line["quantity"]
        discount = self.total(line["discountAllocations"], "allocatedAmountSet")
        return price - discount + self.added_tax(line)

    @property
    def refunded(self) -> int:
        return max(self.money(self.node["totalRefundedSet"]), self.total(self.refunds_made()))

    @property
    def due(self) -> int:
        """What the customer has yet to pay for the order as it is now."""
        sums = (self.node["totalOutstandingSet"], self.node["totalCapturableSet"])
        return max(*map(self.money, sums), 0)

    @property
    def fulfilment(self) -> Fulfilment:
        return _fulfilment(self.node["displayFulfillmentStatus"], self._shipments())

    def order(self, timezone: ZoneInfo) -> Order:
        node = self.node
        addresses = [a for a in (node["billingAddress"], node["shippingAddress"]) if a]
        shipments, fulfilment = self._shipments(), self.fulfilment
        listed, received = self.money(node["totalPriceSet"]), self.money(node["totalReceivedSet"])
        total = listed - self._uncharged(listed, received)
        items = self._items()
        arrivals = (shipment["deliveredAt"] or "" for shipment in shipments)
        return Order(
            number=node["name"],
            name=next((address["name"] for address in addresses if address["name"]), ""),
            email=node["email"] or "",
            postcode=next((address["zip"] for address in addresses if address["zip"]), ""),
            address=_address(node["shippingAddress"]),
            placed_at=datetime.fromisoformat(node["processedAt"]).astimezone(timezone),
            currency=self.currency,
            items=items,
            total=total,
            uncharged=listed - total,
            status="cancelled" if node["cancelledAt"] else fulfilment.replace("_", " "),
            fulfilment=fulfilment,
            paid=received > 0 or listed == 0,
            outstanding=max(0, total - received) if received else 0,
            cancelled=bool(node["cancelledAt"]),
            delivered_at=_moment(max(arrivals), timezone) if fulfilment == "delivered" else None,
            parcels=tuple(parcel for s in shipments for parcel in _parcels(s, timezone)),
            shipping=self.total(node["shippingLines"]["nodes"], "discountedPriceSet"),
            discount=sum(item.discount or 0 for item in items),
            tax=self.money(node["totalTaxSet"]),
            taxes_included=node["taxesIncluded"],
            refunded=self.refunded,
            our_refunds=self._our_refunds(),
            payment_id=next((payment["paymentId"] or "" for payment in self.payments()), ""),
            store_id=node["id"],
        )

    def _shipments(self) -> list[Json]:
        return [f for f in self.node["fulfillments"] if f["status"] not in {"CANCELLED", *FAILED}]

    def _uncharged(self, listed: int, received: int) -> int:
        """Shopify's total counts both a swapped item and its successor, but only one is paid."""
        if self.node["cancelledAt"] and not received:
            return 0
        changed = (
            line for line in self.lines.values() if line["currentQuantity"] < line["quantity"]
        )
        return min(max(listed - received - self.due, 0), sum(map(self.worth, changed)))

    def _states(self) -> list[LineState]:
        returned = _units(r for r in self.node["refunds"] if _OURS.match(r["note"] or ""))
        return [
            LineState(
                id=line["id"],
                sku=line["sku"] or "",
                quantity=line["quantity"],
                removed=line["quantity"] - line["currentQuantity"] - returned[line["id"]],
                is_free=not self.worth(line),
            )
            for line in self.node["lineItems"]["nodes"]
        ]

    def _our_refunds(self) -> tuple[tuple[str, int], ...]:
        sums: Counter[str] = Counter()
        for refund in self.node["refunds"]:
            if entry := _OURS.match(refund["note"] or ""):
                made = refund["transactions"]["nodes"]
                sums[entry[1]] += self.total(t for t in made if t["status"] not in FAILED)
        return tuple((+sums).items())

    def _items(self) -> tuple[Item, ...]:
        # Shopify takes items off the order even when the money for them then fails to move.
        unpaid = _units(
            refund
            for refund in self.node["refunds"]
            if any(t["status"] in FAILED for t in refund["transactions"]["nodes"])
        )
        return tuple(
            Item(
                id=line_id,
                name=line["name"],
                sku=line["sku"] or "",
                variant=line["variantTitle"] or "",
                tags=_tags(line.get("product")),
                quantity=line["quantity"],
                price=self.money(line["originalUnitPriceSet"]),
                discount=self.total(line["discountAllocations"], "allocatedAmountSet"),
                tax=self.total(line["taxLines"], "priceSet"),
                refunded_quantity=line["quantity"] - line["currentQuantity"] - unpaid[line["id"]],
                added_by=self.journal.added_by(line["id"]),
            )
            for line_id, line in self.lines.items()
        )


def _value(metafield: Json | None) -> str:
    return str(metafield["value"]) if metafield else "[]"


def _units(refunds: Iterable[Json]) -> Counter[str]:
    units: Counter[str] = Counter()
    for line in (line for refund in refunds for line in refund["refundLineItems"]["nodes"]):
        units[line["lineItem"]["id"]] += line["quantity"]
    return units


def _tags(product: Json | None) -> tuple[str, ...]:
    tags = [*product["tags"], product["productType"]] if product else []
    return tuple(dict.fromkeys(filter(None, tags)))


def _address(node: Json | None) -> Address | None:
    if not (node and node["address1"]):
        return None
    return Address(
        name=node["name"] or "",
        line1=node["address1"],
        line2=node["address2"] or "",
        city=node["city"] or "",
        region=node["provinceCode"] or "",
        postcode=node["zip"] or "",
        country=node["countryCodeV2"] or "",
    )


def _fulfilment(status: str, shipments: list[Json]) -> Fulfilment:
    if status == "FULFILLED":
        arrived = (s["deliveredAt"] or s["displayStatus"] == "DELIVERED" for s in shipments)
        return "delivered" if shipments and all(arrived) else "shipped"
    left = any(shipment["status"] == "SUCCESS" for shipment in shipments)
    return "partly_shipped" if left or status == "PARTIALLY_FULFILLED" else "unshipped"


def _parcels(shipment: Json, timezone: ZoneInfo) -> Iterable[Parcel]:
    for tracking in shipment["trackingInfo"] or [{}]:
        yield Parcel(
            carrier=tracking.get("company") or "",
            tracking=tracking.get("number") or "",
            url=tracking.get("url") or "",
            status=(shipment["displayStatus"] or "").lower().replace("_", " "),
            delivered_at=_moment(shipment["deliveredAt"], timezone),
        )


def _moment(text: str | None, timezone: ZoneInfo) -> datetime | None:
    return datetime.fromisoformat(text).astimezone(timezone) if text else None
