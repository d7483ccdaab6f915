"""Shopify's product export, and plain price lists with a name and a price in each row."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from kb import tables
from kb.catalogue.prices import MONEY, currency_of
from kb.catalogue.products import Listing, Variant
from kb.errors import KnowledgeError
from kb.money import to_minor
from kb.reading.formats import html_to_markdown
from kb.tables import DecimalMark, Row

MAX_PRODUCTS = 20_000

# Only these columns are ever read, so costs and suppliers' details stay private.
_COLUMNS = {
    "handle": ("handle", "url handle"),
    "name": ("title", "name", "product", "product name", "item", "item name"),
    "body": ("body html", "description", "short description"),
    "price": ("variant price", "price", "regular price", "retail price"),
    "sku": ("variant sku", "sku"),
    "vendor": ("vendor", "brand"),
    "type": ("type", "product type", "category"),
    "tags": ("tags",),
    "currency": ("currency",),
    "published": ("published", "published on online store"),
    "status": ("status",),
    "quantity": ("variant inventory qty", "inventory quantity", "stock"),
    "tracker": ("variant inventory tracker", "inventory tracker"),
    "oversell": ("variant inventory policy", "continue selling when out of stock"),
    "option1": ("option1 value", "size", "variant"),
    "option2": ("option2 value", "color", "colour"),
    "option3": ("option3 value",),
}
_WANTED = {name for names in _COLUMNS.values() for name in names}
_PERSONAL = {"email", "e mail", "customer email", "lineitem name", "billing name", "order number"}
_NO = {"false", "no", "n", "0", "falsch", "faux", "falso"}
_YES = {"true", "yes", "y", "1", "wahr", "vrai", "verdadero"}


@dataclass(frozen=True)
class Exported:
    listing: Listing
    description: str


def read_export(path: str, content: bytes, currency: str) -> list[Exported]:
    """The published products. Drafts and archived ones are left out."""
    try:
        rows = list(tables.read_rows(io.BytesIO(content), _is_header, _WANTED))
    except tables.HeaderNotFound as error:
        raise KnowledgeError(
            "it is not a product export: it needs a Title and a Price column, and no customers"
        ) from error
    except tables.TableError as error:
        raise KnowledgeError(str(error)) from error
    mark = tables.decimal_mark(_cell(row, "price") for row in rows)
    products = _by_product(rows)
    if len(products) > MAX_PRODUCTS:
        raise KnowledgeError(f"it has more than {MAX_PRODUCTS:,} products; split it up")
    return [_product(path, group, currency, mark) for group in products if _is_published(group[0])]


def _is_header(names: set[str]) -> bool:
    return not names & _PERSONAL and all(names & set(_COLUMNS[key]) for key in ("name", "price"))


def _cell(row: Row, key: str) -> str:
    return next((row.cells[name] for name in _COLUMNS[key] if name in row.cells), "")


def _by_product(rows: list[Row]) -> list[list[Row]]:
    groups: dict[str, list[Row]] = {}
    key = ""
    for row in rows:
        if row.overflows:
            raise KnowledgeError(
                f"row {row.number} has more cells than the header; check its quotes"
            )
        key = (_cell(row, "handle") or _cell(row, "name")).casefold() or key
        groups.setdefault(key, []).append(row)
    # In a sorted sheet the row with the title need not come first.
    ordered = (sorted(group, key=lambda row: not _cell(row, "name")) for group in groups.values())
    priced = [group for group in ordered if any(_cell(row, "price") for row in group)]
    for first, *_ in priced:
        if _cell(first, "handle") and not _cell(first, "name") and len(first.cells) > 2:
            raise KnowledgeError(f"row {first.number}: the product has no Title")
    products = [g for g in priced if _cell(g[0], "name").casefold() not in ("", "total")]
    if not products:
        raise KnowledgeError("it has no row with both a Title and a Price")
    return products


def _is_published(row: Row) -> bool:
    published = _cell(row, "published").casefold()
    if published and published not in _YES | _NO:
        raise KnowledgeError(f"row {row.number}: Published is {published!r}; write TRUE or FALSE")
    hidden = ("draft", "archived", "unlisted", "inactive", "hidden")
    return published not in _NO and _cell(row, "status").casefold() not in hidden


def _product(path: str, rows: list[Row], currency: str, mark: DecimalMark | None) -> Exported:
    first = rows[0]
    body = _cell(first, "body")
    listing = Listing(
        name=" ".join(_cell(first, "name").split()),
        source=path,
        variants=tuple(_variants(rows, currency, mark)),
        vendor=_cell(first, "vendor"),
        type=_cell(first, "type"),
        tags=tuple(filter(None, map(str.strip, _cell(first, "tags").split(",")))),
        handle=_cell(first, "handle"),
    )
    return Exported(listing, html_to_markdown(body) if "<" in body else body)


def _variants(rows: list[Row], currency: str, mark: DecimalMark | None) -> Iterator[Variant]:
    for row in rows:
        if not (price := _cell(row, "price")):
            continue  # a row that only adds a picture
        written = MONEY.search(price)
        own = _cell(row, "currency").upper() or (
            currency_of(written, currency) if written else currency
        )
        options = (_cell(row, f"option{n}") for n in (1, 2, 3))
        try:
            amount = tables.parse_number(price, mark)
        except tables.TableError as error:
            raise KnowledgeError(f"row {row.number}: the price {error}") from error
        if not 0 <= amount < Decimal(10**12):
            raise KnowledgeError(f"row {row.number}: {price!r} cannot be a price")
        yield Variant(
            label=" / ".join(o for o in options if o and o.casefold() != "default title"),
            price=to_minor(amount, own),
            currency=own,
            sku=_cell(row, "sku").lstrip("'"),
            in_stock=_in_stock(row, mark),
        )


def _in_stock(row: Row, mark: DecimalMark | None) -> bool | None:
    try:
        if tables.parse_number(_cell(row, "quantity"), mark or ".") > 0:
            return True
    except tables.TableError:
        return None
    # Shopify writes 0 also for what it does not count, and for what may be ordered regardless.
    uncounted = _cell(row, "handle") and not _cell(row, "tracker")
    return None if uncounted or _cell(row, "oversell").casefold() in {"continue", *_YES} else False
