"""A worker dies at each write between the Approve click and the customer's notice."""

import asyncio
from collections import Counter

import pytest

from bench.chaos.shop import Order, tool_runs, write_shop
from bench.chaos.story import SCRIPTS, phrase
from tests.standins.shopify import Shopify
from tools.ledger.ledger import Ledger

# Wishes that take the same steps after Approve share a run, and take turns to die.
WAYS = {
    "money": ("return", "adjustment"),
    "change, then money": ("exchange", "remove_items", "change_items"),
    "change": ("change_address", "replacement"),
    "credit": ("credit",),
}
# The kinds that could send goods twice, and what their order must hold at the end.
IN_SHOPIFY = {
    "exchange": [("LN-C", 1)],
    "change_items": [("LN-C", 1)],
    "replacement": [("LN-D", 1), ("LN-D", 1)],
}

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(autouse=True)
def sweep_only_after_a_death(monkeypatch, reaper):
    """A wake that happens to overtake a living worker would change which steps there are."""
    due = Ledger.due

    async def due_and_dead(ledger):
        return [id for id in await due(ledger) if not reaper.is_yet_to_die(f"refund:{id}")]

    monkeypatch.setattr(Ledger, "due", due_and_dead)


def stock(harness, folder, *wishes):
    orders = [Order(serial, wishes[serial % len(wishes)]) for serial in range(200)]
    harness.shop, harness.slack.echo = folder, False
    write_shop(folder, orders)
    return orders


async def die_at_each_step(harness, reaper, orders, *buttons):
    """One request for each step, and two that are left alone. Gives their orders, chats, cards."""
    slack, desk = harness.slack, harness.desk

    async def request(order, fatal):
        chat = harness.chat(slack.add_user(f"Buyer {order.serial}", order.email))
        for act, words, _ in SCRIPTS[order.wish]:
            await (chat.say if act == "say" else chat.click)(words.format(order=order.number))
            if act == "fill":
                await chat.submit(order.form)
        [entry] = await desk.ledger.for_user(chat.user.id)
        lane, card = f"refund:{entry.id}", harness.cards()[-1]
        reaper.watch(order, fatal, request=lane, card=f"out:{lane}", news=f"out:{chat.user.id}")
        return order, chat, card

    async def all_done():
        due = await desk.redis.zcard(f"{desk.namespace}:ledger:due")
        return not (due or await harness.service.bot.workers.lanes.busy())

    async def see_through(cases):
        for button in buttons:
            for _, _, card in cases:
                await slack.click(harness.maya, card, f"refund:{button}")
                await asyncio.sleep(0.02)
            await slack.until(all_done, timeout=180)
        return cases

    cases = []
    for order in orders[:2]:
        cases += await see_through([await request(order, None)])
    steps = reaper.steps(*orders[:2])
    doomed = dict(zip(orders[2 : 2 + len(steps)], steps, strict=True))
    cases += await see_through([await request(order, step) for order, step in doomed.items()])

    assert len(steps) > 20 and {step.lane for step in steps} == {"request", "card", "news"}
    assert reaper.deaths == doomed
    assert len(harness.cards()) == len(cases)
    assert not harness.told(harness.olu) and not harness.told(harness.maya)
    return cases


def notices_to(harness, chat, death, interim):
    """But for one that says it is under way.

    A worker's lock on paying is younger than its lane's lease. A successor that comes between
    the two ends cannot pay yet, and truthfully says so before the last notice.
    """
    notices = [m.visible_text for m in harness.slack.history(harness.slack.dm(chat.user))]
    assert chat.public.count("There's news") == len(notices)
    if death and death.lane == "request" and notices[:-1] and phrase(interim) in notices[-2]:
        del notices[-2]
    return notices


@pytest.mark.parametrize("wishes", WAYS.values(), ids=WAYS)
async def test_a_crash_at_any_step_ends_with_it_carried_out_once_and_one_notice(
    harness, any_redis_url, stripe, reaper, tmp_path, wishes
):
    orders, paid_at_death = stock(harness, tmp_path, *wishes), set()
    for order in orders:
        stripe.add_payment(order.payment, 10 * order.cents)

    def on_death(order):
        paid_at_death.add(bool(stripe.paid(order.payment)))
        stripe.forget_keys()  # nothing would stop a second payment but asking Stripe first

    reaper.on_death = on_death
    await harness.start(**stripe.settings)
    by_hand, pays = "return" not in wishes, bool(orders[0].money_back)
    mark = "mark_done" if orders[0].is_a_change else "mark_paid"
    cases = await die_at_each_step(harness, reaper, orders, "approve", *[mark] * by_hand)

    assert paid_at_death == {False, pays}, "some died before paying and some after"
    last = "has been paid" if pays else "been given" if "credit" in wishes else "We've made"
    for order, chat, card in cases:
        step = f"{order.wish}, {reaper.deaths.get(order)}"
        payments = [r["amount"] for r in stripe.refunds if r["payment"] == order.payment]
        [entry] = await harness.desk.ledger.for_order(order.number)
        kinds = [each.kind for each in entry.steps]
        assert payments == [order.money_back] * pays, step
        done, paid = ["done"] * order.is_a_change, ["paid"] * bool(entry.amount)
        assert kinds == ["requested", "approved", *done, *paid], step
        assert entry.kind == order.wish.replace("credit", "return"), step
        notices = notices_to(harness, chat, reaper.deaths.get(order), "refund_paying")
        assert [last in notice for notice in notices] == [False] * by_hand + [True], step
        assert ("Paid through Stripe" in card.visible_text) == pays and not card.buttons, step


@pytest.mark.parametrize(("wish", "contents"), IN_SHOPIFY.items(), ids=IN_SHOPIFY)
async def test_a_crash_at_any_step_changes_an_order_in_shopify_once(
    harness, reaper, tmp_path, wish, contents
):
    orders, changed_at_death = stock(harness, tmp_path, wish), set()
    async with Shopify(prefix="CH-") as shopify:
        stored = {order: shopify.add_order(order.as_json()) for order in orders}
        shopify.add_variant("LN-D", "10.00", "Linen Napkin", "Dinner")
        shopify.add_variant("LN-C", "4.00", "Linen Napkin", "Cocktail")

        def on_death(order):
            changed_at_death.add(stored[order].contents == contents)
            shopify.forget_keys()

        reaper.on_death = on_death
        await harness.start(**shopify.settings)
        cases = await die_at_each_step(harness, reaper, orders, "approve")
        await harness.stop()

    assert changed_at_death == {False, True}, "some died before the change and some after"
    for order, chat, card in cases:
        step, there = reaper.deaths.get(order), stored[order]
        assert (there.contents, there.refunded * 100) == (contents, order.money_back), step
        assert len(there.returns) == (wish == "exchange"), step
        notices = notices_to(harness, chat, step, "change_approved")
        assert ["We've made" in notice for notice in notices] == [True], step
        assert "Done in Shopify" in card.visible_text and not card.buttons, step


async def test_a_crash_at_any_step_runs_a_shops_tool_at_most_once_and_staff_hear_of_a_doubt(
    harness, any_redis_url, reaper, tmp_path
):
    orders = stock(harness, tmp_path, "custom")
    await harness.start()
    cases = await die_at_each_step(harness, reaper, orders, "approve")

    runs, endings = Counter(run["email"] for run in tool_runs(tmp_path)), set()
    for order, chat, card in cases:
        step = reaper.deaths.get(order)
        [entry] = await harness.desk.ledger.for_user(chat.user.id)
        [notice] = notices_to(harness, chat, step, "tool_approved_news")
        under_card = [m.visible_text for m in harness.slack.thread(harness.managers, card.ts)]
        ending = entry.steps[-1].kind
        endings.add((ending, runs[order.email]))
        assert [each.kind for each in entry.steps] == ["requested", "approved", ending], step
        in_doubt = ending == "failed"
        assert ("may have run" in card.visible_text) == bool(card.buttons) == in_doubt, step
        assert sum("needs a manager again" in text for text in under_card) == in_doubt, step
        assert ("team is checking" if in_doubt else "Added") in notice, step
    # Death may come between the ledger's mark and the call, or between the call and its record.
    assert endings == {("done", 1), ("failed", 0), ("failed", 1)}
