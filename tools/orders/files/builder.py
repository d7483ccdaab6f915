"""From an order as text to its record: whole, or not at all."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from kb.tables import is_number
from tools.orders.files.fields import (
    LINE_FIELDS,
    ORDER_FIELDS,
    PARCEL_FIELDS,
    PERSON_FIELDS,
    STATE_FIELDS,
    SUM_FIELDS,
    BadField,
    Cells,
    Fields,
    RawOrder,
    read_field,
    said,
)
from tools.orders.files.records import Record
from tools.orders.files.terms import SUMS, LineTotals, read_item, read_state, read_sums
from tools.orders.files.values import AMOUNTS, BadValue, Spelling, identifier, mark_of

MAX_LINES = 5000
_REMEMBERED = 16384
_FIVE_DIGIT_POSTCODES = frozenset(
    {"US", "DE", "FR", "IT", "ES", "MX", "FI", "PR", "USA", "UNITED STATES"}
)
_STAGES = ("unknown", "unshipped", "partly_shipped", "shipped", "delivered")
_PERSON = ORDER_FIELDS.index(PERSON_FIELDS[0])
_TERMS = ORDER_FIELDS.index(SUM_FIELDS[0])
_STATE = ORDER_FIELDS.index(STATE_FIELDS[0])
_TOTAL = SUMS.index("total")


class _BuiltLine(NamedTuple):
    json: orjson.Fragment
    gross: int
    discount: int
    tax: int
    units: int


class _BuiltState(NamedTuple):
    json: orjson.Fragment
    refunded: int | None  # None for the whole total
    stage: str


class Builder:
    """A shop sells the same things at the same prices, so it remembers what cells came to.

    `remember` is for text files only: elsewhere, cells that read alike may be numbers or text.
    """

    def __init__(self, spelling: Spelling, *, remember: bool) -> None:
        self._spelling = spelling
        self._remember = remember
        self._lines: dict[str, _BuiltLine] = {}  # by one string, which is found sooner than a dozen
        self._state = lru_cache(_REMEMBERED if remember else 0)(self._read_state)
        self._day = lru_cache(1024)(self._read_day)

    def build(self, draft: RawOrder) -> Record:
        """Raises BadField."""
        order, lines, parcels, address, marks, net_prices = draft
        number, email, placed_at, delivered_at, postcode, country, stated = order[:_PERSON]
        number = read_field("number", number, identifier)
        if not 0 < len(lines) <= MAX_LINES:
            raise BadField(f"an order needs between 1 and {MAX_LINES} items")
        if self._spelling.has_marked_amounts:
            marks |= _marks_in(draft)
        try:
            currency = self._spelling.currency(said(stated), marks)
        except BadValue as error:
            raise BadField(str(error)) from None
        items, totals = self._items(lines, currency)
        delivered_at = (
            delivered_at and said(delivered_at) and self._day("delivered_at", delivered_at)
        )
        cells = order[_TERMS:_STATE]
        sums = read_sums(cells, totals, self._spelling, currency, net_prices=net_prices)
        state, refunded, stage = self._state(
            order[_STATE:], currency, bool(delivered_at), bool(parcels)
        )
        refunded = sums[_TOTAL] if refunded is None else refunded
        # Copying or re-saving an old export makes it look new, but an order only moves forward.
        progress = str(refunded).zfill(16) + stage
        placed_at, email = self._day("placed_at", placed_at), said(email).removeprefix("mailto:")
        if address and (mended := _postcode(address[4], address[5])) != address[4]:
            address = (*address[:4], mended, *address[5:])
        own = number, email, _postcode(postcode, country), placed_at, delivered_at
        sent = list(map(self._parcel, parcels)) if parcels else ()
        person = order[_PERSON:_TERMS]
        body = orjson.dumps((own, person, address, items, sent, sums, refunded, state))
        return Record(number, email, placed_at, delivered_at, progress, body)

    def _items(
        self, lines: Sequence[Cells], currency: str
    ) -> tuple[list[orjson.Fragment], LineTotals]:
        items: list[orjson.Fragment] = []
        gross = discount = tax = units = alike = 0
        try:
            for cells in lines:
                key = "\0".join(cells) + currency
                line = self._lines.get(key) or self._read_line(key, cells, currency)
                json, each, its_discount, its_tax, its_units = line
                alike = each if not items or each == alike else -1
                items.append(json)
                gross, discount = gross + each, discount + its_discount
                tax, units = tax + its_tax, units + its_units
        except BadField as error:
            raise BadField(str(error), error.field, len(items)) from None
        return items, (gross, discount, tax, units, len(items), alike)

    def _read_line(self, key: str, cells: Cells, currency: str) -> _BuiltLine:
        item = read_item(Fields(LINE_FIELDS, cells), self._spelling, currency)
        units, json = item["quantity"], orjson.Fragment(orjson.dumps(item))
        discount, tax = item.get("discount", 0), item.get("tax", 0)
        line = _BuiltLine(json, item["price"] * units, discount, tax, units)
        if len(self._lines) == _REMEMBERED:
            self._lines.clear()
        if self._remember and key.count("\0") < len(cells):  # or other cells might join alike
            self._lines[key] = line
        return line

    def _read_state(self, cells: Cells, currency: str, came: bool, tracked: bool) -> _BuiltState:
        fields = Fields(STATE_FIELDS, cells)
        state = read_state(fields, self._spelling, currency, delivered=came, tracked=tracked)
        refunded = state.pop("refunded")
        stage = f"{state['cancelled']:d}{_STAGES.index(state['fulfilment'])}{state['paid']:d}"
        # Empty ones are an Order's defaults, and would double the index.
        kept = {name: value for name, value in state.items() if value or name == "paid"}
        json = orjson.Fragment(orjson.dumps(kept | {"currency": currency}))
        return _BuiltState(json, refunded, stage)

    def _read_day(self, name: str, text: str) -> str:
        # The same as `isoformat`, in a third of the time.
        return orjson.dumps(read_field(name, text, self._spelling.moment))[1:-1].decode()

    def _parcel(self, cells: Cells) -> dict[str, str]:
        parcel = dict(zip(PARCEL_FIELDS, map(said, cells), strict=True))
        day = parcel["delivered_at"] and self._day("delivered_at", parcel["delivered_at"])
        url, tracking = parcel.pop("tracking_url"), _code(parcel["tracking"])
        return parcel | {"tracking": tracking, "url": url, "delivered_at": day}


def _marks_in(draft: RawOrder) -> set[str]:
    rows = ((ORDER_FIELDS, draft.order), *((LINE_FIELDS, line) for line in draft.lines))
    cells = (c for row in rows for name, c in zip(*row, strict=True) if c and name in AMOUNTS)
    # A cell that is no number at all is reported when it is read.
    return {mark for cell in cells if (mark := mark_of(cell)) and is_number(cell)}


@lru_cache(_REMEMBERED)
def _postcode(text: str, country: str) -> str:
    postcode = _code(said(text))
    # A spreadsheet drops the leading zero of 02134.
    if postcode.isdigit() and country.upper() in _FIVE_DIGIT_POSTCODES:
        return postcode.zfill(5)
    return postcode


def _code(text: str) -> str:
    """A code that a spreadsheet has rounded is lost, but the order is still good without it."""
    try:
        return identifier(text)
    except BadValue:
        return ""
