"""Every statement about an order or its money: templates filled from the order and the ledger."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from agent.wording import Voice
from tools.orders.model import Order, Parcel
from tools.refunds.model import Call, Line, Quote, Refund, Refusal, Rule, Step
from tools.text import label, one_line

_ITEMS_LISTED = 3
_STANDING = {
    "manager": "refund_pending",
    "goods": "refund_goods",
    "staff_action": "refund_staff_payment",
    "staff_payment": "refund_staff_payment",
    "payout": "refund_paying",
    "service": "refund_paying",
    "retry": "refund_failed",
}
_AS_CREDIT = {
    "refund_goods": "credit_goods",
    "refund_goods_recalled": "credit_approved",
    "refund_staff_payment": "credit_approved",
    "refund_paying": "credit_approved",
    "refund_failed": "credit_failed",
    "refund_paid": "credit_given",
}


def describe_quote(voice: Voice, quote: Quote) -> str:
    if quote.kind == "exchange":  # the policy's sentence on the window is about refunds
        rule, *others = (replace(each, passage="") for each in quote.rules)
        quote = replace(quote, rule=rule, other_rules=tuple(others))
    ruling = _ruling(voice, quote) if quote.kind in ("return", "exchange") else ""
    return _paragraphs(describe_sum(voice, quote), ruling)


def describe_sum(voice: Voice, quote: Quote) -> str:
    if quote.refunds_lines and (quote.amount or not quote.changes_order):
        return _describe_refunded_lines(voice, quote)
    openings = {"replacement": "quote_again", "adjustment": "quote_adjustment_request"}
    opening = openings.get(quote.kind, f"quote_{quote.kind}")
    lines = [voice(opening, order=quote.order), *describe_items(voice, quote)]
    if quote.charge:
        lines.append(voice("quote_charge", amount=voice.money(quote.charge, quote.currency)))
    elif quote.amount:
        lines.append(_total(voice, quote, "quote_back"))
    elif quote.new_items:
        lines.append(voice("quote_even"))
    return "\n".join(lines)


def describe_items(voice: Voice, quote: Quote) -> list[str]:
    """What it is about: the items, what they become, or the new address."""
    if quote.address:
        old = [voice("quote_old_address", address=_inert(quote.old_address))]
        new = voice("quote_new_address", address=_inert(quote.address))
        return [*(old if quote.old_address else []), new]
    if quote.kind == "replacement" or not quote.new_items:
        return [describe_line(line) for line in quote.lines]
    return [
        voice("quote_swap", quantity=new.quantity, old=quote.name_of(new.line), new=new.name)
        for new in quote.new_items
    ]


def describe_together(voice: Voice, quotes: Sequence[Quote]) -> str:
    """The sums of several summaries; "" if there is nothing to add up."""
    paying = [quote for quote in quotes if quote.certain or quote.charge]
    if len(paying) < 2 or len({quote.currency for quote in paying}) > 1:
        return ""
    money = partial(voice.money, currency=paying[0].currency)
    back, owed = sum(q.certain for q in paying), sum(q.charge for q in paying)
    if back and owed:
        return voice("quote_together_both", back=money(back), owed=money(owed))
    return voice("quote_together_owed" if owed else "quote_together", amount=money(back or owed))


def _describe_refunded_lines(voice: Voice, quote: Quote) -> str:
    parts = [(f"{line.quantity} × {line.name}", line.price) for line in quote.lines]
    extras = (
        ("quote_discount", -quote.discount),
        ("quote_tax", quote.tax),
        ("quote_shipping", quote.shipping),
        ("quote_adjustment", quote.adjustment),
    )
    parts += [(voice(key), amount) for key, amount in extras if amount]
    if not quote.amount:
        return voice("quote_cancel_unpaid", order=quote.order)
    sums = [
        voice("quote_sold_out" if quote.sold_out else f"quote_{quote.kind}", order=quote.order),
        *(f"• {name}: {voice.money(amount, quote.currency)}" for name, amount in parts),
        _total(voice, quote),
    ]
    if quote.left_out:
        sums.append(voice("quote_left_out", items=", ".join(quote.left_out)))
    return "\n".join(sums)


def _total(voice: Voice, quote: Quote, key: str = "quote_total") -> str:
    money = partial(voice.money, currency=quote.currency)
    total = voice(key, amount=money(quote.certain))
    total += f"\n{voice('quote_credit' if quote.to_credit else 'quote_method')}"
    if not quote.in_doubt:
        return total
    doubt = voice("quote_in_doubt", shown=money(quote.store_unclear), amount=money(quote.amount))
    return f"{total}\n{doubt}"


def describe_line(line: Line) -> str:
    return f"• {line.quantity} × {line.name}"


def describe_refusal(voice: Voice, refusal: Refusal, in_the_way: Refund | None) -> str:
    rule, key = refusal.rule, str(refusal.reason)
    if in_the_way and in_the_way.status in ("approved", "failed"):
        key = "already_underway" if in_the_way.changes_order else "already_approved"
    elif key == "shipped" and refusal.kind != "cancel":
        key = "too_late"
    elif key == "not_shipped" and refusal.kind != "return":
        key = "too_early"
    elif key == "unpaid" and refusal.kind in ("exchange", "replacement"):
        key = "unpaid_goods"
    words = voice(
        key,
        order=refusal.order,
        items=", ".join(refusal.items or rule.final_sale),
        amount=voice.money(refusal.most, refusal.currency) if refusal.most else "",
        days=rule.window_days,
        last_day=voice.day(rule.last_day) if rule.last_day else "",
    )
    if key == "too_old" and rule.items:
        windows = (_window_of_items(voice, each) for each in (rule, *refusal.other_rules))
        words = "\n".join([voice("too_old_items", order=refusal.order), *windows])
    elif key in ("too_old", "final_sale"):
        words += _cite(rule)
    return _paragraphs(
        words,
        voice("exception_possible") if refusal.exception_possible else "",
        describe_age(voice, refusal.as_of) if refusal.reason == "unpaid" else "",
    )


def describe_order(
    voice: Voice, order: Order, refunds: Sequence[Refund], *, with_skus: bool = False
) -> str:
    state, lines = _state(order), [_headline(voice, order)]
    if order.delivered_at and not any(parcel.delivered_at for parcel in order.parcels):
        lines.append(voice("order_arrived", day=voice.day(order.delivered_at)))
    if state == "unknown" and order.status:
        lines.append(voice("order_store_status", status=order.status))
    lines += [
        voice("parcel", number=number, details=_parcel(voice, parcel))
        for number, parcel in enumerate(order.parcels, start=1)
    ]
    if state in ("shipped", "partly_shipped") and not any(p.tracking for p in order.parcels):
        lines.append(voice("no_tracking"))
    standing = [describe_refund(voice, r) for r in refunds if r.order == order.number and r.stands]
    return _paragraphs("\n".join(lines), _contents(voice, order, with_skus), *standing)


def list_order(voice: Voice, order: Order) -> str:
    """One line of a list to pick from."""
    items = ", ".join(item.label for item in order.items[:_ITEMS_LISTED])
    return f"• {_headline(voice, order)} {items}{'…' * (len(order.items) > _ITEMS_LISTED)}"


def describe_refund(voice: Voice, refund: Refund) -> str:
    """How a request stands now."""
    if refund.call:
        return _describe_called(voice, refund, refund.call)
    if (last := refund.steps[-1]).kind == "lapsed" and not refund.is_done:
        key = "lapsed_shipped" if last.note == "shipped" else "refund_lapsed"
        is_plain = key == "refund_lapsed" and refund.changes_order
        return voice("change_lapsed" if is_plain else key, order=refund.order)
    if refund.is_done or (refund.changes_order and refund.stands):
        words = _describe_change(voice, refund)
    elif not refund.amount and refund.stands:  # the cancellation of an order that was never paid
        return voice(f"cancel_unpaid_{refund.status}", order=refund.order)
    else:
        words = _describe_money(voice, refund)
    if refund.kind == "cancel" and refund.status != "pending" and refund.stands:
        words = f"{voice('cancellation_approved', order=refund.order)} {words}"
    note = f"{voice('manager_note')}\n{quoted(refund.note)}" if refund.note else ""
    return _paragraphs(words, note, voice("refund_practice") if refund.practice else "")


def describe_call(call: Call) -> str:
    lines = [f"**{call.title}**"]
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(quoted(one_line(f"{label(name)}: {text}")))
    return "\n".join(lines)


def _describe_called(voice: Voice, request: Refund, call: Call) -> str:
    words = voice(f"tool_{request.outward_status}_news", tool=call.title)
    result = quoted(done.note) if (done := request.last("done")) else ""
    note = f"{voice('manager_note')}\n{quoted(request.note)}" if request.note else ""
    return _paragraphs(words, result, note)


def _describe_change(voice: Voice, refund: Refund) -> str:
    states = {"manager": "pending", "goods": "goods", "retry": "failed"}
    state = "done" if refund.is_done else states.get(refund.waiting_for or "", "approved")
    state += "_recalled" * (state == "goods" and refund.recalled)
    request, money = voice(f"request_{refund.kind}"), partial(voice.money, currency=refund.currency)
    lines = [
        voice(f"change_{state}", order=refund.order, request=request, send_back=refund.send_back),
        *describe_items(voice, refund),
    ]
    if refund.charge and state != "pending":
        lines.append(voice("change_charge", amount=money(refund.charge)))
    elif refund.requested and (ending := refund.steps[-1].kind) in ("denied", "lapsed"):
        lines.append(voice(f"change_refund_{ending}", amount=money(refund.requested)))
    elif refund.amount and refund.is_done:
        lines.append(_describe_money(voice, refund))
    elif refund.amount and state != "pending":
        key = "change_credit" if refund.to_credit else "change_refund"
        lines.append(voice(key, amount=money(refund.amount)) + _if_lowered(voice, refund))
    return "\n".join(lines)


def _describe_money(voice: Voice, refund: Refund) -> str:
    key = _STANDING[refund.waiting_for] if refund.waiting_for else f"refund_{refund.status}"
    if key == "refund_goods" and refund.recalled:
        key = "refund_goods_recalled"
    if key == "refund_denied" and refund.last("approved"):
        key = "called_off"
    if refund.to_credit:
        key = _AS_CREDIT.get(key, key)
    amount = voice.money(refund.amount, refund.currency)
    words = voice(key, order=refund.order, amount=amount, send_back=refund.send_back)
    return words + _if_lowered(voice, refund)


def _if_lowered(voice: Voice, refund: Refund) -> str:
    if refund.status == "pending" or not refund.stands or refund.amount >= refund.requested:
        return ""
    return " " + voice("refund_lower", requested=voice.money(refund.requested, refund.currency))


def describe_news(voice: Voice, refund: Refund, steps: Sequence[Step]) -> str:
    """What the customer should hear of these latest steps; "" if nothing."""
    kinds = [step.kind for step in steps]
    if "reversed" in kinds:
        return _paragraphs(voice("refund_reversed"), describe_refund(voice, refund))
    if not {"denied", "lapsed", "approved", "received", "waived", "manual", "done", "paid"} & {
        *kinds
    }:
        first_failure = "failed" in kinds and refund.attempt == 1
        return describe_refund(voice, refund) if first_failure else ""
    goods = [voice(f"refund_{kind}") for kind in kinds if kind in ("received", "waived")]
    return " ".join([*goods, describe_refund(voice, refund)])


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in _inert(text).splitlines() if line.strip())


def _inert(typed: object) -> str:
    """So that no words can hide a link."""
    return str(typed).replace("](", "] (")


def _state(order: Order) -> str:
    return "cancelled" if order.cancelled else order.fulfilment


def _headline(voice: Voice, order: Order) -> str:
    return voice(f"order_{_state(order)}", order=order.number, placed=voice.day(order.placed_at))


def _contents(voice: Voice, order: Order, with_skus: bool) -> str:
    """The items are numbered, which is also how a model names them."""
    money = partial(voice.money, currency=order.currency)
    lines = [
        voice(
            "order_item", number=n, quantity=item.quantity, item=item.label, price=money(item.price)
        )
        + (f", code {item.sku}" if with_skus and item.sku else "")
        for n, item in enumerate(order.items, start=1)
    ]
    extras = {
        "quote_discount": -order.discount,
        "quote_tax": 0 if order.taxes_included else order.tax,
        "quote_shipping": order.shipping,
    }
    lines += [f"{voice(key)}: {money(amount)}" for key, amount in extras.items() if amount]
    lines.append(voice("order_total" if order.paid else "order_unpaid", amount=money(order.total)))
    if order.refunded:
        lines.append(voice("order_store_refunded", amount=money(order.refunded)))
    return "\n".join(lines)


def _ruling(voice: Voice, quote: Quote) -> str:
    rule = quote.rule
    windows = "\n".join(_window_of_items(voice, each) for each in quote.rules if each.items)
    if quote.exception:
        key = "exception_recalled" if quote.exception == "recalled" else "exception"
        return _paragraphs(windows, voice(key))
    if windows:
        return windows
    if quote.unchecked or rule.last_day is None:
        return voice("unchecked") + _cite(rule)
    last_day = voice.day(rule.last_day)
    return voice("within_window", days=rule.window_days, last_day=last_day) + _cite(rule)


def _window_of_items(voice: Voice, rule: Rule) -> str:
    items = ", ".join(rule.items)
    if rule.last_day is None:
        return f"{items}: {voice('unchecked')}{_cite(rule)}"
    key = "items_too_old" if rule.too_old else "items_within_window"
    last_day = voice.day(rule.last_day)
    return voice(key, items=items, days=rule.window_days, last_day=last_day) + _cite(rule)


def _cite(rule: Rule) -> str:
    return f"\n{quoted(rule.passage)}" if rule.passage else ""


def _parcel(voice: Voice, parcel: Parcel) -> str:
    status = parcel.status.replace("_", " ").lower()
    if parcel.delivered_at:
        status = voice("delivered_on", day=voice.day(parcel.delivered_at))
    carried = f"{parcel.carrier} {parcel.tracking}".strip()
    return ", ".join(filter(None, [carried, status, parcel.url]))


def describe_age(voice: Voice, as_of: datetime | None) -> str:
    return voice("as_of", as_of=voice.day(as_of), age=voice.ago(as_of)) if as_of else ""


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
