"""Reading e-mail addresses, names and postcodes from a message."""

import re

from tools.text import EMAIL, plain, without_other_numbers, words

_POSTCODE = re.compile(
    r"""(?<![\w\#-])(?:
        (?P<lettered>
            [a-z]{1,2}\d[a-z\d]?\s?\d[a-z]{2}           # United Kingdom
          | [a-z]\d[a-z][\s-]?\d[a-z]\d                 # Canada
          | [a-z]\d[\dw]\s?(?=\d{0,3}[a-z])(?=[a-z]{0,3}\d)[a-z\d]{4}  # Ireland
          | [a-z]\d{4}[a-z]{3})                         # Argentina
      | (?P<zip>\d{5})-\d{4}
      | (?P<dutch>\d{4})[a-z]{2}
      | (?P<digits>\d{4,5}-\d{3}|\d{3}-\d{4}|\d{2}-\d{3}|\d{3}\s\d{2,3}|\d{4,9})
    )(?![\w-])""",
    re.VERBOSE,
)
NAMED_ORDER = re.compile(r"\b(?:order|pedido)\s(?:(?:number|no\.?|numero)\s)?\d+")


def emails_in(text: str) -> set[str]:
    return {found.casefold().replace("’", "'").lstrip("'._") for found in EMAIL.findall(text)}


def postcodes_in(text: str) -> set[str]:
    """Each in one spelling: no spaces, no ZIP+4 suffix, no zeros that a spreadsheet would drop."""
    text = NAMED_ORDER.sub(" ; ", plain(without_other_numbers(text)))
    return {
        re.sub(r"[\s-]", "", found[found.lastgroup or 0]).lstrip("0")
        for found in _POSTCODE.finditer(text)
    }


def postcode_key(postcode: str) -> str:
    """An order's postcode as `postcodes_in` would read it; "" if that cannot be done."""
    without_country = re.sub(r"^\W*[A-Za-z]{1,2}-(?=\d)", "", postcode)
    return min(postcodes_in(without_country), default="")


def names(text: str, name: str) -> bool:
    """Whether the text gives this name. Middle names may be left out."""
    parts, said = words(name), words(EMAIL.sub(" ", text))
    if not parts:
        return False
    unspaced = not name.isascii() and "".join(parts) in "".join(said)
    return unspaced or {parts[0], parts[-1]} <= set(said)


def offers_proof(text: str) -> bool:
    return bool(emails_in(text) or postcodes_in(text))
