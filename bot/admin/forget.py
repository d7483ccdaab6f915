"""`forget @user`. Each conversation is erased in its own lane, behind any turn under way."""

import asyncio
import re
from typing import Literal

import orjson

from bot.admin.formatting import bullets
from bot.admin.ledger_files import delete_ledger_files
from bot.admin.request import AdminRequest, CommandError
from bot.insights.traces import Traces
from bot.queue.lanes import Batch, Lease
from bot.slack import blocks
from bot.slack.blocks import without_markup
from bot.slack.intake import Job, is_direct, question_key
from bot.slack.posts import card_key, link_key, post, quoting_key, send
from bot.support.draft_card import draft_name
from bot.support.handoff_card import handoff_card
from bot.support.moved_cards import MOVE_JOB
from bot.support.records import ConversationRecord, waiting_drafts
from bot.support.slack_bot import SlackBot, amend_record, read_records
from bot.support.transaction import IDLE_SECONDS
from tools.ledger.request import Request
from tools.text import counted

FORGET_JOB = "forget"
_PERSON = re.compile(r"<@([UW][A-Z0-9_]+)(?:\|[^>]*)?>|([UW][A-Z0-9]*\d[A-Z0-9]*)")
_LONGEST_WAIT_SECONDS = 120
_RECEIPT_SECONDS = 3600
_ERASED_ONLY: dict[str, Literal["card", "thread"]] = {"summary": "card", "refund": "thread"}


async def forget(request: AdminRequest) -> None:
    bot, desk = request.bot, request.bot.desk
    user = await _person(bot, request.text)
    conversations, receipts = (
        await _conversations_of(bot, user),
        bot.key("erased", request.id),
    )
    # No `user`: the inbox would take that to be someone who is waiting for a reply.
    job = Job(
        kind=FORGET_JOB, user="", channel="", thread_ts="", ts="", value=user, action=receipts
    )
    batch = Batch()
    for conversation in conversations:
        batch.append(f"in:{conversation}", f"{request.id}:{conversation}", job)
    await bot.workers.push(batch)
    async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
        while not conversations <= set(await desk.redis.smembers(receipts)):
            await asyncio.sleep(0.05)

    requests = await desk.ledger.for_user(user, limit=0)
    await delete_ledger_files(bot, requests)
    await desk.access.forget(user)
    entries = await desk.ledger.forget(user)
    await _erase_copies(request, user, requests)
    request.batch.run("DEL", receipts, bot.key("user", user, "messages"))
    words = (
        f"Erased <@{user}> from {counted(len(conversations), 'conversation')}, with their "
        "questions, votes and proofs of ownership."
    )
    if entries:
        words += f" The ledger keeps the money facts of {counted(entries, 'refund')}."
    if any(entry.waiting_for for entry in await desk.ledger.for_user(user, limit=0)):
        words += " An unfinished one keeps their Slack id and any address until it is settled."
    # Through the learning lane, where their last question may still be waiting to be filed.
    request.say_after(
        {"kind": "forget", "user": user},
        f"{words}\nWhat people wrote in Slack, and your order files, are not mine to erase.",
    )


async def _erase_copies(request: AdminRequest, user: str, requests: list[Request]) -> None:
    """Every card and summary that quotes them. A request's card is redrawn without them."""
    desk = request.bot.desk
    cards = {str(card) for card in await desk.redis.smembers(quoting_key(desk.namespace, user))}
    for entry in requests:
        # Formats 1 and 2 did not list these among the cards that quote someone.
        if place := await desk.redis.get(card_key(desk.namespace, f"refund:{entry.id}")):
            cards.add(f"refund:{entry.id} {place!s}")
        if place or entry.waiting_for:
            request.batch.append(
                f"refund:{entry.id}", f"{request.id}:{entry.id}", {"kind": MOVE_JOB}
            )
    for card in cards:
        _erase_card(request.batch, request.id, user, *card.split())


async def erase_conversation(bot: SlackBot, traces: Traces, lease: Lease) -> None:
    conversation, job, batch = lease.lane.removeprefix("in:"), lease.entries[0].payload, Batch()
    user, receipts = job["value"], job["action"]
    record = (await read_records(bot, [conversation])).get(conversation)
    lease.ensure()
    # In another customer's thread too, since the model's history does not say who asked what.
    await bot.desk.conversations.forget(conversation)
    # Their cards may still be on the way to Slack.
    for draft in record.get("drafts", []) if record else ():
        if draft["user"] == user:
            _erase_card(batch, lease.entries[0].id, user, draft_name(draft))
    if record and record["customer"] != user:
        await traces.erase(batch, conversation, user)
        _remove_words(record, user)
        amend_record(batch, bot, conversation, record)
        if handoff := record["handoff"]:
            body = handoff_card(bot.workspace, conversation, record, handoff)
            edit = post("", "A customer needs a person", body)
            edit |= {"card": f"handoff:{handoff['id']}", "keep": IDLE_SECONDS, "edit_only": True}
            send(batch, edit["card"], f"{lease.entries[0].id}:card", edit)
    else:
        erased = await traces.erase(batch, conversation)
        messages = {entry.rpartition(":")[2] for trace in erased for entry in trace.handled}
        for draft in waiting_drafts(record) if record else ():
            if draft["user"] != user:  # it goes with the conversation, so its buttons must too
                _erase_card(batch, lease.entries[0].id, draft["user"], draft_name(draft))
        _erase_places(bot, batch, conversation, messages | {record["thread_ts"] if record else ""})
        if record and record["handoff"]:
            # This one may still be on its way to Slack.
            _erase_card(batch, lease.entries[0].id, user, f"handoff:{record['handoff']['id']}")
    channel = conversation.partition(":")[0]
    batch.run("DEL", question_key(bot.desk.namespace, channel, user))
    batch.run("SREM", bot.key("user", user, "talks"), conversation)
    batch.run("SADD", receipts, conversation)
    batch.run("EXPIRE", receipts, _RECEIPT_SECONDS)
    await bot.workers.commit(lease, batch)


async def _person(bot: SlackBot, text: str) -> str:
    """Erasing cannot be undone, so a name that was only typed is never guessed at."""
    if named := _PERSON.fullmatch(text):
        return named[1] or named[2]
    typed, likely = without_markup(text).removeprefix("@").casefold(), []
    if typed:
        async for member in bot.workspace.api.pages("users.list", "members"):
            profile = member.get("profile", {})
            names = (member.get("name"), profile.get("real_name"), profile.get("display_name"))
            if any(name and name.casefold().startswith(typed) for name in names):
                likely.append(f"<@{member['id']}>: `/deskhand forget {member['id']}`")
    raise CommandError(
        "Nothing was erased. Pick one person from Slack's list, as in `/deskhand forget @name`, "
        f"or give their member id.\n{bullets(likely, 5)}"
    )


async def _conversations_of(bot: SlackBot, user: str) -> set[str]:
    """One whose first turn is still running is only in the queue, so that is read first."""
    redis, lanes = bot.desk.redis, bot.workers.lanes
    busy = [str(lane) for lane in await redis.zrange(bot.key("lanes", "due"), 0, -1)]
    inboxes = [lane for lane in busy if lane.startswith("in:")]
    async with redis.pipeline(transaction=False) as pipe:
        for lane in inboxes:
            pipe.lrange(lanes.entries_key(lane), 0, -1)
        pipe.smembers(bot.key("user", user, "talks"))
        *waiting, known = await pipe.execute()
    return set(known) | {
        lane.removeprefix("in:")
        for lane, entries in zip(inboxes, waiting, strict=True)
        if any(orjson.loads(entry.partition("\n")[2])["user"] == user for entry in entries)
    }


def _remove_words(stored: ConversationRecord, user: str) -> None:
    """The conversation is someone else's, so it and its hand-off carry on."""
    for record in filter(None, (stored, stored["handoff"])):
        record["transcript"] = [line for line in record["transcript"] if line[0] != user]
        record["question"] = ""
    stored["unmet"] = [line for line in stored.get("unmet", []) if line[0] != user]
    stored["drafts"] = [draft for draft in stored.get("drafts", []) if draft["user"] != user]
    stored["delivered"] = []
    for exchange in session["exchanges"] if (session := stored.get("session")) else ():
        if exchange["user"] == user:
            exchange["user"] = exchange["question"] = ""
    if handoff := stored["handoff"]:
        held = handoff.get("held", {})
        handoff["held"] = {ts: job for ts, job in held.items() if job["user"] != user}
        if handoff["staff"] == user:
            handoff["answer"] = ""


def _erase_places(bot: SlackBot, batch: Batch, conversation: str, threads: set[str]) -> None:
    channel, _, first = conversation.partition(":")
    batch.run("DEL", bot.key("talk", conversation), bot.key("hush", conversation))
    batch.run("ZREM", bot.key("handoffs"), conversation)
    batch.run("ZREM", bot.key("drafts"), conversation)
    for thread_ts in threads | {first}:
        batch.run("ZREM", bot.key("active"), f"{channel} {thread_ts}")
        if thread_ts or is_direct(channel):
            batch.run("DEL", link_key(bot.desk.namespace, channel, thread_ts))


def _erase_card(batch: Batch, occasion: str, user: str, card: str, *place: str) -> None:
    """Without a place, it is the card's latest."""
    channel, ts = place or ("", "")
    words = "An admin has erased this conversation."
    edit = post(channel, words, [blocks.context(words)])
    edit |= {"card": card, "quotes": user, "erase": ts}
    if only := _ERASED_ONLY.get(card.partition(":")[0]):
        edit["erase_only"] = only
    send(batch, card, f"{occasion}:{card}:{ts}", edit)
