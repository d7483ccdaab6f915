"""Columns that nothing reads. One that may change what is owed stops its file."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kb.money import currencies_of
from kb.tables import AmbiguousNumber, TableError, heading, parse_number
from tools.orders.files.records import Unreadable
from tools.orders.files.statuses import is_paid_on_delivery, usual_meaning
from tools.orders.files.values import NOTHING, Conventions, mark_of

NESTED = "[...]"  # stands for a JSON list or object
OF_PAYMENT = re.compile(r"(?:\b|is)(?:paid|payment|settled|captured)\b|zahl(?:t|ung)|pagad|payé")
_GIVE_THE_CHARGE = frozenset({"total", "discount", "item_discount", "item_total"})
_GIVE_THE_STATE = frozenset({"status", "payment_status"})
DECISIVE = _GIVE_THE_CHARGE | _GIVE_THE_STATE  # with these read, fewer columns matter
_MOST_NAMED = 6
_OTHER_UNIT = re.compile(r"%|\b(?:per ?cent\w*|pct|cents?|pence|minor)\b")
# The field that a heading suggests, by the stems of its words; the first that fits counts.
_STEMS = {
    "refunded_quantity": r"(?:return|refund)\w* (?:qty|quant)|(?:qty|quantity) re(?:turn|fund)",
    "refunded": r"\breturns\b|reimburs|repaid|money back|disputed"
    "|refund|returned|chargeback|credited|erstatt|rembours|reembols|rimbors|terugbet"
    "|devol|devuel|zwrot|återbet|返金|退款",
    "cancelled_at": "cancel|storn|annul|anulad|void",
    "discount": "discount|coupon|voucher|promo|rebate|saving|rabat|remise|descuento|desconto"
    "|sconto|korting|割引|折扣",
    "outstanding": "outstanding|balance|due|owed|owing",
    "tax": r"tax|\b(?:vat|gst|mwst|tva|iva|btw)\b",
    "shipping": "shipping|postage|freight|delivery (?:cost|fee|charge)|versand|envío|livraison",
    "fees": r"\b(?:fees?|tips?|dut(?:y|ies))\b|surcharge|gebühr",
    "item_total": "(?:line|item|row|sub) ?total",
    "total": r"total|amount|paid|charged|\b(?:sum|net|gross)\b|summe|betrag|importe|montant",
    "price": "price|cost|credit|adjust|deposit|gift ?card|preis|precio|prix|prezzo",
}
_TAKEN_BACK = ("refunded_quantity", "refunded", "cancelled_at")
# The kinds of value that matter under such a heading. Even a "yes" takes money back.
_TELLING = {name: {"one", "number", "nested"} for name in _STEMS}
_TELLING |= {name: {"one", "number", "nested", "words"} for name in _TAKEN_BACK}
_EXPLAINS = re.compile(r"reason|policy|refundable|cancell?able|until|deadline")
# Their values may be numbers, but never money.
_LABELS = re.compile(
    r"(?:\b|(?<=order)|(?<=customer))(?:no|nr|number|ref|reference|code|sku|ean|upc|barcode)\b"
    r"|(?<!pa)ids?\b|\b(?:row|line|position|index|year|quarter|month|week|age|floor|zone|plz)$"
    r"|\b(?:warehouse|store|branch|location|bin|batch|lot|tier|level|priority|invoice|po)$"
    r"|tracking|\b(?:customer|user|account|parcels|packages|boxes|items)$"
    r"|phone|mobile|\bfax\b|\bzip|post(?:al )?code|address|street|city|province|country|company"
    r"|e ?mail|\bname\b|method|weight|length|width|height|\bsize\b|volume|latitude|longitude"
    r"|\b(?:kg|lbs?|grams?|date|time|at|days|count|points|qty|quantity|rating|stock|version)\b|#$"
    r"|(?:tax|vat|exchange) rate|nummer|telefon"
)
# Where the total is read, and so checked, these add nothing to it.
_BESIDE_THE_TOTAL = re.compile(
    r"sub ?total|(?:compare at|list|regular|retail|cost|original) price|unit cost|cost of goods"
    r"|margin|profit|commission"
)
_OF_STATE = re.compile(r"statu[st]|order ?state|^stage|estado|stato$|bezahlt|pagado|payé")
_AT_RISK = ("refunded", "partly_refunded", "cancelled", "unpaid", "partly_paid")


class UnreadMoney(TableError):
    """The file is whole, and may say that any of its orders is refunded."""


@dataclass
class _Column:
    key: str
    field: str  # that its heading suggests
    evidence: str = ""
    filled: int = 0
    zero: bool = False
    number: str = ""  # the first above one, and where
    words: str = ""  # likewise, the first that are no known status
    paid: str = ""  # the first that says so
    only_currencies: bool = True
    currency: str = ""  # the first that is not the shop's, and where


class UnreadColumns:
    """Show it each cell of the columns that it `watches`, and then call `check`."""

    def __init__(self, conventions: Conventions) -> None:
        settings = conventions.settings
        self._currency = conventions.currency
        self._ignored = set(map(heading, settings.ignore_columns))
        self._declined = {name for name, column in settings.columns.items() if not column}
        self._columns: dict[str, _Column] = {}
        self._read: set[str] = set()
        self._rows = 0

    def watches(self, key: str, read: set[str], *, stems_only: bool = False) -> bool:
        """`read` are the fields that the file has. With `stems_only`, only the heading counts."""
        self._read |= read
        field = _field_of(key)
        if key in self._ignored or field in self._declined or key in map(heading, self._declined):
            return False
        if field in _TAKEN_BACK:
            return not _EXPLAINS.search(key)
        if "total" in read and _BESIDE_THE_TOTAL.search(key):
            return False
        if re.search("currenc|status", key) or (OF_PAYMENT.search(key) and _is_dated(key)):
            return not (stems_only or ("currenc" in key and "currency" in read))
        if _is_label(key):
            return field == "discount" and _GIVE_THE_CHARGE.isdisjoint(read)
        return bool(field) or not stems_only

    def note(self, columns: Mapping[str, Sequence[str]], unit: str, rows: Sequence[int]) -> None:
        """`columns` are by title, with a cell for each of `rows`: "row" 2, "row" 3 and so on."""
        self._rows += len(rows)
        for title, cells in columns.items():
            first = dict(zip(reversed(cells), reversed(rows), strict=True))
            for text, times in Counter(filter(None, cells)).items():
                self._note(title, text, f"{unit} {first[text]}", times)

    def _note(self, title: str, text: str, place: str, times: int) -> None:
        if (column := self._columns.get(title)) is None:
            key = heading(title)
            column = self._columns[title] = _Column(key, _field_of(key))
        if column.evidence or text.lower() in NOTHING:
            return
        kind, seen = _kind_of(text), f"{place} has {text[:30]!r}"
        column.only_currencies &= kind == "currency"
        if kind == "currency" and self._currency not in currencies_of(text):
            column.currency = column.currency or seen
        column.filled += times
        column.zero |= kind == "zero"
        said = usual_meaning(text[:40], bool(OF_PAYMENT.search(column.key)))
        if kind == "number" and not _is_serial(text):
            column.number = column.number or seen
        elif said == "paid":
            column.paid = column.paid or seen
        elif kind == "words" and (not said or heading(text) == "on hold"):
            column.words = column.words or seen
        if is_paid_on_delivery(text):
            column.evidence, column.field = seen, "payment_method"
        elif kind == "status" or said in _AT_RISK:
            column.evidence, column.field = seen, "payment_status"
        elif kind == "money" or kind in _TELLING.get(column.field, ()):
            column.evidence = seen

    def _weigh(self, column: _Column) -> None:
        """What no single cell shows, but the whole column does."""
        key, gaps = column.key, column.filled < self._rows
        stateless = _GIVE_THE_STATE.isdisjoint(self._read)
        if column.only_currencies and column.currency and "currency" not in self._read:
            column.evidence, column.field = column.currency, "currency"
        # A total vouches for all but refunds, which most orders lack. Without one, nothing does.
        elif column.number and (column.zero or gaps or "total" not in self._read):
            column.evidence = column.number
        elif column.field == "discount" and _GIVE_THE_CHARGE.isdisjoint(self._read):
            column.evidence, column.field = column.words, ""  # a code, and no sign of its worth
        elif stateless and OF_PAYMENT.search(key) and column.paid and (gaps or column.words):
            column.evidence, column.field = column.paid, "payment_status"
        elif stateless and _OF_STATE.search(key) and column.words:
            column.evidence = column.words
            column.field = "payment_status" if OF_PAYMENT.search(key) else "status"

    def check(self, numbers: Iterable[str]) -> Iterator[Unreadable]:
        """Before it raises UnreadMoney it gives each order as unread, to hide its older copies."""
        for column in self._columns.values():
            if not column.evidence:
                self._weigh(column)
        found = {title: column for title, column in self._columns.items() if column.evidence}
        if not found:
            return
        named = list(found.items())[:_MOST_NAMED]
        listed = ", ".join(f"{_quoted(title)} ({column.evidence})" for title, column in named)
        free = {c.field: title for title, c in named[::-1] if c.field not in {"", *self._read}}
        free = {name: title for name, title in free.items() if _can_hold(name, title)}
        lines = " and ".join(f"`{name} = {_quoted(title)}`" for name, title in free.items())
        yield from (Unreadable(number, "a column that may mean money") for number in numbers)
        raise UnreadMoney(
            f"these may change what is owed, and are not read: {listed}. In deskhand.toml, "
            + (f"add {lines} under [orders.columns]" if free else "map them in [orders.columns]")
            + "; or, for those that change nothing, add "
            + f"`ignore_columns = [{', '.join(map(_quoted, found))}]` under [orders]"
        )


def refuse_other_units(titles: Iterable[str]) -> None:
    """`titles` head amounts. Under "Discount %", 10 is not ten dollars."""
    for title in filter(_is_in_another_unit, titles):
        raise TableError(
            f"{_quoted(title)} is not in whole units of money, so export the amount itself. If "
            f"another column has it, map that, and add `ignore_columns = [{_quoted(title)}]` "
            "under [orders] in deskhand.toml"
        )


def _is_in_another_unit(title: str) -> bool:
    # The rate in "VAT 20%" only names the column.
    return bool(_OTHER_UNIT.search(re.sub(r"[\d.,]+ ?%|_", " ", title.lower())))


def _can_hold(field: str, title: str) -> bool:
    """Whether mapping this column would read it rightly."""
    is_rate = heading(title).endswith(" rate") and field != "shipping"
    return title != field and not is_rate and not _is_in_another_unit(title)


def _is_label(key: str) -> bool:
    """It names something else: "shipping zip" is no cost, but "volume discount" is."""
    sum_ = r"amount|total(?! (?:weight|count|q))|price|value|discount(?:$| at\b)"
    return bool(_LABELS.search(key)) and not re.search(sum_, key)


def _is_dated(key: str) -> bool:
    return bool(re.search(r"\b(?:date|at|on)\b", key))


def _is_serial(text: str) -> bool:
    return bool(re.fullmatch(r"0\d+|\d{9,}", text))


def _field_of(key: str) -> str:
    return next((name for name, stems in _STEMS.items() if re.search(stems, key)), "")


@lru_cache(4096, typed=True)
def _kind_of(text: str) -> str:
    if text == NESTED:
        return "nested"
    if len(text) > 40:
        return "words"
    try:
        number = parse_number(text.removesuffix("%"))
    except AmbiguousNumber:
        return "number"
    except TableError:
        one_word = text.isalpha() and _field_of(heading(text)) in _TAKEN_BACK
        if usual_meaning(text, False) in _AT_RISK or (one_word and not _EXPLAINS.search(text)):
            return "status"
        if re.fullmatch(r"no|n|false|not \w+", text, re.IGNORECASE):
            return "no"
        return "currency" if currencies_of(text) else "words"
    if not number:
        return "zero"
    if currencies_of(mark_of(text)) or re.search(r"[.,]\d\d$", text):
        return "money"
    return "one" if number == 1 else "number"


def _quoted(title: str) -> str:
    return json.dumps(title[:80], ensure_ascii=False)
