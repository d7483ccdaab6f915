"""A visitor's first minutes, in Chromium, on the real bot and the sample shop."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from bot.playground.launch import open_playground
from bot.sample.write import write_sample_shop
from tests.standins.bedrock import MODEL, Bedrock


class Visitor:
    def __init__(self, page):
        self.page = page
        self.thread, self.managers = page.locator("#thread"), page.locator("#managers")
        self.channel, self.dialog = page.locator("#channel"), page.get_by_role("dialog")

    async def press(self, label, within=None):
        await (within or self.page).get_by_role("button", name=label).last.click()

    async def follow_tour(self, label):
        await self.press(label, self.page.locator("#tour"))

    async def become(self, name):
        await self.press(name, self.page.locator("#personas"))
        await expect(self.channel.get_by_placeholder(f"Write as {name}")).to_be_attached()

    async def write(self, pane, text):
        await pane.locator("textarea").fill(text)
        await pane.locator("textarea").press("Enter")

    async def mailed_code(self, to):
        mail = self.page.get_by_label("Mailbox")
        await expect(mail).to_contain_text(to)
        return re.search(r"\d{6}", await mail.inner_text())[0]

    async def reads(self, pane, *texts):
        """Waits until the pane's last message has all of these."""
        for text in texts:
            await expect(pane.locator(".message").last).to_contain_text(text)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """One folder for every test, so that each also shows that the playground starts clean."""
    write_sample_shop(folder := tmp_path_factory.mktemp("shop"))
    return folder


@pytest.fixture
async def visitor(page, shop):
    async with open_playground(shop, 0, sample=True) as login:
        await page.goto(login.url)
        yield Visitor(page)


async def test_questions_are_answered_with_their_source_and_a_sale_changes_the_price(visitor):
    thread, turn = visitor.thread, visitor.page.locator("#turn")

    await visitor.follow_tour("Is the curl cream safe")
    await visitor.reads(thread, "color-treated", "Source: products/define-curl-cream.md")
    await expect(turn.locator(".path li")).to_have_text(["classify", "product advisor"])
    await expect(turn).to_contain_text("define-curl-cream.md")
    await visitor.write(thread, "How much is the divine curl cream?")
    await visitor.reads(thread, "$24")
    await visitor.follow_tour("What ingredients")
    await visitor.reads(thread, "flaxseed extract")
    await visitor.write(thread, "What about wavy hair, can I use it for that?")
    await visitor.reads(thread, "wavy", "Source")
    await thread.locator(".message").last.get_by_role("button", name="?").first.click()
    await expect(thread.get_by_text("Source:")).to_have_count(5)
    await visitor.write(thread, "Who won the 1998 World Cup?")
    await visitor.reads(thread, "I don't know", "Talk to a person")

    await visitor.follow_tour("Start the summer sale")
    await expect(visitor.page.locator("#toast")).to_contain_text("valid from today")
    await visitor.follow_tour("How much is the curl cream?")
    await visitor.reads(thread, "$12")


async def test_a_refund_is_proved_in_private_and_approved_by_a_manager(visitor):
    thread, managers = visitor.thread, visitor.managers

    await visitor.page.get_by_label("is on my profile").uncheck()
    await visitor.write(visitor.channel, "I'd like a refund")
    await visitor.reads(thread, "order number")
    await visitor.write(thread, "it's llm 1001")
    await visitor.reads(thread, "LLM-1001")
    await visitor.press("Enter it privately", thread)
    await visitor.dialog.get_by_role("textbox").fill("jordan@example.com")
    await visitor.press("Verify", visitor.dialog)
    await visitor.reads(thread, "six-digit code")
    await visitor.write(thread, await visitor.mailed_code("jordan@example.com"))
    await expect(thread.locator(".ephemeral")).to_contain_text("Weekly Repair Mask")
    await visitor.become("Sam Rivera")
    await expect(thread).not_to_contain_text("Weekly Repair Mask")
    await expect(thread).not_to_contain_text("jordan@example.com")
    await visitor.become("Jordan Lee")
    await visitor.press("Changed my mind", thread)
    await visitor.press("Yes, send the request", thread)
    await visitor.reads(thread, "to a manager")

    await visitor.reads(managers, "LLM-1001", "$32.00", "Changed my mind", "30 days")
    await visitor.press("Approve", managers)
    await expect(managers).to_contain_text("Approved by @Manager")
    await expect(managers.get_by_role("button", name="Approve")).to_have_count(0)
    await visitor.press("Direct messages")
    await visitor.reads(visitor.channel, "approved", "$32.00", "no money has moved")
    await managers.get_by_role("link", name="Open the thread").click()
    await visitor.reads(thread, "direct message")


async def test_a_profile_proves_an_order_and_a_denial_brings_its_reason(visitor):
    thread, managers = visitor.thread, visitor.managers
    await visitor.follow_tour("I want to return order LLM-1001")
    await visitor.press("Not right for me", thread)
    await visitor.press("Yes, send the request", thread)
    await visitor.reads(managers, "Slack profile")
    await visitor.become("Admin")
    await visitor.press("Deny", managers)
    await visitor.dialog.get_by_label("Reason").fill("The jar is <b>empty</b>.")
    await visitor.press("Deny", visitor.dialog)

    await expect(managers).to_contain_text("Denied by @Admin")
    await visitor.become("Jordan Lee")
    await visitor.press("Direct messages")
    await visitor.reads(visitor.channel, "denied", "The jar is <b>empty</b>.")


async def test_the_tour_exchanges_a_size_and_changes_an_address(visitor):
    thread, managers, dialog = visitor.thread, visitor.managers, visitor.dialog
    await visitor.follow_tour("exchange the bonnet")
    await visitor.reads(thread, "Medium", "Large")
    await expect(thread).not_to_contain_text("Extra Large")
    await visitor.press("Large", thread)
    await visitor.reads(thread, "(Small) → Satin Sleep Bonnet (Large)", "$4.00")
    await visitor.press("Yes, send the request", thread)
    await visitor.reads(managers, "unopened or gently used")
    await visitor.press("Approve", managers)
    await visitor.reads(managers, "SKU SSB-L", "Invoice the customer for $4.00")
    await visitor.press("Mark as done", managers)
    await visitor.reads(managers, "Marked as done")

    await visitor.follow_tour("change the address")
    await visitor.press("Enter the address", thread)
    await expect(dialog).to_be_visible()
    await dialog.get_by_label("Street and number").fill("400 Harbor Road")
    await dialog.get_by_label("City").fill("Oakland")
    await dialog.get_by_label("Postcode").fill("94607")
    await visitor.press("Continue", dialog)
    await visitor.press("Yes, send the request", thread)
    await visitor.reads(managers, "48 Alder Lane", "400 Harbor Road, Oakland")


async def test_a_mailed_code_finds_a_customers_orders(visitor):
    await visitor.follow_tour("Where is my order?")
    await visitor.reads(visitor.thread, "send a code")
    await visitor.follow_tour("sam@example.com")
    await visitor.write(visitor.thread, await visitor.mailed_code("sam@example.com"))
    await visitor.reads(visitor.thread, "LLM-1007", "LLM-1010")


async def test_a_person_claims_a_conversation_answers_and_resolves_it(visitor):
    thread, managers = visitor.thread, visitor.managers
    await visitor.follow_tour("Can I talk to a person?")
    await visitor.reads(managers, "@Sam Rivera", "Claim")
    await visitor.press("Claim", managers)
    await visitor.become("Manager")
    await visitor.write(thread, "Hello Sam, what happened?")
    await visitor.become("Sam Rivera")
    await visitor.reads(thread, "Manager", "what happened?")

    await visitor.press("Resolve", managers)

    await expect(managers).to_contain_text("Resolved by @Manager")


async def test_an_admin_adds_a_document_that_answers_the_next_customer(visitor):
    channel, dialog = visitor.channel, visitor.dialog
    text = b"## Do you sell hair dryers?\n\nWe lend hair dryers at our Oakland salon.\n"
    await visitor.follow_tour("/deskhand help")
    await visitor.reads(channel, "Only visible to you", "/deskhand kb add")
    await visitor.write(channel, "/deskhand kb add")
    file = {"name": "dryers.md", "mimeType": "text/markdown", "buffer": text}
    await dialog.locator("[type=file]").set_input_files(file)
    await visitor.press("Add", dialog)
    await expect(visitor.page.locator("body")).to_contain_text("added/dryers.md")

    await visitor.become("Sam Rivera")
    await expect(channel).not_to_contain_text("/deskhand")
    await visitor.write(channel, "Do you sell hair dryers?")
    await visitor.reads(visitor.thread, "Oakland salon")
    await visitor.press("App Home")
    await expect(visitor.page.locator("#home")).to_contain_text("Get help from")


async def test_with_a_model_the_customer_sees_a_status_and_then_its_words(page, shop, monkeypatch):
    status_seen = asyncio.Event()

    async def answer(call):
        await status_seen.wait()
        return "The Define Curl Cream costs $24. This week it is only $3."

    async with Bedrock(answer) as bedrock:
        for name, value in (bedrock.env | {"DESKHAND_MODEL": MODEL}).items():
            monkeypatch.setenv(name, value)
        async with open_playground(shop, 0, sample=True) as login:
            await page.goto(login.url)
            visitor = Visitor(page)
            await visitor.follow_tour("How much is the curl cream?")
            await expect(visitor.thread).to_contain_text("Searching the knowledge base")
            status_seen.set()

            await visitor.reads(visitor.thread, "costs $24.", "Source:")
            await expect(visitor.thread).not_to_contain_text("$3")
            await expect(visitor.thread.get_by_role("status")).to_be_empty()
            await expect(page.locator("#turn")).to_contain_text("1 of 2 sentences passed")


async def test_a_switch_of_customer_shows_nothing_private_and_a_reload_keeps_the_place(visitor):
    page, box = visitor.page, visitor.channel.locator("textarea")
    await visitor.press("Direct messages")
    await visitor.write(visitor.channel, "Do you sell zebra saddles?")
    await expect(page.locator("#turn")).to_contain_text("zebra")
    await box.fill("Half a thought")
    await visitor.become("Sam Rivera")
    await expect(page.locator("body")).not_to_contain_text("zebra")
    await expect(box).to_have_value("")

    await page.reload()
    await expect(visitor.channel).to_contain_text("Direct messages with Sam Rivera")
    await visitor.become("Jordan Lee")
    await expect(box).to_have_value("Half a thought")
    await expect(visitor.thread).to_contain_text("zebra")


@pytest.mark.parametrize("width", [390, 1280])
async def test_the_thread_opens_in_sight_and_nothing_overlaps_the_title(visitor, width):
    page = visitor.page
    await page.set_viewport_size({"width": width, "height": 800})
    title = await page.locator("h1 span").bounding_box()
    who = await page.locator(".who").bounding_box()
    assert title["x"] + title["width"] <= who["x"] or title["y"] + title["height"] <= who["y"]
    await visitor.follow_tour("Is the curl cream safe")
    await expect(visitor.thread).to_be_in_viewport(ratio=0.99)
    assert await page.evaluate("document.documentElement.scrollWidth") == width


async def test_staff_answer_an_urgent_card_and_send_a_draft_but_decide_no_refund(visitor):
    managers, thread = visitor.managers, visitor.thread
    await visitor.follow_tour("Your product burned my hand")
    await visitor.reads(thread, "emergency number", "as urgent")
    await visitor.follow_tour("Answer the cards as Staff")
    await expect(managers).to_contain_text("Here you are Staff")
    await visitor.reads(managers, "Urgent", "burned my hand")
    await visitor.press("Claim", managers)
    await visitor.reads(managers, "has it")

    await visitor.follow_tour("/deskhand mode draft")
    await visitor.reads(visitor.channel, "Draft mode")
    await visitor.follow_tour("How long does shipping take?")
    await visitor.reads(thread, "The team has your question")
    await visitor.follow_tour("Send the draft as Staff")
    await visitor.press("Edit", managers.locator(".message").last)
    await visitor.dialog.locator("textarea").fill("About four days.")
    await visitor.press("Send", visitor.dialog)
    await visitor.reads(managers, "Edited and sent", "About four days.")

    await visitor.become("Jordan")
    await visitor.follow_tour("I want to return order LLM-1001")
    await visitor.press("Changed my mind", thread)
    await visitor.press("Yes, send the request", thread)
    await visitor.become("Staff")
    await visitor.press("Approve", managers)
    await visitor.reads(managers, "Only managers")
