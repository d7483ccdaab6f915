"""A short chaos run, and proof that its judge sees what it is there to see."""

import random
import time

import pytest

from bench.chaos.judge import Judge
from bench.chaos.people import People
from bench.chaos.run import Size, run_chaos
from bench.chaos.shop import Order
from bench.chaos.story import SCRIPTS, Said, Story, phrase
from bot.slack import blocks
from bot.standin.slack import SlackStandIn
from bot.standin.validation import checked_blocks


def found(offences):
    return {offence: cases for offence, cases in offences.items() if cases}


@pytest.mark.timeout(900)
async def test_nothing_is_lost_doubled_or_paid_twice_whatever_dies(tmp_path):
    report = await run_chaos(tmp_path, Size(replicas=2, messages=150, refunds=12, rounds=1))
    # A kill in the instant between a late status and its clearing leaves it to Slack's time-out.
    assert len(report.offences.pop("statuses left standing")) <= 1
    assert found(report.offences) == {}
    assert report.happened["messages"] == 150
    for event in ("refunds paid", "answers streamed", "Redis killed", "replicas killed"):
        assert report.happened[event]
    assert all(report.happened[f"requests: {wish}"] for wish in SCRIPTS)
    assert report.happened["refunds sent back after succeeding"]
    assert report.happened["paid orders asked for again after the ledger was lost"]


class Scene:
    """Two questions and one refund, acted out by hand without any fault."""

    def __init__(self, slack):
        self.slack, self.people = slack, People(slack, random.Random(0))
        user, self.order = slack.add_user("Jordan"), Order(1)
        self.story = Story(user, slack.dm(user), order=self.order, fate="approve")
        self.payments = []

    async def act(self):
        slack, story, managers = self.slack, self.story, self.people.managers
        for price in ("$101", "$102"):
            story.said.append(Said(await slack.say(story.user, story.channel, "Price?"), price))
            slack.deliveries[-1].acked_at = time.monotonic()
        self.answers = [self.tell("$101"), self.tell("$102")]
        title = f"Refund request for {self.order.number}: $10.01"
        buttons = blocks.actions([blocks.button("Approve", "refund:approve", "R-1 1")])
        self.card = slack.post(managers, slack.bot, text=title, blocks=checked_blocks(buttons))
        self.manager = next(user for user in slack.users.values() if user.name == "Manager 0")
        await slack.click(self.manager, self.card, "Approve")
        self.card.blocks = [blocks.section("Paid through Stripe")]
        self.pay()
        self.notice = self.tell(phrase("refund_paid"))
        return self

    def tell(self, text):
        return self.slack.post(self.story.channel, self.slack.bot, text=text)

    def pay(self):
        payment = {"payment": self.order.payment, "amount": self.order.cents}
        self.payments.append(payment | {"status": "succeeded", "at": time.monotonic()})

    def swap_answers(self):
        first, second = self.answers
        first.text, second.text = second.text, first.text


PLANTED = [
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
    (
        "paid without an authorised click",
        lambda scene: setattr(scene.story, "order", Order(1, "remove_items")),
    ),
    ("doubled", lambda scene: scene.card.blocks.append(blocks.section("Marked as done " * 2))),
    ("left in limbo", lambda scene: scene.payments.clear()),
    ("left in limbo", lambda scene: scene.slack.delete(scene.notice)),
    ("streams left open", lambda scene: setattr(scene.answers[0], "streaming", True)),
    ("statuses left standing", lambda scene: scene.slack.statuses.update({("C", "1"): "Busy"})),
    ("unexpected messages", lambda scene: scene.tell("Sorry, something went wrong")),
]


@pytest.mark.parametrize(("offence", "plant"), PLANTED, ids=[str(name) for name, _ in PLANTED])
async def test_the_judge_finds_a_planted_offence_and_no_other(offence, plant):
    async with SlackStandIn(retry_delays=()) as slack:
        scene = await Scene(slack).act()
        plant(scene)
        verdict = Judge(slack, scene.people.managers, scene.payments).verdict([scene.story])
    assert list(found(verdict)) == ([offence] if offence else [])
