"""What each customer sets out to do, and the record of what they said."""

import re
from dataclasses import dataclass, field
from functools import cache

from agent.wording import read_locales
from bench.chaos.shop import NAMES, TOOL_TITLE, Order
from bot.standin.model import Channel, Message, User

_YES = ("say", "yes", "requested")
_RETURN = (
    ("say", "I want to return order {order}", "ask_reason"),
    ("say", "The colour does not suit my kitchen", "ask_confirm"),
)
_SWAP = (
    ("say", "I want to exchange the napkin from {order}", "ask_new_item"),
    ("click", "Cocktail", "ask_confirm"),
    _YES,
)
_CALL = (
    ("say", "What can you do?", "about_bot"),
    ("click", TOOL_TITLE, "tool_ask_form"),
    ("fill", "Fill in the form", "ask_confirm"),
    ("say", "yes", "tool_requested"),
)
# For each wish: what the customer does, and the fixed message that answers it, with a model or
# without. To "fill" is to press that button and enter the order's `form`.
SCRIPTS = {
    "return": (*_RETURN, _YES),
    "credit": (*_RETURN, ("click", "As store credit", "quote_credit"), _YES),
    "exchange": _SWAP,
    "change_items": _SWAP,
    "remove_items": (("say", "cancel just the napkin in {order}", "ask_confirm"), _YES),
    "change_address": (
        ("say", "I need to change the delivery address on {order}", "ask_form_change_address"),
        ("fill", "Enter the address", "ask_confirm"),
        _YES,
    ),
    "replacement": (
        ("say", "Where is order {order}?", "order_delivered"),
        ("click", "Lost or damaged", "ask_claim"),
        ("click", "It never arrived", "ask_confirm"),
        _YES,
    ),
    "adjustment": (
        ("say", "can I have a partial refund on the napkin in {order}", "ask_form_adjustment"),
        ("fill", "Enter an amount", "ask_reason"),
        ("click", "The price has dropped", "ask_confirm"),
        _YES,
    ),
    "custom": _CALL,
    "custom, failing": _CALL,
}
# What happens at the card, and how often. Only someone without the right clicks on an "ignore".
FATES = {"approve": 9, "approve_twice": 4, "approve_and_deny": 2, "deny": 2, "ignore": 1}
FATES["approve_and_bounce"] = 2  # it is paid, and then the bank sends it back


@cache
def phrase(key):
    """The longest fixed part of one of the bot's English messages."""
    template = read_locales()["en"][key].replace("{tool}", TOOL_TITLE)
    return max(re.split(r"\{\w+\}", template), key=len).strip()


@dataclass
class Said:
    message: Message
    expects: str  # words that its answer has, and no other in the conversation
    unless: str = ""  # but for a second summary, which has these too

    def is_answered_by(self, text):
        return self.expects in text and not (self.unless and self.unless in text)


@dataclass
class Story:
    """One person's only conversation: questions about `products`, or a request on `order`."""

    user: User
    channel: Channel
    products: tuple[str, ...] = ()
    order: Order | None = None
    fate: str = ""
    said: list[Said] = field(default_factory=list)

    @property
    def is_direct(self):
        return self.channel.kind == "im"

    @property
    def thread_ts(self):
        return self.said[0].message.ts if self.said else None

    def heard(self, slack):
        """The bot's lasting messages in the conversation, oldest first."""
        if self.is_direct or not self.said:
            return direct_messages(slack, self.user)
        return [m for m in slack.thread(self.channel, self.thread_ts) if m.from_bot]

    def is_answered(self, slack, said):
        return any(
            said.is_answered_by(m.visible_text) and not m.streaming for m in self.heard(slack)
        )


def direct_messages(slack, user):
    return [message for message in slack.dm(user).by_ts.values() if message.from_bot]


def plan_stories(slack, channels, messages, refunds, dice):
    def story(*, direct=False, email=None, **plot):
        user = slack.add_user(f"Customer {len(slack.users)}", email)
        channel = slack.dm(user) if direct or dice.random() < 0.2 else dice.choice(channels)
        return Story(user, channel, **plot)

    def request(order, fate):
        if order.wish == "return":
            return story(order=order, fate=fate)
        # Buttons in a channel are shown in passing, and some wishes need the profile's proof.
        fate = "approve_twice" if "bounce" in fate else fate
        return story(order=order, fate=fate, direct=True, email=order.email)

    # Each fate and each wish comes once before any repeats, so that a small run has them all.
    plots = [("return", fate) for fate in FATES] + [(w, "approve_twice") for w in [*SCRIPTS][1:]]
    wishes = dice.choices(["return"] * len(SCRIPTS) + [*SCRIPTS], k=refunds)
    plots += zip(wishes, dice.choices(list(FATES), list(FATES.values()), k=refunds), strict=True)
    stories = [request(Order(n, wish), fate) for n, (wish, fate) in enumerate(plots[:refunds])]
    questions = messages - sum(len(SCRIPTS[each.order.wish]) for each in stories)
    while questions > 0:
        stories.append(
            story(products=tuple(dice.sample(NAMES, min(dice.randint(1, 8), questions))))
        )
        questions -= len(stories[-1].products)
    dice.shuffle(stories)
    return stories
