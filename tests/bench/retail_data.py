"""A tiny made-up database and tasks, in the layout of tau2's retail domain."""


def _item(name, id, price, **options):
    return {"name": name, "product_id": name, "item_id": id, "price": price, "options": options}


LAMP = _item("Lamp", "11", 20.5, color="red")
RUG = _item("Rug", "22", 70.0, size="small")
_IN_STOCK = [
    LAMP,
    RUG,
    _item("Lamp", "12", 25.0, color="blue"),
    _item("Rug", "23", 60.0, size="tiny"),
]
_SOLD_OUT = _item("Lamp", "13", 19.0, color="green")
HOME = {"address1": "1 Elm St", "address2": "", "city": "Austin", "state": "TX", "country": "USA"}
NEW_HOME = HOME | {"address1": "9 Oak Rd", "city": "New York", "state": "NY", "zip": "10002"}
_ORDERS = (
    ("#W1001", "ida", "delivered"),
    ("#W2002", "ben", "pending"),
    ("#W3003", "ben", "processed"),
)
DATABASE = {
    "products": {
        name: {
            "name": name,
            "product_id": name,
            "variants": {
                item["item_id"]: item | {"available": item is not _SOLD_OUT}
                for item in (*_IN_STOCK, _SOLD_OUT)
                if item["name"] == name
            },
        }
        for name in ("Lamp", "Rug")
    },
    "users": {
        name: {
            "user_id": name,
            "name": {"first_name": name.title(), "last_name": "Moss"},
            "email": f"{name}@example.com",
            "address": HOME | {"zip": zip},
            "orders": [id for id, user, _ in _ORDERS if user == name],
        }
        for name, zip in (("ida", "10001"), ("ben", "20002"))
    },
    "orders": {
        id: {
            "order_id": id,
            "user_id": user,
            "status": status,
            "address": HOME | {"zip": "73301"},
            "items": [LAMP, RUG],
            "fulfillments": [] if status == "pending" else [{"tracking_id": [f"77{id[2:]}"]}],
        }
        for id, user, status in _ORDERS
    },
}


def write(name, order, **arguments):
    return {"name": name, "arguments": {"order_id": order, **arguments}}


RETURN_LAMP = write("return_delivered_order_items", "#W1001", item_ids=["11"])
CANCEL = write("cancel_pending_order", "#W2002")
EXCHANGE = write("exchange_delivered_order_items", "#W1001", item_ids=["11"], new_item_ids=["12"])
CHANGE = write(
    "modify_pending_order_items", "#W2002", item_ids=["11", "22"], new_item_ids=["12", "23"]
)
MOVE = write("modify_pending_order_address", "#W2002", **NEW_HOME)


def task(id, *actions, wish="Ask.", known="You are Ida Moss in 10001."):
    told = {"known_info": known, "unknown_info": None, "task_instructions": "."}
    scenario = {"instructions": told | {"reason_for_call": wish}}
    return {"id": id, "user_scenario": scenario, "actions": list(actions)}
