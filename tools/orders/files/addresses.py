"""Which columns or JSON keys hold the delivery address. The billing address never stands in."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Each part and its headings, the best first, without spaces or a word such as "shipping".
_PARTS = {
    "address_line1": "address1 line1 street1 addr1 address12 streetaddress street address",
    "address_line2": "address2 line2 street2 addr2 apartment",
    "address_city": "city town towncity suburb",
    "address_region": "region province provincecode state statecode stateprovince county",
    "address_postcode": "postcode zip zipcode postalcode zippostalcode",
    "address_country": "countrycode country",
    "address_name": "name fullname",
    "address_first_name": "firstname",
    "address_last_name": "lastname",
}
ADDRESS_FIELDS = tuple(_PARTS)
_DELIVERY = re.compile(r"\b(?:shipping|ship ?to|deliver ?to|delivery|recipient)|\bship\b")
_BILLING_STREET = re.compile(r"(?=.*(?:\bbill|invoice))(?=.*(?:address|street))")


@lru_cache(256)
def address_columns(headings: frozenset[str]) -> dict[str, str]:
    """The heading of each part: "shipping zip", "postcode shipping" or plain "zip"."""
    marked = _parts(key for key in headings if _DELIVERY.search(key))
    plain = _parts(key for key in headings if not _DELIVERY.search(key))
    # Beside a second street, a plain "City" may belong to either.
    if "address_line1" in marked and (
        "address_line1" in plain or any(map(_BILLING_STREET.match, headings))
    ):
        return marked
    # A plain "Name" is the buyer's, an item's, or the order's number.
    plain = {
        part: key for part, key in plain.items() if "name" not in part or key.startswith("address")
    }
    return plain | marked


def is_address(key: str) -> bool:
    """Whether a JSON object under this heading is the delivery address."""
    return key != "recipient" and _DELIVERY.sub("", key).strip() in ("address", "")


def _parts(headings: Iterable[str]) -> dict[str, str]:
    bare = {_DELIVERY.sub("", key).replace(" ", ""): key for key in sorted(headings)}
    found = {}
    for part, spellings in _PARTS.items():
        known = (bare.get(word) or bare.get(f"address{word}") for word in spellings.split())
        if key := next(filter(None, known), None):
            found[part] = key
    return found
