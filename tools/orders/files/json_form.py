"""Our own JSON form of an order, read and written."""

import io
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from typing import Any, BinaryIO, NamedTuple, get_args

from kb.money import from_minor
from kb.tables import Exact, TableError, heading
from tools.orders.files.addresses import ADDRESS_FIELDS, address_columns, is_address
from tools.orders.files.builder import Builder
from tools.orders.files.fields import (
    LINE_FIELDS,
    ORDER_FIELDS,
    PARCEL_FIELDS,
    BadField,
    Cells,
    RawOrder,
    said,
)
from tools.orders.files.records import Record, Unreadable
from tools.orders.files.unread import (
    DECISIVE,
    NESTED,
    OF_PAYMENT,
    UnreadColumns,
    refuse_other_units,
)
from tools.orders.files.values import AMOUNTS, DATES, BadValue, Conventions, Spelling, identifier
from tools.orders.model import Order
from tools.orders.settings import ItemField, OrderField

_BLOCK = 1024**2
_MAX_VALUE = 16 * _BLOCK
_GAP = re.compile(r"[\s,]*")
_ITEM_KEYS = {"name": "item", "discount": "item_discount", "tax": "item_tax", "total": "item_total"}
_ITEM_KEYS |= {"type": "product_type", "category": "product_type"}
_PARCEL_KEYS = {"number": "tracking", "tracking_number": "tracking", "url": "tracking_url"}
_ON_ORDERS = frozenset({*get_args(OrderField), "subtotal", "taxes_included", "fulfilment"})
_ON_ORDERS |= set(ADDRESS_FIELDS)
_ON_ITEMS = frozenset(get_args(ItemField))
_OBSERVED = AMOUNTS | DATES
_KNOWN = _ON_ORDERS | _ON_ITEMS | {"name", "discount", "tax", "total"}


class _JsonCell(NamedTuple):
    text: str
    key: str  # as the file has it


_Object = dict[str, _JsonCell]  # its filled values, by our names for them


class _JsonEntry(NamedTuple):
    position: int
    fields: _Object
    lines: list[_Object]
    parcels: list[_Object]

    @property
    def number(self) -> str:
        return said(self.fields["number"].text) if "number" in self.fields else ""


def read_json(stream: BinaryIO, conventions: Conventions) -> Iterator[Record | Unreadable]:
    """A list of orders, an object with a list of `orders`, or one order after another."""
    spelling, unread = Spelling(conventions), UnreadColumns(conventions)
    mapped = {heading(key): str(name) for name, key in conventions.settings.columns.items()}
    refuse_other_units(key for name, key in conventions.settings.columns.items() if name in AMOUNTS)
    watches = lru_cache(1024)(lambda key, *read: unread.watches(heading(key), set(read)))
    for entry in _entries(stream):
        if isinstance(entry, _JsonEntry):
            left = _take_unknown(entry, mapped)
            read = sorted({name for f in (entry.fields, *entry.lines) for name in f} & DECISIVE)
            cells = {key: [cell.text] for key, cell in left if watches(key, *read)}
            unread.note(cells, "entry", [entry.position])
            for fields in (entry.fields, *entry.lines):
                for name in fields.keys() & _OBSERVED:
                    spelling.observe(name, [fields[name].text])
    entries = _named_entries(stream, mapped)
    yield from unread.check(entry.number for entry in entries)
    builder = Builder(spelling, remember=False)
    for entry in entries:
        yield _build(entry, builder) if isinstance(entry, _JsonEntry) else entry


def _named_entries(
    stream: BinaryIO, mapped: Mapping[str, str]
) -> Iterator[_JsonEntry | Unreadable]:
    for entry in _entries(stream):
        if isinstance(entry, _JsonEntry):
            _take_unknown(entry, mapped)
        yield entry


def _build(entry: _JsonEntry, builder: Builder) -> Record | Unreadable:
    def cells(fields: _Object, names: Sequence[str]) -> Cells:
        return tuple([fields[name].text if name in fields else "" for name in names])

    draft = RawOrder(
        cells(entry.fields, ORDER_FIELDS),
        [cells(line, LINE_FIELDS) for line in entry.lines],
        [cells(parcel, PARCEL_FIELDS) for parcel in entry.parcels],
        cells(entry.fields, ADDRESS_FIELDS) if ADDRESS_FIELDS[0] in entry.fields else (),
    )
    try:
        return builder.build(draft)
    except BadField as error:
        place, fields, number = f"entry {entry.position}", entry.fields, ""
        if error.line is not None:
            place, fields = f"{place}, item {error.line + 1}", entry.lines[error.line]
        if error.field:
            place += f", {fields[error.field].key if error.field in fields else error.field}"
        with suppress(BadValue):
            number = identifier(draft.order[0])
        return Unreadable(number, f"{place}: {error}")


def _take_unknown(entry: _JsonEntry, mapped: Mapping[str, str]) -> list[tuple[str, _JsonCell]]:
    """Give mapped keys our names, and take out those that are left."""
    left, address = [], _address(entry.fields)
    for fields in (entry.fields, *entry.lines):
        known = _ON_ORDERS if fields is entry.fields else _ON_ITEMS
        for key in [key for key in fields if key not in known]:
            cell, name = fields.pop(key), mapped.get(heading(key), "")
            if name in known and name not in fields:
                fields[name] = cell
            else:
                left.append((key, cell))
    entry.fields.update({part: cell for part, cell in address.items() if part not in entry.fields})
    return left


def _address(fields: _Object) -> dict[str, _JsonCell]:
    """From one object, such as `address` or `shipping_address`, or else from the order's keys."""
    objects = [
        key for key, cell in fields.items() if cell.text == NESTED and is_address(heading(key))
    ]
    prefix = max(objects, key=lambda key: key != "address") + "." if objects else ""
    cells = {
        heading(f"shipping {key.removeprefix(prefix)}" if prefix else key): cell
        for key, cell in fields.items()
        if key.startswith(prefix) and cell.text != NESTED
    }
    return {part: cells[key] for part, key in address_columns(frozenset(cells)).items()}


def as_json(order: Order) -> dict[str, Any]:
    """The form that `read_json` reads: amounts as decimal strings, empty fields left out."""

    def money(minor: int | None) -> str:
        return str(from_minor(minor, order.currency)) if minor else ""

    def filled(**fields: Any) -> dict[str, Any]:
        return {name: value for name, value in fields.items() if value}

    items = [
        {"name": item.name, "quantity": item.quantity}
        | {"price": str(from_minor(item.price, order.currency))}
        | filled(sku=item.sku, variant=item.variant, tags=list(item.tags))
        | filled(discount=money(item.discount), tax=money(item.tax))
        | filled(refunded_quantity=item.refunded_quantity)
        for item in order.items
    ]
    tracking = [
        filled(carrier=parcel.carrier, number=parcel.tracking, url=parcel.url, status=parcel.status)
        | filled(delivered_at=str(parcel.delivered_at or "")[:10])
        for parcel in order.parcels
    ]
    parts = sum(item.price * item.quantity for item in order.items) - order.discount
    parts += order.shipping + (0 if order.taxes_included else order.tax)
    return {
        "number": order.number,
        "name": order.name,
        "email": order.email,
        "placed_at": str(order.placed_at)[:10],
        "status": "cancelled" if order.cancelled else order.status,
        "currency": order.currency,
        "items": items,
        "total": str(from_minor(order.total, order.currency)),
    } | filled(
        postcode=order.postcode,
        address=order.address and asdict(order.address),
        delivered_at=str(order.delivered_at or "")[:10],
        tracking=tracking,
        shipping=money(order.shipping),
        tax=money(order.tax),
        taxes_included=order.taxes_included,
        discount=money(order.discount),
        fees=money(order.total - parts),
        refunded=money(order.refunded),
        outstanding=money(order.outstanding),
        payment_status="" if order.paid else "unpaid",
        payment_id=order.payment_id,
    )


def _entries(stream: BinaryIO) -> Iterator[_JsonEntry | Unreadable]:
    records = (
        record
        for value in _values(stream)
        for record in (
            value["orders"]
            if isinstance(value, dict) and isinstance(value.get("orders"), list)
            else [value]
        )
    )
    for position, record in enumerate(records, 1):
        try:
            yield _entry(record, position)
        except BadValue as error:
            number = record.get("number") if isinstance(record, dict) else ""
            yield Unreadable(number if isinstance(number, str) else "", str(error))


def _entry(record: object, position: int) -> _JsonEntry:
    place = f"entry {position}"
    order = _keyed(record, place)
    items, tracking = order.pop("items", None), order.pop("tracking", None) or []
    if not isinstance(items, list):
        raise BadValue(f"{place}: `items` must be a list")
    lines = [_fields(item, f"{place}, item {n}", _ITEM_KEYS) for n, item in enumerate(items, 1)]
    beside = {"carrier": order.get("carrier"), "url": order.get("tracking_url")}
    parcels = [
        _fields(beside | {"number": p} if isinstance(p, str) else p, place, _PARCEL_KEYS)
        for p in (tracking if isinstance(tracking, list) else [tracking])
    ]
    return _JsonEntry(position, _fields(order, place, {}), lines, parcels)


def _keyed(record: object, place: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise BadValue(f"{place}: expected an object in braces")
    return {key.strip().lower(): value for key, value in record.items()}


def _with_inner_keys(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """`{"payment": {"status": ...}}` has the key "payment.status" too."""
    for key, value in record.items():
        yield key, value
        if isinstance(value, dict) and key not in _KNOWN:
            yield from ((f"{key}.{inner.lower()}", part) for inner, part in value.items())


def _fields(record: object, place: str, renamed: Mapping[str, str]) -> _Object:
    fields: _Object = {}
    for key, value in _with_inner_keys(_keyed(record, place)):
        if isinstance(value, list) and all(isinstance(part, str) for part in value):
            value = ",".join(value) if key == "tags" else " / ".join(value)
        if value is False and OF_PAYMENT.search(heading(key)):
            value = "false"
        if value and not isinstance(value, Exact):
            # A lone surrogate is valid JSON, but cannot be stored.
            flat = NESTED if isinstance(value, dict | list) else str(value)
            text = flat.encode(errors="replace").decode()
            value = unicodedata.normalize("NFC", text).replace("\xa0", " ").strip().strip("\0")
        if value:
            fields[renamed.get(key, key)] = _JsonCell(value, key)
    return fields


def _values(stream: BinaryIO) -> Iterator[Any]:
    """The members of a list one at a time, since a million orders do not fit in memory."""
    stream.seek(0)
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding)
    try:
        yield from _decode(text)
    except UnicodeError:
        raise TableError("it is not UTF-8 text; save it again as UTF-8") from None
    except RecursionError:
        raise TableError("it is nested too deeply to be a list of orders") from None
    finally:
        if not stream.closed:
            text.detach()


def _number(text: str) -> str:
    """Numbers stay text, so that none is rounded; absurd ones are left to be refused later."""
    return text if len(text) > 40 or re.search(r"[eE][-+]?\d{3}", text) else Exact(text)


def _decode(text: io.TextIOBase) -> Iterator[Any]:
    decoder = json.JSONDecoder(parse_float=_number, parse_int=_number, strict=False)
    buffer, lines_before = text.read(_BLOCK), 0
    if not buffer.strip():
        raise TableError("the file is empty")
    in_list = buffer.lstrip().startswith("[")
    position = buffer.index("[") + 1 if in_list else 0
    while True:
        position = gap.end() if (gap := _GAP.match(buffer, position)) else position
        if in_list and buffer.startswith("]", position):
            in_list, position = False, position + 1
            continue
        try:
            value, position = decoder.raw_decode(buffer, position)
        except json.JSONDecodeError as error:
            more = text.read(_BLOCK) if len(buffer) - position < _MAX_VALUE else ""
            if not more and position == len(buffer) and not in_list:
                return
            if not more:
                cause = f"the JSON is broken or cut short ({error.msg})"
                if len(buffer) - position >= _MAX_VALUE:
                    cause += ", or it is over 16 MB and not a plain list of orders"
                raise TableError(f"line {lines_before + error.lineno}: {cause}") from None
            lines_before += buffer.count("\n", 0, position)
            buffer, position = buffer[position:] + more, 0
        else:
            yield value
