"""What a customer is told before a request is sent: its summary, or why it is refused."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from agent.wording import Voice
from tools.ledger.quote import Call, Line, Quote, Refusal, Rule
from tools.ledger.request import Request
from tools.text import label, one_line


def describe_quote(voice: Voice, quote: Quote) -> str:
    if quote.kind == "exchange":  # the policy's sentence on the window is about refunds
        rule, *others = (replace(each, passage="") for each in quote.rules)
        quote = replace(quote, rule=rule, other_rules=tuple(others))
    ruling = _ruling(voice, quote) if quote.kind in ("return", "exchange") else ""
    return paragraphs(describe_sum(voice, quote), ruling)


def describe_sum(voice: Voice, quote: Quote) -> str:
    if quote.refunds_lines and (quote.amount or not quote.changes_order):
        return _describe_refunded_lines(voice, quote)
    openings = {"replacement": "quote_again", "adjustment": "quote_adjustment_request"}
    opening = openings.get(quote.kind, f"quote_{quote.kind}")
    lines = [voice(opening, order=quote.order), *describe_items(voice, quote)]
    if quote.charge:
        lines.append(describe_charge(voice, "quote_charge", quote))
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


def describe_charge(voice: Voice, key: str, quote: Quote) -> str:
    """Tax comes on top only where the order had it added to its prices."""
    tax = voice("plus_tax") if quote.tax else ""
    return voice(key, amount=voice.money(quote.charge, quote.currency), tax=tax)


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
        ("quote_adjustment" if quote.adjustment < 0 else "quote_fees", quote.adjustment),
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


def describe_refusal(voice: Voice, refusal: Refusal, in_the_way: Request | None) -> str:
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
    return paragraphs(
        words,
        voice("exception_possible") if refusal.exception_possible else "",
        describe_age(voice, refusal.as_of) if refusal.reason == "unpaid" else "",
    )


def describe_call(call: Call) -> str:
    lines = [f"**{call.title}**"]
    for name, value in call.arguments.items():
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        lines.append(quoted(one_line(f"{label(name)}: {text}")))
    return "\n".join(lines)


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in _inert(text).splitlines() if line.strip())


def _inert(typed: object) -> str:
    """So that no words can hide a link."""
    return str(typed).replace("](", "] (")


def _ruling(voice: Voice, quote: Quote) -> str:
    rule = quote.rule
    windows = "\n".join(_window_of_items(voice, each) for each in quote.rules if each.items)
    if quote.exception:
        key = "exception_recalled" if quote.exception == "recalled" else "exception"
        return paragraphs(windows, voice(key))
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


def describe_age(voice: Voice, as_of: datetime | None) -> str:
    return voice("as_of", as_of=voice.day(as_of), age=voice.ago(as_of)) if as_of else ""


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
