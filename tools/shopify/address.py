"""Send an order to another address."""

import re

from kb.countries import country_code
from tools.orders.model import Address
from tools.shopify.client import Json, ShopifyRefused
from tools.shopify.writer import OrderWriter

RECIPIENT = """query Recipient($id: ID!) {
  order(id: $id) { shippingAddress { name firstName lastName phone } }
}"""

# The marker is saved with the address, so a later correction by staff is never overwritten.
SET_ADDRESS = """mutation SetAddress($id: ID!, $address: MailingAddressInput!, $request: String!) {
  orderUpdate(input: {
    id: $id, shippingAddress: $address,
    metafields: [{
      namespace: "deskhand", key: "address_change", type: "single_line_text_field", value: $request
    }]
  }) { userErrors { message } }
}"""

_REGION_CODE = re.compile(r"[A-Za-z]{1,2}|[A-Z]{3}|[A-Z]{2}-\w+")


async def change_address(writer: OrderWriter, address: Address) -> None:
    old = (await writer.client.call(RECIPIENT, id=writer.order_id))["order"]["shippingAddress"]
    if old is None:
        raise ShopifyRefused("The order has no delivery address in Shopify.")
    await writer.reload()
    writer.check_unshipped()
    country = writer.record.node["shippingAddress"]["countryCodeV2"]
    # Duties, taxes and the shipping rate were worked out for that country.
    if address.country and country_code(address.country) != country:
        raise ShopifyRefused(
            f"The order was priced for {country}, and the address says {address.country}."
        )
    await writer.client.change(
        SET_ADDRESS,
        "change the address",
        id=writer.order_id,
        address=_address_input(address, old) | {"countryCode": country},
        request=writer.instruction.request_id,
    )


def _address_input(address: Address, old: Json) -> Json:
    """It replaces the whole address, so the carrier's phone number is sent again."""
    first, _, last = address.name.rpartition(" ")
    if address.name in ("", old["name"]):
        first, last = old["firstName"], old["lastName"]
    region = {"provinceCode": address.region.upper() or None}
    if address.region and not _REGION_CODE.fullmatch(address.region):
        region = {"province": address.region}  # deprecated, but nothing else takes a name
    return {
        "firstName": first,
        "lastName": last,
        "company": "",
        "address1": address.line1,
        "address2": address.line2,
        "city": address.city,
        "zip": address.postcode,
        "phone": old["phone"],
        **region,
    }
