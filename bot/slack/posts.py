"""What goes into the outbox. Each function adds to a batch, so it is sent if that commits."""

from typing import Literal, NotRequired, TypedDict

from bot.queue.lanes import Batch
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from kb.sentences import clip


class OpenStream(TypedDict):
    """A streamed message that this post completes."""

    ts: str
    rest: NotRequired[str]  # absent if what was shown must be replaced
    footer: NotRequired[list[Json]]


class Post(TypedDict, total=False):
    channel: str  # or a user, for a direct message
    thread_ts: str
    text: str
    blocks: list[Json]
    only_for: str  # ephemeral
    answers: str  # the messages that it replies to
    since: str  # a ts from before it can have been posted
    hush: str  # the key that says staff have taken over, in which case it is dropped
    stream: OpenStream
    maybe_streamed: bool  # a worker may have left a stream open after `since`
    elsewhere: list[str]  # other threads in which that worker may have left a stream or a status
    card: str  # post it the first time, then edit it
    edit_only: bool  # do not post the card if it is not there
    keep: int  # seconds for which to remember where the card is; for good if absent
    replies_to: str  # the lane that gets replies under the card
    quotes: str  # the person whose words are on the card and under it, for `forget`
    erase: str  # blank such a card and empty its thread: its ts, or "" for where it is now
    erase_only: Literal["card", "thread"]  # leave the other of the two as it is
    under: str  # goes into this card's thread
    broadcast: bool  # from that thread into the channel too
    file: str  # a file to copy there, in place of a message


def post(channel: str, text: str, body: list[Json] | None = None, thread_ts: str = "") -> Post:
    """`text` is plain. It is what a notification shows, and the message itself without `body`."""
    message = Post(channel=channel, text=escape(clip(text, 750)))
    message["blocks"] = (blocks.prose(text) if body is None else body)[:50]
    if thread_ts:
        message["thread_ts"] = thread_ts
    return message


def send(batch: Batch, lane: str, post_id: str, message: Post) -> None:
    """Posts of one lane go out in order. An id is sent once."""
    batch.append(f"out:{lane}", f"out:{post_id}", message)


def whisper(
    batch: Batch, post_id: str, user: str, text: str, channel: str = "", thread_ts: str = ""
) -> None:
    """Tell one person something in mrkdwn: where they are if that is known, else directly."""
    message = post(channel or user, "", [blocks.section(text)], thread_ts)
    message["text"] = text
    if channel:
        message["only_for"] = user
    send(batch, user, post_id, message)


def is_for_managers(message: Post) -> bool:
    """A refund's or a hand-off's card, or something for its thread."""
    is_card = "card" in message and not message.keys() & {"answers", "edit_only", "erase"}
    return is_card or "under" in message


def card_key(namespace: str, card: str) -> str:
    """Holds "channel ts" once the card is posted."""
    return f"{namespace}:cards:{card}"


def quoting_key(namespace: str, user: str) -> str:
    """Holds "card channel ts" for every card that quotes this person, however old."""
    return f"{namespace}:user:{user}:cards"


def link_key(namespace: str, channel: str, thread_ts: str) -> str:
    """Holds the lane that gets this thread's messages."""
    return f"{namespace}:link:{channel}:{thread_ts}"
