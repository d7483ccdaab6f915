"""The checks that actions share. Nothing here reads or writes."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo

from kb.catalogue.products import Choice
from kb.return_rules import Goods
from tools.ledger.balance import Balance
from tools.ledger.policy import Policy, ShopKnowledge, read_policy
from tools.ledger.quote import Ask, Quote, Refusal, RefusalReason, Rule, Unchecked
from tools.ledger.request import Request
from tools.ledger.store_refunds import lines_of
from tools.orders.model import Item, Order, local_day
from tools.text import words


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
    def goods(self) -> dict[str, Goods]:
        return {
            i.id: Goods(i.label, (i.sku,), (*i.tags, *self.shop.tags_for(i.name, i.sku)))
            for i in self.order.items
        }

    @cached_property
    def windows(self) -> dict[str, Rule]:
        """The return window of each line of the order."""
        rules, is_tag = self.policy.rules, self.shop.is_tag
        names = {key: rules.product_rule(goods, is_tag) for key, goods in self.goods.items()}
        made = {name: _window(self, name) for name in set(names.values())}
        return {key: made[name] for key, name in names.items()}

    def rules_for(self, keys: Iterable[str]) -> list[Rule]:
        """At least one. They name their items if any item of the order has a rule of its own."""
        covered: dict[Rule, list[str]] = {}
        for key in keys:
            if key in self.windows:
                covered.setdefault(self.windows[key], []).append(self.goods[key].name)
        named = any(rule.product_rule for rule in self.windows.values())
        rules = [replace(rule, items=(*items,) if named else ()) for rule, items in covered.items()]
        return rules or [_window(self, "")]

    def under(self, quote: Quote, rules: Sequence[Rule], *, cited: bool = False) -> Quote:
        """With its rules and the policy's words. With `cited`, the card shows their passages."""
        conditions, is_cut = self.policy.conditions([rule.passage for rule in rules if cited])
        quote = replace(quote, rule=rules[0], other_rules=tuple(rules[1:]))
        return replace(quote, conditions=conditions, conditions_cut=is_cut)

    def send_back(self, keys: Iterable[str]) -> str:
        """The instructions for these lines, each with its items where they differ."""
        told: dict[str, list[str]] = {}
        for rule in self.rules_for(keys):
            words = self.policy.rules.terms(rule.product_rule).send_back
            told.setdefault(words, []).extend(rule.items)
        if len(told) == 1:
            return next(iter(told))
        return "".join(f"\n• {', '.join(items)}: {words}" for words, items in told.items() if words)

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
                return replace(self.refuse("already_pending"), request_id=each.id)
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
        whole, quantities, request = self.balance.whole, quantities or self.quantities, None
        if reason in ("already_pending", "already_refunded"):
            request = self._in_the_way(list(quantities)) or self._in_the_way(None)
        partial = len(quantities) < len(whole) or reason == "final_sale"
        return Refusal(
            reason=reason,
            order=self.order.number,
            kind=self.ask.kind,
            rule=rule or self.rules_for(quantities)[0],
            items=tuple(whole[key].name for key in quantities if key in whole) if partial else (),
            request_id=request.id if request else "",
            exception_possible=reason in ("too_old", "final_sale"),
            currency=self.order.currency,
            as_of=self.order.as_of,
        )

    def _in_the_way(self, keys: list[str] | None) -> Request | None:
        """The entry that holds these lines; one that is undecided comes first."""
        whole = self.balance.whole
        holding = [
            request
            for request in self.balance.standing
            if (request.lines or request.amount)
            and (not keys or any(line.id in keys for line in lines_of(request.held_lines, whole)))
        ]
        return max(holding, key=lambda r: (r.status == "pending", r.status != "paid"), default=None)

    def _taken(self, keys: list[str] | None) -> RefusalReason:
        # "Refunded" is said only of money that has moved.
        request = self._in_the_way(keys)
        if request and request.status != "paid":
            return "already_pending"
        is_swapped = (request and request.new_items) or (not keys and self.balance.swapped_in)
        return "already_swapped" if is_swapped else "already_refunded"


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


def _window(case: Case, product_rule: str) -> Rule:
    order, policy, now, timezone = case.order, case.policy, case.now, case.timezone
    country = order.address.country if order.address else ""
    rules = policy.rules.terms(product_rule, country)
    rule = Rule(
        source=policy.source,
        passage=policy.on_window(product_rule, country),
        product_rule=product_rule,
        window_days=rules.window_days,
        window_from=rules.window_from,
        refund_shipping=policy.rules.refund_shipping,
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
    balance, ask, quantities, policy = case.balance, case.ask, case.quantities, case.policy
    items = [item for item in balance.order.items if item.id in quantities]
    terms = {item.id: policy.rules.final_sale_terms(case.goods[item.id]) for item in items}
    late = {item.id for item in items if case.windows[item.id].too_old}
    against = late | {key for key in terms if terms[key]}
    recalled = {item.id for item in items if case.shop.recall_for(item.name, item.sku)}
    fault = None if ask.claim == "lost" else ask.claim
    barred = {key: n for key, n in quantities.items() if key in against - recalled and not fault}
    allowed = {key: count for key, count in quantities.items() if key not in barred}

    def cited(keys: Collection[str]) -> list[Rule]:
        """The windows of these lines. Where some are on final sale, the first says so."""
        rule, *others = case.rules_for(keys)
        final = [key for key in keys if terms[key]]
        if final and not rule.too_old:
            rule = replace(rule, passage=policy.on_final_sale([t for k in final for t in terms[k]]))
        return [replace(rule, final_sale=tuple(case.goods[key].name for key in final)), *others]

    if barred and (ask.lines is not None or not allowed):
        too_old = {key: count for key, count in barred.items() if key in late}
        rule, *others = cited(too_old or barred)
        refusal = case.refuse("too_old" if too_old else "final_sale", rule, too_old or barred)
        return replace(refusal, other_rules=tuple(others) if too_old else ())

    faulty = fault or ("recalled" if recalled else None)
    refund_shipping = policy.rules.refund_shipping
    shipping = faulty if refund_shipping == "faulty" else balance.is_everything(allowed)
    rules = cited(allowed)
    quote = replace(
        balance.price(ask.kind, allowed, shipping=bool(refund_shipping and shipping)),
        claim=ask.claim,
        exception=faulty if against & set(allowed) else None,
        unchecked=_unchecked(policy, rules),
        send_back=case.send_back(allowed),
        recalled=recalled >= allowed.keys(),
        left_out=tuple(balance.whole[key].name for key in barred),
    )
    if rules[0].items and (expired := [key for key in barred if key in late]):
        rules += case.rules_for(expired)
    return case.under(quote, rules, cited=True)


def _unchecked(policy: Policy, rules: Sequence[Rule]) -> Unchecked | None:
    if any(rule.window_days is None for rule in rules):
        return policy.unchecked
    return None if all(rule.start for rule in rules) else "no_delivery_date"
