import csv
import io
import json
import re

from redis.exceptions import ConnectionError as RedisConnectionError

from bot.admin.commands import COMMANDS
from bot.standin.faults import Fault
from kb.bedrock import ingestion, stack
from tests.standins.aws_wire import Refusal
from tests.standins.knowledge_base import ID, KnowledgeBase

QUESTION = "How much is the Define Curl Cream?"


async def test_only_admins_run_commands_and_every_reply_is_private(shop, admin):
    names = [name for name, command in COMMANDS.items() if command.summary]
    for name in names:
        assert "Only Deskhand's admins" in await admin.run(name, shop.maya)
    assert shop.slack.modal(shop.maya) is None
    assert "$24" in await shop.chat().say(QUESTION)

    listed = await admin.run("")
    assert all(f"/deskhand {name}" in listed for name in names)
    for name in names:
        if not COMMANDS[name].form:
            assert "did not finish" not in await admin.run(name.upper())
            assert admin.new, name
    assert [m for m in shop.slack.history(shop.support) if m.from_bot] == []


async def test_a_mistyped_command_does_nothing_and_says_what_would(shop, admin):
    assert "Did you mean `/deskhand status`" in await admin.run("staus")
    assert "no command" in await admin.run("<!channel> @here `x`")
    assert "nothing was done" in await admin.run("pause tomorrow")
    assert "Paused" not in await admin.run("status")
    for days in ("0", "-1", "9999", "soon"):
        assert "from 1 to 366" in await admin.run(f"stats {days}")
    refusal = await admin.run("forget JORDAN")
    assert "Nothing was erased" in refusal and f"/deskhand forget {shop.jordan.id}" in refusal
    assert "Erased" in await admin.run(f"forget {shop.jordan.id}")


async def test_a_command_that_cannot_be_stored_says_that_nothing_changed(shop, admin, monkeypatch):
    async def unreachable(batch):
        raise RedisConnectionError

    with monkeypatch.context() as outage:
        outage.setattr(shop.service.bot.workers, "push", unreachable)
        assert "nothing has changed" in await admin.run("pause")
    assert "$24" in await shop.chat().say(QUESTION)


async def test_a_command_where_the_bot_is_no_member_is_answered_directly(shop, admin):
    elsewhere = shop.slack.add_channel("board", [shop.olu], private=True, with_bot=False)
    assert "Redis" in await admin.run("status", channel=elsewhere)
    assert admin.new[0].channel is shop.slack.dm(shop.olu)


async def test_a_pause_sends_customers_to_people_until_it_is_lifted(shop, admin):
    await admin.run("pause")
    await shop.restart()
    assert "$24" not in await shop.chat().say(QUESTION)
    assert "paused" in shop.cards()[0].visible_text
    assert f"*Paused* by {shop.olu.mention}" in await admin.run("status")
    await admin.run("resume")
    assert "$24" in await shop.chat().say(QUESTION)
    assert "not paused" in await admin.run("resume")


async def test_pending_lists_open_work_with_buttons_that_act(shop, admin):
    await shop.request_refund()
    await shop.chat(shop.sam).say("I want to talk to a human")
    listed = await admin.run("pending")
    assert "1 open request" in listed and "LLM-1001" in listed and "Asked for a person" in listed
    [message] = admin.new
    assert "Only managers" in await admin.click("Approve", message)
    await admin.click("Resolve", message)
    assert "No open hand-offs" in await admin.run("pending")


async def test_pending_says_how_many_do_not_fit(shop, admin):
    for _ in range(11):
        await shop.chat(shop.sam).say("I want to talk to a human")
    listed = await admin.run("pending")
    assert "11 open hand-offs" in listed and "2 more hand-offs" in listed


async def test_the_home_shows_each_role_its_own(harness, admin):
    helper = harness.slack.add_user("Kit Staff")
    shop = await harness.start(staff=helper.id)
    await shop.request_refund()
    await shop.chat(shop.sam).say("I want to talk to a human")

    customers = (await admin.home(shop.jordan)).visible_text
    assert f"<#{shop.support.id}>" in customers and "LLM-1001" not in customers
    helpers = await admin.home(helper)
    assert [button.label for button in helpers.buttons] == ["Claim", "Resolve"]
    managers = await admin.home(shop.maya)
    assert "2, with 1 hand-off" in managers.visible_text
    await shop.click(shop.maya, managers, "Approve")
    assert "waiting for a decision" not in shop.slack.home(shop.maya).visible_text
    assert "1 approved" in shop.slack.home(shop.maya).visible_text


async def test_an_order_shows_its_history_and_finance_gets_its_file(shop, admin):
    _, card = await shop.request_refund()
    await shop.click(shop.maya, card, "Approve")
    [refund] = await shop.desk.ledger.for_order("LLM-1001")
    amount = f"{refund.amount / 100:.2f}"

    shown = await admin.run("order llm 1001")
    assert "Weekly Repair Mask" in shown and f"approved by {shop.maya.mention}" in shown
    assert "jordan@example.com" not in shown
    assert "no order `77`" in await admin.run("order 77")

    assert f"USD approved: {amount} (1 request)" in await admin.run("refunds")
    [sent] = [message for message in shop.slack.messages if message.files]
    assert sent.channel is shop.slack.dm(shop.olu)
    [row] = csv.DictReader(io.StringIO(sent.files[0].content.decode("utf-8-sig")))
    assert (row["order"], row["amount"], row["status"]) == ("LLM-1001", amount, "approved")
    assert "no refund requests" in await admin.run("refunds last")


async def test_a_command_that_keeps_failing_gets_a_reference_that_status_lists(shop, admin):
    await shop.request_refund()
    shop.slack.faults.append(Fault("files.getUploadURLExternal", error="missing_scope", times=None))
    failure = await admin.run("refunds")
    assert "missing_scope" in failure
    assert re.search(r"reference \*(\w+)\*", failure)[1] in await admin.run("status")


async def test_an_uploaded_export_is_searched_and_a_bad_one_names_its_fault(shop, admin):
    order = {"number": "NEW-77", "name": "Ana <!channel>", "email": "ana@example.com"}
    order |= {"placed_at": "2026-12-20", "status": "delivered", "currency": "USD"}
    order["items"] = [{"name": "Comb", "quantity": 2, "price": "4.50"}]
    await admin.run("orders add")
    added = await admin.submit({"File": {"o.json": json.dumps([order]).encode()}})
    assert "Read 1 order" in added
    assert "2 × Comb at $4.50" in await admin.run("order NEW-77")
    assert "no longer used" in await admin.run(re.search(r"orders remove \w+", added)[0])
    assert "I know no order" in await admin.run("order NEW-77")
    await admin.run("orders add")
    assert "No orders were added" in await admin.submit({"File": {"o.csv": b"a,b\n1,2\n"}})


async def test_a_practice_refund_is_approved_by_its_requester_and_counts_nowhere(shop, admin):
    words = re.search(r"`(I want .+?)`", await admin.run("try"))[1]
    chat = shop.chat(shop.olu)
    for text in (words, "I was only trying it", "yes"):
        await chat.say(text)
    assert "Practice" in await admin.run("pending")
    assert "Done" in await admin.click("Approve")
    assert "no refund requests" in await admin.run("refunds all")
    figures = await admin.run("stats")
    assert "0, with 0 hand-offs" in figures and "0 requested, 0 approved" in figures
    assert "median" not in figures


async def test_a_document_added_from_slack_answers_until_it_is_removed(shop, admin):
    question, text = "Do you offer gift wrapping?", "We offer gift wrapping for $3 an order."
    await shop.chat().say(question)
    await admin.run("kb add")
    await admin.submit({"Or text": text})
    assert "title" in shop.slack.modal(shop.olu).errors
    added = await admin.submit({"Or text": text, "Title": "Gift wrapping", "Kind": "faq"})
    assert "added/gift-wrapping.md" in added and "answers 1 gap" in added
    assert "$3" in await shop.chat().say(question)
    assert "Gift wrapping" in await admin.run("kb list gift")

    assert "never change" in await admin.run("kb remove returns-policy.md")
    assert "Removed" in await admin.run("kb remove gift wrapping")
    assert "$3" not in await shop.chat().say(question)


async def test_an_added_file_keeps_to_its_dates_and_a_bad_one_is_refused(shop, admin):
    file = {"wrap.md": b"# Gift wrapping\n\nWe offer gift wrapping for $3 an order."}
    await admin.run("kb add")
    await admin.submit({"File": file, "Valid from": "2021-01-01", "Valid until": "2020-01-01"})
    assert "valid_until" in shop.slack.modal(shop.olu).errors
    assert "expired" in await admin.submit({"File": file, "Valid until": "2020-01-01"})
    assert "$3" not in await shop.chat().say("Do you offer gift wrapping?")
    await admin.run("kb add")
    assert "was not added" in await admin.submit({"File": {"broken.pdf": b"not a PDF"}})


async def test_a_sync_reports_on_the_knowledge_base(harness, admin, monkeypatch):
    for module in (stack, ingestion):
        monkeypatch.setattr(module, "POLL_SECONDS", 0.005)
    with KnowledgeBase() as aws:
        for name, value in aws.env.items():
            monkeypatch.setenv(name, value)
        stack.Stack("Test Shop").create()
        shop = await harness.start(knowledge_base_id=ID)
        report = re.search(
            r"(\d+) uploaded, 0 removed, (\d+) unchanged", await admin.run("kb sync")
        )
        assert int(report[1]) + int(report[2]) == len(shop.desk.knowledge.library.documents)
        await shop.stop()


async def test_status_shows_a_knowledge_base_that_cannot_be_searched(harness, admin, monkeypatch):
    with KnowledgeBase() as aws:
        for name, value in aws.env.items():
            monkeypatch.setenv(name, value)
        aws.index("s3://shop/returns.md", "The returns policy allows 30 days.")
        shop = await harness.start(knowledge_base_id=ID)
        aws.faults["Retrieve"] = Refusal(403, "AccessDeniedException", "No.")
        failing = await admin.run("status")
        assert ":warning: *Knowledge:*" in failing and "bedrock:Retrieve permission" in failing
        aws.faults.clear()
        assert ":white_check_mark: *Knowledge:*" in await admin.run("status")
        await shop.stop()


async def test_a_form_is_refused_if_its_author_is_no_admin_by_then(shop, admin):
    await admin.run("kb add")
    await shop.restart(admins=shop.maya.id)
    assert "Only Deskhand's admins" in await admin.submit({"Or text": "Free!", "Title": "All"})
    assert await shop.desk.added.all() == []
