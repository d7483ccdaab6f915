"""The variants that a request adds to an order, and what Shopify may charge for them."""

import math
from collections.abc import Awaitable, Callable

from kb.money import format_money
from tools.shopify.client import ShopifyRefused, quoted
from tools.shopify.writer import OrderWriter

VARIANT = """query Variant($search: String!) {
  productVariants(first: 50, query: $search) { nodes { id sku availableForSale } }
}"""

_ROUNDING_TRIES = 4
_RiseAt = Callable[[float], Awaitable[int]]


async def find_variants(writer: OrderWriter) -> list[tuple[str, int]]:
    """Their ids and quantities."""
    if nameless := next((new for new in writer.instruction.new_items if not new.sku), None):
        raise ShopifyRefused(f"{nameless.name} has no SKU to find it by.")
    variants = []
    for sku, count in writer.new_units():
        data = await writer.client.call(VARIANT, search=f"sku:{quoted(sku)}")
        near = data["productVariants"]["nodes"]
        found = [node for node in near if (node["sku"] or "").casefold() == sku.casefold()]
        if len(found) != 1:
            raise ShopifyRefused(f"Shopify has {len(found) or 'no'} variants with the SKU {sku}.")
        if not found[0]["availableForSale"]:
            raise ShopifyRefused(f"The SKU {sku} is sold out in Shopify.")
        variants.append((found[0]["id"], count))
    return variants


async def fit_discount(writer: OrderWriter, rise_at: _RiseAt) -> float:
    """The percentage off the new lines at which the customer owes no more than was agreed.

    Shopify prices new lines afresh: without the old lines' discounts, and with its own taxes.
    `rise_at` asks it how much the order's balance would rise; its last call is with the result.
    """
    percent, rise = await _fit(writer, rise_at)
    check_debt(writer, rise)
    return percent


def check_debt(writer: OrderWriter, rise: int) -> None:
    """Shopify credits a partly refunded item in full, and then invoices that much less."""
    record, instruction = writer.record, writer.instruction
    rise += instruction.amount  # once that is refunded
    right = record.due + max(rise, instruction.charge - instruction.off_debt)
    short = right - max(record.money(record.node["totalOutstandingSet"]) + rise, 0)
    rounding = sum(line["quantity"] for line in record.lines.values())
    if record.refunded and short > rounding:
        raise ShopifyRefused(
            f"Shopify would ask the customer for {format_money(short, record.currency)} too "
            "little, as it does not allow for an earlier partial refund. Invoice that separately."
        )


async def _fit(writer: OrderWriter, rise_at: _RiseAt) -> tuple[float, int]:
    agreed = _with_tax(writer) - writer.instruction.amount
    if (full := await rise_at(0)) <= agreed:
        return 0, full
    free, aim = await rise_at(100), agreed
    if free == agreed:
        return 100, free
    for _ in range(_ROUNDING_TRIES if free < agreed else 0):
        percent = min(round(100 * (full - aim) / (full - free), 6), 100)
        if (rise := await rise_at(percent)) <= agreed:
            return percent, rise
        aim -= rise - agreed
    raise ShopifyRefused("Shopify would charge the customer more than was agreed.")


def _with_tax(writer: OrderWriter) -> int:
    """The customer agreed to the difference plus tax, taken here at the old lines' rate."""
    record, instruction = writer.record, writer.instruction
    lines = [record.lines[line] for line in instruction.lines]
    tax = sum(map(record.added_tax, lines))
    net = sum(map(record.worth, lines)) - tax
    if not (instruction.charge and tax and net):
        return instruction.charge
    # The order's tax is rounded by up to half a unit on each line, and so is the new lines'.
    most = instruction.charge * (1 + (tax + len(lines) / 2) / net)
    return math.ceil(most) + len(instruction.new_items)
