"""Refund part of the money, while the customer keeps the goods."""

from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from tools.actions.base import Action, Units, lines_named
from tools.ledger.amounts import typed_amount
from tools.ledger.checks import Case
from tools.ledger.quote import Ask, Claim, Quote, Refusal, RefusalReason
from tools.orders.model import Order
from tools.text import one_line


class AmountAsked(BaseModel, str_strip_whitespace=True):
    amount: Annotated[str, Field(min_length=1, max_length=20), AfterValidator(one_line)]


class AdjustPrice(Action):
    """Propose part of the money back while they keep the goods: a price drop, a scratch, a missed
    code whose worth they or the documents give. Only if they ask for it: never suggest it."""

    kind = "adjustment"
    title = "Partial refund"
    reasons = ("reason_price_drop", "reason_missed_code", "reason_damaged")
    form = AmountAsked

    items: list[Units] = Field([], description="Those that it is about; all, for the whole order")
    amount: str = Field(
        "", max_length=20, description='What they ask for, as "12.50" or "15%"; empty if unsaid'
    )

    def ask(self, order: Order | None) -> Ask:
        form = {"amount": self.amount} if self.amount.strip() else None
        return Ask(self.kind, lines_named(order, self.items), form=form)

    @classmethod
    def obstacle(cls, order: Order, claim: Claim | None = None) -> RefusalReason | None:
        reason = super().obstacle(order, claim)
        return None if reason == "not_shipped" else reason

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        balance, quantities = case.balance, case.quantities
        whole = case.shortfall() or case.worth_asking(
            balance.price(cls.kind, quantities, shipping=False)
        )
        if isinstance(whole, Refusal) or case.ask.form is None:
            return whole
        asked = typed_amount(case.ask.form["amount"], case.order.currency, whole.certain)
        if not 0 < asked <= whole.certain:
            return replace(case.refuse("bad_amount"), most=whole.certain)
        quote = balance.price(cls.kind, quantities, shipping=False, most=asked)
        return case.under(replace(quote, claim=case.ask.claim), case.rules_for(quantities))
