"""Decides whether a Slack message is for the desk, and stores it in its conversation's inbox."""

import asyncio
import re
from typing import NotRequired, TypedDict
from weakref import WeakValueDictionary

import orjson

from agent.routing.router import example_label, looks_unfinished
from agent.state import Photo
from agent.wording import Wording
from bot.queue.workers import Workers
from bot.slack.api import Json, SlackRefused
from bot.slack.blocks import mentions_in, without_italics, without_markup
from bot.slack.outbox import LINK_SECONDS
from bot.slack.posts import link_key
from bot.slack.workspace import Workspace
from tools.access import OrderAccess
from tools.text import mask_cards, printable, words

LONGEST_MESSAGE = 4000
# How long a top-level "hi" keeps the next top-level message in the same conversation.
_MORE_TO_COME_SECONDS = 10
_FROM_PEOPLE = (None, "file_share", "thread_broadcast", "me_message")
_ADDRESSED = re.compile(
    r"^\W*?(?:(?:hi|hey|hello|hola|thanks|thank you|cc)\W*?)?<(?:@|!subteam)"
    r"|<@\w+(?:\|[^>]*)?>\W*$",
    re.IGNORECASE,
)


class Job(TypedDict):
    """An entry in a conversation's inbox."""

    kind: str  # "message", "click" (a customer's button or form), or one that `Inbox` names
    user: str
    channel: str
    thread_ts: str  # where a reply goes
    ts: str
    team: NotRequired[str]
    text: NotRequired[str]
    photos: NotRequired[list[Photo]]
    parent_user: NotRequired[str]
    to_bot: NotRequired[bool]
    to_others: NotRequired[bool]
    mentions_others: NotRequired[bool]
    has_mention: NotRequired[bool]  # of anyone: the bot, a group or the channel too
    calls: NotRequired[list[Json]]  # to the model, for a suggested reply
    action: NotRequired[str]
    value: NotRequired[str]
    surface: NotRequired[str]
    code: NotRequired[str]  # a digest of the mailed code that was taken out of `text`
    button: NotRequired[str]  # the same for two clicks on one button of one message


def question_key(namespace: str, channel: str, user: str) -> str:
    """Holds what the bot has just asked this person, and in which lane."""
    return f"{namespace}:asked:{channel}:{user}"


def is_direct(channel: str) -> bool:
    return channel.startswith("D")


class Intake:
    def __init__(
        self,
        workspace: Workspace,
        workers: Workers,
        access: OrderAccess,
        wording: Wording,
        namespace: str,
    ) -> None:
        self._offer_replies = [
            words(reply)
            for voice in wording.voices
            for key in ("bare_yes", "loose_yes", "bare_no", "button_person")
            for reply in voice(key).split(",")
        ]
        self._access = access
        self._workspace = workspace
        self._workers = workers
        self._namespace = namespace
        self._arrivals: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def take(self, event: Json, *, at_once: bool = True) -> None:
        """Store a `message` or `app_mention` event. Whichever comes second is dropped in Redis.

        Raises SlackUnreachable if it cannot tell whether a person wrote it.
        """
        if event.get("subtype") == "message_changed":
            await self._take_edit(event)
        elif self._has_an_author(event):
            job = self._job(event)
            # Each store takes its own connection, so two could otherwise swap places.
            line = f"{event['channel']}:{event.get('thread_ts') or event['user']}"
            async with self._arrivals.setdefault(line, asyncio.Lock()):
                job["text"], job["code"] = await self._access.take_code(job["user"], job["text"])
                if (route := self._route(event, job)) and await self._from_a_person(event):
                    await self._workers.route(route, at_once=at_once)

    async def _take_edit(self, event: Json) -> None:
        """An edit gets no reply, but details that it adds can be read by all."""
        edited = {**event.get("message", {}), "channel": event["channel"]}
        before = event.get("previous_message", {}).get("text")
        changed = self._has_an_author(edited) and edited.get("text") != before
        if changed and await self._from_a_person(edited):
            job = self._job(edited)
            job["to_others"], job["kind"] = True, "edit"
            job["text"], _ = await self._access.take_code(job["user"], job["text"])
            if not is_direct(job["channel"]) and (route := self._route(edited, job)):
                route |= {"id": f"edit:{event['channel']}:{event.get('ts')}", "question": ""}
                await self._workers.route(route | {"more_to_come": 0, "at": float(event["ts"])})

    def _has_an_author(self, event: Json) -> bool:
        nobody = (None, self._workspace.bot_user, "USLACKBOT")
        return event.get("subtype") in _FROM_PEOPLE and event.get("user") not in nobody

    async def _from_a_person(self, event: Json) -> bool:
        """What an app posts has a `bot_id`, even with a person's token and in their name."""
        if not event.get("bot_id"):
            return True
        try:
            profile = await self._workspace.profile(event["user"])
        except SlackRefused:
            return False
        return not (profile.get("is_bot") or profile.get("is_app_user"))

    def _job(self, event: Json) -> Job:
        raw = event.get("text") or ""
        mentioned = set(mentions_in(raw))
        to_bot = self._workspace.bot_user in mentioned or is_direct(event["channel"])
        # Staff's words go on to the customer as written, and what they forward stays with them.
        among_staff = event["channel"] == self._workspace.managers_channel and not to_bot
        parts = [event] if among_staff else [event, *_forwarded_in(event)]
        text = without_markup("\n".join(part.get("text") or "" for part in parts))
        text = printable("\n".join(text.splitlines()))
        # In a shared channel a file comes as an id alone, and is later copied under the card.
        photos = [
            {"id": file["id"], "name": file.get("name", ""), "link": file.get("permalink", "")}
            for part in parts
            for file in part.get("files", ())
        ]
        return Job(
            kind="message",
            user=event["user"],
            team=event.get("user_team") or event.get("team") or self._workspace.team,
            channel=event["channel"],
            thread_ts=event.get("thread_ts") or event["ts"],
            ts=event["ts"],
            # One character over the limit is kept, to show that it was passed.
            text=mask_cards(text if among_staff else without_italics(text))[: LONGEST_MESSAGE + 1],
            photos=photos,
            parent_user=event.get("parent_user_id", ""),
            to_bot=to_bot,
            to_others=not to_bot and _ADDRESSED.search(raw) is not None,
            mentions_others=bool(mentioned) and not to_bot,
            has_mention="<@" in raw or "<!" in raw,
        )

    def _route(self, event: Json, job: Job) -> Json | None:
        channel, text = job["channel"], job["text"]
        direct, top_level = is_direct(channel), job["thread_ts"] == job["ts"]
        wanted = job["to_bot"] or channel in self._workspace.support_channels
        if top_level and not wanted:
            return None
        conversation = channel if direct else f"{channel}:{job['thread_ts']}"
        may_continue = top_level and not direct and not job["to_others"]
        unfinished = may_continue and looks_unfinished(text)
        return {
            "id": f"{channel}:{event['ts']}",
            "at": float(event["ts"]),
            "payload": orjson.dumps(job).decode(),
            # Without a lane of its own, it counts only in a thread that the desk is already in.
            "lane": f"in:{conversation}" if wanted else "",
            "link": link_key(self._namespace, channel, "" if direct else job["thread_ts"]),
            "link_seconds": LINK_SECONDS,
            "question": question_key(self._namespace, channel, job["user"]) if may_continue else "",
            "is_question": "?" in text,
            "answers_offer": may_continue and self._answers_offer(text),
            "more_to_come": _MORE_TO_COME_SECONDS if unfinished else 0,
        }

    def _answers_offer(self, text: str) -> bool:
        """Whether it takes up or declines the offer of a person, rather than starting afresh."""
        typed = words(text)
        opens_so = any(reply and typed[: len(reply)] == reply for reply in self._offer_replies)
        return opens_so or example_label(text).partition(".")[0] in ("human", "smalltalk")


def _forwarded_in(event: Json) -> list[Json]:
    """The messages that this one shares. A web page's preview is an attachment too."""
    attachments = event.get("attachments", ())
    return [each for each in attachments if each.get("is_share") or each.get("is_msg_unfurl")]
