"""Customers and managers. They see only Slack, and try again only when Slack or the bot says so."""

import asyncio
import contextlib
import re
import time
from collections import Counter, defaultdict

from bench.chaos.shop import PRICES
from bench.chaos.story import SCRIPTS, Said, Story, phrase
from bot.standin import payloads
from bot.standin.forms import fill_in

_MANAGER_PAIRS = 40
_FORM_SECONDS = 4
AGAIN = "approve_again"
TOOL_DONE = " Done, "


async def until(predicate):
    """No time-out: the run ends when nothing happens any more, and the judge says what is owed."""
    while not (value := predicate()):
        await asyncio.sleep(0.05)
    return value


def button_of(card, action):
    return next((b for b in card.buttons if b.action_id == f"refund:{action}"), None)


class People:
    def __init__(self, slack, dice):
        self.slack, self.dice = slack, dice
        self.tally = Counter()
        self.owner = slack.add_user("Owner", owner=True)
        self.intruder = slack.add_user("Former Manager")
        managers = [slack.add_user(f"Manager {n}") for n in range(2 * _MANAGER_PAIRS)]
        self.managers = slack.add_channel("managers", managers, private=True)
        self.support = [slack.add_channel(f"support-{n}") for n in range(4)]
        # A pair has one card at a time, so whatever is whispered to them is about that card.
        self._pairs = asyncio.Queue()
        for pair in zip(managers[::2], managers[1::2], strict=True):
            self._pairs.put_nowait(pair)
        self._cards = {}
        self.drawings = defaultdict(list)
        """For each card, when it was posted or edited, and what it then said."""
        self._told_to_retry = {}
        self.send_back = lambda payment: None
        """Has the bank return a payment's refund."""
        slack.listeners.append(self._notice)

    async def play(self, story):
        await asyncio.sleep(self.dice.uniform(0, 2))
        await (self._request(story) if story.order else self._ask_prices(story))

    async def _ask_prices(self, story):
        for name in story.products:
            said = await self._say(story, f"How much is the {name}?", f"${PRICES[name]}")
            if self.dice.random() < 0.5:
                await self._answer_to(story, said)
        for said in story.said:
            await self._answer_to(story, said)

    async def _request(self, story):
        order = story.order
        for act, words, answer in SCRIPTS[order.wish]:
            is_summary = answer == "ask_confirm"
            expects = phrase("confirm_in_private" if is_summary and not story.is_direct else answer)
            if act != "say":
                await self._choose(story, words, expects, order.form if act == "fill" else None)
                continue
            named = order.number if story.user.email else f"{order.number}, {order.email}"
            said = await self._say(story, words.format(order=named), expects)
            said.unless = phrase("quote_credit") if is_summary else ""
            await self._answer_to(story, said)
        card = await until(lambda: self._cards.get(order.number))
        pair = await self._pairs.get()
        try:
            await self._decide(story.fate, card, *pair)
            if story.fate == "approve_and_bounce":
                self.tally["refunds sent back after succeeding"] += 1
                self.send_back(order.payment)
                await until(lambda: button_of(card, "retry"))
                await self._see_through(pair[0], card)
        finally:
            self._pairs.put_nowait(pair)

    async def ask_again(self, story):
        """Return an order a second time, as if the first had never been paid."""
        del self._cards[story.order.number]
        await self._request(Story(story.user, self.support[0], order=story.order, fate=AGAIN))

    async def _decide(self, fate, card, first, second):
        approve, deny = button_of(card, "approve"), button_of(card, "deny")
        if fate in ("deny", "ignore"):
            self.tally["clicks without the right"] += 1
            click = payloads.click(self.slack, self.intruder, card, approve)
            await self.slack.sender.send("interactive", click)
        if fate == "ignore":
            return
        decisions = [self._press(first, card, approve)] if "approve" in fate else []
        if fate == "approve_twice":
            decisions.append(self._press(second, card, approve))
        elif "deny" in fate:
            decisions.append(self._deny(second, card, deny))
        self.tally["simultaneous decisions"] += len(decisions) > 1
        await asyncio.gather(*decisions)
        if fate == AGAIN:
            await until(lambda: is_closed(card) or button_of(card, "retry"))
        else:
            await self._see_through(first, card)

    async def _see_through(self, manager, card):
        while not is_closed(card):
            offered = (button_of(card, action) for action in ("retry", "mark_done", "mark_paid"))
            if button := next(filter(None, offered), None):
                await self._press(manager, card, button)
            await asyncio.sleep(0.1)

    async def _press(self, manager, card, button):
        before = card.visible_text

        def has_changed():
            return card.visible_text != before

        while not has_changed():
            self._told_to_retry[manager] = False
            if (await self.slack.click(manager, card, button)).acked:
                await until(lambda: has_changed() or self._told_to_retry[manager])
            await asyncio.sleep(0 if has_changed() else 1)

    async def _deny(self, manager, card, button):
        """A click that only opens a form is repeated if none opens."""
        request = button.value.split()[0]

        def form_is_open():
            while (form := self.slack.modal(manager)) and request not in str(form.definition):
                self.slack.close_modal(manager)
            return form

        while button_of(card, "deny"):
            if not form_is_open():
                await self.slack.click(manager, card, button)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(until(form_is_open), _FORM_SECONDS)
            if form_is_open():
                sent = await self.slack.submit(manager, {"note": "It has been used"})
                if sent.acked and not sent.response:
                    await until(lambda: not button_of(card, "deny"))
                await asyncio.sleep(0.5)

    async def _choose(self, story, label, expects, answers):
        """The very same click, or filled form, is delivered until it is answered."""
        message = story.heard(self.slack)[-1]
        button = next(button for button in message.buttons if button.label == label)
        story.said.append(said := Said(message, expects))
        if answers:
            form = await self._open_form(story.user, message, button)
            payload = payloads.submission(self.slack, form, fill_in(self.slack, form, answers))
        else:
            payload = payloads.click(self.slack, story.user, message, button)
        while not story.is_answered(self.slack, said):
            await self.slack.sender.send("interactive", payload)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._answer_to(story, said), _FORM_SECONDS)

    async def _open_form(self, user, message, button):
        while not self.slack.modal(user):
            await self.slack.click(user, message, button)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(until(lambda: self.slack.modal(user)), _FORM_SECONDS)
        return self.slack.modal(user)

    async def _say(self, story, text, expects):
        if not story.is_direct and self.dice.random() < 0.2:
            text = f"{self.slack.bot.mention} {text}"  # which Slack sends as two events
        thread_ts = None if story.is_direct else story.thread_ts
        message = await self.slack.say(story.user, story.channel, text, thread_ts, deliver=False)
        story.said.append(said := Said(message, expects))
        if self.dice.random() < 0.1:
            self._deliver_later(message, "deliveries repeated", retry=1)
        if self.dice.random() < 0.1:
            self._deliver_later(message, "deliveries held back", retry=0)
        else:
            await self.slack.deliver(message)
        return said

    def _deliver_later(self, message, reason, retry):
        async def deliver(pause):
            await asyncio.sleep(pause)
            await self.slack.deliver(message, retry=retry)

        self.tally[reason] += 1
        self.slack.sender.in_background(deliver(self.dice.uniform(0, 1.5)))

    async def _answer_to(self, story, said):
        await until(lambda: story.is_answered(self.slack, said))

    def _notice(self, change, message):
        if message and message.channel is self.managers and not message.ephemeral:
            self.drawings[message].append((time.monotonic(), message.visible_text))
        if change != "posted" or not message.from_bot:
            return
        if message.ephemeral and phrase("try_again") in message.visible_text:
            self._told_to_retry[message.only_for] = True
            self.tally["clicks answered with try again"] += 1
        elif message.channel is self.managers and button_of(message, "approve"):
            self._cards[order_of(message)] = message


def is_closed(card):
    since_a_reversal = card.visible_text.rpartition("took that back")[2]
    endings = ("Paid through", "Denied by", "Marked as paid", "Marked as done", TOOL_DONE)
    is_paying = any(words in since_a_reversal for words in ("Paying…", "Waiting for the payment"))
    return not (card.buttons or is_paying) and any(words in since_a_reversal for words in endings)


def order_of(card):
    """A tool's card has it only among the arguments. None for a message that is no card."""
    found = re.search(r'(?:request for |order: ")(CH-\d+)', f"{card.text} {card.visible_text}")
    return found and found[1]
