"""The Shopify stand-in's order edits, returns, invoices and metafields. None is idempotent."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field

from tests.standins.shopify_orders import StoredOrder, bag, by_id, worth

OK = {"userErrors": []}


def _refused(message, code=None):
    return {"userErrors": [{"message": message, "code": code}]}


def _line_of(order, id):
    return by_id(order.lines, f"gid://shopify/LineItem/{id.rpartition('/')[2]}")


def _sums(net, tax):
    return {"subtotalSet": bag(net), "totalTaxSet": bag(tax)}


def _drop(line, count):
    """How its goods and its tax change when these units go."""
    now, then = (worth(line, line["currentQuantity"] - n) for n in (0, count))
    return then[0] - now[0], then[1] - now[1]


@dataclass
class EditSession:
    id: str
    order: StoredOrder
    removed: dict = field(default_factory=dict)
    added: list = field(default_factory=list)

    def answer(self):
        order = self.order
        new = (order.new_line(order.priced(**each)) for each in self.added)
        rise = sum(sum(worth(line, line["quantity"])) for line in new)
        rise += sum(sum(_drop(by_id(order.lines, id), n)) for id, n in self.removed.items())
        staged = {"id": self.id, "totalOutstandingSet": bag(order.balance + rise)}
        return OK | {"calculatedOrder": staged}


class OrderChanges:
    def __init__(self):
        super().__init__()
        self.sessions = {}
        """Clear it to expire them."""
        self._begun = 0

    def _metafieldsSet(self, info, metafields):
        (new,) = metafields
        stored, name = self._stored(new["ownerId"]).metafields, (new["namespace"], new["key"])
        digest = stored.get(name, {}).get("compareDigest")
        if new.get("compareDigest", digest) != digest:
            return _refused("The resource has been updated since it was loaded.", "STALE_OBJECT")
        digest = hashlib.sha256(new["value"].encode()).hexdigest()
        stored[name] = {"value": new["value"], "compareDigest": digest}
        return OK | {"metafields": [stored[name]]}

    def _orderUpdate(self, info, input):
        order, address = self._stored(input["id"]), dict(input["shippingAddress"])
        if name := address.pop("province", None):
            address["provinceCode"] = {"New York": "NY", "Texas": "TX"}.get(name)
        if not address.get("provinceCode"):
            return _refused("Province is not valid")
        order.address = address
        for metafield in input.get("metafields", []):
            self._metafieldsSet(info, [metafield | {"ownerId": order.id}])
        return OK

    def _orderOpen(self, info, input):
        self._stored(input["id"]).archived = False
        return OK

    def _orderInvoiceSend(self, info, id):
        order = self._stored(id)
        if not order.form["email"] or order.balance <= 0:
            return _refused("No invoice can be sent for this order")
        event = {"__typename": "BasicEvent", "id": f"gid://shopify/BasicEvent/{len(order.events)}"}
        order.events.append(event | {"action": "mail_sent", "attributeToApp": True})
        return OK

    def _orderEditBegin(self, info, id):
        order = self._stored(id)
        if order.archived or order.cancelled_at:
            return _refused("The order cannot be edited.")
        if order.form["currency"] != "USD":
            return _refused("Orders in a currency other than the store's cannot be edited.")
        self._begun += 1
        session = EditSession(f"gid://shopify/CalculatedOrder/{self._begun}", order)
        return self.sessions.setdefault(session.id, session).answer()

    def _orderEditSetQuantity(self, info, id, lineItemId, quantity, **_):
        session = self.sessions[id]
        line = "/CalculatedLineItem/" in lineItemId and _line_of(session.order, lineItemId)
        if not line or quantity < 0 or session.order.shipments():
            return _refused("The line item cannot be edited.")
        session.removed[line["id"]] = line["currentQuantity"] - quantity
        return session.answer()

    def _orderEditAddVariant(self, info, id, variantId, quantity, allowDuplicates=False):
        session, variant = self.sessions[id], by_id(self.variants, variantId)
        if not allowDuplicates and any(x["sku"] == variant["sku"] for x in session.order.lines):
            return _refused("The variant is already on the order.")
        session.added.append({"variant": variant, "quantity": quantity})
        line = {"id": f"gid://shopify/CalculatedLineItem/new-{len(session.added) - 1}"}
        return session.answer() | {"calculatedLineItem": line}

    def _orderEditAddLineItemDiscount(self, info, id, lineItemId, discount):
        session = self.sessions[id]
        session.added[int(lineItemId.rpartition("-")[2])]["percent"] = discount["percentValue"]
        return session.answer()

    def _orderEditCommit(self, info, id, **_):
        if (session := self.sessions.pop(id, None)) is None:
            return _refused("The calculated order does not exist.")
        session.order.take_off(session.removed)
        for each in session.added:
            session.order.add_line(session.order.priced(**each))
        return OK

    def _returnableFulfillments(self, info, orderId, **_):
        """Each unit came in a parcel of its own."""
        order = self._stored(orderId)
        return [
            {"returnableFulfillmentLineItems": [{"quantity": 1, "fulfillmentLineItem": unit}]}
            for unit in self._returnable(order)
        ]

    def _returnable(self, order):
        lines = (line for each in order.returns for line in each["returnLineItems"])
        back = {line["fulfillmentLineItem"]["id"] for line in lines}
        units = (
            {"id": line["id"].replace("LineItem/", f"FulfillmentLineItem/{n}/"), "lineItem": line}
            for line in order.ordered
            for n in range(line["quantity"])
        )
        return [unit for unit in units if order.shipments() and unit["id"] not in back]

    def _exchanged(self, order, asked):
        percent = asked.get("appliedDiscount", {}).get("value", {}).get("percentage", 0)
        return order.priced(by_id(self.variants, asked["variantId"]), asked["quantity"], percent)

    def _returnCalculate(self, info, input):
        order = self._stored(input["orderId"])
        new = (order.new_line(self._exchanged(order, x)) for x in input["exchangeLineItems"])
        back = Counter()
        for each in input["returnLineItems"]:
            back[_line_of(order, each["fulfillmentLineItemId"])["id"]] += each["quantity"]
        return {
            "returnLineItems": [_sums(*_drop(by_id(order.lines, id), back[id])) for id in back],
            "exchangeLineItems": [_sums(*worth(line, line["quantity"])) for line in new],
        }

    def _returnCreate(self, info, returnInput):
        order = self._stored(returnInput["orderId"])
        id = f"{order.id.replace('Order', 'Return')}0{len(order.returns):03}"
        made = {"id": id, "status": "OPEN", "returnLineItems": [], "exchangeLineItems": []}
        for n, asked in enumerate(returnInput["returnLineItems"]):
            unit = by_id(self._returnable(order), asked["fulfillmentLineItemId"])
            if not unit or asked["quantity"] != 1:
                return _refused("Return line item has an invalid quantity.")
            made["returnLineItems"].append(
                {"__typename": "ReturnLineItem", "id": f"{id}/back{n}", "unprocessedQuantity": 1}
                | {
                    "fulfillmentLineItem": unit,
                    "returnReasonNote": asked.get("returnReasonNote", ""),
                }
            )
        for n, asked in enumerate(returnInput.get("exchangeLineItems", [])):
            line = {"id": f"{id}/out{n}", "unprocessedQuantity": asked["quantity"]}
            made["exchangeLineItems"].append(line | {"item": self._exchanged(order, asked)})
        order.returns.append(made)
        order.archived = False
        return OK | {"return": made}

    def _returnProcess(self, info, input):
        order = next(o for o in self.orders.values() if by_id(o.returns, input["returnId"]))
        made = by_id(order.returns, input["returnId"])
        asked = [
            (by_id(made[field], each["id"]), each["quantity"])
            for field in ("returnLineItems", "exchangeLineItems")
            for each in input[field]
        ]
        if any(line["unprocessedQuantity"] != count for line, count in asked):
            return _refused("The quantity is not processable.")
        back = Counter()
        for line, count in asked:
            line["unprocessedQuantity"] = 0
            if "item" in line:
                order.add_line(line["item"])
            else:
                back[line["fulfillmentLineItem"]["lineItem"]["id"]] += count
        order.take_off(back)
        return OK
