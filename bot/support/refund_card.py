"""The card on which managers decide a request, drawn from its ledger entry alone."""

from collections.abc import Iterator
from datetime import UTC, datetime

from babel.dates import format_timedelta

from agent.privacy import without_contact_details
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.intake import is_direct
from bot.slack.markup import escape
from bot.slack.workspace import Workspace
from bot.support.call_card import call_block, call_state
from bot.support.change_card import change_blocks, change_warnings, shipment_block, staff_steps
from kb.money import format_money
from tools.actions.registry import ACTIONS
from tools.refunds.model import BY_HAND, Refund, Rule, Step
from tools.wording import without_email

REFUND_ACTION = "refund"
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
    "held": ":warning: The latest export of this order cannot be read",
    "released": "The order can be read again",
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
    "staff_payment": "*No money has moved.* Pay it to the original payment method, then mark it.",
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


def refund_title(refund: Refund) -> str:
    if refund.call:
        return f"Request: {refund.call.title}"
    practice = "Practice: " if refund.practice else ""
    title = f"{practice}{ACTIONS[refund.kind].title} request for {refund.order}"
    if refund.charge:
        return f"{title}: they owe {_money(refund, refund.charge)}"
    if not refund.requested:
        return title if refund.changes_order else f"{title}: nothing to refund"
    return f"{title}: {_money(refund, refund.requested)}{' as store credit' * refund.to_credit}"


def refund_card(workspace: Workspace, refund: Refund) -> list[Json]:
    facts = [
        ("Customer", f"<@{refund.user}>" if refund.user else "Erased"),
        ("Conversation", _conversation(workspace, refund)),
        ("Ownership", _ownership(refund)),
        ("Earlier requests", _earlier(refund)),
    ]
    card = [blocks.header(refund_title(refund))]
    if refund.call:
        card += [call_block(refund.call), blocks.fields(facts)]
    else:
        card += [*_subject(refund), blocks.fields(facts)]
        card += [*blocks.mrkdwn_sections("\n".join(_rules(refund))), *_conditions(refund)]
    if refund.photos:
        card.append(blocks.section(_photos(refund)))
    card.append(blocks.context(" · ".join(_provenance(refund))))
    history = [line for step in refund.steps[-8:] for line in _step(refund, step)]
    if lines := [*history, *_next(refund)]:
        card += blocks.mrkdwn_sections("\n".join(lines))
    if _is_for_staff_to_do(refund) and not (refund.is_held or refund.call):
        card += staff_steps(refund)
    return card + refund_buttons(refund)


def _subject(refund: Refund) -> list[Json]:
    # On one line, so that no part of it can pass for the card's own words.
    reason = " / ".join(filter(None, without_contact_details(refund.reason).splitlines()))
    return [
        *(blocks.section(warning) for warning in _warnings(refund)),
        *(blocks.mrkdwn_sections(_sum(refund)) if refund.refunds_lines else change_blocks(refund)),
        *([shipment_block(refund, refund.shipment)] if refund.shipment else []),
        blocks.plain_section(f"Reason: {reason or 'none given'}"),
    ]


def _is_for_staff_to_do(refund: Refund) -> bool:
    return refund.changes_order and not refund.is_done and refund.waiting_for in BY_HAND


def refund_buttons(refund: Refund) -> list[Json]:
    value = f"{refund.id} {refund.version}"
    return blocks.actions(
        [
            blocks.button(label, f"{REFUND_ACTION}:{action}", value, _STYLES.get(action, ""))
            for label, action in _buttons(refund)
        ]
    )


def _buttons(refund: Refund) -> list[tuple[str, str]]:
    buttons = list(_BUTTONS.get(refund.waiting_for or "", ()))
    if refund.status == "pending" and refund.in_doubt:
        buttons = [("Same refund", "matched"), ("Separate refund", "separate"), ("Deny", "deny")]
        if refund.certain:
            buttons.append((f"Approve {_money(refund, refund.certain)}", "approve"))
    if not refund.amount or _is_for_staff_to_do(refund):
        mark = _MARK_DONE if refund.changes_order else ("Mark as cancelled", "mark_paid")
        buttons = [mark if b[1] == "mark_paid" else b for b in buttons if b[1] != "lower"]
    if refund.call:
        buttons = [button for button in buttons if button[1] != "retry"]
    if refund.with_staff and refund.with_staff.amount:
        buttons.append(("Staff had already paid", "already_paid"))
    return buttons


def _next(refund: Refund) -> Iterator[str]:
    if refund.with_staff and refund.with_staff.amount:
        yield (
            f":warning: *Do not pay the {_money(refund, refund.with_staff.amount)} approved "
            "earlier.* If staff already have, in the store or outside it, record that here."
        )
    if refund.with_staff and refund.changes_order and not refund.is_done:
        yield ":warning: *Do not make the change* that was approved earlier."
    if refund.call:
        yield from filter(None, [call_state(refund)])
    elif refund.is_held:
        yield "*Do not pay it yet:* it may have been refunded. An admin must mend the export."
    elif refund.waiting_for == "staff_payment" and not refund.amount:
        yield "*Cancel the order in your store*, and release any payment that is authorised."
    elif refund.to_credit and refund.waiting_for in BY_HAND and not _is_for_staff_to_do(refund):
        yield f"Give *{_money(refund, refund.amount)} of store credit*, not money, then mark it."
    elif refund.waiting_for == "retry" and refund.is_done:
        yield f"The change is made. *Only the {_money(refund, refund.amount)} is still to pay.*"
    elif refund.waiting_for == "payout" and refund.changes_order and not refund.is_done:
        yield f"Changing it in {refund.service}…"
    elif refund.waiting_for == "goods" and refund.recalled:
        yield "*It is recalled.* Tell the customer if you need it back, or choose No return needed."
    elif refund.waiting_for in _NEXT:
        yield _NEXT[refund.waiting_for]


def _money(refund: Refund, minor: int) -> str:
    return format_money(minor, refund.currency)


def _warnings(refund: Refund) -> Iterator[str]:
    if refund.status == "pending" and refund.in_doubt:
        yield (
            f":warning: *Look in the store first.* It shows {_money(refund, refund.store_unclear)} "
            "refunded, which may be the same money as Deskhand's earlier refund of this order, or "
            f"a separate refund. If it is separate, only {_money(refund, refund.certain)} is owed, "
            "so no more can be approved until you say which."
        )
    if refund.exception:
        why = _EXCEPTIONS[refund.exception]
        yield f":warning: *Exception:* the rules would refuse this, but it is {why}."
    if refund.unchecked:
        yield f":warning: *Unchecked:* {_UNCHECKED[refund.unchecked]}. Please judge it yourself."
    if _must_be_stopped(refund):
        verb = "Stop" if refund.kind == "cancel" else "Hold"
        yield f":warning: *{verb} the shipment* in your store: Deskhand reads only an export of it."
    yield from change_warnings(refund)


def _must_be_stopped(refund: Refund) -> bool:
    is_open = refund.stands and refund.waiting_for and not refund.is_done
    return bool(ACTIONS[refund.kind].before_shipping and refund.as_of and is_open)


def has_warning(refund: Refund) -> bool:
    if refund.call:
        return refund.status == "failed"
    return bool(refund.with_staff or refund.is_held or any(_warnings(refund)))


def _sum(refund: Refund) -> str:
    parts = [(f"{line.quantity} × {escape(line.name)}", line.price) for line in refund.lines[:100]]
    extras = (
        ("Other items", sum(line.price for line in refund.lines[100:])),
        ("Discount", -refund.discount),
        ("Tax", refund.tax),
        ("Shipping", refund.shipping),
        ("Already refunded or unpaid" if refund.adjustment < 0 else "Fees", refund.adjustment),
    )
    parts += [(name, amount) for name, amount in extras if amount]
    lines = [f"• {name}: {_money(refund, amount)}" for name, amount in parts]
    total = f"*Total: {_money(refund, refund.requested)}*"
    return "\n".join([*lines, f"{total} of {_money(refund, refund.order_total)} on the order"])


def _rules(refund: Refund) -> Iterator[str]:
    rule = refund.rule
    if ACTIONS[refund.kind].before_shipping:
        changed = "cancelled" if refund.kind == "cancel" else "changed"
        yield f"*Rule:* an order can be {changed} until it ships."
        return
    if refund.kind not in ("return", "exchange"):
        age = (
            ""
            if rule.age_days is None
            else f" This is day {rule.age_days} from {rule.window_from}."
        )
        yield f"*Rule:* none applies, so it is for you to judge.{age}"
        return
    yield from (_applied(each, refund.left_out) for each in refund.rules)
    if refund.waiting_for == "manager" and not (refund.send_back or refund.is_done):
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
    items = f" for {escape(blocks.clip(', '.join(rule.items), 300))}" if rule.items else ""
    return f"*Rule{items}:* {applied}{source}{_quote(rule.passage)}"


def _conditions(refund: Refund) -> Iterator[Json]:
    """Shown for as long as someone has yet to judge the request or the goods."""
    if refund.conditions and refund.waiting_for in ("manager", "goods"):
        quoted = _quote("\n".join(refund.conditions))
        yield from blocks.mrkdwn_sections(f"*For you to check:*{quoted}")
        if refund.conditions_cut:
            yield blocks.context(f"The policy goes on: read {escape(refund.rule.source)}.")


def _ownership(refund: Refund) -> str:
    words = _PROOFS.get(refund.proof, "Proved")
    return words.replace("order's", "account's") if refund.call else words


def _conversation(workspace: Workspace, refund: Refund) -> str:
    channel = refund.origin.get("channel", "")
    if not channel or is_direct(channel):
        return "A direct message" if channel else "Erased"
    return f"<{workspace.link(channel, refund.origin['thread_ts'])}|Open the thread>"


def _earlier(refund: Refund) -> str:
    listed = []
    for other in refund.earlier:
        kind = "" if other.kind in _UNNAMED else ACTIONS[other.kind].title.lower()
        has_sum = other.amount or other.kind in ("return", "cancel")
        amount = format_money(other.amount, other.currency) if has_sum else ""
        status = "done" if other.status == "paid" and not other.amount else other.status
        listed.append(f"{escape(other.order)}: {', '.join(filter(None, (kind, amount, status)))}")
    return "\n".join(listed) or "None"


def _photos(refund: Refund) -> str:
    links = [
        f"<{escape(photo['link'])}|Photo {number}>"
        for number, photo in enumerate(refund.photos, start=1)
        if photo.get("link") and not is_direct(refund.origin.get("channel", ""))
    ]
    return f"*Photos:* {', '.join(links) or f'{len(refund.photos)}, in the thread of this card'}"


def _provenance(refund: Refund) -> Iterator[str]:
    yield refund.id
    yield f"asked {blocks.moment(refund.created_at)}"
    if refund.as_of:
        age = format_timedelta(datetime.now(UTC) - refund.as_of, locale="en")
        yield f"from an order export of {blocks.moment(refund.as_of)}, {age} old"


def _templates(refund: Refund, step: Step) -> dict[str, str]:
    if refund.call:
        return _STEPS | _CALL_STEPS
    if any(earlier.kind == "done" for earlier in refund.steps[: refund.steps.index(step)]):
        return _STEPS | _STEPS_AFTER
    is_change = refund.changes_order or not refund.amount
    return _STEPS | _STEPS_BEFORE if is_change else _STEPS


def _step(refund: Refund, step: Step) -> Iterator[str]:
    if template := _templates(refund, step).get(step.kind):
        by = f"<@{step.by}>"
        paid = f"Marked as paid by {by}" if step.by else f"Paid through {refund.service.title()}"
        if not step.amount:
            paid = f"Marked as cancelled by {by}" if step.by else f"Cancelled in {refund.service}"
        line = template.format(
            by=by,
            sum=f" for {_money(refund, step.amount)}" if step.amount else "",
            paid=paid,
            done=f"Marked as done by {by}"
            if step.by
            else f"Done in {refund.service or 'the store'}"
            if not refund.call
            else "Done",
            lapsed=_LAPSES.get(step.note, "The order changed and nothing is owed"),
        )
        line += f" (`{escape(step.reference)}`)" if step.reference else ""
        note = "" if step.kind in ("lapsed", "renewed") else blocks.clip(step.note, 500)
        note = without_email(note) if refund.call and not step.by else note
        yield f"{line}, {blocks.moment(step.at)}{_quote(note)}"


def _quote(text: str) -> str:
    return "".join(f"\n> {escape(line)}" for line in text.splitlines() if line.strip())
