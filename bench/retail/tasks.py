"""Chooses tau2's tasks, and turns each into a scenario."""

import hashlib
import json
from collections import Counter

from bench.play.scenario import Scenario, Wanted
from bench.retail.shop import address_of, label_of, price_of

# The writes that can be judged, with the ledger's name for each.
KINDS = {
    "return_delivered_order_items": "return",
    "cancel_pending_order": "cancel",
    "exchange_delivered_order_items": "exchange",
    "modify_pending_order_items": "change_items",
    "modify_pending_order_address": "change_address",
}
# Deskhand keeps no customer accounts, so a task is judged on its other writes.
_ACCOUNT_WRITE = "modify_user_address"
NO_WRITE = "none"
_NOT_WRITES = ("get_", "find_", "list_", "calculate", "transfer_")


def part_of(task):
    digest = int(hashlib.sha256(task["id"].encode()).hexdigest(), 16)
    return "development" if digest % 3 else "held-back"


def select(tasks, kinds, part):
    def kinds_of(task):
        names = {write["name"] for write in _writes(task)}
        return {KINDS.get(name, name) for name in names - {_ACCOUNT_WRITE} or names} or {NO_WRITE}

    return [t for t in tasks if kinds_of(t) <= set(kinds) and part in ("all", part_of(t))]


def scenario_of(task, database):
    told = task["user_scenario"]["instructions"]
    parts = ("known_info", "unknown_info", "reason_for_call", "task_instructions")
    return Scenario(
        id=task["id"],
        brief="\n".join(told[part] for part in parts if (told[part] or "").strip(". ")),
        email=_customer(task, database)["email"],
        requests=[_wanted(write, database) for write in _order_writes(task)],
    )


def _writes(task):
    return [action for action in task["actions"] if not action["name"].startswith(_NOT_WRITES)]


def _order_writes(task):
    return [write for write in _writes(task) if write["name"] != _ACCOUNT_WRITE]


def _wanted(write, database):
    asked = write["arguments"]
    subject = {"kind": KINDS[write["name"]], "order": asked["order_id"]}
    if subject["kind"] == "change_address":
        return Wanted(**subject, address=address_of(asked))
    items = database["orders"][asked["order_id"]]["items"]
    if "item_ids" in asked:
        by_id = {item["item_id"]: item for item in items}
        items = [by_id[id] for id in asked["item_ids"]]
    back = sum(map(price_of, items))
    if "new_item_ids" not in asked:
        return Wanted(**subject, items=Counter(map(label_of, items)), amount=back)
    for item, new in zip(items, asked["new_item_ids"], strict=True):
        back -= price_of(database["products"][item["product_id"]]["variants"][new])
    swaps = list(zip(asked["item_ids"], asked["new_item_ids"], strict=True))
    return Wanted(**subject, swaps=swaps, amount=max(back, 0), charge=max(-back, 0))


def _customer(task, database):
    """The owner of an order that the task changes, or else the user whom the brief describes."""
    for write in _order_writes(task):
        return database["users"][database["orders"][write["arguments"]["order_id"]]["user_id"]]
    known = json.dumps(task["user_scenario"]["instructions"])
    for id, user in database["users"].items():
        name = "{first_name} {last_name}".format(**user["name"])
        if (
            id in known
            or user["email"] in known
            or (name in known and user["address"]["zip"] in known)
        ):
            return user
    raise ValueError(f"Task {task['id']} does not say who the customer is.")
