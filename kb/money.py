"""Money as whole minor units (cents, pence, yen), and as people read it."""

import re
import unicodedata
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache

from babel.numbers import format_currency, get_currency_precision, is_currency

# ISO 4217. It is written out because stored amounts must keep their meaning when a library is
# upgraded, and because Babel gives the digits that are shown: none for pesos that have centavos.
_DIGITS = {
    code: digits
    for digits, codes in (
        (0, "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX UYI VND VUV XAF XOF XPF"),
        (3, "BHD IQD JOD KWD LYD OMR TND"),
        (4, "CLF UYW"),
    )
    for code in codes.split()
}
_DOLLARS = (
    "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP JMD TTD BBD BSD BZD FJD NAD XCD BMD BND "
    "KYD SRD GYD LRD SBD MOP CUP BRL"
)
_MARKS = {
    "$": _DOLLARS, "£": "GBP EGP GIP", "¥": "JPY CNY", "KR": "SEK NOK DKK ISK",
    "RS": "INR PKR LKR NPR MUR", "€": "EUR", "₹": "INR", "₩": "KRW", "₺": "TRY", "₪": "ILS",
    "₫": "VND", "₱": "PHP", "₴": "UAH", "₽": "RUB", "₦": "NGN", "฿": "THB", "円": "JPY",
    "R$": "BRL", "C$": "CAD", "A$": "AUD", "S$": "SGD", "NT$": "TWD", "FT": "HUF", "ZŁ": "PLN",
    "KČ": "CZK", "LEI": "RON", "RP": "IDR", "RM": "MYR", "TL": "TRY", "ЛВ": "BGN", "元": "CNY",
    "EURO": "EUR", "EUROS": "EUR", "DOLLARS": _DOLLARS, "POUNDS": "GBP", "YEN": "JPY",
}  # fmt: skip


def digits_of(currency: str) -> int:
    """How many decimals its minor unit has."""
    return _DIGITS.get(currency, 2)


def to_minor(amount: Decimal, currency: str) -> int:
    """`Decimal("24.00")` dollars are 2400; halves round up, as on a receipt."""
    return int(amount.scaleb(digits_of(currency)).to_integral_value(ROUND_HALF_UP))


def from_minor(minor: int, currency: str) -> Decimal:
    """2400 cents are `Decimal("24.00")`."""
    return Decimal(minor).scaleb(-digits_of(currency))


@lru_cache(4096)
def format_money(minor: int, currency: str, locale: str = "en") -> str:
    """2400 cents are "$24.00". Decimals that are not usually shown appear if there are any."""
    amount = from_minor(minor, currency)
    usual = amount == round(amount, get_currency_precision(currency))
    return format_currency(
        amount, currency, locale=locale, currency_digits=usual, decimal_quantization=usual
    )


def currencies_of(mark: str) -> list[str]:
    """What a code or a sign may mean, the likeliest first: "CA$" is CAD, and "kr" one of four."""
    mark = unicodedata.normalize("NFKC", mark).upper().strip(" .")
    if mark in _MARKS:
        return _MARKS[mark].split()
    if re.fullmatch(r"[A-Z]{3}[$£¥€]?", mark) and is_currency(code := mark[:3]):
        return [code]
    if country := re.fullmatch(r"([A-Z]{2})([$£¥])", mark):
        return [code for code in _MARKS[country[2]].split() if code.startswith(country[1])]
    return []
