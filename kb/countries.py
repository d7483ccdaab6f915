"""Countries by their codes and names."""

from functools import cache

from babel import Locale

EU = "EU"
_MEMBERS = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK"
_OTHER_NAMES = {
    "usa": "US",
    "united states of america": "US",
    "uk": "GB",
    "great britain": "GB",
    "czech republic": "CZ",
}


def country_code(text: str) -> str:
    """The two-letter code for a code, or for a name in English or Spanish; "" if there is none."""
    return _codes().get(text.replace(".", "").strip().casefold(), "")


def is_within(code: str, area: str) -> bool:
    return code == area or (area == EU and code in _MEMBERS.split())


@cache
def _codes() -> dict[str, str]:
    return {
        spelling.casefold(): code
        for language in ("es", "en")
        for code, name in Locale(language).territories.items()
        for spelling in (code, name)
        if code.isalpha()
    } | _OTHER_NAMES
