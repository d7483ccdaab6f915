"""Links, e-mail addresses, phone numbers and codes: things that must be copied exactly."""

import re
from dataclasses import dataclass

_ADDRESS = re.compile(
    r"""(?<=\]\()[^)\s]+                                         # whatever a Markdown link opens
    | \b(?:[a-z][a-z0-9+]{1,15}://|mailto:|tel:)[^\s<>"\])|]+
    | (?<![\w.+-])[\w.+-]*@\w[\w.-]*                             # e-mail addresses and handles
    | (?<![\w.-])(?!(?:p\.ej|p\.ex|fl\.oz|t\.ex)\b(?!\.\w))(?:(?:[\w-]+\.)+|(?<=\s)\.)
        [^\W\d_]{2,}\b(?:[/?\#:][^\s<>"\])|]*)?
    | \b\d{1,3}(?:\.\d{1,3}){3}\b\S*
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DATE = r"\d{4}-\d\d-\d\d|\d\d?\.\d\d?\.20\d\d\b"
_PHONE = re.compile(rf"(?<![\w.,$€£-])(?!{_DATE})\+?\(?\d(?:[ ().-]{{0,2}}\d){{6,14}}(?!\d)")
_CODE_WORD = (
    r"(?i:\b(?:codes?|coupons?|vouchers?|promo|c[oó]digos?|cup[oó]n|gutschein\w*|\w*kod|\w*код)\b)"
)
_CODE = re.compile(
    rf"""{_CODE_WORD}(?:\ is|\ es)?:?\ ["'“‘«]([\w-]+)
    | {_CODE_WORD}(?:\ is|\ es)?:\ ([\w-]+)(?=\W*$|\ (?:at|for|to)\ )
    | (?i:\b(?:use|enter|apply|try|type|with|usa)\ (?:\w+\ ){{0,2}}){_CODE_WORD}
        \ (?!(?:at|on|in|for|to|from|and|or|you|we|that|when|per|with|by|de|en|al|que|para
              |codes?|field|box|during|before|if|is|promocional)\b)([\w-]+)
    | (?i:\b(?:enter|type|use)\ )["'“‘]([\w-]+)
    | \b([A-Za-z]{{2,}}-?\d[\w-]*|[A-Z]-?\d\d[\w-]*|\d+[A-Z]{{3,}}\w*|[A-Z]{{4,}}(?:-[A-Z\d]+)*)\b
    """,
    re.VERBOSE,
)
_OFFERS_A_CODE = re.compile(rf"{_CODE_WORD}|%|(?i:checkout|discount|descuento|\boff\b)")


@dataclass(frozen=True)
class References:
    addresses: frozenset[str]
    phones: frozenset[str]
    rest: str
    """The text without them, so that their digits are not read as figures."""

    def knows_address(self, address: str) -> bool:
        """One of these addresses, or just the site of one."""
        return any(address in (known, re.split("[/?#]", known)[0]) for known in self.addresses)

    def knows_phone(self, digits: str) -> bool:
        """One of these numbers, with or without its country code."""
        return any(
            known.endswith(digits) and len(known) - len(digits) <= 3 for known in self.phones
        )


def read_references(text: str) -> References:
    addresses = frozenset(map(_canonical, _ADDRESS.findall(text)))
    text = _ADDRESS.sub(" ", text) if addresses else text
    phones = frozenset(re.sub(r"\D", "", phone) for phone in _PHONE.findall(text))
    return References(addresses, phones, _PHONE.sub(" ", text) if phones else text)


def unknown_code(sentence: str, passages: str, question: str) -> str:
    """The first code in the sentence that the passages lack, if any.

    The customer's order or model number may be repeated, but not where the talk is of discounts.
    """
    for match in _CODE.finditer(sentence):
        offered = bool(_OFFERS_A_CODE.search(sentence))
        may_repeat = not (offered or _OFFERS_A_CODE.search(question))
        known = f"{passages}\n{question}" if may_repeat else passages
        code = match[match.lastindex or 0]
        # The "summer" of a summer sale is no ground for a code SUMMER.
        exact = offered and code.isalpha()
        pattern = rf"(?<![^\W_]){'[- ]?'.join(map(re.escape, _parts(code)))}(?![^\W_])"
        if not re.search(pattern, known, re.NOFLAG if exact else re.IGNORECASE):
            return code
    return ""


def _parts(code: str) -> list[str]:
    return re.findall(r"\d+|[^\d-]+", code)


def _canonical(address: str) -> str:
    address = re.sub(r"^(?:https?://|mailto:|tel:)?(?:www\.)?", "", address, flags=re.IGNORECASE)
    host, slash, path = address.rstrip(".,;:!?'/").partition("/")
    return host.lower() + slash + path
