"""Exchange shipped items: a return with exchange lines, which processing then confirms.

Deskhand does it once the goods are back or need not come back. The new items can then be shipped.
"""

from collections import Counter

from tools.shopify.client import Json, ShopifyRefused
from tools.shopify.new_lines import find_variants, fit_discount
from tools.shopify.writer import OrderWriter

_RETURN = """fragment exchange on Return {
  id status
  returnLineItems(first: 50) { nodes {
    id unprocessedQuantity returnReasonNote
    ... on ReturnLineItem { fulfillmentLineItem { lineItem { id } } }
  } }
  exchangeLineItems(first: 50) { nodes { id unprocessedQuantity } }
}"""

RETURNS = f"""query Returns($id: ID!, $after: String) {{
  order(id: $id) {{
    returns(first: 2, after: $after) {{
      nodes {{ ...exchange }} pageInfo {{ hasNextPage endCursor }}
    }}
  }}
}}
{_RETURN}"""

RETURNABLE = """query Returnable($id: ID!, $after: String) {
  returnableFulfillments(orderId: $id, first: 2, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes {
      returnableFulfillmentLineItems(first: 100) {
        nodes { quantity fulfillmentLineItem { id lineItem { id } } }
      }
    }
  }
}"""

CALCULATE = """query CalculateReturn($input: CalculateReturnInput!) {
  returnCalculate(input: $input) {
    returnLineItems { subtotalSet { ...money } totalTaxSet { ...money } }
    exchangeLineItems { subtotalSet { ...money } totalTaxSet { ...money } }
  }
}
fragment money on MoneyBag { presentmentMoney { amount } }"""

CREATE = f"""mutation CreateReturn($input: ReturnInput!) {{
  returnCreate(returnInput: $input) {{ return {{ ...exchange }} userErrors {{ message }} }}
}}
{_RETURN}"""

PROCESS = """mutation ProcessReturn($input: ReturnProcessInput!) {
  returnProcess(input: $input) { userErrors { message } }
}"""


async def exchange_items(writer: OrderWriter) -> None:
    returns = await writer.client.nodes(RETURNS, "order", "returns", id=writer.order_id)
    standing = [each for each in returns if each["status"] not in ("CANCELED", "DECLINED")]
    note = f"Deskhand exchange {writer.instruction.request_id}."
    ours = (r for r in standing for line in _lines(r) if line["returnReasonNote"] == note)
    if (made := next(ours, None)) is None:
        writer.check_untouched()
        _check_none_open(writer, standing)
        made = await _create(writer, note)
    request = {
        field: [
            {"id": line["id"], "quantity": line["unprocessedQuantity"]}
            for line in made[field]["nodes"]
            if line["unprocessedQuantity"]
        ]
        for field in ("returnLineItems", "exchangeLineItems")
    }
    if any(request.values()):
        await writer.announce()
        await writer.confirm_turn()
        what = "process the return that Deskhand has opened for this exchange"
        await writer.client.change(PROCESS, what, input={"returnId": made["id"], **request})


def _lines(made: Json) -> list[Json]:
    return list(made["returnLineItems"]["nodes"])


def _check_none_open(writer: OrderWriter, returns: list[Json]) -> None:
    """Such a return may be this very exchange, begun by hand."""
    units = writer.units()
    for line in (line for each in returns if each["status"] != "CLOSED" for line in _lines(each)):
        shipped = line.get("fulfillmentLineItem")
        if shipped and shipped["lineItem"]["id"] in units and line["unprocessedQuantity"]:
            raise ShopifyRefused("Shopify already has an open return of these items.")


async def _create(writer: OrderWriter, note: str) -> Json:
    returned, variants = await _returnable(writer), await find_variants(writer)

    def request(percent: float) -> Json:
        discount = {
            "appliedDiscount": {"description": "Exchange", "value": {"percentage": percent}}
        }
        new = [
            {"variantId": variant, "quantity": count, **(discount if percent else {})}
            for variant, count in variants
        ]
        return {"orderId": writer.order_id, "returnLineItems": returned, "exchangeLineItems": new}

    async def rise_at(percent: float) -> int:
        sums = (await writer.client.call(CALCULATE, input=request(percent)))["returnCalculate"]
        if sums is None:
            raise ShopifyRefused("Shopify cannot price this exchange.")
        return _worth(writer, sums["exchangeLineItems"]) - _worth(writer, sums["returnLineItems"])

    priced = request(await fit_discount(writer, rise_at))
    priced["returnLineItems"] = [line | {"returnReasonNote": note} for line in returned]
    made: Json = (await writer.client.change(CREATE, "open the exchange", input=priced))["return"]
    return made


async def _returnable(writer: OrderWriter) -> list[Json]:
    """The units to take back, from whichever parcels they were in."""
    wanted, returned = Counter(writer.units()), []
    parcels = await writer.client.nodes(RETURNABLE, "returnableFulfillments", id=writer.order_id)
    for node in (n for each in parcels for n in each["returnableFulfillmentLineItems"]["nodes"]):
        shipped = node["fulfillmentLineItem"]
        if count := min(wanted[shipped["lineItem"]["id"]], node["quantity"]):
            wanted[shipped["lineItem"]["id"]] -= count
            returned.append({"fulfillmentLineItemId": shipped["id"], "quantity": count})
    if +wanted:
        raise ShopifyRefused("Shopify does not list these items as shipped and returnable.")
    return returned


def _worth(writer: OrderWriter, lines: list[Json]) -> int:
    record = writer.record
    tax = 0 if record.node["taxesIncluded"] else record.total(lines, "totalTaxSet")
    return abs(record.total(lines, "subtotalSet")) + abs(tax)
