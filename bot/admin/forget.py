"""`forget @user`. Each conversation is erased in its own lane, behind any turn under way."""

import asyncio
import re
from typing import Literal

import orjson

from bot.admin.formatting import bullets, counted
from bot.admin.ledger_files import delete_ledger_files
from bot.admin.request import AdminRequest, CommandError
from bot.insights.traces import Traces
from bot.queue.lanes import Batch, Lease
from bot.slack import blocks
from bot.slack.intake import Job, is_direct, question_key
from bot.slack.markup import as_typed
from bot.slack.posts import card_key, link_key, post, quoting_key, send
from bot.support.draft_card import draft_name
from bot.support.handoff_card import handoff_card
from bot.support.moved_cards import MOVE_JOB
from bot.support.office import Office
from bot.support.talk import IDLE_SECONDS, Talk, amend_talk, read_talks, waiting_drafts
from tools.refunds.model import Refund

FORGET_JOB = "forget"
_PERSON = re.compile(r"<@([UW][A-Z0-9_]+)(?:\|[^>]*)?>|([UW][A-Z0-9]*\d[A-Z0-9]*)")
_LONGEST_WAIT_SECONDS = 120
_RECEIPT_SECONDS = 3600
_ERASED_ONLY: dict[str, Literal["card", "thread"]] = {"summary": "card", "refund": "thread"}


async def forget(request: AdminRequest) -> None:
    office, desk = request.office, request.office.desk
    user = await _person(office, request.text)
    conversations, receipts = (
        await _conversations_of(office, user),
        office.key("erased", request.id),
    )
    # No `user`: the inbox would take that to be someone who is waiting for a reply.
    job = Job(
        kind=FORGET_JOB, user="", channel="", thread_ts="", ts="", value=user, action=receipts
    )
    batch = Batch()
    for conversation in conversations:
        batch.append(f"in:{conversation}", f"{request.id}:{conversation}", job)
    await office.workers.push(batch)
    async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
        while not conversations <= set(await desk.redis.smembers(receipts)):
            await asyncio.sleep(0.05)

    requests = await desk.ledger.for_user(user, limit=0)
    await delete_ledger_files(office, requests)
    await desk.access.forget(user)
    refunds = await desk.ledger.forget(user)
    await _erase_copies(request, user, requests)
    request.batch.run("DEL", receipts, office.key("user", user, "messages"))
    words = (
        f"Erased <@{user}> from {counted(len(conversations), 'conversation')}, with their "
        "questions, votes and proofs of ownership."
    )
    if refunds:
        words += f" The ledger keeps the money facts of {counted(refunds, 'refund')}."
    if any(refund.waiting_for for refund in await desk.ledger.for_user(user, limit=0)):
        words += " An unfinished one keeps their Slack id and any address until it is settled."
    # Through the learning lane, where their last question may still be waiting to be filed.
    request.say_after(
        {"kind": "forget", "user": user},
        f"{words}\nWhat people wrote in Slack, and your order files, are not mine to erase.",
    )


async def _erase_copies(request: AdminRequest, user: str, refunds: list[Refund]) -> None:
    """Every card and summary that quotes them. A refund's card is drawn again, without them."""
    desk = request.office.desk
    cards = {str(card) for card in await desk.redis.smembers(quoting_key(desk.namespace, user))}
    for refund in refunds:
        # Formats 1 and 2 did not list these among the cards that quote someone.
        if place := await desk.redis.get(card_key(desk.namespace, f"refund:{refund.id}")):
            cards.add(f"refund:{refund.id} {place!s}")
        if place or refund.waiting_for:
            request.batch.append(
                f"refund:{refund.id}", f"{request.id}:{refund.id}", {"kind": MOVE_JOB}
            )
    for card in cards:
        _erase_card(request.batch, request.id, user, *card.split())


async def erase_conversation(office: Office, traces: Traces, lease: Lease) -> None:
    conversation, job, batch = lease.lane.removeprefix("in:"), lease.entries[0].payload, Batch()
    user, receipts = job["value"], job["action"]
    talk = (await read_talks(office, [conversation])).get(conversation)
    lease.ensure()
    # In another customer's thread too, since the model's history does not say who asked what.
    await office.desk.conversations.forget(conversation)
    # Their cards may still be on the way to Slack.
    for draft in talk.get("drafts", []) if talk else ():
        if draft["user"] == user:
            _erase_card(batch, lease.entries[0].id, user, draft_name(draft))
    if talk and talk["customer"] != user:
        await traces.erase(batch, conversation, user)
        _remove_words(talk, user)
        amend_talk(batch, office, conversation, talk)
        if handoff := talk["handoff"]:
            body = handoff_card(office.workspace, conversation, talk, handoff)
            edit = post("", "A customer needs a person", body)
            edit |= {"card": f"handoff:{handoff['id']}", "keep": IDLE_SECONDS, "edit_only": True}
            send(batch, edit["card"], f"{lease.entries[0].id}:card", edit)
    else:
        erased = await traces.erase(batch, conversation)
        messages = {entry.rpartition(":")[2] for trace in erased for entry in trace.handled}
        for draft in waiting_drafts(talk) if talk else ():
            if draft["user"] != user:  # it goes with the conversation, so its buttons must too
                _erase_card(batch, lease.entries[0].id, draft["user"], draft_name(draft))
        _erase_places(office, batch, conversation, messages | {talk["thread_ts"] if talk else ""})
        if talk and talk["handoff"]:
            # This one may still be on its way to Slack.
            _erase_card(batch, lease.entries[0].id, user, f"handoff:{talk['handoff']['id']}")
    channel = conversation.partition(":")[0]
    batch.run("DEL", question_key(office.desk.namespace, channel, user))
    batch.run("SREM", office.key("user", user, "talks"), conversation)
    batch.run("SADD", receipts, conversation)
    batch.run("EXPIRE", receipts, _RECEIPT_SECONDS)
    await office.workers.commit(lease, batch)


async def _person(office: Office, text: str) -> str:
    """Erasing cannot be undone, so a name that was only typed is never guessed at."""
    if named := _PERSON.fullmatch(text):
        return named[1] or named[2]
    typed, likely = as_typed(text).removeprefix("@").casefold(), []
    if typed:
        async for member in office.workspace.api.pages("users.list", "members"):
            profile = member.get("profile", {})
            names = (member.get("name"), profile.get("real_name"), profile.get("display_name"))
            if any(name and name.casefold().startswith(typed) for name in names):
                likely.append(f"<@{member['id']}>: `/deskhand forget {member['id']}`")
    raise CommandError(
        "Nothing was erased. Pick one person from Slack's list, as in `/deskhand forget @name`, "
        f"or give their member id.\n{bullets(likely, 5)}"
    )


async def _conversations_of(office: Office, user: str) -> set[str]:
    """One whose first turn is still running is only in the queue, so that is read first."""
    redis, lanes = office.desk.redis, office.workers.lanes
    busy = [str(lane) for lane in await redis.zrange(office.key("lanes", "due"), 0, -1)]
    inboxes = [lane for lane in busy if lane.startswith("in:")]
    async with redis.pipeline(transaction=False) as pipe:
        for lane in inboxes:
            pipe.lrange(lanes.entries_key(lane), 0, -1)
        pipe.smembers(office.key("user", user, "talks"))
        *waiting, known = await pipe.execute()
    return set(known) | {
        lane.removeprefix("in:")
        for lane, entries in zip(inboxes, waiting, strict=True)
        if any(orjson.loads(entry.partition("\n")[2])["user"] == user for entry in entries)
    }


def _remove_words(talk: Talk, user: str) -> None:
    """The conversation is someone else's, so it and its hand-off carry on."""
    for record in filter(None, (talk, talk["handoff"])):
        record["transcript"] = [line for line in record["transcript"] if line[0] != user]
        record["question"] = ""
    talk["unmet"] = [line for line in talk.get("unmet", []) if line[0] != user]
    talk["drafts"] = [draft for draft in talk.get("drafts", []) if draft["user"] != user]
    talk["delivered"] = []
    for exchange in session["exchanges"] if (session := talk.get("session")) else ():
        if exchange["user"] == user:
            exchange["user"] = exchange["question"] = ""
    if handoff := talk["handoff"]:
        held = handoff.get("held", {})
        handoff["held"] = {ts: job for ts, job in held.items() if job["user"] != user}
        if handoff["staff"] == user:
            handoff["answer"] = ""


def _erase_places(office: Office, batch: Batch, conversation: str, threads: set[str]) -> None:
    channel, _, first = conversation.partition(":")
    batch.run("DEL", office.key("talk", conversation), office.key("hush", conversation))
    batch.run("ZREM", office.key("handoffs"), conversation)
    batch.run("ZREM", office.key("drafts"), conversation)
    for thread_ts in threads | {first}:
        batch.run("ZREM", office.key("active"), f"{channel} {thread_ts}")
        if thread_ts or is_direct(channel):
            batch.run("DEL", link_key(office.desk.namespace, channel, thread_ts))


def _erase_card(batch: Batch, occasion: str, user: str, card: str, *place: str) -> None:
    """Without a place, it is the card's latest."""
    channel, ts = place or ("", "")
    words = "An admin has erased this conversation."
    edit = post(channel, words, [blocks.context(words)])
    edit |= {"card": card, "quotes": user, "erase": ts}
    if only := _ERASED_ONLY.get(card.partition(":")[0]):
        edit["erase_only"] = only
    send(batch, card, f"{occasion}:{card}:{ts}", edit)
