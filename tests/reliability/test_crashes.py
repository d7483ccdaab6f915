"""A worker dies at each write between the Approve click and the customer's notice."""

import asyncio
import re
from collections import Counter

import pytest
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import ConnectionError as RedisGone

from bench.chaos.shop import Order, write_shop
from bench.chaos.story import SCRIPTS
from bot.queue.lanes import HELD

SCRIPTS = SCRIPTS | {
    "adjustment": (
        ("say", "can I have a partial refund on the napkin in {order}", ""),
        ("say", "$3", ""),
        ("click", "The price has dropped", ""),
        ("say", "yes", ""),
    ),
    "replacement": (
        ("say", "{order} says delivered but I never got it", ""),
        ("click", "It hasn't arrived", ""),
        ("say", "yes", ""),
    ),
    "change_address": (
        ("say", "I need to change the delivery address on {order}", ""),
        ("click", "Enter the address", ""),
        ("submit", {"line1": "9 Pier Lane", "city": "Reno"}, ""),
        ("say", "yes", ""),
    ),
}
# Wishes that take the same steps after Approve share a run, and take turns to die.
WAYS = {
    "money": ("return", "adjustment"),
    "change, then money": ("exchange", "remove_items", "change_items"),
    "change": ("change_address", "replacement"),
    "credit": ("credit",),
}
READ = re.compile(
    rb"\*\d+\r\n\$\d+\r\n(?:M?GET|H(?:GET|KEYS|SCAN)\w*|Z\w*(?:RANGE|CARD)\w*|EXISTS|TIME|TTL"
    rb"|(?:UN)?WATCH|JSON\.M?GET|FT\.SEARCH|CLIENT|HELLO)\r\n"
)


class Reaper:
    """Counts a refund's steps: just before, and just after, each write to Redis.

    Calls to Slack and Stripe lie between those. At the chosen step the worker loses Redis for
    good, so that it can neither clean up nor save anything, as if it had been killed.
    """

    def __init__(self):
        self.steps = Counter()
        self.fatal_step = {}
        self.deaths = {}
        self._owners = {}
        self._dead = set()

    def watch(self, order, refund, user, fatal_step):
        lanes = (f"refund:{refund}", f"out:refund:{refund}", f"out:{user.id}")
        self._owners |= dict.fromkeys(lanes, order)
        self.fatal_step[order] = fatal_step

    def survives(self, is_step, paid):
        if (lease := HELD.get()) is None or lease.lane not in self._owners:
            return True
        order, worker = self._owners[lease.lane], (lease.lane, lease.token)
        if is_step and worker not in self._dead:
            self.steps[order] += 1
            if self.steps[order] == self.fatal_step[order]:
                self._dead.add(worker)
                self.deaths[order] = bool(paid(order.payment))
        return worker not in self._dead


@pytest.fixture
def reaper(monkeypatch, stripe):
    reaper, send = Reaper(), AbstractConnection.send_packed_command

    async def send_or_die(connection, command, check_health=True):
        is_write = not READ.match(command if isinstance(command, bytes) else b"".join(command))
        if reaper.survives(is_write, stripe.paid):
            await send(connection, command, check_health)
            if reaper.survives(is_write, stripe.paid):
                return
            await connection.read_response()  # so that the write has happened
        # Nothing would stop a second payment but asking Stripe first.
        stripe.forget_keys()
        await connection.disconnect()
        raise RedisGone

    monkeypatch.setattr(AbstractConnection, "send_packed_command", send_or_die)
    return reaper


@pytest.mark.timeout(600)
@pytest.mark.parametrize("wishes", WAYS.values(), ids=WAYS)
async def test_a_crash_at_any_step_ends_with_it_carried_out_once_and_one_notice(
    harness, any_redis_url, stripe, reaper, tmp_path, wishes
):
    harness.shop, slack = tmp_path, harness.slack
    orders = [Order(serial, wishes[serial % len(wishes)]) for serial in range(200)]
    write_shop(tmp_path, orders)
    slack.echo = False
    await harness.start(**stripe.settings)
    cases = []

    async def request(order, fatal_step):
        stripe.add_payment(order.payment, 10 * order.cents)
        chat = harness.chat(slack.add_user(f"Buyer {order.serial}", order.email))
        for act, what, _ in SCRIPTS[order.wish]:
            await getattr(chat, act)(what.format(order=order.number) if act == "say" else what)
        [refund] = await harness.desk.ledger.for_order(order.number)
        reaper.watch(order, refund.id, chat.user, fatal_step)
        cases.append((order, chat, harness.cards()[-1]))

    async def all_done():
        due = await harness.desk.redis.zcard(f"{harness.desk.namespace}:ledger:due")
        return not (due or await harness.service.bot.workers.lanes.busy())

    async def see_through(cases):
        mark = "refund:mark_done" if orders[0].is_a_change else "refund:mark_paid"
        for button in ["refund:approve", *[mark] * by_hand]:
            for _, _, card in cases:
                await slack.click(harness.maya, card, button)
                await asyncio.sleep(0.02)
            await slack.until(all_done, timeout=180)

    by_hand, pays = "return" not in wishes, bool(orders[0].money_back)
    await request(orders[0], fatal_step=0)
    await see_through(cases)
    steps = reaper.steps[orders[0]]
    for step in range(1, steps + 1):
        await request(orders[step], step)
    await see_through(cases[1:])

    # A sweep that wakes the first request adds steps that the others may never take.
    assert len(reaper.deaths) > max(20, steps // 2)
    assert set(reaper.deaths.values()) == {False, pays}, "some died before paying and some after"
    assert len(harness.cards()) == len(cases)
    last = "has been paid" if pays else "been given" if "credit" in wishes else "We've made"
    for order, chat, card in cases:
        step = f"{order.wish}, step {order.serial} of {steps}"
        payments = [r["amount"] for r in stripe.refunds if r["payment"] == order.payment]
        notices = [message.visible_text for message in slack.history(slack.dm(chat.user))]
        [entry] = await harness.desk.ledger.for_order(order.number)
        kinds = [each.kind for each in entry.steps]
        assert payments == [order.money_back] * pays, step
        done, paid = ["done"] * order.is_a_change, ["paid"] * bool(entry.amount)
        assert kinds == ["requested", "approved", *done, *paid], step
        assert entry.kind == order.wish.replace("credit", "return"), step
        assert [last in notice for notice in notices] == [False] * by_hand + [True], step
        assert chat.public.count("There's news") == len(notices), step
        assert ("Paid through Stripe" in card.visible_text) == pays and not card.buttons, step
    assert not harness.told(harness.olu) and not harness.told(harness.maya)


TOOL = '''
import pathlib
from langchain_core.tools import tool

@tool
def pause_subscription(customer_email: str) -> str:
    """Pause the customer's subscription."""
    with pathlib.Path(__file__).with_name("runs").open("a") as runs:
        print(customer_email, file=runs)
    return "Paused."
'''


@pytest.mark.timeout(600)
async def test_a_crash_at_any_step_runs_a_shops_tool_at_most_once_and_staff_hear_of_a_doubt(
    harness, any_redis_url, reaper, tmp_path
):
    harness.shop, slack = tmp_path, harness.slack
    orders = [Order(serial, "return") for serial in range(200)]
    write_shop(tmp_path, orders)
    (tmp_path / "tools.py").write_text(TOOL)
    slack.echo = False
    await harness.start()

    async def request(order):
        chat = harness.chat(slack.add_user(f"Buyer {order.serial}", order.email))
        await chat.say("Can you pause my subscription?")
        await chat.click("Pause subscription")
        await chat.say("yes")
        [entry] = await harness.desk.ledger.for_user(chat.user.id)
        reaper.watch(order, entry.id, chat.user, fatal_step=order.serial)
        return order, chat, harness.cards()[-1]

    async def all_done():
        due = await harness.desk.redis.zcard(f"{harness.desk.namespace}:ledger:due")
        return not (due or await harness.service.bot.workers.lanes.busy())

    async def approve(cases):
        for _, _, card in cases:
            await slack.click(harness.maya, card, "refund:approve")
            await asyncio.sleep(0.02)
        await slack.until(all_done, timeout=180)

    await approve([first := await request(orders[0])])
    steps = reaper.steps[orders[0]]
    await approve(cases := [await request(order) for order in orders[1 : steps + 1]])

    assert len(reaper.deaths) > max(20, steps // 2)
    runs, endings = Counter((tmp_path / "runs").read_text().split()), set()
    for order, chat, card in (first, *cases):
        step = f"step {order.serial} of {steps}"
        [entry] = await harness.desk.ledger.for_user(chat.user.id)
        [notice] = [message.visible_text for message in slack.history(slack.dm(chat.user))]
        under_card = [message.visible_text for message in slack.thread(harness.managers, card.ts)]
        ending = entry.steps[-1].kind
        endings.add((ending, runs[order.email]))
        assert [each.kind for each in entry.steps] == ["requested", "approved", ending], step
        in_doubt = ending == "failed"
        assert ("may have run" in card.visible_text) == bool(card.buttons) == in_doubt, step
        assert sum("needs a manager again" in text for text in under_card) == in_doubt, step
        assert ("team is checking" if in_doubt else "Paused.") in notice, step
    # Death may come between the ledger's mark and the call, or between the call and its record.
    assert endings == {("done", 1), ("failed", 0), ("failed", 1)}
