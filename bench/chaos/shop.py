"""A shop in which every answer and every refund can be told from all others by its amount."""

import json
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bench.chaos import shop_tool
from tests.standins.bedrock import UseTool, answer_from_passages, propose_a_return

NAMES = (
    *("Amber Lantern", "Birch Stool", "Cobalt Vase", "Dune Blanket", "Ember Kettle"),
    *("Fjord Mirror", "Garnet Teapot", "Harbor Basket", "Indigo Cushion", "Juniper Candle"),
    *("Kestrel Clock", "Lagoon Pitcher", "Meadow Apron", "Nimbus Lamp", "Onyx Tray"),
)
PRICES = {name: 101 + number for number, name in enumerate(NAMES)}
TOOL_TITLE = "Add points"
_PRODUCT = """# {name}

The {name} is made by hand in small batches.

- Price: ${price}
"""
_NAPKINS = """Title,Variant,SKU,Price,Stock
Linen Napkin,Dinner,LN-D,10.00,9
Linen Napkin,Cocktail,LN-C,4.00,9
"""
_POLICY = """---
kind: policy
returns:
  window_days: 30
  store_credit: true
---

# Returns policy

You can return a product for a full refund within 30 days of your order.
"""
_TOOLS = {
    "exchange": "propose_exchange",
    "cancel just": "propose_remove_items",
    "partial refund": "propose_adjustment",
    "delivery address": "propose_change_address",
    "Where is": "show_order",
}


@dataclass(frozen=True)
class Order:
    serial: int
    wish: str = "return"  # a key of `story.SCRIPTS`

    @property
    def number(self):
        return f"CH-{10_000 + self.serial}"

    @property
    def email(self):
        return f"buyer{self.serial}@example.com"

    @property
    def payment(self):
        return f"pi_{self.serial}"

    @property
    def cents(self):
        return 1000 + self.serial

    @property
    def money_back(self):
        """What Stripe should pay, once it is approved."""
        if self.is_a_call or self.wish in ("credit", "replacement", "change_address"):
            return 0
        return {
            "exchange": self.cents - 400,
            "change_items": self.cents - 400,
            "adjustment": self.cents - 700,
        }.get(self.wish, self.cents)

    @property
    def is_a_change(self):
        return not self.is_a_call and self.wish not in ("return", "credit", "adjustment")

    @property
    def is_a_call(self):
        return self.wish.startswith("custom")

    @property
    def form(self):
        """What the customer enters, where the wish has a form."""
        if self.is_a_call:
            points = 2 * self.cents + (self.wish == "custom, failing")  # odd ones fail
            return {"order": self.number, "points": points}
        if self.wish == "adjustment":
            return {"amount": f"{self.money_back / 100:.2f}"}
        return {"line1": f"No. {self.serial} Pier Lane", "city": "Reno", "postcode": "89501"}

    @property
    def particulars(self):
        """Words that both the staff's instructions and the news of a change must have."""
        if self.wish == "change_address":
            return tuple(self.form.values())
        is_a_swap = self.wish in ("exchange", "change_items")
        return ("1 × Linen Napkin", "Cocktail" if is_a_swap else "Dinner")

    def as_json(self):
        napkin = {"name": "Linen Napkin", "variant": "Dinner", "sku": "LN-D", "quantity": 1}
        kept = [{"name": "Cork Coaster", "quantity": 1, "price": "2.00"}]
        is_early = self.wish in ("change_items", "remove_items", "change_address")
        return {
            "number": self.number,
            "name": f"Buyer {self.serial}",
            "email": self.email,
            "placed_at": str(datetime.now(UTC).date() - timedelta(days=5)),
            "status": "unshipped" if is_early else "delivered",
            "currency": "USD",
            "payment_id": self.payment,
            "items": [
                napkin | {"price": f"{self.cents / 100:.2f}"},
                *kept * (self.wish == "remove_items"),
            ],
        }


def write_shop(folder, orders):
    (folder / "docs" / "products").mkdir(parents=True)
    (folder / "orders").mkdir()
    for name, price in PRICES.items():
        page = folder / "docs" / "products" / f"{name.lower().replace(' ', '-')}.md"
        page.write_text(_PRODUCT.format(name=name, price=price))
    (folder / "docs" / "napkins.csv").write_text(_NAPKINS)
    (folder / "docs" / "returns-policy.md").write_text(_POLICY)
    (folder / "orders" / "orders.json").write_text(json.dumps([o.as_json() for o in orders]))
    shutil.copy(shop_tool.__file__, folder / "tools.py")


def tool_runs(folder):
    """What the shop's tool has recorded."""
    record = folder / shop_tool.RUNS
    return [json.loads(line) for line in record.read_text().splitlines()] if record.exists() else []


def model_answer(call):
    """A proposal, or two sentences, so that a stream stays open between them."""
    if call.is_judge:
        return answer_from_passages(call)
    if call.is_returns_agent:
        proposal = propose_a_return(call)
        tool = next((tool for word, tool in _TOOLS.items() if word in call.question), None)
        if tool in ("show_order", "propose_change_address"):
            return UseTool(tool, {"order": proposal.arguments["order"]})
        return UseTool(tool, proposal.arguments) if tool else proposal
    asked = sorted((name for name in PRICES if name in call.question), key=call.question.index)
    prices = " ".join(f"The {name} costs ${PRICES[name]}." for name in asked)
    return (
        f"{prices} It is made by hand in small batches." if asked else UseTool("transfer_to_orders")
    )
