"""Swap or drop items before they ship, or send them again, with an order edit.

An edit is staged in a session and changes nothing until it is committed, all at once.
"""

from tools.shopify.client import Json, ShopifyRefused
from tools.shopify.new_lines import check_debt, find_variants, fit_discount
from tools.shopify.writer import OrderWriter

UNARCHIVE = """mutation Unarchive($id: ID!) {
  orderOpen(input: { id: $id }) { userErrors { message } }
}"""

_BALANCE = "calculatedOrder { id totalOutstandingSet { presentmentMoney { amount } } }"

BEGIN = f"""mutation BeginEdit($id: ID!) {{
  orderEditBegin(id: $id) {{ {_BALANCE} userErrors {{ message }} }}
}}"""

SET_QUANTITY = f"""mutation SetQuantity($id: ID!, $line: ID!, $quantity: Int!) {{
  orderEditSetQuantity(id: $id, lineItemId: $line, quantity: $quantity, restock: true) {{
    {_BALANCE} userErrors {{ message }}
  }}
}}"""

ADD_VARIANT = f"""mutation AddVariant($id: ID!, $variant: ID!, $quantity: Int!) {{
  orderEditAddVariant(id: $id, variantId: $variant, quantity: $quantity, allowDuplicates: true) {{
    calculatedLineItem {{ id }} {_BALANCE} userErrors {{ message }}
  }}
}}"""

DISCOUNT = f"""mutation Discount($id: ID!, $line: ID!, $discount: OrderEditAppliedDiscountInput!) {{
  orderEditAddLineItemDiscount(id: $id, lineItemId: $line, discount: $discount) {{
    {_BALANCE} userErrors {{ message }}
  }}
}}"""

COMMIT = """mutation CommitEdit($id: ID!, $note: String!) {
  orderEditCommit(id: $id, notifyCustomer: false, staffNote: $note) { userErrors { message } }
}"""


async def edit_order(writer: OrderWriter) -> None:
    writer.check_untouched()
    _check_state(writer)
    plan = writer.plan
    if plan and plan.session and plan.attempt == writer.instruction.key:
        # Its commit may still be on its way, and one session cannot be committed twice.
        try:
            return await _commit(writer, plan.session)
        except ShopifyRefused:
            await writer.reload()
            if writer.is_changed:
                return None
            writer.check_untouched()
    return await _commit(writer, await _stage(writer))


def _check_state(writer: OrderWriter) -> None:
    if writer.instruction.kind == "replacement":
        return
    writer.check_unshipped()
    if writer.record.node["closed"]:
        raise ShopifyRefused("The order is archived. Unarchive it in Shopify.")
    left = {line["id"]: line["currentQuantity"] for line in writer.record.lines.values()}
    if any(count > left[line] for line, count in writer.units().items()):
        raise ShopifyRefused("The order no longer has these items.")


async def _stage(writer: OrderWriter) -> str:
    """A session that holds the whole change."""
    variants, session = await find_variants(writer), ""

    async def rise_at(percent: float) -> int:
        nonlocal session
        session, rise = await _stage_at(writer, variants, percent)
        return rise

    if writer.instruction.kind == "replacement":
        # Shopify archives an order once it is shipped, and edits none that is archived.
        if writer.record.node["closed"]:
            await writer.client.change(UNARCHIVE, "unarchive the order", id=writer.order_id)
        if await rise_at(100) > 0:
            raise ShopifyRefused("Shopify would charge the customer for the replacement.")
    elif variants:
        await fit_discount(writer, rise_at)
    else:
        check_debt(writer, await rise_at(0))
    return session


async def _stage_at(
    writer: OrderWriter, variants: list[tuple[str, int]], percent: float
) -> tuple[str, int]:
    """A new session, and how much it would raise the order's balance."""
    begun = latest = await writer.client.change(BEGIN, "edit the order", id=writer.order_id)
    session = begun["calculatedOrder"]["id"]

    async def step(mutation: str, **variables: object) -> Json:
        return await writer.client.change(mutation, "edit the order", id=session, **variables)

    left = {line["id"]: line["currentQuantity"] for line in writer.record.lines.values()}
    for line, count in writer.new_plan().remove.items():
        staged = line.replace("/LineItem/", "/CalculatedLineItem/")  # it keeps its number
        latest = await step(SET_QUANTITY, line=staged, quantity=left[line] - count)
    reason = "Replacement" if writer.instruction.kind == "replacement" else "Item change"
    for variant, count in variants:
        latest = await step(ADD_VARIANT, variant=variant, quantity=count)
        if percent:
            discount = {"percentValue": percent, "description": reason}
            latest = await step(
                DISCOUNT, line=latest["calculatedLineItem"]["id"], discount=discount
            )
    before, after = (
        writer.record.money(each["calculatedOrder"]["totalOutstandingSet"])
        for each in (begun, latest)
    )
    return session, after - before


async def _commit(writer: OrderWriter, session: str) -> None:
    await writer.announce(session)
    await writer.confirm_turn()
    if writer.is_changed:
        return
    writer.check_untouched()
    _check_state(writer)
    note = f"Deskhand request {writer.instruction.request_id}."
    await writer.client.change(COMMIT, "save the edit", id=session, note=note)
