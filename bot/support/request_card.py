"""The card on which managers decide a request, drawn from its ledger entry alone."""

from collections.abc import Iterator
from datetime import UTC, datetime

from babel.dates import format_timedelta

from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.intake import is_direct
from bot.slack.workspace import Workspace
from bot.support.call_card import call_block, call_state
from bot.support.change_card import change_blocks, change_warnings, shipment_block, staff_steps
from kb.library import Library
from kb.money import format_money
from kb.sentences import clip
from tools.actions.registry import ACTIONS
from tools.ledger.quote import Rule
from tools.ledger.request import BY_HAND, Request, Step
from tools.text import without_contact_details, without_email

REQUEST_ACTION = "refund"
_PROOFS = {
    "profile": "The order's e-mail address is on their Slack profile",
    "code": "They entered a code mailed to the order's e-mail address",
    "email": "They gave the order's e-mail address",
    "name_and_postcode": "They gave the order's name and postcode",
    "practice": "It is their practice order",
}
_UNCHECKED = {
    "no_policy": "the shop has no returns policy document",
    "no_rules": "the policy has no `returns` rules",
    "invalid_rules": "the policy's `returns` rules cannot be read",
    "no_window": "the policy's rules give no return window",
    "no_delivery_date": "the window runs from delivery, and the order has no delivery date",
    "shipping_unknown": "the order does not say whether it has shipped",
}
_EXCEPTIONS = {
    "damaged": "reported damaged",
    "wrong": "reported as the wrong item",
    "recalled": "recalled",
}
_STEPS = {
    "renewed": ":arrows_counterclockwise: The order changed, so the figures were renewed",
    "lapsed": ":no_entry_sign: {lapsed}, so this was closed",
    "withdrawn": ":leftwards_arrow_with_hook: Withdrawn by the customer",
    "denied": ":x: Denied by {by}",
    "approved": ":white_check_mark: Approved by {by}{sum}",
    "received": ":package: Item received, says {by}",
    "waived": ":package: No return needed, says {by}",
    "manual": "No payment service can pay this order",
    "submitted": ":hourglass: Sent to the payment service",
    "done": ":ballot_box_with_check: {done}",
    "paid": ":moneybag: {paid}",
    "failed": ":warning: The payout failed",
    "retried": "Retried by {by}",
    "reversed": ":rotating_light: The payment service took that back: the customer is not paid",
    "matched": ":mag: The store's sum is Deskhand's earlier refund, says {by}",
    "separate": ":mag: The store made a separate refund, says {by}",
    "held": ":warning: Put on hold",
    "released": "No longer on hold",
}
# In place of those, for a step that came before the order was changed, or after.
_STEPS_BEFORE = {
    "failed": ":warning: The change could not be made",
    "manual": "Deskhand cannot change this order",
}
_STEPS_AFTER = {"denied": ":x: The refund was denied by {by}. The change stands"}
_CALL_STEPS = {"failed": ":warning: The tool did not finish"}
_UNNAMED = ("return", "cancel", "custom")  # in the list of earlier requests
_LAPSES = {"shipped": "The order has shipped", "cancelled": "The order was cancelled"}
_NEXT = {
    "goods": "Waiting for the item to come back.",
    "staff_payment": "*No money has moved.* Pay it back the way that it came, then mark it.",
    "payout": "Paying…",
    "service": "Waiting for the payment service to confirm.",
}
_MARK_DONE = ("Mark as done", "mark_done")
_BUTTONS = {
    "manager": (("Approve", "approve"), ("Deny", "deny"), ("Lower amount…", "lower")),
    "goods": (
        ("Item received", "receive"),
        ("No return needed", "waive"),
        ("Call off", "call_off"),
    ),
    "staff_action": (_MARK_DONE, ("Call off", "call_off")),
    "staff_payment": (("Mark as paid", "mark_paid"),),
    "retry": (("Retry", "retry"), ("Mark as paid", "mark_paid"), ("Call off", "call_off")),
}
_STYLES = {"approve": "primary", "deny": "danger", "receive": "primary", "retry": "primary"}


def request_title(request: Request) -> str:
    if request.call:
        return f"Request: {request.call.title}"
    practice = "Practice: " if request.practice else ""
    kind = "Refund" if request.is_money_instead else ACTIONS[request.kind].title
    title = f"{practice}{kind} request for {request.order}"
    if request.charge:
        return f"{title}: they owe {_money(request, request.charge)}"
    if not request.requested:
        return title if request.changes_order else f"{title}: nothing to refund"
    return f"{title}: {_money(request, request.requested)}{' as store credit' * request.to_credit}"


def request_card(workspace: Workspace, request: Request, library: Library) -> list[Json]:
    facts = [
        ("Customer", f"<@{request.user}>" if request.user else "Erased"),
        ("Conversation", _conversation(workspace, request)),
        ("Ownership", _ownership(request)),
        ("Earlier requests", _earlier(request)),
    ]
    card = [blocks.header(request_title(request))]
    if request.call:
        card += [call_block(request.call), blocks.fields(facts)]
    else:
        card += [*_subject(request, library), blocks.fields(facts)]
        card += [*blocks.mrkdwn_sections("\n".join(_rules(request))), *_conditions(request)]
    if request.photos:
        card.append(blocks.section(_photos(request)))
    card.append(blocks.context(" · ".join(_provenance(request))))
    history = [line for step in request.steps[-8:] for line in _step(request, step)]
    if lines := [*history, *_next(request)]:
        card += blocks.mrkdwn_sections("\n".join(lines))
    if _is_for_staff_to_do(request) and not (request.is_held or request.call):
        card += staff_steps(request)
    return card + request_buttons(request)


def _subject(request: Request, library: Library) -> list[Json]:
    masked = without_contact_details(request.reason, library.publishes)
    # On one line, so that no part of it can pass for the card's own words.
    reason = " / ".join(filter(None, masked.splitlines()))
    return [
        *(blocks.section(warning) for warning in _warnings(request)),
        *(
            blocks.mrkdwn_sections(_sum(request))
            if request.refunds_lines
            else change_blocks(request)
        ),
        *([shipment_block(request, request.shipment)] if request.shipment else []),
        blocks.plain_section(f"Reason: {reason or 'none given'}"),
    ]


def _is_for_staff_to_do(request: Request) -> bool:
    return request.changes_order and not request.is_done and request.waiting_for in BY_HAND


def request_buttons(request: Request) -> list[Json]:
    value = f"{request.id} {request.version}"
    return blocks.actions(
        [
            blocks.button(label, f"{REQUEST_ACTION}:{action}", value, _STYLES.get(action, ""))
            for label, action in _buttons(request)
        ]
    )


def _buttons(request: Request) -> list[tuple[str, str]]:
    buttons = list(_BUTTONS.get(request.waiting_for or "", ()))
    if request.status == "pending" and request.in_doubt:
        buttons = [("Same refund", "matched"), ("Separate refund", "separate"), ("Deny", "deny")]
        if request.certain:
            buttons.append((f"Approve {_money(request, request.certain)}", "approve"))
    if request.is_held and request.waiting_for == "staff_payment":
        buttons.append(("Call off", "call_off"))
    if not request.amount or _is_for_staff_to_do(request):
        mark = _MARK_DONE if request.changes_order else ("Mark as cancelled", "mark_paid")
        buttons = [mark if b[1] == "mark_paid" else b for b in buttons if b[1] != "lower"]
    if request.call:
        buttons = [button for button in buttons if button[1] != "retry"]
    if request.with_staff and request.with_staff.amount:
        buttons.append(("Staff had already paid", "already_paid"))
    return buttons


def _next(request: Request) -> Iterator[str]:
    if request.with_staff and request.with_staff.amount:
        yield (
            f":warning: *Do not pay the {_money(request, request.with_staff.amount)} approved "
            "earlier.* If staff already have, in the store or outside it, record that here."
        )
    if request.with_staff and request.changes_order and not request.is_done:
        yield ":warning: *Do not make the change* that was approved earlier."
    if request.call:
        yield from filter(None, [call_state(request)])
    elif request.is_held:
        yield "*Do not pay it yet:* it may have been refunded."
    elif request.waiting_for == "staff_payment" and not request.amount:
        yield "*Cancel the order in your store*, and release any payment that is authorised."
    elif request.to_credit and request.waiting_for in BY_HAND and not _is_for_staff_to_do(request):
        yield f"Give *{_money(request, request.amount)} of store credit*, not money, then mark it."
    elif request.waiting_for == "retry" and request.is_done and request.charge:
        yield f"The change is made. *Only the {_money(request, request.charge)} invoice is left.*"
    elif request.waiting_for == "retry" and request.is_done:
        yield f"The change is made. *Only the {_money(request, request.amount)} is still to pay.*"
    elif request.waiting_for == "payout" and request.changes_order and not request.is_done:
        yield f"Changing it in {request.service}…"
    elif request.waiting_for == "goods" and request.recalled:
        yield "*It is recalled.* Unless its notice asks for it back, choose No return needed."
    elif request.waiting_for in _NEXT:
        yield _NEXT[request.waiting_for]


def _money(request: Request, minor: int) -> str:
    return format_money(minor, request.currency)


def _warnings(request: Request) -> Iterator[str]:
    if request.status == "pending" and request.in_doubt:
        yield (
            f":warning: *Look in the store first.* It shows "
            f"{_money(request, request.store_unclear)} refunded, which may be the same money as "
            "Deskhand's earlier refund of this order, or a separate refund. If it is separate, "
            f"only {_money(request, request.certain)} is owed, so no more can be approved until "
            "you say which."
        )
    if request.exception:
        why = _EXCEPTIONS[request.exception]
        yield f":warning: *Exception:* it is {why}. Otherwise the rules would refuse it."
    if request.unchecked:
        yield f":warning: *Unchecked:* {_UNCHECKED[request.unchecked]}. Please judge it yourself."
    if _must_be_stopped(request):
        verb = "Stop" if request.kind == "cancel" else "Hold"
        yield f":warning: *{verb} the shipment* in your store: Deskhand reads only an export of it."
    yield from change_warnings(request)


def _must_be_stopped(request: Request) -> bool:
    is_open = request.stands and request.waiting_for and not request.is_done
    return bool(ACTIONS[request.kind].before_shipping and request.as_of and is_open)


def has_warning(request: Request) -> bool:
    if request.call:
        return request.status == "failed"
    return bool(request.with_staff or request.is_held or any(_warnings(request)))


def _sum(request: Request) -> str:
    parts = [(f"{line.quantity} × {escape(line.name)}", line.price) for line in request.lines[:100]]
    extras = (
        ("Other items", sum(line.price for line in request.lines[100:])),
        ("Discount", -request.discount),
        ("Tax", request.tax),
        ("Shipping", request.shipping),
        ("Already refunded or unpaid", min(request.adjustment, 0)),
        ("Fees or swapped items", max(request.adjustment, 0)),
    )
    parts += [(name, amount) for name, amount in extras if amount]
    lines = [f"• {name}: {_money(request, amount)}" for name, amount in parts]
    total = f"*Total: {_money(request, request.requested)}*"
    return "\n".join([*lines, f"{total} of {_money(request, request.order_total)} on the order"])


def _rules(request: Request) -> Iterator[str]:
    rule = request.rule
    if ACTIONS[request.kind].before_shipping:
        changed = "cancelled" if request.kind == "cancel" else "changed"
        yield f"*Rule:* an order can be {changed} until it ships."
        return
    if request.kind not in ("return", "exchange"):
        age = (
            ""
            if rule.age_days is None
            else f" This is day {rule.age_days} from {rule.window_from}."
        )
        yield f"*Rule:* Deskhand checks none for this. Judge it by your own policies.{age}"
        return
    yield from (_applied(each, request.left_out) for each in request.rules)
    if request.waiting_for == "manager" and not (request.send_back or request.is_done):
        yield "Approve does not wait for the goods to come back."


def _applied(rule: Rule, left_out: tuple[str, ...]) -> str:
    applied = "none applied"
    if rule.window_days is not None:
        applied = f"{rule.window_days} days from {rule.window_from}"
        applied += f" for “{escape(rule.product_rule)}”" if rule.product_rule else ""
        applied += f"; this is day {rule.age_days}" if rule.age_days is not None else ""
    if rule.items and set(rule.items) <= set(left_out):
        applied += ", so it is left out"
    if rule.final_sale:
        applied += f"; final sale: {escape(', '.join(rule.final_sale))}"
    source = f" ({escape(rule.source)})" if rule.source else ""
    items = f" for {escape(clip(', '.join(rule.items), 300))}" if rule.items else ""
    return f"*Rule{items}:* {applied}{source}{_quote(rule.passage)}"


def _conditions(request: Request) -> Iterator[Json]:
    """Shown for as long as someone has yet to judge the request or the goods."""
    if request.conditions and request.waiting_for in ("manager", "goods") and not request.recalled:
        quoted = _quote("\n".join(request.conditions))
        yield from blocks.mrkdwn_sections(f"*For you to check:*{quoted}")
        if request.conditions_cut:
            yield blocks.context(f"The policy goes on: read {escape(request.rule.source)}.")


def _ownership(request: Request) -> str:
    words = _PROOFS.get(request.proof, "Proved")
    return words.replace("order's", "account's") if request.call else words


def _conversation(workspace: Workspace, request: Request) -> str:
    channel = request.origin.get("channel", "")
    if not channel or is_direct(channel):
        return "A direct message" if channel else "Erased"
    return f"<{workspace.link(channel, request.origin['thread_ts'])}|Open the thread>"


def _earlier(request: Request) -> str:
    listed = []
    for other in request.earlier:
        kind = "" if other.kind in _UNNAMED else ACTIONS[other.kind].title.lower()
        has_sum = other.amount or other.kind in ("return", "cancel")
        amount = format_money(other.amount, other.currency) if has_sum else ""
        status = "done" if other.status == "paid" and not other.amount else other.status
        listed.append(f"{escape(other.order)}: {', '.join(filter(None, (kind, amount, status)))}")
    return "\n".join(listed) or "None"


def _photos(request: Request) -> str:
    links = [
        f"<{escape(photo['link'])}|Photo {number}>"
        for number, photo in enumerate(request.photos, start=1)
        if photo.get("link") and not is_direct(request.origin.get("channel", ""))
    ]
    return f"*Photos:* {', '.join(links) or f'{len(request.photos)}, in the thread of this card'}"


def _provenance(request: Request) -> Iterator[str]:
    yield request.id
    yield f"asked {blocks.moment(request.created_at)}"
    if request.as_of:
        age = format_timedelta(datetime.now(UTC) - request.as_of, locale="en")
        yield f"from an order export of {blocks.moment(request.as_of)}, {age} old"


def _templates(request: Request, step: Step) -> dict[str, str]:
    if request.call:
        return _STEPS | _CALL_STEPS
    if any(earlier.kind == "done" for earlier in request.steps[: request.steps.index(step)]):
        return _STEPS | _STEPS_AFTER
    is_change = request.changes_order or not request.amount
    return _STEPS | _STEPS_BEFORE if is_change else _STEPS


def _step(request: Request, step: Step) -> Iterator[str]:
    if template := _templates(request, step).get(step.kind):
        by = f"<@{step.by}>"
        paid = f"Marked as paid by {by}" if step.by else f"Paid through {request.service.title()}"
        if not step.amount:
            paid = f"Marked as cancelled by {by}" if step.by else f"Cancelled in {request.service}"
        line = template.format(
            by=by,
            sum=f" for {_money(request, step.amount)}" if step.amount else "",
            paid=paid,
            done=f"Marked as done by {by}"
            if step.by
            else f"Done in {request.service or 'the store'}"
            if not request.call
            else "Done",
            lapsed=_LAPSES.get(step.note, "The order changed and nothing is owed"),
        )
        line += f" (`{escape(step.reference)}`)" if step.reference else ""
        note = "" if step.kind in ("lapsed", "renewed") else clip(step.note, 500)
        note = without_email(note) if request.call and not step.by else note
        yield f"{line}, {blocks.moment(step.at)}{_quote(note)}"


def _quote(text: str) -> str:
    return "".join(f"\n> {escape(line)}" for line in text.splitlines() if line.strip())
