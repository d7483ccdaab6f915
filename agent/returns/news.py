"""How a request stands, and what has just happened to it: templates filled from the ledger."""

from collections.abc import Sequence
from functools import partial

from agent.returns.statements import describe_charge, describe_items, paragraphs, quoted
from agent.wording import Voice
from tools.ledger.quote import Call
from tools.ledger.request import Request, Step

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


def describe_request(voice: Voice, request: Request) -> str:
    """How a request stands now."""
    if request.call:
        return _describe_called(voice, request, request.call)
    if (last := request.steps[-1]).kind == "lapsed" and not request.is_done:
        key = "lapsed_shipped" if last.note == "shipped" else "refund_lapsed"
        is_plain = key == "refund_lapsed" and request.changes_order
        return voice("change_lapsed" if is_plain else key, order=request.order)
    if request.is_done or (request.changes_order and request.stands):
        words = _describe_change(voice, request)
    elif not request.amount and request.stands:  # the cancellation of an order that was never paid
        return voice(f"cancel_unpaid_{request.status}", order=request.order)
    else:
        words = _describe_money(voice, request)
    if request.kind == "cancel" and request.status != "pending" and request.stands:
        words = f"{voice('cancellation_approved', order=request.order)} {words}"
    note = f"{voice('manager_note')}\n{quoted(request.note)}" if request.note else ""
    return paragraphs(words, note, voice("refund_practice") if request.practice else "")


def _describe_called(voice: Voice, request: Request, call: Call) -> str:
    words = voice(f"tool_{request.outward_status}_news", tool=call.title)
    result = quoted(done.note) if (done := request.last("done")) else ""
    note = f"{voice('manager_note')}\n{quoted(request.note)}" if request.note else ""
    return paragraphs(words, result, note)


def _describe_change(voice: Voice, entry: Request) -> str:
    states = {"manager": "pending", "goods": "goods", "retry": "failed"}
    state = "done" if entry.is_done else states.get(entry.waiting_for or "", "approved")
    state += "_recalled" * (state == "goods" and entry.recalled)
    request, money = voice(f"request_{entry.kind}"), partial(voice.money, currency=entry.currency)
    lines = [
        voice(f"change_{state}", order=entry.order, request=request, send_back=entry.send_back),
        *describe_items(voice, entry),
    ]
    if entry.charge and state != "pending":
        lines.append(describe_charge(voice, "change_charge", entry))
    elif entry.requested and (ending := entry.steps[-1].kind) in ("denied", "lapsed"):
        lines.append(voice(f"change_refund_{ending}", amount=money(entry.requested)))
    elif entry.amount and entry.is_done:
        lines.append(_describe_money(voice, entry))
    elif entry.amount and state != "pending":
        key = "change_credit" if entry.to_credit else "change_refund"
        lines.append(voice(key, amount=money(entry.amount)) + _if_lowered(voice, entry))
    return "\n".join(lines)


def _describe_money(voice: Voice, request: Request) -> str:
    key = _STANDING[request.waiting_for] if request.waiting_for else f"refund_{request.status}"
    if key == "refund_goods" and request.recalled:
        key = "refund_goods_recalled"
    if key == "refund_denied" and request.last("approved"):
        key = "called_off"
    if request.to_credit:
        key = _AS_CREDIT.get(key, key)
    amount = voice.money(request.amount, request.currency)
    words = voice(key, order=request.order, amount=amount, send_back=request.send_back)
    return words + _if_lowered(voice, request)


def _if_lowered(voice: Voice, request: Request) -> str:
    if request.status == "pending" or not request.stands or request.amount >= request.requested:
        return ""
    return " " + voice("refund_lower", requested=voice.money(request.requested, request.currency))


def describe_news(voice: Voice, request: Request, steps: Sequence[Step]) -> str:
    """What the customer should hear of these latest steps; "" if nothing."""
    kinds = [step.kind for step in steps]
    if "reversed" in kinds:
        return paragraphs(voice("refund_reversed"), describe_request(voice, request))
    if not {"denied", "lapsed", "approved", "received", "waived", "manual", "done", "paid"} & {
        *kinds
    }:
        first_failure = "failed" in kinds and request.attempt == 1
        return describe_request(voice, request) if first_failure else ""
    goods = [voice(f"refund_{kind}") for kind in kinds if kind in ("received", "waived")]
    return " ".join([*goods, describe_request(voice, request)])
