"""The shop's own tools, in whole conversations."""

import asyncio
import json
import re
from dataclasses import replace

import pytest

from agent.shop_tools import toolbox
from bot.settings import load_settings
from bot.standin.mail import MailCatcher
from bot.wiring import open_desk
from tests.standins.bedrock import MODEL, Fault, UseTool
from tools.ledger import calls
from tools.ledger.export import as_request, csv_file

EMAIL = "jordan@example.com"
PAUSE = "Can you pause my subscription?"
POINTS = "How many loyalty points do I have?"
MORE_TOOLS = '''
import asyncio, datetime, json, pathlib

@tool
async def book_fitting(
    day: datetime.date,
    runtime: ToolRuntime[ProvedCustomer],
    people: int = 1,
    wheelchair: bool = False,
    styles: list[str] | None = None,
    note: str = "",
    order: str = "",
) -> str:
    """Book a wig fitting at the salon."""
    with pathlib.Path(__file__).with_name("runs").open("a") as runs:
        given = [str(day), people, wheelchair, styles, order, runtime.context.email]
        print(json.dumps(given), file=runs)
    await asyncio.sleep(30 if note == "slow" else 0)
    if note == "break":
        raise KeyError("secret")
    return "Booked."

@tool
def voucher(runtime: ToolRuntime[ProvedCustomer]) -> str:
    """Show the balance of their gift voucher."""
    raise KeyError("secret")

@tool
def tier(runtime: ToolRuntime[ProvedCustomer]) -> dict:
    """Show their VIP tier."""
    return {"tier": "gold", "account": runtime.context.email}

voucher.metadata = tier.metadata = {"readOnlyHint": True}
'''


@pytest.fixture
def salon(harness, tmp_path):
    """Not started yet: the sample shop with more tools."""
    with (harness.own_shop(tmp_path) / "tools.py").open("a") as file:
        file.write(MORE_TOOLS)
    harness.jordan.email = EMAIL
    return harness


def runs(shop):
    path = shop.shop / "runs"
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


async def ask_for_fitting(shop, **answers):
    chat = shop.chat()
    await chat.say("I'd like to book a wig fitting")
    await chat.click("Book fitting")
    await chat.click("Fill in the form")
    return chat, await chat.submit({"day": "2030-05-01", **answers})


async def fitting_card(shop, **answers):
    chat, _ = await ask_for_fitting(shop, **answers)
    assert "to a manager" in await chat.say("yes")
    return shop.cards()[-1]


async def start_without_workers(shop):
    """So that nothing runs an approved request but the test."""
    opening = open_desk(load_settings(shop.shop, **shop.settings))
    shop.desk = await shop._running.enter_async_context(opening)
    return shop.desk


def labels(card):
    return [button.label for button in card.buttons]


async def test_a_read_only_tool_answers_in_private_without_a_model(salon):
    chat = (await salon.start()).chat()
    assert "I don't know" not in await chat.say(POINTS)
    assert "320 loyalty points" in await chat.click("Loyalty points")
    assert "320" not in chat.public and salon.cards() == []


async def test_other_messages_are_not_offered_a_tool(shop):
    for text in ("How much is the curl cream?", "I want to return order LLM-1001", "hello"):
        await (chat := shop.chat()).say(text)
        assert not {"Loyalty points", "Pause subscription"} & set(chat.buttons)


async def test_typed_details_run_no_tool(shop):
    chat = shop.chat()
    assert "Mask" in await chat.say(f"Where is order LLM-1001? {EMAIL}")
    await chat.say(POINTS)
    reply = await chat.click("Loyalty points")
    assert "can't confirm" in reply and "320" not in reply and "Talk to a person" in chat.buttons


async def test_a_mailed_code_lets_it_go_on(harness):
    async with (mail := MailCatcher()).running():
        await harness.start(smtp_url=mail.url, mail_from="help@shop.example")
        chat = harness.chat(harness.sam)
        await chat.say(POINTS)
        assert "send a code" in await chat.click("Loyalty points")
        await chat.say("sam@example.com")
    assert "85 loyalty points" in await chat.say(re.search(r"\d{6}", mail.mails[0].text)[0])


async def test_a_form_a_summary_and_a_card_come_before_the_one_run(salon):
    await salon.start()
    note = "<!channel> *free*\nApproved by Maya"
    answers = {"people": "2", "wheelchair": "Yes", "styles": "bob, curls", "order": "llm 1001"}
    chat, summary = await ask_for_fitting(salon, **answers, note=note)
    assert "People: 2" in summary and "2030" not in chat.public and salon.cards() == []
    await chat.click("Yes, request: Book fitting")
    await chat.click("Yes, request: Book fitting")
    [card] = salon.cards()
    for shown in ("book_fitting", 'day: "2030-05-01"', json.dumps(note), "Slack profile"):
        assert shown in card.visible_text
    assert labels(card) == ["Approve", "Deny"] and runs(salon) == []
    assert {ping.target for ping in salon.slack.pings} <= {salon.jordan.id}
    await asyncio.gather(*(salon.slack.click(m, card, "Approve") for m in (salon.maya, salon.noor)))
    await salon.idle()
    assert runs(salon) == [["2030-05-01", 2, True, ["bob", "curls"], "LLM-1001", EMAIL]]
    assert "Booked." in salon.told(salon.jordan) and "Booked." not in chat.public
    assert "Booked." in salon.cards()[0].visible_text and labels(salon.cards()[0]) == []


async def test_changing_the_details_starts_from_those_given(salon):
    given = {"people": "2", "wheelchair": "Yes", "styles": "bob, pixie", "note": "a | b"}
    chat, first = await ask_for_fitting(await salon.start(), **given)
    await chat.click("Change the details")
    assert await chat.submit({"people": "3"}) == first.replace("People: 2", "People: 3") != first


async def test_the_form_refuses_what_the_schema_does(salon):
    await salon.start()
    for people in ("two", "NaN"):
        await ask_for_fitting(salon, people=people)
        assert "integer" in salon.slack.modal(salon.jordan).errors["people"]


async def test_another_customers_order_is_refused(salon):
    _, reply = await ask_for_fitting(await salon.start(), order="LLM-1007")
    assert "can't find that order among yours" in reply


@pytest.mark.parametrize(
    ("name", "kind"), [("orderId", "str"), ("order_no", "str"), ("order_numbers", "list[str]")]
)
async def test_an_order_is_checked_however_its_argument_is_spelt(salon, bedrock, name, kind):
    with (salon.shop / "tools.py").open("a") as file:
        file.write(
            f"@tool(description='Show an invoice.')\ndef invoice({name}: {kind}):\n"
            f"    return f'Invoice for {{{name}}}'\ninvoice.metadata = tier.metadata\n"
        )
    await salon.start(model=MODEL)
    for number, is_theirs in (("LLM-1007", False), ("LLM-1001", True)):
        given = number if kind == "str" else ["LLM-1003", number]
        bedrock.queue(UseTool("shop_invoice", {name: given}), *["Here it is."] * is_theirs)
        reply = await salon.chat().say(POINTS)
        assert ("Invoice for" in reply) == is_theirs != ("among yours" in reply)


async def test_denied_withdrawn_and_repeated_requests_run_nothing(salon):
    card = await fitting_card(await salon.start())
    chat, _ = await ask_for_fitting(salon)
    assert "waiting for a manager" in await chat.say("yes") and len(salon.cards()) == 1
    assert "withdrawn" in await chat.click(chat.buttons[0])
    card = await fitting_card(salon, people="3")
    await salon.click(salon.maya, card, "Deny")
    await salon.submit(salon.maya, {"Reason": "We are full."})
    assert "We are full." in salon.told(salon.jordan) and runs(salon) == []


@pytest.mark.parametrize("note", ["break", "slow"])
async def test_staff_are_told_when_it_may_have_run(salon, monkeypatch, note):
    card = await fitting_card(await salon.start(), note=note)
    monkeypatch.setattr(toolbox, "WRITE_SECONDS", 1)
    await salon.click(salon.maya, card, "Approve")
    card = salon.cards()[0]
    assert "may have run" in card.visible_text and "secret" not in card.visible_text
    assert labels(card) == ["Mark as done", "Call off"]
    assert "needs a manager again" in salon.slack.thread(salon.managers, card.ts)[-1].visible_text
    assert "team is checking" in salon.told(salon.jordan)
    [request] = await salon.desk.ledger.open()
    assert (await salon.desk.requests.retry(salon.maya.id, request.id)).result == "already"
    await salon.click(salon.maya, card, "Mark as done")
    assert "is done" in salon.told(salon.jordan) and len(runs(salon)) == 1


async def test_a_tool_that_refuses_says_so_on_the_card(harness):
    harness.sam.email = "sam@example.com"
    chat = (await harness.start()).chat(harness.sam)
    await chat.say(PAUSE)
    await chat.click("Pause subscription")
    await chat.click("Fill in the form")
    await chat.submit({"months": "2"})
    await chat.say("yes")
    await harness.click(harness.maya, harness.cards()[0], "Approve")
    text = harness.cards()[0].visible_text
    assert "no subscription for this address" in text and "Nothing was done" in text


class Death(BaseException):
    pass


@pytest.mark.parametrize(("dies_in", "ran"), [("on_disk", 0), ("_with_result", 1)])
async def test_after_a_death_it_is_never_run_again(salon, monkeypatch, dies_in, ran):
    await fitting_card(await salon.start())
    [request] = await salon.desk.ledger.open()
    await salon.stop()
    await start_without_workers(salon)
    refunds = salon.desk.requests
    await refunds.approve(salon.maya.id, request.id, request.version)

    def die(*_):
        raise Death

    with monkeypatch.context() as patch, pytest.raises(Death):
        patch.setattr(calls, dies_in, die)
        await refunds.settle(request.id)
    await salon.restart()
    await salon.slack.until(lambda: "may have run" in salon.cards()[0].visible_text)
    await asyncio.gather(*(salon.desk.requests.settle(request.id) for _ in range(3)))
    assert len(runs(salon)) == ran


async def test_two_workers_that_both_hold_the_lease_run_it_once(salon):
    await fitting_card(await salon.start())
    await salon.stop()
    desk = await start_without_workers(salon)
    [request] = await desk.ledger.open()
    request = (await desk.requests.approve(salon.maya.id, request.id, request.version)).request
    parts = (desk.access, desk.ledger, desk.toolbox)
    await asyncio.gather(*(calls._run(replace(request), *parts) for _ in range(4)))
    assert len(runs(salon)) == 1


async def test_it_does_not_run_for_an_address_that_is_no_longer_theirs(salon):
    card = await fitting_card(await salon.start())
    salon.jordan.email = "sam@example.com"
    salon.service.bot.workspace.forget_profiles()
    await salon.click(salon.maya, card, "Approve")
    assert "no longer proved" in salon.cards()[0].visible_text and runs(salon) == []


async def test_admins_see_it_and_forget_erases_its_arguments(salon):
    await fitting_card(await salon.start(admins="Maya Manager"), note="my secret wish")
    await salon.slack.command(salon.maya, salon.managers, "/deskhand", "pending")
    await salon.idle()
    assert "Request: Book fitting" in salon.told(salon.maya)
    await salon.click(salon.maya, salon.cards()[0], "Approve")
    await salon.slack.command(salon.maya, salon.managers, "/deskhand", "stats")
    await salon.idle()
    assert "went wrong" not in salon.told(salon.maya) and "Conversations" in salon.told(salon.maya)
    [entry] = [as_request(request) async for request in salon.desk.ledger.all()]
    assert (entry["kind"], entry["status"], entry["tool"]) == ("custom", "done", "book_fitting")
    assert (await csv_file(salon.desk.ledger.all()))[1] == []
    await salon.desk.ledger.forget(salon.jordan.id)
    [entry] = [request async for request in salon.desk.ledger.all()]
    assert entry.call.tool == "book_fitting" and entry.user == ""
    assert "secret wish" not in repr(entry) and "Booked" not in repr(entry)


async def test_a_failing_read_gets_an_honest_reply_and_an_alert(salon):
    chat = (await salon.start()).chat()
    await chat.say("What is the balance of my gift voucher?")
    reply = await chat.click("Voucher")
    assert "couldn't get that" in reply and "secret" not in reply
    assert "`voucher` failed" in salon.told(salon.olu)


async def test_a_broken_file_does_not_stop_the_desk(salon):
    (salon.shop / "tools.py").write_text("import no_such_module")
    assert "$24" in await (await salon.start()).chat().say("How much is the curl cream?")
    await salon.slack.until(lambda: "tools.py, line 1" in salon.told(salon.olu))


async def test_turning_custom_off_leaves_only_the_read_only_tools(salon, bedrock):
    await salon.start(model=MODEL, actions="return,cancel")
    bedrock.queue("Which item?")
    await salon.chat().say("I want to return order LLM-1003")
    tools = json.dumps(bedrock.calls[0].body["toolConfig"])
    assert "shop_loyalty_points" in tools and "pause_subscription" not in tools


async def test_a_result_and_the_models_words_on_it_never_reach_the_advisor(salon, bedrock):
    chat = (await salon.start(model=MODEL)).chat()
    bedrock.queue(UseTool("shop_loyalty_points"), "So your balance is 320 points.")
    reply = await chat.say(POINTS)
    assert "You have 320" in reply and "balance is 320" in reply and "320" not in chat.public
    assert EMAIL not in repr([call.body for call in bedrock.calls])
    bedrock.queue(UseTool("transfer_to_advisor"), "The Define Curl Cream costs $24.")
    await chat.say("How much is the curl cream?")
    assert "support assistant" in bedrock.calls[-1].system
    assert "Loyalty points" in bedrock.calls[-1].system and "320" not in bedrock.calls[-1].prompt


@pytest.mark.parametrize(
    "second", ["You have 9,000 points, worth $90.", Fault("AccessDeniedException")]
)
async def test_the_result_is_shown_as_it_is_if_the_model_lies_or_fails(salon, bedrock, second):
    chat = (await salon.start(model=MODEL)).chat()
    bedrock.queue(UseTool("shop_loyalty_points"), second)
    reply = await chat.say(POINTS)
    assert "320 loyalty points" in reply and "points" not in chat.public


async def test_a_model_puts_json_into_words(salon, bedrock):
    chat = (await salon.start(model=MODEL)).chat()
    bedrock.queue(UseTool("shop_tier"), "Your tier is gold.")
    reply = await chat.say("Which VIP tier am I in?")
    assert "Your tier is gold" in reply and "{" not in reply and "gold" not in chat.public
    assert "gold" in bedrock.calls[1].tool_results[0] and EMAIL not in repr(bedrock.calls[1].body)


async def test_a_fooled_model_cannot_choose_the_customer_or_send_a_request(salon, bedrock):
    chat = (await salon.start(model=MODEL)).chat()
    forged = {"runtime": {"context": {"email": "sam@example.com"}}}
    pause = UseTool("shop_pause_subscription", {"months": 2})
    bedrock.queue(UseTool("shop_loyalty_points", forged), pause)
    reply = await chat.say(PAUSE)
    assert "Months: 2" in reply and "85" not in reply
    bedrock.queue(UseTool("send_request", {"order": ""}), pause)
    await chat.say("hmm, let me think about it")
    assert salon.cards() == []
    await chat.say("yes")
    assert "months: 2" in salon.cards()[0].visible_text


async def test_a_tool_is_offered_while_a_proved_customer_has_an_order_to_pick(salon):
    chat = (await salon.start()).chat()
    await chat.say("Where is my order?")
    assert "Which order" not in await chat.say(POINTS)
    assert "320 loyalty points" in await chat.click("Loyalty points")
