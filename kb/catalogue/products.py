"""A product as the documents list it."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from kb.money import format_money


@dataclass(frozen=True, slots=True)
class Variant:
    label: str
    """Its size or colour; "" if the product comes in one form."""
    price: int
    currency: str
    sku: str = ""
    in_stock: bool | None = None
    """None where the documents do not say."""
    was: int = 0
    """The price before the store's own reduction, if it has one."""
    sale_days: tuple[date, date] | None = None
    """The first and last day of that reduction, where it is scheduled."""


@dataclass(frozen=True, slots=True)
class Listing:
    """One document's entry for a product."""

    name: str
    source: str
    variants: tuple[Variant, ...] = ()
    vendor: str = ""
    type: str = ""
    tags: tuple[str, ...] = ()
    handle: str = ""
    sku: str = ""
    wording: str = ""
    """The document's own words for a price with strings attached ("$15 a month")."""
    sold_out: bool = False
    presumed: bool = False
    """Only its having a page of its own suggests that it is a product."""

    def summary(self) -> str:
        stock = {True: ", in stock", False: ", out of stock", None: ""}
        prices = (
            f"{v.label or 'Price'}: {format_money(v.price, v.currency)}{stock[v.in_stock]}"
            for v in self.variants
        )
        return "\n".join(f"- {line}" for line in (self.vendor, self.type, *prices) if line)


@dataclass(frozen=True, eq=False)
class Product:
    """Everything that is listed under one name."""

    name: str
    listings: tuple[Listing, ...]

    @cached_property
    def variants(self) -> list[Variant]:
        return [variant for listing in self.listings for variant in listing.variants]

    @cached_property
    def presumed(self) -> bool:
        return all(listing.presumed for listing in self.listings)

    @property
    def source(self) -> str:
        return max(self.listings, key=lambda listing: bool(listing.variants)).source

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        """Its name as each document writes it."""
        return distinct(listing.name for listing in self.listings)

    @property
    def skus(self) -> set[str]:
        skus = (each.sku for group in (self.listings, self.variants) for each in group)
        return {sku.casefold() for sku in skus if sku}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Its vendor, type and tags."""
        return distinct(
            label for each in self.listings for label in (each.vendor, each.type, *each.tags)
        )


@dataclass(frozen=True, slots=True)
class Choice:
    """A variant as a customer could be sent it today."""

    key: str  # its SKU, or its name where no SKU tells it from the others
    product: str
    label: str
    sku: str
    price: int
    currency: str
    in_stock: bool | None
    source: str = ""

    @property
    def name(self) -> str:
        return full_name(self.product, self.label)


def full_name(product: str, label: str) -> str:
    return f"{product} ({label})" if label else product


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
