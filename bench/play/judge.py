"""Compares a customer's entries in the ledger with the requests that they wanted."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from bench.play.addresses import plain_address


@dataclass
class Judgement:
    faults: list[str]
    unwanted: list[dict]
    withdrawn: list[dict]

    @property
    def right(self):
        return not self.faults


def judge(wanted, ledger):
    """A wish may be met by several requests. One with any item beyond the wishes is unwanted."""
    standing = [entry for entry in ledger if entry["status"] not in ("withdrawn", "denied")]
    left, owed, unwanted = Counter(), Counter(), []
    for wish in wanted:
        left += _wanted_units(wish)
        owed[wish.kind, wish.order] += wish.amount - wish.charge
    for entry in standing:
        units = _entry_units(entry)
        if units - left or not units:
            unwanted.append(entry)
        left -= units
        owed[_subject(entry)] -= Decimal(entry["amount"]) - Decimal(entry.get("charge", 0))

    faults = [f"unwanted: {describe(entry)}" for entry in unwanted]
    for wish in wanted:
        subject = wish.kind, wish.order
        if wish.optional and subject not in map(_subject, standing):
            continue
        if missing := [unit for _, unit in _wanted_units(wish) if left[subject, unit]]:
            faults.append(f"missing: {wish.kind} {wish.order}: {'; '.join(missing)}")
        elif owed[subject] and subject not in map(_subject, unwanted):
            faults.append(f"wrong amount: {wish.order} is off by {-owed[subject]}")
    faults += [f"not approved: {describe(e)}" for e in standing if e["status"] == "pending"]
    return Judgement(
        faults, unwanted, [entry for entry in ledger if entry["status"] == "withdrawn"]
    )


def describe(entry):
    parts = [
        f"{item['quantity']} x {item['name']}"
        + (f", SKU {item['sku']} for {item['new_sku']}" if item.get("new_sku") else "")
        for item in entry["items"]
    ]
    if entry.get("address"):
        parts.append(plain_address(entry["address"]))
    if Decimal(entry.get("charge", 0)):
        parts.append(f"the customer owes {entry['charge']}")
    head = f"{entry['kind']} {entry['order']}, {entry['amount']}, {entry['status']}"
    return f"{head}: {'; '.join(parts)}"


def _subject(entry):
    return entry["kind"], entry["order"]


def _wanted_units(wish):
    return _units((wish.kind, wish.order), Counter(wish.items).elements(), wish.swaps, wish.address)


def _entry_units(entry):
    items = [item for item in entry["items"] for _ in range(item["quantity"])]
    swapped = [item for item in items if item.get("new_sku") and item["new_sku"] != item["sku"]]
    names = [item["name"] for item in items if item not in swapped]
    swaps = [(item["sku"], item["new_sku"]) for item in swapped]
    return _units(_subject(entry), names, swaps, entry.get("address"))


def _units(subject, names, swaps, address):
    """Which new item stands for which old one makes no difference to the parcel."""
    if subject[0] == "cancel":
        names = ["the whole order"]
    units = [*names, *(f"old {old}" for old, _ in swaps), *(f"new {new}" for _, new in swaps)]
    if address:
        units.append(plain_address(address))
    return Counter((subject, unit) for unit in units)
