"""The checks that actions share. Nothing here reads or writes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from kb.catalogue.stock import Choice
from tools.orders.model import Item, Order, local_day
from tools.refunds.balance import Balance
from tools.refunds.model import Ask, Quote, Refund, Refusal, RefusalReason, Rule
from tools.refunds.policy import Policy, ShopKnowledge, read_policy
from tools.refunds.store_refunds import lines_of
from tools.wording import words


@dataclass(frozen=True)
class Case:
    """What was asked for, with all that it is checked against."""

    balance: Balance
    ask: Ask
    shop: ShopKnowledge
    now: datetime
    timezone: ZoneInfo
    strongly_proved: bool = False

    @property
    def order(self) -> Order:
        return self.balance.order

    @cached_property
    def policy(self) -> Policy:
        return read_policy(self.shop.policy())

    @cached_property
    def rule(self) -> Rule:
        return _window(self.order, self.policy, self.now, self.timezone)

    @property
    def quantities(self) -> dict[str, int]:
        return self.balance.quantities if self.ask.lines is None else dict(self.ask.lines)

    def choice(self, key: str) -> Choice | None:
        choice = find_choice(self.shop, key)
        return choice if choice and choice.currency == self.order.currency else None

    def choice_for(self, item: Item) -> Choice | None:
        return own_choice(self.shop, item)

    def shortfall(self) -> Refusal | None:
        """Why the order has not that much left, if it has not."""
        balance, quantities = self.balance, self.quantities
        if self.ask.lines is not None and not (
            quantities
            and all(
                key in balance.whole and 0 < count <= balance.whole[key].quantity
                for key, count in quantities.items()
            )
        ):
            return self.refuse("no_such_items")
        left = balance.quantities
        short = [key for key, count in quantities.items() if count > left.get(key, 0)]
        if short or not left or (self.order.received and not balance.money):
            return self.refuse(self._taken(short or None))
        # Until a partial refund is decided, it is not known what its items are still worth.
        for each in balance.standing:
            about = {line.id for line in lines_of(each.lines, balance.whole)}
            if (each.kind, each.status) == ("adjustment", "pending") and about & quantities.keys():
                return replace(self.refuse("already_pending"), refund_id=each.id)
        return None

    def worth_asking(self, quote: Quote | Refusal) -> Quote | Refusal:
        """A request that is only for money needs some."""
        if isinstance(quote, Refusal) or quote.amount:
            return quote
        if not self.order.received:
            return self.refuse("unpaid" if self.order.total else "nothing_paid")
        is_free = not sum(line.price - line.discount for line in quote.lines)
        is_free = is_free and all(each.kind != "adjustment" for each in self.balance.standing)
        return self.refuse("nothing_paid" if is_free else self._taken(None))

    def refuse(
        self,
        reason: RefusalReason,
        rule: Rule | None = None,
        quantities: Mapping[str, int] | None = None,
    ) -> Refusal:
        whole, quantities, refund = self.balance.whole, quantities or self.quantities, None
        if reason in ("already_pending", "already_refunded"):
            refund = self._in_the_way(list(quantities)) or self._in_the_way(None)
        partial = len(quantities) < len(whole) or reason == "final_sale"
        return Refusal(
            reason=reason,
            order=self.order.number,
            kind=self.ask.kind,
            rule=rule or self.rule,
            items=tuple(whole[key].name for key in quantities if key in whole) if partial else (),
            refund_id=refund.id if refund else "",
            exception_possible=reason in ("too_old", "final_sale"),
            currency=self.order.currency,
            as_of=self.order.as_of,
        )

    def _in_the_way(self, keys: list[str] | None) -> Refund | None:
        """The entry that holds these lines; one that is undecided comes first."""
        whole = self.balance.whole
        holding = [
            refund
            for refund in self.balance.standing
            if (refund.lines or refund.amount)
            and (not keys or any(line.id in keys for line in lines_of(refund.held_lines, whole)))
        ]
        return max(holding, key=lambda r: (r.status == "pending", r.status != "paid"), default=None)

    def _taken(self, keys: list[str] | None) -> RefusalReason:
        # "Refunded" is said only of money that has moved.
        refund = self._in_the_way(keys)
        if refund and refund.status != "paid":
            return "already_pending"
        return "already_swapped" if refund and refund.new_items else "already_refunded"


def find_choice(shop: ShopKnowledge, key: str) -> Choice | None:
    """The variant with this SKU or whole name."""
    listed = shop.choices_for(key, key)
    return next(
        (c for c in listed if key.casefold() in (c.key.casefold(), c.name.casefold())), None
    )


def own_choice(shop: ShopKnowledge, item: Item) -> Choice | None:
    """The variant that an order's line is."""
    listed = shop.choices_for(item.name, item.sku)
    by_sku = (each for each in listed if each.sku and each.sku.casefold() == item.sku.casefold())
    by_name = (each for each in listed if words(each.name) == words(item.label))
    return next(by_sku, None) or next(by_name, None)


def _window(order: Order, policy: Policy, now: datetime, timezone: ZoneInfo) -> Rule:
    rules = policy.rules
    rule = Rule(
        source=policy.source,
        passage=policy.on_window(),
        window_days=rules.window_days,
        window_from=rules.window_from,
        refund_shipping=rules.refund_shipping,
        problem=policy.problem,
    )
    start = local_day(order.placed_at, timezone)
    if rules.window_from == "delivery":
        if (delivered := _delivery_day(order, timezone)) is None:
            return rule
        start = delivered
    last_day = None if rules.window_days is None else start + timedelta(days=rules.window_days)
    age = (local_day(now, timezone) - start).days
    return replace(rule, start=start, last_day=last_day, age_days=max(age, 0))


def _delivery_day(order: Order, timezone: ZoneInfo) -> date | None:
    """The day on which all of it had arrived."""
    moments = (
        [order.delivered_at] if order.delivered_at else [p.delivered_at for p in order.parcels]
    )
    days = [local_day(moment, timezone) for moment in moments if moment]
    return max(days) if days and len(days) == len(moments) else None


def judge_return(case: Case) -> Quote | Refusal:
    """Whether the policy lets these items come back, and their price if it does."""
    balance, ask, shop, quantities = case.balance, case.ask, case.shop, case.quantities
    policy, rule = case.policy, case.rule
    rules = policy.rules
    items = [item for item in balance.order.items if item.id in quantities]
    terms = {i.id: rules.final_sale_terms(i, shop.tags_for(i.name, i.sku)) for i in items}
    final = {key for key in terms if terms[key]}
    recalled = {item.id for item in items if shop.recall_for(item.name, item.sku)}
    fault = None if ask.claim == "lost" else ask.claim
    against = set(quantities) if rule.too_old else final
    barred = {key: n for key, n in quantities.items() if key in against - recalled and not fault}

    def cited(keys: set[str]) -> Rule:
        names = tuple(item.label for item in items if item.id in final & keys)
        own = [term for key in final & keys for term in terms[key]]
        passage = policy.on_final_sale(own) if names and not rule.too_old else rule.passage
        return replace(rule, final_sale=names, passage=passage)

    allowed = {key: count for key, count in quantities.items() if key not in barred}
    if barred and (ask.lines is not None or not allowed):
        reason: RefusalReason = "too_old" if rule.too_old else "final_sale"
        return case.refuse(reason, cited(set(barred)), barred)

    faulty = fault or ("recalled" if recalled else None)
    shipping = faulty if rules.refund_shipping == "faulty" else balance.is_everything(allowed)
    return replace(
        balance.price(ask.kind, allowed, shipping=bool(rules.refund_shipping and shipping)),
        rule=cited(set(allowed)),
        conditions=policy.conditions,
        claim=ask.claim,
        exception=faulty if against & set(allowed) else None,
        unchecked=policy.unchecked or (None if rule.start else "no_delivery_date"),
        send_back=rules.send_back.strip(),
        recalled=recalled >= allowed.keys(),
        left_out=tuple(balance.whole[key].name for key in barred),
    )
