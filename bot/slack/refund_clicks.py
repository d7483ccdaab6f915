"""The buttons of a refund card, and the forms behind Deny and a lower amount."""

import asyncio
import re

import orjson
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.slack import blocks
from bot.slack.api import SLACK_ERRORS, Json
from bot.slack.clicks import STORE_ERRORS, STORE_SECONDS, Click, Clicks
from bot.support.refund_card import REFUND_ACTION, refund_title
from bot.support.refund_work import Decision, explain
from kb.money import format_money, from_minor
from tools.refunds.amounts import typed_amount
from tools.refunds.decisions import CAN_CALL_OFF
from tools.refunds.model import Outcome, Refund, WaitingFor

# The buttons that open a form, and when each means something.
_FORMS: dict[str, tuple[WaitingFor, ...]] = {
    "deny": ("manager",),
    "lower": ("manager",),
    "call_off": CAN_CALL_OFF,
}
_LONGEST_NOTE = 1000


def listen_to_refunds(app: AsyncApp, clicks: Clicks) -> None:
    @app.action(re.compile(f"^{REFUND_ACTION}:"))
    async def refund_button(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        refund_id, _, version = click.value.partition(" ")
        decision = Decision(
            kind=click.action,
            user=click.user,
            channel=click.channel,
            surface=click.surface,
            version=int(version),
        )
        if click.action not in _FORMS:
            await clicks.queue(ack, click, f"refund:{refund_id}", decision)
            return
        await ack()
        try:
            # This only spares a pointless form: its submission is checked again.
            async with asyncio.timeout(STORE_SECONDS):
                refund = await clicks.office.desk.refunds.admit(
                    click.user, refund_id, *_FORMS[click.action]
                )
        except (*STORE_ERRORS, *SLACK_ERRORS):
            await clicks.ask_to_try_again(click)
            return
        if isinstance(refund, Outcome):
            await clicks.tell(click, explain(refund))
        else:
            await clicks.open_form(click, _form(refund, decision))

    @app.view("decision")
    async def decision_form(ack: AsyncAck, body: Json, view: Json) -> None:
        refund_id, currency, most, decision = orjson.loads(view["private_metadata"])
        decision |= {"user": body["user"]["id"], "note": blocks.typed(view, "note")}
        errors = {} if decision["note"] else {"note": "The customer needs to know why."}
        if decision["kind"] == "lower":
            decision["amount"] = typed_amount(blocks.typed(view, "amount"), currency, most)
            if not 0 < decision["amount"] <= most:
                errors["amount"] = (
                    f"Give an amount in {currency} above 0, up to {from_minor(most, currency)}, "
                    "or a share such as 75%."
                )
        if errors:
            await ack(response_action="errors", errors=errors)
        else:
            await clicks.queue_form(ack, view, f"refund:{refund_id}", decision)


def _form(refund: Refund, decision: Decision) -> Json:
    kept = orjson.dumps([refund.id, refund.currency, refund.certain, decision]).decode()
    lower = decision["kind"] == "lower"
    note = blocks.text_input(
        "note",
        "Note" if lower else "Reason",
        hint="The customer will read this.",
        multiline=True,
        max_length=_LONGEST_NOTE,
    )
    about = blocks.plain_section(refund_title(refund))
    if not lower:
        return blocks.modal("decision", "Deny this request", "Deny", kept, [about, note])
    hint = f"At most {format_money(refund.certain, refund.currency)}, or a share such as 75%"
    amount = blocks.text_input("amount", f"Amount in {refund.currency}", hint=hint, max_length=20)
    return blocks.modal(
        "decision", "Approve a lower amount", "Approve", kept, [about, amount, note]
    )
