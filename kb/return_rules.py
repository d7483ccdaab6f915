"""The `returns` keys of the policy's front matter, and the items that each of them covers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kb.countries import country_code, is_within
from kb.errors import KnowledgeError
from kb.search.words import is_one_of, occurs_in, tokens


@dataclass(frozen=True)
class Goods:
    """An order's line or a catalogue's product, by all that a rule may call it."""

    name: str
    skus: tuple[str, ...]
    tags: tuple[str, ...]  # its type among them

    def is_exactly(self, term: str) -> bool:
        return is_one_of(term, (self.name, *self.skus))

    def is_tagged(self, term: str) -> bool:
        return is_one_of(term, self.tags)

    def is_called(self, term: str) -> bool:
        found = self.is_exactly(term) or self.is_tagged(term) or occurs_in(term, self.name)
        return found and bool(tokens(term))

    def closeness(self, term: str) -> tuple[bool, bool, int]:
        return is_one_of(term, self.skus), self.is_exactly(term), len(tokens(term))

    def falls_under(self, term: str, is_tag: Callable[[str], bool]) -> bool:
        """Where "mattress" is one of the shop's types, a Mattress Cover of another type is none."""
        if self.tags and is_tag(term):
            return self.is_exactly(term) or self.is_tagged(term)
        return self.is_called(term)


def _not_yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number of days")
    return value


def _as_list(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


def _instructions(value: object) -> object:
    """YAML reads `no` as false, and TOML has only the word."""
    word = str(value).strip().lower()
    if word in ("true", "yes"):
        raise ValueError("write what to tell the customer, such as the address")
    return "" if word in ("false", "no", "none") else value


def _bare_days(value: object) -> object:
    return {"window_days": value} if isinstance(value, int | str) else value


def _country(name: object) -> str:
    name = "Norway" if name is False else name  # YAML reads NO as false
    if code := country_code(str(name)):
        return code
    raise ValueError(f"{name} is no country's code or English name, nor EU")


Days = Annotated[int, Field(ge=0, le=36_500), BeforeValidator(_not_yes_or_no)]


class Terms(BaseModel):
    """What may differ by product. A misspelt key is an error, since ignoring it is a guess."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    window_days: Days | None = None
    window_from: Literal["order", "delivery"] = "order"
    send_back: Annotated[str, BeforeValidator(_instructions)] = ""


class Rules(Terms):
    final_sale: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    refund_shipping: bool | Literal["faulty"] = False
    store_credit: bool = False
    products: dict[str, Annotated[Terms, BeforeValidator(_bare_days)]] = {}
    countries: dict[Annotated[str, BeforeValidator(_country)], Days] = {}

    @classmethod
    def read(cls, keys: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate({k: v for k, v in keys.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            path = first["loc"][: 3 if first["loc"][0] == "products" else 1]
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                known = (Terms if len(path) > 1 else cls).model_fields
                cause = f"there is no such key, only {', '.join(known)}"
            elif first["type"] == "dict_type":
                example = "EU: 14" if path[0] == "countries" else "mattress: {window_days: 100}"
                cause = f"write a line for each, such as `{example}`"
            raise KnowledgeError(f"returns.{'.'.join(map(str, path))}: {cause}") from None

    @property
    def settles_sending_back(self) -> bool:
        return "send_back" in self.model_fields_set

    def final_sale_terms(self, goods: Goods) -> list[str]:
        """The entries of `final_sale` that cover this item."""
        return [term for term in self.final_sale if goods.is_called(term)]

    def product_rule(self, goods: Goods, is_tag: Callable[[str], bool]) -> str:
        """The entry of `products` that fits most closely; "" if the general rule applies."""
        fitting = (t for t in self.products if goods.falls_under(t, is_tag))
        return max(fitting, key=goods.closeness, default="")

    def terms(self, product_rule: str, country: str = "") -> Terms:
        """What an entry of `products` leaves out is as in the general rule.

        The country that an order went to can only lengthen its window.
        """
        own = self.products[product_rule].model_dump(exclude_unset=True) if product_rule else {}
        terms = self.model_copy(update={key: v for key, v in own.items() if v is not None})
        if terms.window_days is None or not self.countries:
            return terms
        code = country_code(country)
        granted = (days for area, days in self.countries.items() if is_within(code, area))
        return terms.model_copy(update={"window_days": max([terms.window_days, *granted])})
