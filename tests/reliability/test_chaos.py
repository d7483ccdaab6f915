"""A short chaos run, and proof that its judge sees what it is there to see."""

import random
import time

import pytest

from bench.chaos.judge import Judge
from bench.chaos.people import TOOL_DONE, People
from bench.chaos.run import Size, run_chaos
from bench.chaos.shop import TOOL_TITLE, Order
from bench.chaos.story import SCRIPTS, Said, Story, phrase
from bot.slack import blocks
from bot.standin.slack import SlackStandIn
from bot.standin.validation import checked_blocks


def found(offences):
    return {offence: cases for offence, cases in offences.items() if cases}


@pytest.mark.timeout(900)
async def test_nothing_is_lost_doubled_or_paid_twice_whatever_dies(tmp_path):
    report = await run_chaos(tmp_path, Size(replicas=2, messages=150, refunds=18, rounds=1))
    # A kill in the instant between a late status and its clearing leaves it to Slack's time-out.
    assert len(report.offences.pop("statuses left standing")) <= 1
    assert found(report.offences) == {}
    assert report.happened["messages"] == 150
    for event in ("refunds paid", "answers streamed", "Redis killed", "replicas killed"):
        assert report.happened[event]
    assert all(report.happened[f"requests: {wish}"] for wish in SCRIPTS)
    assert report.happened["runs of the shop's tool"]
    assert report.happened["refunds sent back after succeeding"]
    assert report.happened["paid orders asked for again after the ledger was lost"]


class Scene:
    """Two questions and one request, acted out by hand without any fault."""

    def __init__(self, slack, wish):
        self.slack, self.people = slack, People(slack, random.Random(0))
        user, self.order = slack.add_user("Jordan"), Order(1, wish)
        self.story = Story(user, slack.dm(user), order=self.order, fate="approve")
        self.manager = next(user for user in slack.users.values() if user.name == "Manager 0")
        self.payments, self.runs = [], []

    async def act(self):
        slack, story, order = self.slack, self.story, self.order
        for price in ("$101", "$102"):
            story.said.append(Said(await slack.say(story.user, story.channel, "Price?"), price))
            slack.deliveries[-1].acked_at = time.monotonic()
        self.answers = [self.tell("$101"), self.tell("$102")]
        self.card = slack.post(self.people.managers, slack.bot, text=f"request for {order.number}")
        if order.is_a_call:
            self.card.text = f"Request: {TOOL_TITLE}"
        await self.press("approve", "Pending")
        if order.is_a_change:
            await self.press("mark_done", self.instructions)
            self.draw("Marked as done")
            self.notice = self.tell(" ".join([phrase("change_done"), *order.particulars]))
        elif order.wish == "custom, failing":
            self.run_tool()
            await self.press("mark_done", "It may have run")
            self.draw("Marked as done")
            self.notice = self.tell(phrase("tool_done_news"))
        elif order.is_a_call:
            self.run_tool()
            self.draw(f"✓{TOOL_DONE}today")
            result = f"Added {order.form['points']} points"
            self.notice = self.tell(f"{phrase('tool_done_news')} {result}")
        else:
            self.draw("Paid through Stripe")
            self.pay()
            self.notice = self.tell(phrase("refund_paid"))
        return self

    @property
    def instructions(self):
        return " ".join(["To do for order", *self.order.particulars])

    def draw(self, words, *buttons):
        argument = f'order: "{self.order.number}"\n' * self.order.is_a_call
        body = [blocks.plain_section(argument + words), *blocks.actions(list(buttons))]
        self.card.blocks = checked_blocks(body)
        self.slack.changed("edited", self.card)

    async def press(self, action, words):
        self.draw(words, blocks.button(action, f"refund:{action}", "R-1 1"))
        await self.slack.click(self.manager, self.card, action)

    def run_tool(self):
        self.runs.append(self.order.form | {"email": self.order.email, "at": time.monotonic()})

    def instruct_again(self):
        self.draw(self.instructions)
        self.draw("Marked as done")

    def alter_instructions(self, old="", new="", at=None):
        drawings = self.people.drawings[self.card]
        drawings[-2] = (at or drawings[-2][0], drawings[-2][1].replace(old, new))

    def alter_notice(self, old, new):
        self.notice.text = self.notice.text.replace(old, new)

    def deny(self):
        """And yet it was carried out."""
        self.draw("Denied by a manager")
        self.notice.text = phrase("tool_denied_news" if self.order.is_a_call else "refund_denied")

    def tell(self, text):
        return self.slack.post(self.story.channel, self.slack.bot, text=text)

    def pay(self):
        payment = {"payment": self.order.payment, "amount": self.order.money_back}
        self.payments.append(payment | {"status": "succeeded", "at": time.monotonic()})

    def swap_answers(self):
        first, second = self.answers
        first.text, second.text = second.text, first.text


IN_A_RETURN = [
    (None, lambda scene: None),
    ("lost", lambda scene: scene.slack.delete(scene.answers[1])),
    ("lost", lambda scene: scene.slack.delete(scene.card)),
    ("lost", lambda scene: setattr(scene.story, "fate", "approve_and_bounce")),
    ("doubled", lambda scene: scene.tell("$101")),
    ("doubled", lambda scene: scene.tell(scene.notice.text)),
    ("out of order", Scene.swap_answers),
    ("paid twice", Scene.pay),
    ("paid without an authorised click", lambda scene: scene.payments[0].update(at=0)),
    (
        "paid without an authorised click",
        lambda scene: scene.people.managers.members.remove(scene.manager.id),
    ),
    ("wrong amount", lambda scene: scene.payments[0].update(amount=1)),
    ("wrong amount", lambda scene: setattr(scene.story, "order", Order(1, "credit"))),
    ("doubled", lambda scene: scene.card.blocks.append(blocks.section("Marked as done " * 2))),
    ("left in limbo", lambda scene: scene.payments.clear()),
    ("left in limbo", lambda scene: scene.slack.delete(scene.notice)),
    ("streams left open", lambda scene: setattr(scene.answers[0], "streaming", True)),
    ("statuses left standing", lambda scene: scene.slack.statuses.update({("C", "1"): "Busy"})),
    ("unexpected messages", lambda scene: scene.tell("Sorry, something went wrong")),
]
WRONG, UNASKED = "wrong address, item or argument", "done without an authorised click"
IN_ANY = [
    (None, lambda scene: None),
    ("doubled", lambda scene: scene.tell(scene.notice.text)),
    ("left in limbo", lambda scene: scene.slack.delete(scene.notice)),
    ("left in limbo", lambda scene: scene.draw("Approved")),
]
IN_A_CHANGE = [
    ("done twice", Scene.instruct_again),
    (UNASKED, lambda scene: scene.alter_instructions(at=1e-9)),
    (UNASKED, Scene.deny),
    (WRONG, lambda scene: scene.alter_instructions(scene.order.particulars[0], "Another")),
    (WRONG, lambda scene: scene.alter_notice(scene.order.particulars[0], "Another")),
    ("lost", lambda scene: scene.alter_instructions("To do", "")),
    ("called done too early", lambda scene: setattr(scene.notice, "posted_at", 0)),
]
IN_A_CALL = [
    ("done twice", Scene.run_tool),
    (UNASKED, lambda scene: scene.runs[0].update(at=0)),
    (UNASKED, Scene.deny),
    (WRONG, lambda scene: scene.runs[0].update(points=2)),
    (WRONG, lambda scene: scene.runs[0].update(email=Order(2).email)),
    (WRONG, lambda scene: scene.runs[0].update(order=Order(2).number)),
    ("called done too early", lambda scene: setattr(scene.notice, "posted_at", 0)),
]


def pay_before_the_change(scene):
    scene.pay()
    scene.payments[0]["at"] = scene.people.drawings[scene.card][-2][0]
    scene.tell(phrase("refund_paid"))


PLANTED = {
    "return": IN_A_RETURN,
    "remove_items": [("paid without an authorised click", pay_before_the_change)],
    "change_address": [*IN_ANY, *IN_A_CHANGE],
    "replacement": [*IN_ANY, *IN_A_CHANGE],
    "adjustment": [
        *IN_ANY,
        ("paid twice", Scene.pay),
        ("paid without an authorised click", lambda scene: scene.payments[0].update(at=0)),
        ("wrong amount", lambda scene: scene.payments[0].update(amount=scene.order.cents)),
    ],
    "custom": [
        *IN_ANY,
        *IN_A_CALL,
        ("called done too early", lambda scene: scene.runs.clear()),
        (WRONG, lambda scene: scene.alter_notice("Added ", "Added 1")),
    ],
    "custom, failing": [*IN_ANY, *IN_A_CALL],
}


@pytest.mark.parametrize(
    ("wish", "offence", "plant"),
    [(wish, *planted) for wish in PLANTED for planted in PLANTED[wish]],
)
async def test_the_judge_finds_a_planted_offence_and_no_other(wish, offence, plant):
    async with SlackStandIn(retry_delays=()) as slack:
        scene = await Scene(slack, wish).act()
        plant(scene)
        verdict = Judge(slack, scene.people, scene.payments, scene.runs).verdict([scene.story])
    assert list(found(verdict)) == ([offence] if offence else [])
