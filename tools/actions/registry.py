"""The actions by their kind, and the checks that they all share."""

from dataclasses import replace

from tools.actions.adjustment import AdjustPrice
from tools.actions.base import Action
from tools.actions.cancel import CancelOrder
from tools.actions.change_address import ChangeAddress
from tools.actions.change_items import ChangeItems
from tools.actions.exchange import ExchangeItems
from tools.actions.remove_items import RemoveItems
from tools.actions.replacement import ReplaceItems
from tools.actions.return_items import ReturnItems
from tools.ledger.checks import Case
from tools.ledger.quote import Quote, Refusal

ACTIONS: dict[str, type[Action]] = {
    action.kind: action
    for action in (
        ReturnItems,
        CancelOrder,
        ExchangeItems,
        ChangeItems,
        RemoveItems,
        ChangeAddress,
        ReplaceItems,
        AdjustPrice,
    )
}


def make_quote(case: Case) -> Quote | Refusal:
    """Whether a request may go to a manager, and with what figures. Nothing is read or written."""
    action, order = ACTIONS[case.ask.kind], case.order
    if reason := action.obstacle(order, case.ask.claim):
        return case.refuse(reason)
    cancelling = next((each for each in case.balance.standing if each.kind == "cancel"), None)
    if (
        cancelling
        and action.before_shipping
        and (cancelling.waiting_for or action.kind != "cancel")
    ):
        refusal = case.refuse("already_pending" if cancelling.waiting_for else "cancelled")
        return replace(refusal, request_id=cancelling.id)
    if isinstance(quote := action.check(case), Refusal):
        return quote
    if action.before_shipping and order.fulfilment == "unknown":
        quote = replace(quote, unchecked="shipping_unknown")
    if not (case.ask.to_credit and quote.amount):
        return quote
    if not case.policy.rules.store_credit:
        return case.refuse("no_credit")
    return replace(quote, to_credit=True) if case.strongly_proved else case.refuse("weak_proof")
