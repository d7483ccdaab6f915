"""`deskhand orders`: the orders as they were read, and what could not be."""

import asyncio
from collections.abc import Iterable

from bot.commands.output import JsonList, note, print_table, say
from bot.parts import open_orders, open_store
from bot.settings import Settings
from kb.money import format_money
from tools.orders.files.json_form import as_json
from tools.orders.model import Order


def run(settings: Settings, number: str, *, json: bool) -> int:
    """Gives 1 if a file or a row could not be read, or there is no such order."""
    return asyncio.run(_list(settings, number, json))


async def _list(settings: Settings, number: str, json: bool) -> int:
    async with open_store(settings) as store, open_orders(settings, store) as commerce:
        files = commerce.files
        faults = [f"{problem.path}: {problem.cause}" for problem in files.problems]
        found = await commerce.source.find(number) if number else None
        orders: Iterable[Order] = [found] if found else [] if number else files
        if json:
            listing = JsonList()
            for order in orders:
                listing.add(as_json(order))
            listing.close()
        elif found:
            _describe(found)
        else:
            print_table(("Order", "Placed", "Status", "Total", "Name", "Items"), map(_row, orders))

        if number and not found:
            faults.append(f"There is no order {number}.")
        elif not number and commerce.source is not files:
            note("This lists order files only. Give a NUMBER to look an order up in Shopify.")
        elif not (number or files.count or faults):
            note(f"No orders yet. Put an export in {settings.shop / 'orders'}.")
        for fault in faults:
            note(fault)
        return int(bool(faults))


def _row(order: Order) -> tuple[str, ...]:
    items = ", ".join(f"{item.quantity} x {item.label}" for item in order.items)
    status = "cancelled" if order.cancelled else order.status
    total = format_money(order.total, order.currency)
    return order.number, str(order.placed_at)[:10], status, total, order.name, items


def _describe(order: Order) -> None:
    facts = as_json(order)
    items, parcels = facts.pop("items"), facts.pop("tracking", [])
    if order.address:
        facts["address"] = str(order.address)
    for key, value in facts.items():
        say(f"{key:<15} {value}")
    for label, entries in (("item", items), ("parcel", parcels)):
        for entry in entries:
            say(f"{label:<15} {', '.join(f'{key}: {value}' for key, value in entry.items())}")
