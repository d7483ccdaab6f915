"""Replays the returns and cancellations of tau2-bench's retail tasks through the Slack app.

python -m bench.replay DATA_DIR, where DATA_DIR/retail has db.json and tasks_train.json.
The customer is a script that knows what it wants, so this is no tau2 score.
"""

import asyncio
import json
import logging
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

from bot.logs import configure_logs
from bot.standin.slack import SlackStandIn
from tests.desk import Shopfloor
from tests.redis_servers import redis_server
from tests.standins.stripe import Stripe

_KINDS = {"return_delivered_order_items": "return", "cancel_pending_order": "cancel"}
_STATUSES = {"pending": "unshipped", "processed": "shipped"}
_POLICY = "---\nkind: policy\nreturns:\n  window_days: 30\n---\n\nReturn items within 30 days.\n"
_MOST_STEPS = 25


@dataclass
class Wish:
    task: str
    kind: str
    order: dict  # in the form of an order file
    items: list[dict]
    reason: str

    @property
    def cents(self):
        return int(sum(Decimal(item["price"]) for item in self.items) * 100)


def label(item):
    return f"{item['name']} ({item['variant']})"


def order_form(order, user):
    """The data has no dates, so every order is a week old."""
    items = [
        {"name": item["name"], "sku": item["item_id"], "quantity": 1}
        | {"price": f"{item['price']:.2f}", "variant": " / ".join(item["options"].values())}
        for item in order["items"]
    ]
    return {
        "number": order["order_id"],
        "name": "{first_name} {last_name}".format(**user["name"]),
        "email": user["email"],
        "postcode": user["address"]["zip"],
        "placed_at": str(datetime.now(UTC).date() - timedelta(days=7)),
        "status": _STATUSES.get(order["status"], order["status"]),
        "currency": "USD",
        "payment_id": f"pi_{order['order_id'].lstrip('#')}",
        "items": items,
    }


def wishes_of(task, orders):
    for action in task["actions"]:
        if kind := _KINDS.get(action["name"]):
            asked = action["arguments"]
            order = orders[asked["order_id"]]
            by_id = {item["sku"]: item for item in order["items"]}
            items = [by_id[id] for id in asked["item_ids"]] if kind == "return" else order["items"]
            yield Wish(task["id"], kind, order, items, asked.get("reason", "I don't need it"))


def in_words(wish):
    """By plain names, as a customer would, even where the order has two of a name."""
    counts = Counter(item["name"].lower() for item in wish.items)
    names = [
        f"the {name}" if count == 1 else f"{count} {name}{'es' if name.endswith('h') else 's'}"
        for name, count in counts.items()
    ]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


async def converse(chat, wish):
    """Gives how many item buttons it took. It confirms whatever the bot proposes."""
    order = wish.order
    wanted = "cancel" if wish.kind == "cancel" else f"return {in_words(wish)} from"
    reply, picked = await chat.say(f"I'd like to {wanted} order {order['number']}"), []
    for _ in range(_MOST_STEPS):
        offered = [
            button
            for item in wish.items
            for button in chat.buttons
            if label(item).startswith(button.removesuffix("…")) and button not in picked
        ]
        if "is yours" in reply:
            reply = await chat.say(f"I'm {order['name']}, zip code {order['postcode']}")
        elif offered:
            picked.append(offered[0])
            reply = await chat.click(offered[0])
        elif "Yes, send the request" in chat.buttons:
            missing = any(label(item) not in reply for item in wish.items)
            more = missing and "Add another item" in chat.buttons
            reply = await chat.click("Add another item" if more else "Yes, send the request")
        elif "Changed my mind" in chat.buttons:
            reply = await chat.say(wish.reason)
        else:
            break
    return len(picked)


async def replay(floor, stripe, wish):
    """Gives the item buttons needed, and what went wrong if anything did."""
    payment, cards = wish.order["payment_id"], len(floor.cards())
    stripe.add_payment(payment, int(sum(Decimal(i["price"]) for i in wish.order["items"]) * 100))
    chat = floor.chat()
    buttons = await converse(chat, wish)
    if len(floor.cards()) != cards + 1:
        return buttons, f"no card: {chat.seen}"
    card = floor.cards()[-1]
    listed = [line for line in card.visible_text.splitlines() if " × " in line]
    wanted = [f"• 1 × {label(item)}: ${Decimal(item['price']):,}" for item in wish.items]
    if sorted(listed) != sorted(wanted):
        return buttons, f"the card lists {listed}, not {wanted}"
    await floor.click(floor.maya, card, "Approve")
    if stripe.paid(payment) != wish.cents:
        return buttons, f"{stripe.paid(payment)} cents were paid, not {wish.cents}"
    return buttons, ""


async def main(data):
    database = json.loads((data / "retail" / "db.json").read_text())
    tasks = json.loads((data / "retail" / "tasks_train.json").read_text())
    users = database["users"]
    orders = {id: order_form(o, users[o["user_id"]]) for id, o in database["orders"].items()}
    results = []
    with tempfile.TemporaryDirectory() as folder, redis_server() as redis:
        shop = Path(folder)
        for name, text in (
            ("docs/returns-policy.md", _POLICY),
            ("orders/orders.json", json.dumps(list(orders.values()))),
        ):
            (shop / name).parent.mkdir()
            (shop / name).write_text(text)
        for task in tasks:
            if wishes := list(wishes_of(task, orders)):
                # Tasks reuse orders, so each has a desk and a ledger of its own.
                async with SlackStandIn() as slack, Stripe() as stripe:
                    floor = Shopfloor(slack, shop, redis.url, f"task{task['id']}")
                    try:
                        await floor.start(**stripe.settings)
                        results += [(w, *await replay(floor, stripe, w)) for w in wishes]
                    finally:
                        await floor.stop()
    for wish, _, fault in results:
        if fault:
            print(f"task {wish.task}, order {wish.order['number']}: {fault}")
    for kind in _KINDS.values():
        rows = [(buttons, fault) for wish, buttons, fault in results if wish.kind == kind]
        right, by_button = sum(not fault for _, fault in rows), sum(bool(n) for n, _ in rows)
        print(f"{kind}: {right} of {len(rows)} right; {by_button} needed an item's button")
    return any(fault for *_, fault in results)


if __name__ == "__main__":
    configure_logs(logging.WARNING)
    sys.exit(asyncio.run(main(Path(sys.argv[1]))))
