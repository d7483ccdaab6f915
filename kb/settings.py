"""What a shop can say about a document, in its front matter or in deskhand.toml."""

import re
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from dateutil import parser as dateutil
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from kb.catalogue.prices import MONEY, amount_of

Kind = Literal["product", "policy", "faq", "promotion", "recall"]
_OTHER_NAMES = {"sale": "promotion", "promo": "promotion", "offer": "promotion", "faqs": "faq"}


def _as_list(value: object) -> object:
    if not isinstance(value, list):
        return [value] if isinstance(value, str) else value or []
    # YAML reads a bare yes or no as a truth value.
    return [("yes" if item else "no") if isinstance(item, bool) else item for item in value]


def _as_day(value: object) -> object:
    if isinstance(value, int | float):  # pydantic would read 20270704 as a Unix time
        raise ValueError("write the date as 2027-07-04")
    if isinstance(value, str):
        return written_day(value.strip())
    return value.date() if isinstance(value, datetime) else value


def written_day(text: str) -> date:
    """Only a date that reads the same everywhere, whatever the reader would fill in."""
    day_first = not re.match(r"\d{4}", text)
    readings = ("2000-01-01", False), ("2004-03-02", day_first)
    try:
        days = {
            dateutil.parse(text, default=datetime.fromisoformat(default), dayfirst=swapped).date()
            for default, swapped in readings
        }
    except (ValueError, OverflowError):
        days = set()
    if len(days) != 1 or not re.search(r"\d{4}", text):
        raise ValueError(f"{text[:40]!r} is not one certain day; write the date as 2027-07-04")
    return days.pop()


def _as_keyword(value: object) -> object:
    word = value.strip().lower() if isinstance(value, str) else ""
    return _OTHER_NAMES.get(word, word or value)


def _as_percent(value: object) -> object:
    if isinstance(value, float) and 0 < value < 1:
        raise ValueError("write half price as 50, not as 0.5")
    return value.rstrip("% ") if isinstance(value, str) else value


def _as_amount(value: object) -> object:
    if not isinstance(value, str):
        return value
    money = MONEY.fullmatch(value.strip())
    amount = amount_of(money["amount"] or money["number"] if money else value)
    return value if amount is None else amount


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Day = Annotated[date | None, BeforeValidator(_as_day)]
Percent = Annotated[Decimal, Field(gt=0, le=100), BeforeValidator(_as_percent)]
Amount = Annotated[Decimal, Field(ge=0, lt=10**12), BeforeValidator(_as_amount)]


class DocumentSettings(BaseModel):
    """Every key is optional: a plain document needs none."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    title: str | None = None
    kind: Annotated[Kind | None, BeforeValidator(_as_keyword)] = None
    valid_from: Day = None
    valid_until: Day = None
    """The last day on which the document counts, in the shop's time zone."""
    products: Names = ()
    """What a promotion or recall covers; else the products that its text names.

    An FAQ that has them answers only for them.
    """
    percent_off: Percent | None = None
    prices: dict[str, Amount] = Field(default_factory=dict)
    also_asked: Names = ()
    returns: dict[str, Any] | None = None
    """The return rules. They count only in the one policy document."""

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("valid_until is before valid_from")
        return self
