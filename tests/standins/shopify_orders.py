"""One order in the Shopify stand-in: its lines, its transactions, and what it refuses."""

from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

# A merchant gives a manual payment method any name, so all others count as manual here.
GATEWAYS = {"shopify_payments", "gift_card", "paypal", "stripe", "cash_app_pay"}
CREDIT = "shopify_store_credit"


def bag(amount):
    return {"presentmentMoney": {"amount": str(amount)}}


def cents(amount):
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def worth(line, quantity):
    """What these units were sold for: without added tax, and the tax."""
    net = line["price"] * line["quantity"] - line["discount"]
    return tuple(cents(each * quantity / line["quantity"]) for each in (net, line["tax"]))


def _amount(form, name):
    return Decimal(form.get(name, 0))


class StoredOrder:
    """`form` is an order file's entry. Discounts and tax belong on its items, as in Shopify."""

    def __init__(self, id, form, payments):
        self.id, self.form = id, form
        self.cancelled_at = None
        self.transactions, self.refunds = [], []
        self.shipping_left = _amount(form, "shipping")
        self.lines, self.returns, self.events, self.metafields = [], [], [], {}
        self.tax, self.total = Decimal(0), self.shipping_left
        self.tax_rate = _amount(form, "tax_rate")  # on lines that are added later
        self.written_off = Decimal(0)  # refunded for no line
        self.archived = form["status"] == "delivered"
        self.display_status = None
        self.address = {
            "firstName": form["name"].split()[0],
            "lastName": form["name"].split()[-1],
            "address1": "1 Main St",
            "city": "San Francisco",
            "provinceCode": "CA",
            "zip": form.get("postcode"),
            "countryCode": "US",
            "phone": "+14155550100",
        }
        for item in form["items"]:
            self.add_line(item)
        self.ordered = list(self.lines)
        for gateway, amount in (payments or {"shopify_payments": self.total}).items():
            status = "PENDING" if form["status"] == "unpaid" else "SUCCESS"
            kind = "AUTHORIZATION" if form["status"] == "authorized" else "SALE"
            self._transact(kind, gateway, amount, status)

    def new_line(self, item):
        price, discount, tax = (_amount(item, name) for name in ("price", "discount", "tax"))
        return {
            "name": item["name"],
            "sku": item.get("sku"),
            "quantity": item["quantity"],
            "currentQuantity": item["quantity"],
            "product": {"tags": item.get("tags", []), "productType": item.get("type", "")},
            "originalUnitPriceSet": bag(price),
            "discountAllocations": [{"allocatedAmountSet": bag(discount)}],
            "taxLines": [{"priceSet": bag(tax)}],
        } | {"price": price, "discount": discount, "tax": tax}

    def add_line(self, item):
        """The total never goes down: like Shopify's, it counts removed units too."""
        id = f"{self.id.replace('Order', 'LineItem')}0{len(self.lines):03}"
        self.lines.append(line := self.new_line(item) | {"id": id})
        self.total += sum(worth(line, line["quantity"]))
        self.tax += line["tax"]

    def priced(self, variant, quantity, percent=0):
        """A variant as an item of this order. A discount is rounded for each unit."""
        price = Decimal(variant["price"])
        discount = cents(price * Decimal(str(percent)) / 100) * quantity
        tax = cents((price * quantity - discount) * self.tax_rate)
        facts = {"quantity": quantity, "discount": discount, "tax": tax}
        return {"name": variant["product"]["title"], "sku": variant["sku"], "price": price} | facts

    def take_off(self, units):
        """Shopify records removed units as a refund that moves no money."""
        lines = [{"lineItemId": id, "quantity": count} for id, count in units.items() if count]
        if lines:
            self.refund({"refundLineItems": lines}, settles=False)

    @property
    def contents(self):
        return [(line["sku"], n) for line in self.lines if (n := line["currentQuantity"])]

    @property
    def balance(self):
        """What the customer owes; negative if they are owed."""
        goods = sum(sum(worth(line, line["currentQuantity"])) for line in self.lines)
        held = self.moved("SALE") + self.moved("CAPTURE") - self.moved("REFUND")
        return goods + self.shipping_left - self.written_off - held

    def pay_balance(self):
        self._transact("SALE", "shopify_payments", self.balance, "SUCCESS")

    def capture(self):
        for held in [t for t in self.transactions if t["kind"] == "AUTHORIZATION"]:
            self._transact("CAPTURE", held["gateway"], held["amount"], "SUCCESS", held)

    @property
    def refunded(self):
        """The money that reached the customer: a manual method's refund is only a record."""
        real = [t for t in self.transactions if t["gateway"] in GATEWAYS]
        return sum(t["amount"] for t in real if (t["kind"], t["status"]) == ("REFUND", "SUCCESS"))

    @property
    def credited(self):
        return sum(t["amount"] for t in self.transactions if t["gateway"] == CREDIT)

    def moved(self, kind, statuses=("SUCCESS",), parent=None):
        return sum(
            t["amount"]
            for t in self.transactions
            if t["kind"] == kind
            and t["status"] in statuses
            and parent in (None, t["parentTransaction"])
        )

    def shipments(self):
        delivered = self.form["status"] == "delivered"
        if not delivered and self.form["status"] != "shipped":
            return []
        day = self.form.get("delivered_at")
        return [
            {
                "status": "SUCCESS",
                "displayStatus": "DELIVERED" if delivered else "IN_TRANSIT",
                "deliveredAt": day and f"{day}T12:00:00Z",
                "trackingInfo": [parcel | {"company": parcel["carrier"]}] if parcel else [],
            }
            for parcel in self.form.get("tracking", [None])
        ]

    def node(self):
        form, address = self.form, self.address
        name = " ".join(filter(None, (address.get("firstName"), address.get("lastName"))))
        shipped = "FULFILLED" if self.lines == self.ordered else "PARTIALLY_FULFILLED"
        status = shipped if self.shipments() else "UNFULFILLED"
        return {
            "id": self.id,
            "name": form["number"],
            "email": form["email"] or None,
            "processedAt": f"{form['placed_at']}T12:00:00Z",
            "cancelledAt": self.cancelled_at,
            "displayFulfillmentStatus": self.display_status or status,
            "closed": self.archived,
            "presentmentCurrencyCode": form["currency"],
            "taxesIncluded": False,
            "shippingAddress": address | {"name": name, "countryCodeV2": address["countryCode"]},
            "metafield": lambda info, namespace, key: self.metafields.get((namespace, key)),
            "totalOutstandingSet": bag(self.balance),
            "totalCapturableSet": bag(0),
            "returns": self.returns,
            "events": self.events[::-1],
            "totalPriceSet": bag(self.total),
            "totalReceivedSet": bag(self.moved("SALE") + self.moved("CAPTURE")),
            "totalRefundedSet": bag(self.moved("REFUND")),
            "totalTaxSet": bag(self.tax),
            "currentShippingPriceSet": bag(self.shipping_left),
            "shippingLines": [{"discountedPriceSet": bag(_amount(form, "shipping"))}],
            "fulfillments": self.shipments(),
            "transactions": self.transactions,
            "refunds": self.refunds,
            "lineItems": self.lines,
        }

    def refusal(self, request):
        if request.get("currency", "USD") != self.form["currency"]:
            return "Currency must be the order's presentment currency"
        if _amount(request.get("shipping", {}), "amount") > self.shipping_left:
            return "Shipping refund amount must be less than the refundable amount"
        for asked in request.get("refundLineItems", []):
            line = by_id(self.lines, asked["lineItemId"])
            if not line or not 0 < asked["quantity"] <= line["currentQuantity"]:
                return "Quantity cannot refund more items than were purchased"
        for asked in request.get("transactions", []):
            parent = by_id(self.transactions, asked.get("parentId"))
            expected = {"status": "SUCCESS", "gateway": asked["gateway"]}
            if not parent or any(parent[name] != value for name, value in expected.items()):
                return "Unable to find parent transaction"
            if parent["kind"] not in ("SALE", "CAPTURE"):
                return "Unable to find parent transaction"
            left = parent["amount"] - self.moved("REFUND", ("SUCCESS", "PENDING"), parent)
            if not 0 < Decimal(asked["amount"]) <= left:
                return "Refund amount is greater than net payment received"
        if request.get("refundMethods") and not self.form["email"]:
            return "The order must have a customer"
        return None

    def refund(self, request, status="SUCCESS", settles=True):
        lines, before = [], self.balance
        for asked in request.get("refundLineItems", []):
            line = by_id(self.lines, asked["lineItemId"])
            line["currentQuantity"] -= asked["quantity"]
            lines.append({"lineItem": line, "quantity": asked["quantity"]})
        self.shipping_left -= _amount(request.get("shipping", {}), "amount")
        transactions = [
            self._transact(
                "REFUND",
                asked["gateway"],
                asked["amount"],
                "SUCCESS" if asked["gateway"] == "gift_card" else status,
                by_id(self.transactions, asked["parentId"]),
            )
            for asked in request.get("transactions", [])
        ]
        for method in request.get("refundMethods", []):
            amount = method["storeCreditRefund"]["amount"]["amount"]
            transactions.append(self._transact("REFUND", CREDIT, amount, "SUCCESS"))
        if settles:  # money for no line is a discrepancy, and no debt of the customer's
            self.written_off += max(self.balance - max(before, 0), 0)
        refund = {"id": f"{self.id.replace('Order', 'Refund')}0{len(self.refunds):03}"}
        refund |= {"note": request.get("note"), "refundLineItems": lines}
        self.refunds.append(refund | {"transactions": transactions})
        return self.refunds[-1]

    def cancel(self, refund):
        self.cancelled_at = datetime.now(UTC).isoformat()
        for line in self.lines:
            line["currentQuantity"] = 0
        for sale in [t for t in self.transactions if refund and t["kind"] == "SALE"]:
            self._transact("REFUND", sale["gateway"], sale["amount"], "SUCCESS", sale)
        for held in [t for t in self.transactions if t["kind"] == "AUTHORIZATION"]:
            if not self.moved("CAPTURE"):
                self._transact("VOID", held["gateway"], held["amount"], "SUCCESS", held)

    def reverse(self):
        for transaction in self.transactions:
            if transaction["kind"] == "REFUND" and transaction["gateway"] != "gift_card":
                transaction |= {"status": "FAILURE", "errorCode": "CARD_DECLINED"}

    def settle(self, succeed):
        for transaction in self.transactions:
            if (transaction["kind"], transaction["status"]) == ("REFUND", "PENDING"):
                transaction["status"] = "SUCCESS" if succeed else "FAILURE"

    def _transact(self, kind, gateway, amount, status, parent=None):
        self.transactions.append(
            {
                "id": f"{self.id.replace('Order', 'OrderTransaction')}0{len(self.transactions):03}",
                "kind": kind,
                "status": status,
                "gateway": gateway,
                "manualPaymentGateway": gateway not in {*GATEWAYS, CREDIT},
                "amount": Decimal(amount),
                "amountSet": bag(amount),
                "parentTransaction": parent,
                "errorCode": "CARD_DECLINED" if status == "FAILURE" else None,
            }
        )
        return self.transactions[-1]


def by_id(nodes, id):
    return next((node for node in nodes if node["id"] == id), None)
