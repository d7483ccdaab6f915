"""The buttons of a request's card, and the forms behind Deny and a lower amount."""

import asyncio
import re

import orjson
from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.listeners.clicks import STORE_ERRORS, STORE_SECONDS, Click, Clicks
from bot.slack import blocks
from bot.slack.api import SLACK_ERRORS, Json
from bot.support.request_card import REQUEST_ACTION, request_title
from bot.support.request_work import Decision, explain
from kb.money import format_money, from_minor
from tools.ledger.amounts import typed_amount
from tools.ledger.decisions import CAN_CALL_OFF
from tools.ledger.request import ClickOutcome, Request, WaitingFor

# The buttons that open a form, and when each means something.
_FORMS: dict[str, tuple[WaitingFor, ...]] = {
    "deny": ("manager",),
    "lower": ("manager",),
    "call_off": CAN_CALL_OFF,
}
_LONGEST_NOTE = 1000


def listen_to_requests(app: AsyncApp, clicks: Clicks) -> None:
    @app.action(re.compile(f"^{REQUEST_ACTION}:"))
    async def request_button(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        request_id, _, version = click.value.partition(" ")
        decision = Decision(
            kind=click.action,
            user=click.user,
            channel=click.channel,
            surface=click.surface,
            version=int(version),
        )
        if click.action not in _FORMS:
            await clicks.queue(ack, click, f"refund:{request_id}", decision)
            return
        await ack()
        try:
            # This only spares a pointless form: its submission is checked again.
            async with asyncio.timeout(STORE_SECONDS):
                request = await clicks.bot.desk.requests.admit(
                    click.user, request_id, *_FORMS[click.action]
                )
        except (*STORE_ERRORS, *SLACK_ERRORS):
            await clicks.ask_to_try_again(click)
            return
        if isinstance(request, ClickOutcome):
            await clicks.tell(click, explain(request))
        else:
            await clicks.open_form(click, _form(request, decision))

    @app.view("decision")
    async def decision_form(ack: AsyncAck, body: Json, view: Json) -> None:
        request_id, currency, most, decision = orjson.loads(view["private_metadata"])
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
            await clicks.queue_form(ack, view, f"refund:{request_id}", decision)


def _form(request: Request, decision: Decision) -> Json:
    kept = orjson.dumps([request.id, request.currency, request.certain, decision]).decode()
    lower = decision["kind"] == "lower"
    note = blocks.text_input(
        "note",
        "Note" if lower else "Reason",
        hint="The customer will read this.",
        multiline=True,
        max_length=_LONGEST_NOTE,
    )
    about = blocks.plain_section(request_title(request))
    if not lower:
        return blocks.modal("decision", "Deny this request", "Deny", kept, [about, note])
    hint = f"At most {format_money(request.certain, request.currency)}, or a share such as 75%"
    amount = blocks.text_input("amount", f"Amount in {request.currency}", hint=hint, max_length=20)
    return blocks.modal(
        "decision", "Approve a lower amount", "Approve", kept, [about, amount, note]
    )
