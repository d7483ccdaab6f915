"""Money as whole minor units (cents, pence, yen), and as people read it."""

from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import format_currency, get_currency_precision


def to_minor(amount: Decimal, currency: str) -> int:
    """`Decimal("24.00")` dollars are 2400; halves round up, as on a receipt."""
    return int(amount.scaleb(get_currency_precision(currency)).to_integral_value(ROUND_HALF_UP))


def from_minor(minor: int, currency: str) -> Decimal:
    """2400 cents are `Decimal("24.00")`."""
    return Decimal(minor).scaleb(-get_currency_precision(currency))


def format_money(minor: int, currency: str, locale: str = "en") -> str:
    """2400 cents are "$24.00"."""
    return format_currency(from_minor(minor, currency), currency, locale=locale)
