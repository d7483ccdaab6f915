"""What the visitor does on the page, done in Slack by one of the personas."""

from abc import abstractmethod
from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, Field

from bot.playground.state import Playground
from bot.standin.content import Json
from bot.standin.errors import NotPossible
from bot.standin.model import Channel, Message, View
from bot.standin.sender import Delivery

Files = dict[str, Base64Bytes]


class _PageAction(BaseModel):
    persona: Literal["jordan", "sam", "staff", "manager", "admin"]

    @abstractmethod
    async def perform(self, playground: Playground) -> Json: ...


class Say(_PageAction):
    action: Literal["say"]
    channel: str
    text: str
    thread_ts: str | None = None
    files: Files = {}

    async def perform(self, playground: Playground) -> Json:
        channel = _channel(playground, self.channel)
        user = playground.actor(self.persona, channel)
        if not (self.text.strip() or self.files):
            raise NotPossible("Type a message first.")
        if not self.text.startswith("/"):
            message = await playground.slack.say(
                user, channel, self.text, self.thread_ts, self.files
            )
            return {"ts": message.ts}
        name, _, rest = self.text.partition(" ")
        if name != "/deskhand":
            raise NotPossible(f"{name} is not a command here. Try /deskhand help.")
        if self.thread_ts:
            raise NotPossible("Slack does not run an app's commands in threads.")
        return _answered(await playground.slack.command(user, channel, name, rest))


class ClickButton(_PageAction):
    """`target` is the ts of a message in `channel`, or the id of a view."""

    action: Literal["click"]
    channel: str | None = None
    target: str
    block_id: str
    action_id: str
    value: str | None = None

    async def perform(self, playground: Playground) -> Json:
        where: Message | View
        if self.channel:
            where = _message(playground, self.channel, self.target)
            user = playground.actor(self.persona, where.channel)
        else:
            where = _view(playground, self.target)
            user = where.user
        wanted = self.block_id, self.action_id, self.value
        for button in where.buttons:
            if (button.block_id, button.action_id, button.value) == wanted:
                return _answered(await playground.slack.click(user, where, button))
        raise NotPossible("That button is no longer there.")


class Submit(_PageAction):
    action: Literal["submit"]
    view: str
    answers: dict[str, str | list[str] | Files]

    async def perform(self, playground: Playground) -> Json:
        return _answered(
            await playground.slack.submit(_view(playground, self.view).user, self.answers)
        )


class Close(_PageAction):
    action: Literal["close"]
    view: str

    async def perform(self, playground: Playground) -> Json:
        playground.slack.close_modal(_view(playground, self.view).user)
        return {}


class OpenHome(_PageAction):
    action: Literal["open_home"]

    async def perform(self, playground: Playground) -> Json:
        await playground.slack.open_home(playground.personas[self.persona].user)
        return {}


class ShowEmail(_PageAction):
    action: Literal["show_email"]
    shown: bool

    async def perform(self, playground: Playground) -> Json:
        persona = playground.personas[self.persona]
        persona.user.email = persona.profile_email if self.shown else None
        playground.on_profile_change()
        playground.changed()
        return {}


class TakeStep(_PageAction):
    action: Literal["take_step"]
    label: str

    async def perform(self, playground: Playground) -> Json:
        for step in playground.tour:
            if step.label == self.label and step.do:
                return {"notice": await step.do()}
        raise NotPossible("This shop's tour has no such step.")


Action = Annotated[
    Say | ClickButton | Submit | Close | OpenHome | ShowEmail | TakeStep,
    Field(discriminator="action"),
]


def _channel(playground: Playground, id: str) -> Channel:
    if channel := playground.slack.channels.get(id):
        return channel
    raise NotPossible("That channel is gone. Reload the page.")


def _message(playground: Playground, channel: str, ts: str) -> Message:
    # Ephemeral messages cannot be looked up by ts, so search from the newest.
    for message in reversed(playground.slack.messages):
        if (message.channel.id, message.ts) == (channel, ts) and not message.deleted:
            return message
    raise NotPossible("That message is gone.")


def _view(playground: Playground, id: str) -> View:
    for persona in playground.personas.values():
        for view in (playground.slack.modal(persona.user), playground.slack.home(persona.user)):
            if view and view.id == id:
                return view
    raise NotPossible("That form is closed.")


def _answered(delivery: Delivery) -> Json:
    if not delivery.acked:
        raise NotPossible("Deskhand did not answer in time. Try again.")
    return {}
