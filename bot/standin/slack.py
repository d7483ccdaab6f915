"""The stand-in as people use it: they talk, click, fill in forms and look.

async with SlackStandIn() as slack:
    jordan = slack.add_user("Jordan Lee")
    support = slack.add_channel("support", [jordan])
    ...  # start the app with slack.api_url, slack.bot_token and slack.app_token
    question = await slack.say(jordan, support, "Do you ship to Canada?")
    answer = await slack.reply_to(question)
    await slack.click(jordan, answer, answer.buttons[0])
"""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypeVar

from bot.standin import payloads
from bot.standin.content import Json, ShownButton
from bot.standin.errors import ApiError, NotPossible
from bot.standin.forms import fill_in
from bot.standin.markup import as_sent
from bot.standin.methods import chat, views
from bot.standin.model import Channel, Message, User, View
from bot.standin.sender import Delivery
from bot.standin.server import SlackServer
from bot.standin.validation import checked_view
from bot.standin.workspace import Grant

T = TypeVar("T")

PATIENCE = 15.0


class SlackStandIn(SlackServer):
    """What a person does returns once the app has acknowledged it, or has failed to."""

    async def say(
        self,
        user: User,
        channel: Channel,
        text: str,
        thread_ts: str | None = None,
        files: Mapping[str, bytes] | None = None,
        *,
        deliver: bool = True,
        forward: Message | None = None,
        through_app: bool = False,
    ) -> Message:
        """With `deliver=False` the app misses the message, as in an outage.

        `forward` shares another message. `through_app` posts with the person's user token.
        """
        self._enter(user, channel)
        if len(text) > chat.MAX_TEXT:
            raise NotPossible(f"A message holds at most {chat.MAX_TEXT:,} characters.")
        message = self.post(
            channel,
            user,
            thread_ts,
            text=as_sent(text, self.handles),
            subtype="file_share" if files else None,
            files=[self.add_file(user, name, data) for name, data in (files or {}).items()],
            attachments=[payloads.shared(self, forward)] if forward else [],
            through_app=through_app,
        )
        if deliver:
            await self.deliver(message)
        return message

    async def deliver(self, message: Message, *, retry: int = 0) -> list[Delivery]:
        """Send a message's events, late or once more, under fresh event ids."""
        if self.bot.id not in message.channel.members:
            return []
        events = payloads.message_events(self, message)
        sent = await asyncio.gather(*(self.send_event(event, retry=retry) for event in events))
        return [delivery for delivery in sent if delivery]

    async def edit(self, message: Message, text: str) -> None:
        previous = message.to_wire()
        message.text, message.edited = as_sent(text, self.handles), True
        self.changed("edited", message)
        await self.send_event(payloads.change_event(self, message, previous))

    async def preview_link(self, message: Message, title: str) -> None:
        """Slack adds a link's preview a moment later, as a change that leaves the text alone."""
        previous = message.to_wire()
        message.attachments.append({"id": 1, "title": title, "text": title, "fallback": title})
        await self.send_event(payloads.change_event(self, message, previous))

    async def join(self, user: User, channel: Channel) -> None:
        channel.members.add(user.id)
        text = f"{user.mention} has joined the channel"
        await self.deliver(self.post(channel, user, text=text, subtype="channel_join"))

    async def click(self, user: User, where: Message | View, button: str | ShownButton) -> Delivery:
        """Name the button by label or action_id. One that was kept from earlier is stale."""
        if isinstance(where, Message):
            self._enter(user, where.channel)
        if not (where.visible_to(user) if isinstance(where, Message) else where.user is user):
            raise NotPossible(f"{user.name} cannot see that.")
        if isinstance(button, str):
            found = [b for b in where.buttons if button in (b.label, b.action_id)]
            if not found:
                raise NotPossible(f"There is no button {button!r} in {where!r}.")
            button = found[0]
        return await self.sender.send("interactive", payloads.click(self, user, where, button))

    async def submit(self, user: User, answers: Mapping[str, Any] | None = None) -> Delivery:
        """Wait for the person's modal and send it. Files are given as `{name: bytes}`."""
        view = await self.until(lambda: self.modal(user))
        payload = payloads.submission(self, view, fill_in(self, view, answers or {}))
        delivery = await self.sender.send("interactive", payload)
        if delivery.acked:
            self._follow_response_action(view, delivery.response)
        return delivery

    def close_modal(self, user: User) -> None:
        self.modals[user.id] = self.modals.get(user.id, [])[:-1]
        self.changed("view")

    async def command(self, user: User, channel: Channel, name: str, text: str = "") -> Delivery:
        if user.outsider or "commands" not in self.scopes:
            raise NotPossible(f"{name} is not a valid command.")
        self._enter(user, channel)
        payload = payloads.command(self, user, channel, name, as_sent(text, self.handles))
        delivery = await self.sender.send("slash_commands", payload)
        if delivery.response.get("text") or delivery.response.get("blocks"):
            grant = Grant(user, float("inf"), 1, channel)
            chat.respond(self.api.request(delivery.response), grant)
        return delivery

    async def open_home(self, user: User) -> None:
        """Open the Home tab. What the app then publishes is in `home(user)`."""
        event = {"type": "app_home_opened", "user": user.id, "tab": "home"}
        await self.send_event(event | {"channel": self.dm(user).id, "event_ts": self.new_ts()})

    def thread(self, channel: Channel, ts: str, viewer: User | None = None) -> list[Message]:
        """The parent and its replies. Without a viewer, only what everyone sees."""
        parent = [channel.by_ts[ts]] if ts in channel.by_ts else []
        return [m for m in parent + channel.replies.get(ts, []) if m.only_for in (None, viewer)]

    def history(self, channel: Channel, viewer: User | None = None) -> list[Message]:
        """The channel's top-level messages. Without a viewer, only what everyone sees."""
        return [message for message in channel.top_level if message.only_for in (None, viewer)]

    def status(self, channel: Channel, thread_ts: str) -> str:
        return self.statuses.get((channel.id, thread_ts), "")

    def modal(self, user: User) -> View | None:
        return next(reversed(self.modals.get(user.id, [])), None)

    def home(self, user: User) -> View | None:
        return self.homes.get(user.id)

    def replies_to(self, message: Message) -> list[Message]:
        """The bot's finished messages since this one, in its conversation, as its author sees."""
        channel, author = message.channel, message.user
        later = self.thread(channel, message.thread_ts or message.ts, author)
        if channel.kind == "im" and not message.thread_ts:
            later = sorted(later + self.history(channel, author), key=lambda m: m.ts)
        return [m for m in later if m.from_bot and m.ts > message.ts and not m.streaming]

    async def reply_to(self, message: Message, timeout: float = PATIENCE) -> Message:
        return (await self.until(lambda: self.replies_to(message), timeout))[0]

    async def until(
        self, predicate: Callable[[], Awaitable[T | None] | T | None], timeout: float = PATIENCE
    ) -> T:
        """The predicate's first true value. A time-out's message shows what happened last."""
        deadline, pause = time.monotonic() + timeout, 0.002
        while True:
            outcome = predicate()
            if value := await outcome if inspect.isawaitable(outcome) else outcome:
                return value
            if time.monotonic() > deadline:
                refused = [f"{c.method}: {c.error} {c.detail}" for c in self.refused[-5:]]
                lines = ["Still waiting. The last messages and refused calls:"]
                raise TimeoutError("\n".join([*lines, *map(repr, self.messages[-12:]), *refused]))
            await asyncio.sleep(pause)
            pause = min(pause * 1.3, 0.05)

    def _enter(self, user: User, channel: Channel) -> None:
        """Anyone in the team may walk into a public channel; the others take an invitation."""
        if user.id not in channel.members:
            if channel.kind != "public" or (user.outsider and not channel.shared):
                raise NotPossible(f"{user.name} is not in #{channel.name}.")
            channel.members.add(user.id)

    def _follow_response_action(self, view: View, response: Json) -> None:
        stack = self.modals[view.user.id]
        match response.get("response_action"):
            case "errors":
                view.errors = response["errors"]
                if not view.errors.keys() <= {block["block_id"] for block in view.blocks}:
                    raise ApiError("invalid_arguments", "an error names no block of the view")
            case "update":
                views.redraw(self, view, checked_view(response.get("view"), "modal"))
            case "push":
                views.stack(self, view.user, checked_view(response.get("view"), "modal"))
            case "clear":
                stack.clear()
            case _ if view in stack:
                stack.remove(view)
        self.changed("view")
