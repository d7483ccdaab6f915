"""Cancel a whole order before it ships."""

from dataclasses import replace

from tools.actions.base import Action
from tools.ledger.checks import Case
from tools.ledger.quote import Quote, Refusal, Rule


class CancelOrder(Action):
    """Propose to cancel a whole order that has not shipped."""

    kind = "cancel"
    title = "Cancellation"
    reasons = ("reason_changed_mind", "reason_mistake")
    picks_items = False
    before_shipping = True

    @classmethod
    def check(cls, case: Case) -> Quote | Refusal:
        balance = case.balance
        # Items that were swapped are no longer listed, but what was paid for them is still owed.
        is_swapped = any(each.new_items and not each.waiting_for for each in balance.standing)
        if not (is_swapped and balance.money) and (refusal := case.shortfall()):
            return refusal
        if any(each.status == "pending" and each.lines for each in balance.standing):
            return case.refuse("already_pending")
        if not balance.is_all_that_is_listed(case.quantities):
            return case.refuse("whole_order_only")
        rule = Rule(source=case.policy.source, passage=case.policy.on_cancelling())
        quote = replace(balance.price("cancel", case.quantities, shipping=True), rule=rule)
        return case.worth_asking(quote) if case.order.received else quote
