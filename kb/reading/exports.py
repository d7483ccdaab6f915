"""Shopify's and WooCommerce's product exports, and plain lists with a name and a price."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from kb import tables
from kb.catalogue.prices import MONEY, amount_of, currency_of
from kb.catalogue.products import Listing, Variant, full_name
from kb.errors import KnowledgeError
from kb.money import to_minor
from kb.reading.markup import html_to_markdown
from kb.reading.question_sheets import NO, YES
from kb.settings import written_day
from kb.tables import DecimalMark, Row

MAX_PRODUCTS = 20_000

# Only these columns are ever read, so costs and suppliers' details stay private.
_COLUMNS = {
    "handle": ("handle", "url handle"),
    "name": ("title", "name", "product", "product name", "item", "item name"),
    "summary": ("short description",),
    "body": ("body html", "description"),
    "price": ("variant price", "price", "regular price", "retail price"),
    "sale": ("sale price",),
    "sale_from": ("date sale price starts",),
    "sale_until": ("date sale price ends",),
    "was": ("variant compare at price", "compare at price"),
    "sku": ("variant sku", "sku"),
    "vendor": ("vendor", "brand", "brands"),
    "type": ("type", "product type", "category"),
    "categories": ("categories",),
    "tags": ("tags",),
    "currency": ("currency",),
    "published": ("published", "published on online store"),
    "status": ("status", "visibility in catalog", "visibility in catalogue"),
    "in_stock": ("in stock",),
    "id": ("id",),
    "parent": ("parent",),
    **{f"attribute{n}": (f"attribute {n} value s",) for n in range(1, 6)},
    "quantity": ("variant inventory qty", "inventory quantity", "stock", "availability"),
    "tracker": ("variant inventory tracker", "inventory tracker"),
    "oversell": ("variant inventory policy", "continue selling when out of stock"),
    "option1": ("option1 value", "size", "variant"),
    "option2": ("option2 value", "color", "colour"),
    "option3": ("option3 value",),
}
_DETAILS = ("details", "options", "sizes", "colors", "colours", "material", "ingredients")
PRODUCT_COLUMNS = {name for names in (*_COLUMNS.values(), _DETAILS) for name in names}
_STOCK_IN_WORDS = {"in stock": True, "low stock": True, "sold out": False, "out of stock": False}
_WOO_TYPES = re.compile(r"(?i)(?:simple|variable|variation|grouped|external)(?:,.*)?")
_TOTAL = re.compile(
    r"(?i)(?:(?:grand|sub)[ -]?)?(?:totals?|sum|summe|gesamt|average)(?: ?[:(].*| \d+ \w+)?"
)


@dataclass(frozen=True)
class Exported:
    listing: Listing
    description: str


def read_export(
    path: str, rows: list[Row], currency: str
) -> tuple[list[Exported], tuple[str, ...]]:
    """The published products, and the rows among them that lack a price."""
    mark = tables.decimal_mark(_cell(row, key) for row in rows for key in ("price", "sale"))
    rows = _without_totals(rows, mark)
    types = [_cell(row, "type") for row in rows if _cell(row, "name")]
    is_woo = types and all(map(_WOO_TYPES.fullmatch, types))
    groups = _by_parent(rows) if is_woo else _by_product(rows)
    # In a plain list, a name with no price may as well be a heading or a note.
    products = groups if is_woo else list(filter(_has_price, groups))
    if not products:
        raise KnowledgeError("it has no row with both a Title and a Price")
    if len(products) > MAX_PRODUCTS:
        raise KnowledgeError(f"it has more than {MAX_PRODUCTS:,} products; split it up")
    exported = [_product(path, each, currency, mark) for each in products if _is_published(each[0])]
    return exported, tuple(row for group in groups for row in _unpriced(group))


def _has_price(group: list[Row]) -> bool:
    return any(_cell(row, "price") for row in group)


def _unpriced(group: list[Row]) -> Iterator[str]:
    """Not a row that only adds a picture, nor the parent of priced variations."""
    first = group[0]
    lacking = [row for row in group if not _cell(row, "price") and _label(row, first)]
    for row in lacking if _has_price(group) else [first]:
        is_draft = False
        with suppress(KnowledgeError):  # a note may have anything under Published
            is_draft = not _is_published(first)
        if not is_draft:
            yield f"row {row.number}, {full_name(_cell(first, 'name'), _label(row, first))}"


def is_product_header(names: set[str]) -> bool:
    return all(names & set(_COLUMNS[key]) for key in ("name", "price"))


def _cell(row: Row, key: str) -> str:
    return next((row.cells[name] for name in _COLUMNS[key] if name in row.cells), "")


def _without_totals(rows: list[Row], mark: DecimalMark | None) -> list[Row]:
    """A totals row says so in its first cell, or has no name and adds up the rows above it."""
    kept, running = [], Decimal(0)
    for row in rows:
        amount = Decimal(0)
        with suppress(tables.TableError):
            amount = tables.parse_number(_cell(row, "price"), mark)
        is_nameless = not any(_cell(row, key) for key in ("name", "sku", "option1", "option2"))
        labels = (next(iter(row.cells.values())), _cell(row, "name"))
        if any(map(_TOTAL.fullmatch, labels)) or (is_nameless and amount and amount == running):
            continue
        kept.append(row)
        running += amount
    return kept


def _by_parent(rows: list[Row]) -> list[list[Row]]:
    """A variation names its parent by SKU or as "id:12"."""
    is_variation = {row.number: _cell(row, "type").lower().startswith("variation") for row in rows}
    groups = [[row] for row in rows if _cell(row, "name") and not is_variation[row.number]]
    parents = {
        name: group
        for group in groups
        for name in (_cell(group[0], "sku"), f"id:{_cell(group[0], 'id')}")
        if name
    }
    for row in (row for row in rows if is_variation[row.number] and _is_published(row)):
        if (parent := _cell(row, "parent")) not in parents:
            raise KnowledgeError(f"row {row.number}: its Parent {parent!r} is not in the file")
        parents[parent].append(row)
    return groups


def _by_product(rows: list[Row]) -> list[list[Row]]:
    groups: dict[str, list[Row]] = {}
    key = ""
    for row in rows:
        key = (_cell(row, "handle") or _cell(row, "name")).casefold() or key
        groups.setdefault(key, []).append(row)
    # In a sorted sheet the row with the title need not come first.
    ordered = [sorted(group, key=lambda row: not _cell(row, "name")) for group in groups.values()]
    for first, *_ in filter(_has_price, ordered):
        if _cell(first, "handle") and not _cell(first, "name") and len(first.cells) > 2:
            raise KnowledgeError(f"row {first.number}: the product has no Title")
    return [group for group in ordered if _cell(group[0], "name")]


def _is_published(row: Row) -> bool:
    published = _cell(row, "published").casefold().lstrip("'").removesuffix(".0")
    unpublished = {*NO, "-1", "2"}  # WooCommerce's draft, and its pending review
    if published and published not in YES | unpublished:
        raise KnowledgeError(f"row {row.number}: Published is {published!r}; write TRUE or FALSE")
    hidden = ("draft", "archived", "unlisted", "inactive", "hidden")
    return published not in unpublished and _cell(row, "status").casefold() not in hidden


def _product(path: str, rows: list[Row], currency: str, mark: DecimalMark | None) -> Exported:
    first = rows[0]
    # WooCommerce writes a line break as a backslash and an n.
    texts = dict.fromkeys(_cell(first, key).replace("\\n", "\n") for key in ("summary", "body"))
    categories = [each.rpartition(">")[2].strip() for each in _cell(first, "categories").split(",")]
    kind = "" if _WOO_TYPES.fullmatch(_cell(first, "type")) else _cell(first, "type")
    listing = Listing(
        name=" ".join(_cell(first, "name").split()),
        source=path,
        variants=tuple(_variants(rows, currency, mark)),
        vendor=_cell(first, "vendor"),
        type=kind or categories[0],
        tags=tuple(
            filter(None, map(str.strip, [*_cell(first, "tags").split(","), *categories[1:]]))
        ),
        handle=_cell(first, "handle"),
    )
    described = (html_to_markdown(text) if "<" in text else text for text in texts if text)
    text = "\n\n".join(described)
    for detail in _details(rows):  # in the same paragraph, or a brief one would pass for a heading
        text = f"{text}{'.' * text[-1:].isalnum()} {detail}."
    return Exported(listing, text.strip())


def _details(rows: list[Row]) -> Iterator[str]:
    """What a plain list says in words, such as its colours or "back in May"."""
    cells = rows[0].cells
    yield from (f"{name.title()}: {cells[name]}" for name in _DETAILS if cells.get(name))
    for row in rows:
        stock, label = _cell(row, "quantity"), _label(row, rows[0])
        if stock[:1].isalpha() and stock.casefold() not in _STOCK_IN_WORDS:
            yield f"Stock of {label}: {stock}" if label else f"Stock: {stock}"


def _variants(rows: list[Row], currency: str, mark: DecimalMark | None) -> Iterator[Variant]:
    for row in rows:
        if not (price := _cell(row, "price")):
            continue  # a row that only adds a picture
        written = MONEY.search(price)
        own = _cell(row, "currency").upper() or (
            currency_of(written, currency) if written else currency
        )
        usual, sale, was = (_amount(row, key, own, mark) for key in ("price", "sale", "was"))
        reduced = 0 < sale < usual
        yield Variant(
            label=_label(row, rows[0]),
            price=sale if reduced else usual,
            currency=own,
            sku=_cell(row, "sku").lstrip("'"),
            in_stock=_in_stock(row, mark),
            was=usual if reduced else was * (was > usual),
            sale_days=_sale_days(row) if reduced else None,
        )


def _amount(row: Row, key: str, currency: str, mark: DecimalMark | None) -> int:
    written = None if mark else MONEY.fullmatch(_cell(row, key))
    try:
        # With its currency, "₹2,899" is read as it would be in a sentence.
        amount = written and amount_of(written["amount"] or written["number"])
        amount = amount or tables.parse_number(_cell(row, key) or "0", mark)
    except tables.TableError as error:
        if key == "was" or (key == "sale" and not re.search(r"\d", _cell(row, key))):
            return 0
        raise KnowledgeError(f"row {row.number}: the price {error}") from error
    if not 0 <= amount < Decimal(10**12):
        raise KnowledgeError(f"row {row.number}: {_cell(row, key)!r} cannot be a price")
    return to_minor(amount, currency)


def _label(row: Row, first: Row) -> str:
    options = [_cell(row, f"option{n}") for n in (1, 2, 3)]
    if _cell(row, "parent") and row is not first:
        named = _cell(row, "name").removeprefix(_cell(first, "name")).strip(" -–")
        options = [*filter(None, (_cell(row, f"attribute{n}") for n in range(1, 6)))] or [named]
    return " / ".join(each for each in options if each and each.casefold() != "default title")


def _sale_days(row: Row) -> tuple[date, date] | None:
    first, last = _cell(row, "sale_from"), _cell(row, "sale_until")
    try:
        days = written_day(first) if first else date.min, written_day(last) if last else date.max
    except ValueError as error:
        raise KnowledgeError(f"row {row.number}: {error}") from error
    return days if first or last else None


def _in_stock(row: Row, mark: DecimalMark | None) -> bool | None:
    if stated := _cell(row, "in_stock").casefold().removesuffix(".0"):
        if stated in YES | NO | {"backorder"}:
            return None if stated == "backorder" else stated in YES
        return int(stated) > 0 if stated.isdecimal() else None
    try:
        if tables.parse_number(_cell(row, "quantity"), mark or ".") > 0:
            return True
    except tables.TableError:
        return _STOCK_IN_WORDS.get(_cell(row, "quantity").casefold())
    # Shopify writes 0 also for what it does not count, and for what may be ordered regardless.
    uncounted = _cell(row, "handle") and not _cell(row, "tracker")
    return None if uncounted or _cell(row, "oversell").casefold() in {"continue", *YES} else False
