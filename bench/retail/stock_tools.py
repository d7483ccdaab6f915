"""The stock agent's tools, over tau2's database. Writes are kept as the ledger would give them."""

import json
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from langchain.tools import ToolRuntime, tool
from langchain_core.tools import ToolException

from bench.retail.shop import address_of, label_of, price_of


@dataclass
class Account:
    """One customer's view of the shop."""

    products: dict
    user: dict
    orders: dict  # copies, which the writes change
    writes: list[dict] = field(default_factory=list)
    used: Counter = field(default_factory=Counter)  # units sent back, by order and item

    def order(self, order_id, status=None):
        order = self.orders.get(f"#{order_id.lstrip('#')}")
        if order is None:
            raise ToolException("The customer has no such order.")
        if status and order["status"] != status:
            raise ToolException(f"The order is {order['status']}, not {status}.")
        return order

    def items(self, order, item_ids):
        left = Counter((order["order_id"], item["item_id"]) for item in order["items"]) - self.used
        if not item_ids or _units(order, item_ids) - left:
            raise ToolException(
                "The order does not have those items, or they are on their way back."
            )
        by_id = {item["item_id"]: item for item in order["items"]}
        return [by_id[id] for id in item_ids]

    def replacements(self, items, new_item_ids):
        if len(items) != len(new_item_ids):
            raise ToolException("Give one new item for each old one.")
        new_items = []
        for item, id in zip(items, new_item_ids, strict=True):
            variant = self.products[item["product_id"]]["variants"].get(id)
            if not (variant and variant["available"]):
                raise ToolException(f"{id} is no available option of {item['name']}.")
            new_items.append(item | {key: variant[key] for key in ("item_id", "price", "options")})
        return new_items

    def write(self, kind, order, items=(), new_items=(), address=None):
        back = sum(map(price_of, items), Decimal(0)) - sum(map(price_of, new_items))
        money = {"amount": str(max(back, 0)), "charge": str(max(-back, 0))}
        lines = [{"name": label_of(item), "sku": item["item_id"], "quantity": 1} for item in items]
        for line, new in zip(lines, new_items, strict=False):
            line["new_sku"] = new["item_id"]
        entry = {"kind": kind, "order": order["order_id"], "status": "approved", "items": lines}
        self.writes.append(entry | money | {"address": address})
        return f"Done. Refund: ${money['amount']}. To pay: ${money['charge']}."


Runtime = ToolRuntime[Account]


@tool
async def find_customer(runtime: Runtime) -> str:
    """Get the id and name of the customer in this chat."""
    return _json(runtime.context.user, "user_id", "name")


@tool
async def get_customer_details(runtime: Runtime) -> str:
    """Get this customer's name, default address and order ids."""
    return _json(runtime.context.user, "name", "address", "orders")


@tool
async def get_order_details(order_id: str, runtime: Runtime) -> str:
    """Get an order's status, items, delivery address and tracking. Ids look like #W0000000."""
    order = runtime.context.order(order_id)
    return _json(order, "order_id", "status", "address", "items", "fulfillments")


@tool
async def get_product_details(product_id: str, runtime: Runtime) -> str:
    """Get a product's options, each with its item id, price and availability."""
    if product_id not in runtime.context.products:
        raise ToolException("There is no such product. A product id is not an item id.")
    product = runtime.context.products[product_id]
    return _json(product | {"variants": list(product["variants"].values())}, "name", "variants")


@tool
async def list_products(runtime: Runtime) -> str:
    """List the name and id of every product."""
    ids = {product["name"]: id for id, product in runtime.context.products.items()}
    return _json(ids, *sorted(ids))


@tool
async def cancel_pending_order(order_id: str, runtime: Runtime) -> str:
    """Cancel a whole pending order and refund it."""
    order = runtime.context.order(order_id, "pending")
    order["status"] = "cancelled"
    return runtime.context.write("cancel", order, order["items"])


@tool
async def return_delivered_order_items(order_id: str, item_ids: list[str], runtime: Runtime) -> str:
    """Return items of a delivered order for a refund. Repeat an id for each unit."""
    account = runtime.context
    order = account.order(order_id, "delivered")
    items = account.items(order, item_ids)
    account.used += _units(order, item_ids)
    return account.write("return", order, items)


@tool
async def exchange_delivered_order_items(
    order_id: str, item_ids: list[str], new_item_ids: list[str], runtime: Runtime
) -> str:
    """Exchange items of a delivered order. The lists match by position, one id for each unit."""
    account = runtime.context
    order = account.order(order_id, "delivered")
    items = account.items(order, item_ids)
    new_items = account.replacements(items, new_item_ids)
    account.used += _units(order, item_ids)
    return account.write("exchange", order, items, new_items)


@tool
async def modify_pending_order_items(
    order_id: str, item_ids: list[str], new_item_ids: list[str], runtime: Runtime
) -> str:
    """Change items of a pending order. The lists match by position, one id for each unit."""
    account = runtime.context
    order = account.order(order_id, "pending")
    items = account.items(order, item_ids)
    new_items = account.replacements(items, new_item_ids)
    for item in items:
        order["items"].remove(item)
    order["items"] += new_items
    return account.write("change_items", order, items, new_items)


@tool
async def modify_pending_order_address(
    order_id: str,
    address1: str,
    city: str,
    state: str,
    zip: str,
    country: str,
    runtime: Runtime,
    address2: str = "",
) -> str:
    """Change a pending order's delivery address. address2 is the suite or apartment."""
    order = runtime.context.order(order_id, "pending")
    order["address"] = {"address1": address1, "address2": address2, "city": city}
    order["address"] |= {"state": state, "zip": zip, "country": country}
    return runtime.context.write("change_address", order, address=address_of(order["address"]))


@tool
async def transfer_to_human(summary: str) -> str:
    """Pass the customer to the team, if they ask for a person or no other tool can help."""
    return "The team has been asked."


def _units(order, item_ids):
    return Counter((order["order_id"], id) for id in item_ids)


def _json(record, *keys):
    return json.dumps({key: record[key] for key in keys}, separators=(",", ":"))


TOOLS = [
    find_customer,
    get_customer_details,
    get_order_details,
    get_product_details,
    list_products,
    cancel_pending_order,
    return_delivered_order_items,
    exchange_delivered_order_items,
    modify_pending_order_items,
    modify_pending_order_address,
    transfer_to_human,
]
for each in TOOLS:
    each.handle_tool_error = True  # the model reads the refusal, and can try again
