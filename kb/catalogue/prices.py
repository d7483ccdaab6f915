"""Amounts of money as they are written in sentences."""

import re
from decimal import Decimal

from kb import tables
from kb.money import to_minor

# The first currency of each sign is meant, unless the shop's own is among the others.
_SIGNS = {
    "$": "USD CAD AUD NZD SGD HKD MXN ARS CLP COP TWD",
    "£": "GBP",
    "€": "EUR",
    "¥": "JPY CNY",
    "₹": "INR",
    "₩": "KRW",
    "₺": "TRY",
    "₪": "ILS",
    "₱": "PHP",
    "₦": "NGN",
    "us$": "USD",
    "c$": "CAD",
    "ca$": "CAD",
    "a$": "AUD",
    "au$": "AUD",
    "nz$": "NZD",
    "r$": "BRL",
    "kr": "SEK NOK DKK ISK",
    "rs": "INR PKR LKR NPR",
    "zł": "PLN",
    "kč": "CZK",
    "円": "JPY",
}
_WORDS = {"dollar": "$", "buck": "$", "euro": "€", "yen": "¥", "rupee": "₹", "quid": "£"}
_CODES = "|".join({*" ".join(_SIGNS.values()).split(), "CHF", "ZAR", "AED", "HUF", "THB", "MYR"})
_SIGN = rf"(?:\b(?:US|CA?|AU?|NZ|R))?\$|[£€¥₹₩₺₪₱₦]|(?<![^\W\d])(?:{_CODES}|[Kk]r\.?|Rs\.?)"
_AMOUNT = r"\d{1,3}(?:[,.'’]\d{2,3}){0,3}[,.'’]\d{3}(?:[.,]\d\d?)?|\d{1,9}(?:[.,]\d\d?)?"
_SPACED = r"\d{1,3}(?: \d{3}){1,2}(?:[.,]\d\d)?"
MONEY = re.compile(
    r"(?=[\dA-Zk$£€¥₹₩₺₪₱₦])(?:"  # what an amount starts with, to pass over other letters quickly
    rf"(?P<before>{_SIGN}) ?(?P<amount>{_AMOUNT})(?!\d)(?: ?(?P<code>{_CODES})\b)?"
    rf"|(?<![\w.,])(?P<number>{_SPACED}|{_AMOUNT})(?:,-)? ?"
    rf"(?P<after>[$£€¥₹円](?! ?\d)|(?:{_CODES}|kr|zł|Kč|(?i:{'|'.join(_WORDS)})s?)\b(?! ?\d)))"
)
DISCOUNT = re.compile(r"(?i)(?:%|percent|[$£€]\d+) off\b|\bhalf[ -]price|\bon sale\b|\bsale price")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
END_DATE = re.compile(
    rf"(?i)(?:\b(?:until|till|through|thru|ends?|ending|expires?|to|by|before)\b|[–-])[^.\n]{{0,25}}?"
    rf"(?:\b{_MONTH}\.? \d|\d(?:st|nd|rd|th)? (?:of )?{_MONTH}\b|\d[/.-]\d\d?[/.-]\d|\d/\d)"
    rf"|\b(?:until|till|ends?|expires?)\b[^.\n]{{0,15}}?"
    rf"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|end of {_MONTH})\b"
)


def currency_of(money: re.Match[str], usual: str) -> str:
    sign = (money["code"] or money["before"] or money["after"]).lower().rstrip(".")
    meant = _SIGNS.get(_WORDS.get(sign.removesuffix("s"), sign), sign.upper()).split()
    return usual if usual in meant else meant[0]


def amount_of(number: str) -> Decimal | None:
    # In a price, three digits after a mark are thousands, whichever mark it is.
    try:
        return tables.parse_number(number, "," if re.search(r"\.\d{3}$", number) else ".")
    except tables.TableError:
        return None


def price_of(money: re.Match[str], usual: str) -> tuple[int, str] | None:
    """Minor units and their currency."""
    amount, currency = amount_of(money["amount"] or money["number"]), currency_of(money, usual)
    return None if amount is None else (to_minor(amount, currency), currency)
