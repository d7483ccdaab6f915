"""Dates, amounts and codes as an order file spells them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar
from zoneinfo import ZoneInfo

from babel.numbers import get_currency_precision
from dateutil import parser as dateutil

from kb.money import currencies_of, digits_of, to_minor
from kb.tables import (
    AmbiguousNumber,
    DecimalMark,
    Exact,
    TableError,
    decimal_mark,
    parse_number,
)
from tools.orders.settings import DateOrder, OrderSettings

T = TypeVar("T")

AMOUNTS = frozenset(
    {"shipping", "tax", "discount", "refunded", "outstanding", "subtotal", "total"}
    | {"fees", "shipping_tax", "fee_tax"}
    | {"price", "item_subtotal", "item_total", "item_discount", "item_tax"}
)
NOTHING = frozenset({"", "-", "—", "–", "n/a", "none", "null"})
DATES = frozenset({"placed_at", "delivered_at", "cancelled_at"})

_NUMERIC_DATE = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b(.*)")
_DAY_COUNT = re.compile(r"\d{5}(?:[.,]\d+)?")
_TIMESTAMP = re.compile(r"\d{10}(?:\d{3})?")
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8}
_ZONE_HOURS |= {"PDT": -7, "BST": 1, "CET": 1, "CEST": 2, "JST": 9, "AEST": 10, "AEDT": 11}
_ZONES = {name: hours * 3600 for name, hours in _ZONE_HOURS.items()}
_ASSUMED = {"$": "USD", "£": "GBP", "¥": "JPY"}  # in a shop whose own currency has another sign
_LARGEST = 10**12
_PLAIN_AMOUNTS = re.compile(r" *+(?:[0-9]{1,12}+\.[0-9][0-9](?: ++|\Z))*+")


class BadValue(ValueError):
    """A value that keeps its order from being read."""


@dataclass(frozen=True)
class Conventions:
    """What a shop's files are read with."""

    settings: OrderSettings
    timezone: ZoneInfo
    currency: str


class Spelling:
    """One file's way with numbers and dates. Show it every row before reading any."""

    def __init__(self, conventions: Conventions) -> None:
        self.conventions = conventions
        self.has_marked_amounts = False
        self._marks: set[DecimalMark | None] = set()
        self._orders: set[DateOrder] = set()
        self._mark_of = lru_cache(4096, typed=True)(lambda text: decimal_mark([text]))
        self.amount = lru_cache(4096, typed=True)(self._amount)
        self.count = lru_cache(256, typed=True)(self._count)
        self.currency = lru_cache(4096)(self._currency)

    def observe(self, field: str, cells: Sequence[str], *, is_text: bool = False) -> None:
        if field in AMOUNTS:
            telling: Iterable[str] = cells  # stored numbers may be equal, and differ in their marks
            if is_text or Exact not in set(map(type, cells)):
                # Once one has shown the decimal point, other plain amounts show nothing new.
                telling = () if "." in self._marks and _if_plain(cells) else set(cells)
            for cell in telling:
                self._marks.add(self._mark_of(cell))
                self.has_marked_amounts = self.has_marked_amounts or bool(mark_of(cell))
        elif field in DATES:
            matches = filter(None, map(_NUMERIC_DATE.match, set(cells)))
            self._orders.update(filter(None, map(_evident_order, matches)))

    def moment(self, text: str) -> date:
        """A day, or a time in the shop's zone where the file gives one."""
        try:
            moment = self._datetime(unicodedata.normalize("NFKC", text).lstrip("'"))
            if not 1990 <= moment.year <= 2200:
                raise ValueError(moment.year)
        except BadValue:
            raise
        except (ValueError, OverflowError, OSError):
            raise BadValue(f"{text[:40]!r} is not a date") from None
        zone = self.conventions.timezone
        if moment.tzinfo:
            return moment.astimezone(zone)
        return moment.date() if moment.time() == time.min else moment.replace(tzinfo=zone)

    def _datetime(self, text: str) -> datetime:
        if text[4:5] == "-" and text[:4].isdecimal():  # as most are, and none of the forms below
            return _written_out(text)
        if _DAY_COUNT.fullmatch(text):  # a spreadsheet's count of days
            return _EXCEL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
        if _TIMESTAMP.fullmatch(text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        if match := _NUMERIC_DATE.match(text):
            first, _, second, year, clock = match.groups()
            day_first = self._date_order(match) == "day_first"
            day, month = (first, second) if day_first else (second, first)
            century = 2000 if len(year) == 2 else 0
            text = f"{date(int(year) + century, int(month), int(day))}{clock}"
        return _written_out(text)

    def _date_order(self, match: re.Match[str]) -> DateOrder:
        order = _evident_order(match) or _sole(self._orders) or self.conventions.settings.date_order
        # Nowhere is a date with points written month first.
        if order or match[2] == "." or int(match[1]) == int(match[3]):
            return order or "day_first"
        raise BadValue(
            f"{match[0]!r} could be day first or month first; "
            'set date_order = "day_first" or "month_first" under [orders]'
        )

    def _number(self, text: str) -> Decimal:
        mark = _sole(self._marks - {None}) or self.conventions.settings.decimal_mark
        try:
            number = parse_number(text, mark)
        except AmbiguousNumber as error:
            raise BadValue(f'{error}; set decimal_mark = "." or "," under [orders]') from None
        except TableError as error:
            raise BadValue(str(error)) from None
        if abs(number) > _LARGEST:
            raise BadValue(f"{text[:40]!r} is too large")
        return number

    def _amount(self, text: str, currency: str) -> int:
        if text and (plain := plain_amounts([text], currency)):
            return plain[0] or 0
        if _is_written_whole(currency) and not isinstance(text, Exact):
            # Where prices are written without decimals, 1,200 can only be twelve hundred.
            text = re.sub(r"(?<=\d)[.,](?=\d{3}(?!\d))", "", text)
        return to_minor(self._number(text), currency)

    def _count(self, text: str) -> int:
        number = self._number(text)
        if number < 0 or number % 1:
            raise BadValue(f"{text[:40]!r} is not a whole number of items")
        return int(number)

    def _currency(self, stated: str, marks: frozenset[str]) -> str:
        """The order's own, else the one that its amounts are marked with, else the shop's."""
        meanings = {mark: currencies_of(mark) for mark in (stated, *sorted(marks)) if mark}
        if stated and not meanings[stated]:
            raise BadValue(f"{stated[:40]!r} is not a currency code such as USD")
        default, listed = self.conventions.currency, " and ".join(map(repr, meanings))
        known = [set(codes) for codes in meanings.values() if codes]
        possible = set.intersection(*known) if known else {default}
        if not possible:
            raise BadValue(f"it is marked with different currencies: {listed}")
        if stated or all(meanings.values()):
            assumed = [default, *(_ASSUMED.get(mark, "") for mark in meanings)]
            if code := _sole(possible) or next((c for c in assumed if c in possible), ""):
                return code
        raise BadValue(f"{listed} does not say which currency it is in; add a `currency` column")


def plain_amounts(cells: Sequence[str], currency: str) -> list[int | None] | None:
    """Several times sooner than `Spelling.amount`, but None unless all are plain or empty."""
    if digits_of(currency) != 2 or not (joined := _if_plain(cells)):
        return None
    return [int(cents) if cents else None for cents in joined.replace(".", "").split(" ")]


def _if_plain(amounts: Sequence[str]) -> str:
    """Joined by spaces, if each is empty or written like 24.00, as nearly all are. Else ""."""
    joined = " ".join(amounts)
    return joined if _PLAIN_AMOUNTS.fullmatch(joined) and joined.count(" ") < len(amounts) else ""


@lru_cache
def _is_written_whole(currency: str) -> bool:
    return not get_currency_precision(currency) and digits_of(currency) < 3


@lru_cache(4096)
def _written_mark(text: str) -> str:
    return re.sub(r"(?i)\de[-+]?\d|[\d\s.,'’()+−-]", "", unicodedata.normalize("NFKC", text))


def mark_of(amount: str) -> str:
    """What stands beside the number: "CA$" in "CA$100.00"."""
    if isinstance(amount, Exact):
        return amount.mark if amount.mark and currencies_of(amount.mark) else ""
    return "" if amount.lower() in NOTHING else _written_mark(amount)


def marks_in_heading(title: str) -> list[str]:
    """The "EUR" of "Price (EUR)"."""
    words = re.split(r"[\s()\[\]_/,:-]+", title)
    return [word for word in words if word.lower() != "all" and currencies_of(word)]


def identifier(text: str) -> str:
    """A number or code without what a spreadsheet adds: '1001, ="1001", 1001.0 or 1,001."""
    text = unicodedata.normalize("NFKC", text).lstrip("'=").strip('"')
    if "." not in text and "," not in text:
        return text
    if re.fullmatch(r"\d+[.,]00?|[1-9]\d{0,2}(?:,\d{3})+", text):
        return re.sub(r"[.,]00?$|,", "", text)
    if match := re.fullmatch(r"\d[.,](\d+)[eE]\+(\d\d?)", text):
        if len(match[1]) < int(match[2]):
            raise BadValue(f"a spreadsheet has rounded {text!r}; format the column as text")
        return str(int(Decimal(text.replace(",", "."))))
    return text


def _evident_order(match: re.Match[str]) -> DateOrder | None:
    first, second = int(match[1]), int(match[3])
    return "day_first" if second <= 12 < first else "month_first" if first <= 12 < second else None


def _sole(found: set[T]) -> T | None:
    return next(iter(found)) if len(found) == 1 else None


def _written_out(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelled_out(text)


def _spelled_out(text: str) -> datetime:
    text = re.sub(r"(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]", r"\1-\2-\3", text[:80])
    text = re.sub(r"(?:GMT|UTC)(?=[-+])", "", text)  # dateutil would turn the sign round
    if not re.match(r"\d{4}\D(?:0?\d|1[0-2])\D", text) and not re.search(r"[A-Za-z]{3}", text):
        raise ValueError(text)
    # dateutil fills in what is missing, so a whole date is one that two defaults agree on.
    one, other = (
        dateutil.parse(text, default=datetime.fromisoformat(default), tzinfos=_ZONES)
        for default in ("2000-01-01", "2004-03-02")
    )
    if one != other:
        raise ValueError(text)
    return one
