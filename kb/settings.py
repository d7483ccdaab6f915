"""What a shop can say about a document, in its front matter or in deskhand.toml."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Kind = Literal["product", "policy", "faq", "promotion", "recall"]


def _as_list(value: object) -> object:
    if not isinstance(value, list):
        return [value] if isinstance(value, str) else value or []
    # YAML reads a bare yes or no as a truth value.
    return [("yes" if item else "no") if isinstance(item, bool) else item for item in value]


def _as_day(value: object) -> object:
    if isinstance(value, int | float):  # pydantic would read 20270704 as a Unix time
        raise ValueError("write the date as 2027-07-04")
    return value.date() if isinstance(value, datetime) else value


def _as_keyword(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _as_percent(value: object) -> object:
    return value.rstrip("% ") if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Day = Annotated[date | None, BeforeValidator(_as_day)]
Percent = Annotated[Decimal, Field(gt=0, le=100), BeforeValidator(_as_percent)]


class DocumentSettings(BaseModel):
    """Every key is optional: a plain document needs none."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    title: str | None = None
    kind: Annotated[Kind | None, BeforeValidator(_as_keyword)] = None
    valid_from: Day = None
    valid_until: Day = None
    """The last day on which the document counts, in the shop's time zone."""
    products: Names = ()
    """What a promotion or recall covers; else the products that its text names."""
    percent_off: Percent | None = None
    prices: dict[str, Annotated[Decimal, Field(ge=0, lt=10**12)]] = Field(default_factory=dict)
    also_asked: Names = ()
    returns: dict[str, Any] | None = None
    """The return rules. They count only in the one policy document."""

    @model_validator(mode="after")
    def _starts_before_it_ends(self) -> Self:
        if self.valid_from and self.valid_until and self.valid_until < self.valid_from:
            raise ValueError("valid_until is before valid_from")
        return self
