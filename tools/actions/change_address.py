"""Send an order to another address, before it ships."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from tools.actions.base import Action
from tools.ledger.checks import Case
from tools.ledger.quote import Ask, Quote, Refusal
from tools.orders.model import Address, Order
from tools.text import one_line

_WHERE_FROM = (
    "As they gave it, or from another order. Add the region where the post needs it and it is "
    "certain. The name and country may be left out. Without an address they get a form."
)
_Line = Annotated[str, Field(max_length=100), AfterValidator(one_line)]


class NewAddress(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    name: _Line = ""
    line1: _Line = Field(min_length=1)
    line2: _Line = ""
    city: _Line = Field(min_length=1)
    region: _Line = ""
    postcode: _Line = ""
    country: _Line = ""


class ChangeAddress(Action):
    """Propose another delivery address for one order that has not shipped."""

    kind = "change_address"
    title = "Address change"
    picks_items = False
    before_shipping = True
    form = NewAddress

    address: NewAddress | None = Field(None, description=_WHERE_FROM)

    def ask(self, order: Order | None) -> Ask:
        return Ask(self.kind, form=self.address.model_dump() if self.address else None)

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        order = case.order
        if not case.strongly_proved:
            return case.refuse("weak_proof")
        earlier = [each for each in case.balance.standing if each.address]
        if open_one := next((each for each in earlier if each.waiting_for), None):
            return replace(case.refuse("already_pending"), request_id=open_one.id)
        # An export may be older than the last change that staff made.
        old = earlier[-1].address if earlier and order.as_of else order.address
        quote = case.balance.price(cls.kind, {}, shipping=False)
        if case.ask.form is None:
            return quote
        new = Address(**NewAddress.model_validate(case.ask.form).model_dump())
        kept = old or Address()
        new = replace(
            new, name=new.name or kept.name or order.name, country=new.country or kept.country
        )
        if kept.postcode and not new.postcode and new.country == kept.country:
            return case.refuse("no_postcode")
        if str(new).casefold() == str(replace(kept, name=kept.name or order.name)).casefold():
            return case.refuse("no_change")
        return replace(quote, address=new, old_address=old)

    @classmethod
    def staff_steps(cls, request: Quote) -> Iterator[str]:
        yield f"Before it ships, change the delivery address to: {request.address}."
