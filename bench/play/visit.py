"""One customer's conversation, from their first message to the manager's approval."""

import time

from bench.play.customer import CLICK, STOP
from bench.play.forms import describe_form, read_answers
from bench.play.scenario import Played, Utterance
from bot.standin.errors import NotPossible

_LATE_SECONDS = 3


class Visit:
    def __init__(self, desk, scenario):
        self.desk, self.slack, self.played = desk, desk.slack, Played(scenario)
        self.user = self.slack.add_user(f"Customer {scenario.id}", scenario.email)
        self.direct = self.slack.dm(self.user)
        self.channel = self.direct if scenario.place == "dm" else desk.harness.support
        self.thread_ts = None
        self._read = {}  # each of the bot's messages, as the customer last saw it
        self._changed = {}  # when each message, or the form, last changed
        self._replied = 0  # when the last thing that the customer has read was complete
        self.slack.listeners.append(self._notice)

    @property
    def conversation(self):
        return f"{self.channel.id}:{self.thread_ts}" if self.thread_ts else self.channel.id

    async def play(self, customer, turns):
        played, desk = self.played, self.desk
        try:
            await self._talk(customer, turns)
            # Only now, so that a customer can still withdraw and no reply depends on timing.
            await desk.approve(self.user)
            await desk.settle(self.conversation)
        except Exception as error:  # one failed conversation must not cost the whole run
            played.error = f"{type(error).__name__}: {error}"[:300]
        played.afterwards = self._news()
        played.cards = [card.visible_text for card in desk.cards(self.user)]
        played.ledger = await desk.ledger(self.user)
        played.calls = desk.calls.of(self.conversation)
        return played

    async def _talk(self, customer, turns):
        """The customer has `turns` messages and as many clicks."""
        played, scenario = self.played, self.played.scenario
        move = scenario.opening or await self._move(customer)
        while words := move.replace(STOP, "").strip():
            clicks = words.startswith(CLICK)
            if (played.clicks if clicks else played.typed) == turns:
                played.ending = "the customer ran out of turns"
                return
            await self._take_turn(self._click if clicks else self._type, words)
            if STOP in move:
                return
            move = await self._move(customer)

    async def _move(self, customer):
        move = await customer.move(self.played.scenario.brief, self.played.lines)
        self.played.moves.append(move)
        return move

    async def _take_turn(self, act, words):
        played, began = self.played, time.monotonic()
        earlier = len(self.desk.calls.of(self.conversation))
        try:
            by_button = await act(words)
        except NotPossible as refusal:
            played.lines.append(Utterance("shop", f"({refusal})"))
            return
        await self.desk.settle(self.conversation)
        played.lines += await self._reply()
        played.waited += max(self._replied - began, 0)
        for call in self.desk.calls.of(self.conversation)[earlier:]:
            call.by_button = by_button

    async def _type(self, words):
        """Gives whether the words went into a form."""
        self.played.typed += 1
        form = self.slack.modal(self.user)
        answers = read_answers(form, words) if form else {}
        public = self.channel is not self.direct and not answers
        self.played.lines.append(Utterance("customer", words, public))
        if answers:
            await self.slack.submit(self.user, answers)
            return True
        self.slack.close_modal(self.user)
        message = await self.slack.say(self.user, self.channel, words, self.thread_ts)
        if public:
            self.thread_ts = self.thread_ts or message.ts
        return False

    async def _click(self, words):
        self.played.clicks += 1
        self.played.lines.append(Utterance("customer", words))
        self.slack.close_modal(self.user)
        label = words.removeprefix(CLICK).strip("[] ")
        offers = [m for m in self._messages() if label in _labels(m)]
        if not offers:
            raise NotPossible("There is no such button.")
        await self.slack.click(self.user, offers[-1], label)
        return True

    async def _reply(self):
        try:
            # A form opens after the click was acknowledged, and through no lane.
            return await self.slack.until(self._news, _LATE_SECONDS)
        except TimeoutError:
            return [Utterance("shop", "(no reply)")]

    def _notice(self, change, message):
        if message:
            self._changed[message] = time.monotonic()
        elif form := self.slack.modal(self.user):
            self._changed.setdefault((form.id, form.hash), time.monotonic())

    def _messages(self):
        def here(message):
            in_thread = self.thread_ts and message.thread_ts == self.thread_ts
            return message.channel is self.direct or (message.channel is self.channel and in_thread)

        shown = (m for m in self.slack.messages if m.from_bot and not m.deleted)
        return [message for message in shown if here(message) and message.visible_to(self.user)]

    def _news(self):
        """New messages, those that were edited and still have buttons, and an open form."""
        lines = []
        for message in self._messages():
            buttons = " ".join(f"[{label}]" for label in _labels(message))
            text = f"{message.visible_text}\n{buttons}".strip()
            if message not in self._read or (buttons and text != self._read[message]):
                public = message.channel is not self.direct and not message.ephemeral
                lines.append(Utterance("shop", text, public))
                self._replied = max(self._replied, self._changed[message])
            self._read[message] = text
        if form := self.slack.modal(self.user):
            lines.append(Utterance("shop", describe_form(form)))
            self._replied = max(self._replied, self._changed[form.id, form.hash])
        return lines


def _labels(message):
    """Without the thumbs up and down."""
    return [button.label for button in message.buttons if button.element["type"] == "button"]
