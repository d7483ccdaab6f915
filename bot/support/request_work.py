"""A request's lane: applies managers' clicks to the ledger, then resumes the approval graph."""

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
from bot.support.photos import copy_photos
from bot.support.request_card import request_card, request_title
from bot.support.slack_bot import SlackBot
from tools.ledger.erasure import erased
from tools.ledger.request import ClickOutcome, Request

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


def explain(outcome: ClickOutcome) -> str:
    """Why a click did nothing, in mrkdwn."""
    request = outcome.request
    if outcome.result != "already" or request is None:
        return _NOTHING_DONE[outcome.result]
    if request.status == "withdrawn":
        return "The customer has already withdrawn this request, so that did nothing."
    decided = "denied" if request.status == "denied" else "approved"
    by = f" by <@{request.decided_by}>" if request.decided_by else ""
    states = {"paid": " and is paid", "done": " and is done", "failed": ", but its payout failed"}
    if not (request.amount and (request.is_done or not request.changes_order)):
        states |= {"paid": " and is done", "failed": ", but it did not go through"}
    now = states.get(request.outward_status, "")
    return f"This was already {decided}{by}{now}, so that did nothing."


class RequestWork:
    """Also the approval graph's notifier."""

    patience = 200

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot

    async def handle(self, lease: Lease) -> None:
        entry, request_id, batch = lease.entries[0], lease.lane.removeprefix("refund:"), Batch()
        decision, desk = cast(Decision, entry.payload), self._bot.desk
        resume = decision["kind"] == "wake"
        if decision["kind"] == MOVE_JOB:
            if request := await desk.ledger.get(request_id):
                self.add_card(batch, request, entry.id)
                self._add_photos(batch, request)
        elif not resume:
            try:
                outcome = await self._decide(request_id, decision, entry.id)
            except SlackUnreachable:
                raise Later(2) from None
            resume = outcome.result in ("done", "changed")
            if resume and outcome.request:
                await self.show_managers(outcome.request)
            self._tell_clicker(batch, entry.id, decision, outcome)
        if resume:
            await self._bot.workers.lanes.peek(lease)
            await desk.approvals.drive(request_id, self)
        await self._bot.workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        """The ledger still lists the request as unfinished, so the sweep comes back to it."""
        entry, batch = lease.entries[0], Batch()
        self._bot.alerts.set_aside(batch, lease, reference, cause)
        if user := entry.payload.get("user"):
            words = (
                f"Something went wrong with your click (reference {reference}). "
                "The card shows how the request stands."
            )
            whisper(batch, entry.id, user, words, entry.payload["channel"])
        await self._bot.workers.commit(lease, batch)

    async def sweep(self) -> None:
        """Drive on every entry that the ledger holds to be unfinished, whatever died."""
        batch = Batch()
        for request_id in await self._bot.desk.ledger.due():
            batch.append(f"refund:{request_id}", secrets.token_hex(8), {"kind": "wake"})
        if batch.entries:
            await self._bot.workers.push(batch)

    async def recheck_refunds(self) -> None:
        """Whatever this finds is a new step, which the sweep then tells everyone of."""
        desk = self._bot.desk
        for request in await desk.ledger.watched():
            await desk.requests.recheck(request)

    async def show_managers(self, request: Request) -> None:
        self.add_card(batch := Batch(), request, str(len(request.steps)))
        self._add_photos(batch, request)
        if request.status != "pending" and (conversation := request.origin.get("conversation")):
            # The result under which its conversation counts may have changed.
            job = Job(kind=REQUEST_JOB, user="", channel="", thread_ts="", ts="", value=request.id)
            batch.append(f"in:{conversation}", f"{request.id}:moved:{len(request.steps)}", job)
        last = request.steps[-1]
        if last.kind in ("failed", "renewed") and last.click == "":
            # An edit of an old card notifies nobody.
            words = f":warning: {request_title(request)} needs a manager again."
            self.nudge(batch, request, f"again:{len(request.steps)}", words)
        elif last.kind == "lapsed" and last.click == "" and request.with_staff:
            is_change = request.changes_order and not request.is_done
            state = "is closed. Do not do it" if is_change else "is no longer owed. Do not pay it"
            words = f":warning: {request_title(request)} {state}."
            self.nudge(batch, request, f"lapsed:{len(request.steps)}", words)
        elif last.kind == "lapsed" and last.click == "" and last.note == "shipped":
            words = f":warning: {request_title(request)} came too late: the order has shipped."
            self.nudge(batch, request, f"lapsed:{len(request.steps)}", words)
        elif last.kind in ("held", "released"):
            state = "is on hold. Do not pay it yet" if request.is_held else "is no longer on hold"
            words = f":warning: {request_title(request)} {state}."
            self.nudge(batch, request, f"held:{len(request.steps)}", words)
        await self._send_while_held(batch)

    async def tell_customer(self, request: Request, news: str, neutral: str) -> None:
        channel, batch = request.origin.get("channel", ""), Batch()
        if not (request.user and channel):
            return
        post_id = f"{request.id}:news:{hashlib.sha256(news.encode()).hexdigest()[:8]}"
        # After a payment has come back, the same words are news again.
        post_id += ":again" * sum(step.kind == "reversed" for step in request.steps)
        thread_ts = "" if is_direct(channel) else request.origin["thread_ts"]
        await self._bot.workspace.check_privacy(channel)
        if self._bot.is_confidential(channel):
            send(batch, request.user, post_id, post(channel, news, None, thread_ts))
        else:
            send(batch, request.user, post_id, post(request.user, news))
            send(batch, request.user, f"{post_id}:thread", post(channel, neutral, None, thread_ts))
        await self._send_while_held(batch)

    def add_card(self, batch: Batch, request: Request, occasion: str) -> None:
        workspace = self._bot.workspace
        # The ledger erases a forgotten customer only after this, the card's last drawing.
        request = erased(replace(request, told=len(request.steps)))
        card = post(
            workspace.managers_channel,
            request_title(request),
            request_card(workspace, request, self._bot.desk.knowledge.library),
        )
        card["card"] = f"refund:{request.id}"
        # Its place is kept as long as the ledger's entry, since `forget` must find it.
        if not request.forgotten:
            card["quotes"] = request.user
        send(batch, card["card"], f"{request.id}:card:{occasion}", card)

    def nudge(self, batch: Batch, request: Request, occasion: str, words: str) -> None:
        """Say something plain under the card, and in the channel."""
        place = self.under_card(request)
        message = post("", words, blocks.prose(words)) | place | Post(broadcast=True)
        send(batch, place["under"], f"{request.id}:{occasion}", message)

    def under_card(self, request: Request) -> Post:
        return Post(channel=self._bot.workspace.managers_channel, under=f"refund:{request.id}")

    def _add_photos(self, batch: Batch, request: Request) -> None:
        direct, place = is_direct(request.origin.get("channel", "")), self.under_card(request)
        unlinked = [photo for photo in request.photos if direct or not photo.get("link")]
        copy_photos(batch, place["under"], unlinked, place, "The customer sent a photo.")

    async def _send_while_held(self, batch: Batch) -> None:
        """A worker that stalled must not put old news behind its successor's."""
        await self._bot.workers.push(batch, under=HELD.get())

    async def _decide(self, request_id: str, decision: Decision, click: str) -> ClickOutcome:
        requests, note = self._bot.desk.requests, decision.get("note", "")
        who: dict[str, Any] = {"manager": decision["user"], "id": request_id, "click": click}
        match decision["kind"]:
            case "approve" | "lower":
                amount = decision.get("amount")
                return await requests.approve(
                    **who, version=decision["version"], amount=amount, note=note
                )
            case "deny":
                return await requests.deny(**who, note=note)
            case "call_off":
                return await requests.call_off(**who, note=note)
            case "receive" | "waive":
                return await requests.receive(**who, waived=decision["kind"] == "waive")
            case "mark_done":
                return await requests.mark_paid(**who, change=True)
            case "mark_paid" | "already_paid":
                return await requests.mark_paid(**who, anyway=decision["kind"] == "already_paid")
            case "matched" | "separate":
                ours = decision["kind"] == "matched"
                return await requests.clear_up(**who, version=decision["version"], ours=ours)
            case "retry":
                return await requests.retry(**who)
        return ClickOutcome("unknown")

    def _tell_clicker(
        self, batch: Batch, click: str, decision: Decision, outcome: ClickOutcome
    ) -> None:
        if outcome.result != "done":
            whisper(batch, click, decision["user"], explain(outcome), decision["channel"])
        elif decision["surface"] == "list":
            # A list of open requests cannot be redrawn, as the card is.
            whisper(batch, click, decision["user"], "Done.", decision["channel"])
        refresh_home(batch, click, decision["user"], decision["surface"])
