"""Reading what format 1 stored, which counted some currencies in whole units."""

from typing import Any

from kb.money import digits_of

_WHOLE_UNITS = (
    "ADP AFN ALL BYR COP ESP HUF IDR IQD IRR ITL KPW LAK LBP LUF MGA MGF MMK MRO SLL SOS STD SYP "
    "TMM TRL YER ZMK ZWD"
)
_MONEY = frozenset(
    {"amount", "price", "discount", "tax", "shipping", "adjustment", "order_total"}
    | {"store_refunded", "requested", "moved"}
)


def format_1_scale(currency: str) -> int:
    """How many of today's minor units one of format 1's is."""
    return int(10 ** digits_of(currency)) if currency in _WHOLE_UNITS else 1


def upgraded(entry: dict[str, Any]) -> dict[str, Any]:
    """A stored ledger entry, with its amounts in today's units."""
    if "format" not in entry:
        for part in (entry, *entry["lines"], *entry["steps"], *entry["earlier"]):
            scale = format_1_scale(part.get("currency", entry["currency"]))
            part.update({name: part[name] * scale for name in _MONEY & part.keys()})
    return entry
