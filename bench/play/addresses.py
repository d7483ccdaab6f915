"""Writes an address in one way, so that two can be compared field by field."""

from kb.countries import country_code

_FIELDS = ("line1", "line2", "city", "region", "postcode", "country")
_STATES = """\
AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut,
DE Delaware, DC District of Columbia, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois,
IN Indiana, IA Iowa, KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts,
MI Michigan, MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina, ND North Dakota,
OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island, SC South Carolina,
SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington,
WV West Virginia, WI Wisconsin, WY Wyoming"""
_REGIONS = {state[3:]: state[:2] for state in map(str.strip, _STATES.lower().split(","))}


def plain_address(address):
    """Without the recipient's name, in lower case, and with codes for US states and countries."""
    values = {field: (address.get(field) or "").strip().casefold() for field in _FIELDS}
    values["region"] = _REGIONS.get(values["region"], values["region"])
    values["country"] = country_code(values["country"]).lower() or values["country"]
    return " | ".join(values.values())
