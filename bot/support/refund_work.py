"""A refund's lane: applies managers' clicks to the ledger, then resumes the refund graph."""

import hashlib
import secrets
from dataclasses import replace
from typing import Any, NotRequired, TypedDict, cast

from bot.queue.lanes import HELD, Batch, Lease
from bot.queue.workers import Later
from bot.slack import blocks
from bot.slack.api import SlackUnreachable
from bot.slack.intake import Job, is_direct
from bot.slack.posts import Post, post, send, whisper
from bot.support.home_refresh import refresh_home
from bot.support.moved_cards import MOVE_JOB
from bot.support.office import Office
from bot.support.photos import copy_photos
from bot.support.refund_card import refund_card, refund_title
from tools.refunds.erasure import erased
from tools.refunds.model import Outcome, Refund

REQUEST_JOB = "request_moved"
_NOTHING_DONE = {
    "not_allowed": "Only managers can decide requests, so that did nothing.",
    "own_request": "You can't decide your own request; another manager must. To see how approval "
    "works, an admin can run `/deskhand try`.",
    "changed": "The order has changed since that card was posted, so nothing was paid or done. "
    "Please look at the card as it is now.",
    "bad_amount": "The amount must be above zero and no more than was requested, and a lower one "
    "needs a note. Nothing was approved.",
    "in_doubt": "This order may already be refunded. Look in the store, then say on the card "
    "whether its refund is the same one or a separate one. Nothing was approved.",
    "out_of_stock": "The new item is no longer in stock, so nothing was approved. Deny it with a "
    "note, or approve it once the catalogue lists it again.",
    "unavailable": "I couldn't read the order again just now, so nothing was done. "
    "Please try again in a moment.",
    "unknown": "That request isn't in the ledger, so nothing was done.",
}


class Decision(TypedDict):
    kind: str  # a button's action, "wake" or "move"
    user: str
    channel: str  # where they clicked; "" on the App Home
    surface: str  # "card", "list" or "home"
    version: int
    note: NotRequired[str]
    amount: NotRequired[int]


def explain(outcome: Outcome) -> str:
    """Why a click did nothing, in mrkdwn."""
    refund = outcome.refund
    if outcome.result != "already" or refund is None:
        return _NOTHING_DONE[outcome.result]
    if refund.status == "withdrawn":
        return "The customer has already withdrawn this request, so that did nothing."
    decided = "denied" if refund.status == "denied" else "approved"
    by = f" by <@{refund.decided_by}>" if refund.decided_by else ""
    states = {"paid": " and is paid", "done": " and is done", "failed": ", but its payout failed"}
    if not (refund.amount and (refund.is_done or not refund.changes_order)):
        states |= {"paid": " and is done", "failed": ", but it did not go through"}
    now = states.get(refund.outward_status, "")
    return f"This was already {decided}{by}{now}, so that did nothing."


class RefundWork:
    """Also the refund graph's notifier."""

    patience = 200

    def __init__(self, office: Office) -> None:
        self._office = office

    async def handle(self, lease: Lease) -> None:
        entry, refund_id, batch = lease.entries[0], lease.lane.removeprefix("refund:"), Batch()
        decision, desk = cast(Decision, entry.payload), self._office.desk
        resume = decision["kind"] == "wake"
        if decision["kind"] == MOVE_JOB:
            if refund := await desk.ledger.get(refund_id):
                self.add_card(batch, refund, entry.id)
                self._add_photos(batch, refund)
        elif not resume:
            try:
                outcome = await self._decide(refund_id, decision, entry.id)
            except SlackUnreachable:
                raise Later(2) from None
            resume = outcome.result in ("done", "changed")
            if resume and outcome.refund:
                await self.show_managers(outcome.refund)
            self._tell_clicker(batch, entry.id, decision, outcome)
        if resume:
            await self._office.workers.lanes.peek(lease)
            await desk.refund_graph.drive(refund_id, self)
        await self._office.workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        """The ledger still lists the refund as unfinished, so the sweep comes back to it."""
        entry, batch = lease.entries[0], Batch()
        self._office.alerts.set_aside(batch, lease, reference, cause)
        if user := entry.payload.get("user"):
            words = (
                f"Something went wrong with your click (reference {reference}). "
                "The card shows how the request stands."
            )
            whisper(batch, entry.id, user, words, entry.payload["channel"])
        await self._office.workers.commit(lease, batch)

    async def sweep(self) -> None:
        """Drive on every entry that the ledger holds to be unfinished, whatever died."""
        batch = Batch()
        for refund_id in await self._office.desk.ledger.due():
            batch.append(f"refund:{refund_id}", secrets.token_hex(8), {"kind": "wake"})
        if batch.entries:
            await self._office.workers.push(batch)

    async def recheck_refunds(self) -> None:
        """Whatever this finds is a new step, which the sweep then tells everyone of."""
        desk = self._office.desk
        for refund in await desk.ledger.watched():
            await desk.refunds.recheck(refund)

    async def show_managers(self, refund: Refund) -> None:
        self.add_card(batch := Batch(), refund, str(len(refund.steps)))
        self._add_photos(batch, refund)
        if refund.status != "pending" and (conversation := refund.origin.get("conversation")):
            # The result under which its conversation counts may have changed.
            job = Job(kind=REQUEST_JOB, user="", channel="", thread_ts="", ts="", value=refund.id)
            batch.append(f"in:{conversation}", f"{refund.id}:moved:{len(refund.steps)}", job)
        last = refund.steps[-1]
        if last.kind in ("failed", "renewed") and last.click == "":
            # An edit of an old card notifies nobody.
            words = f":warning: {refund_title(refund)} needs a manager again."
            self.nudge(batch, refund, f"again:{len(refund.steps)}", words)
        elif last.kind == "lapsed" and last.click == "" and refund.with_staff:
            is_change = refund.changes_order and not refund.is_done
            state = "is closed. Do not do it" if is_change else "is no longer owed. Do not pay it"
            words = f":warning: {refund_title(refund)} {state}."
            self.nudge(batch, refund, f"lapsed:{len(refund.steps)}", words)
        elif last.kind == "lapsed" and last.click == "" and last.note == "shipped":
            words = f":warning: {refund_title(refund)} came too late: the order has shipped."
            self.nudge(batch, refund, f"lapsed:{len(refund.steps)}", words)
        elif last.kind in ("held", "released"):
            state = "is on hold. Do not pay it yet" if refund.is_held else "is no longer on hold"
            words = f":warning: {refund_title(refund)} {state}."
            self.nudge(batch, refund, f"held:{len(refund.steps)}", words)
        await self._send_while_held(batch)

    async def tell_customer(self, refund: Refund, news: str, neutral: str) -> None:
        channel, batch = refund.origin.get("channel", ""), Batch()
        if not (refund.user and channel):
            return
        post_id = f"{refund.id}:news:{hashlib.sha256(news.encode()).hexdigest()[:8]}"
        # After a payment has come back, the same words are news again.
        post_id += ":again" * sum(step.kind == "reversed" for step in refund.steps)
        thread_ts = "" if is_direct(channel) else refund.origin["thread_ts"]
        await self._office.workspace.check_privacy(channel)
        if self._office.is_confidential(channel):
            send(batch, refund.user, post_id, post(channel, news, None, thread_ts))
        else:
            send(batch, refund.user, post_id, post(refund.user, news))
            send(batch, refund.user, f"{post_id}:thread", post(channel, neutral, None, thread_ts))
        await self._send_while_held(batch)

    def add_card(self, batch: Batch, refund: Refund, occasion: str) -> None:
        workspace = self._office.workspace
        # The ledger erases a forgotten customer only after this, the card's last drawing.
        refund = erased(replace(refund, told=len(refund.steps)))
        card = post(
            workspace.managers_channel, refund_title(refund), refund_card(workspace, refund)
        )
        card["card"] = f"refund:{refund.id}"
        # Its place is kept as long as the ledger's entry, since `forget` must find it.
        if not refund.forgotten:
            card["quotes"] = refund.user
        send(batch, card["card"], f"{refund.id}:card:{occasion}", card)

    def nudge(self, batch: Batch, refund: Refund, occasion: str, words: str) -> None:
        """Say something plain under the card, and in the channel."""
        place = self.under_card(refund)
        message = post("", words, blocks.prose(words)) | place | Post(broadcast=True)
        send(batch, place["under"], f"{refund.id}:{occasion}", message)

    def under_card(self, refund: Refund) -> Post:
        return Post(channel=self._office.workspace.managers_channel, under=f"refund:{refund.id}")

    def _add_photos(self, batch: Batch, refund: Refund) -> None:
        direct, place = is_direct(refund.origin.get("channel", "")), self.under_card(refund)
        unlinked = [photo for photo in refund.photos if direct or not photo.get("link")]
        copy_photos(batch, place["under"], unlinked, place, "The customer sent a photo.")

    async def _send_while_held(self, batch: Batch) -> None:
        """A worker that stalled must not put old news behind its successor's."""
        await self._office.workers.push(batch, under=HELD.get())

    async def _decide(self, refund_id: str, decision: Decision, click: str) -> Outcome:
        refunds, note = self._office.desk.refunds, decision.get("note", "")
        who: dict[str, Any] = {"manager": decision["user"], "id": refund_id, "click": click}
        match decision["kind"]:
            case "approve" | "lower":
                amount = decision.get("amount")
                return await refunds.approve(
                    **who, version=decision["version"], amount=amount, note=note
                )
            case "deny":
                return await refunds.deny(**who, note=note)
            case "call_off":
                return await refunds.call_off(**who, note=note)
            case "receive" | "waive":
                return await refunds.receive(**who, waived=decision["kind"] == "waive")
            case "mark_done":
                return await refunds.mark_paid(**who, change=True)
            case "mark_paid" | "already_paid":
                return await refunds.mark_paid(**who, anyway=decision["kind"] == "already_paid")
            case "matched" | "separate":
                ours = decision["kind"] == "matched"
                return await refunds.clear_up(**who, version=decision["version"], ours=ours)
            case "retry":
                return await refunds.retry(**who)
        return Outcome("unknown")

    def _tell_clicker(self, batch: Batch, click: str, decision: Decision, outcome: Outcome) -> None:
        if outcome.result != "done":
            whisper(batch, click, decision["user"], explain(outcome), decision["channel"])
        elif decision["surface"] == "list":
            # A list of open requests cannot be redrawn, as the card is.
            whisper(batch, click, decision["user"], "Done.", decision["channel"])
        refresh_home(batch, click, decision["user"], decision["surface"])
