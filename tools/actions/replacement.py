"""Send a lost, stolen, missing or damaged item again, or else refund it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import Field

from tools.actions.base import Action, Units, lines_named
from tools.ledger.checks import Case
from tools.ledger.quote import Ask, Claim, NewItem, Quote, Refusal, Shipment
from tools.orders.model import Order


class ReplaceItems(Action):
    """Propose a claim for items that never came or came faulty: sent again, or else refunded."""

    kind = "replacement"
    title = "Replacement"
    reasons = ("reason_lost", "reason_damaged", "reason_wrong")

    items: list[Units] = Field([], description="All of the order's, if the whole parcel is lost")
    problem: Claim | None = Field(None, description="lost: also late, stolen, or not in the box")
    refund_instead: bool = Field(False, description="They want the money, not the items")

    def ask(self, order: Order | None) -> Ask:
        lines = lines_named(order, self.items)
        return Ask(self.kind, lines, self.problem, wants_money=self.refund_instead)

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        if refusal := case.shortfall():
            return refusal
        order, balance, quantities = case.order, case.balance, case.quantities
        items = [item for item in order.items if item.id in quantities]
        choices = {item.id: case.choice_for(item) for item in items}
        is_gone = any(choice and choice.in_stock is False for choice in choices.values())
        is_gone |= any(case.shop.recall_for(item.name, item.sku) for item in items)
        claim = case.ask.claim
        facts: dict[str, Any] = {
            "claim": claim,
            "shipment": Shipment.of(order, case.timezone),
            "send_back": "" if claim == "lost" else case.send_back(quantities),
        }
        rules = case.rules_for(quantities)
        if case.ask.wants_money or is_gone:
            quote = balance.price(cls.kind, quantities, shipping=balance.is_everything(quantities))
            return case.worth_asking(case.under(replace(quote, **facts, sold_out=is_gone), rules))
        again = tuple(
            NewItem(
                line=item.id,
                name=item.label,
                sku=item.sku,
                quantity=quantities[item.id],
                price=item.price * quantities[item.id],
                key=choice.key if (choice := choices[item.id]) else "",
                in_stock=choice.in_stock if choice else None,
            )
            for item in items
        )
        quote = balance.price(cls.kind, quantities, shipping=False, most=0)
        return case.under(replace(quote, **facts, new_items=again), rules)

    @classmethod
    def staff_steps(cls, request: Quote) -> Iterator[str]:
        for new in request.new_items:
            yield f"Send {new.described} again to the order's address, free of charge."
