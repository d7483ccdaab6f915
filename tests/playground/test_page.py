"""The page over the stand-in alone, with the test in the app's place."""

import base64
import socket

import aiohttp
import pytest
from playwright.async_api import expect
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from bot.playground.site import MAX_UPLOAD_MB, serve_page
from bot.playground.state import Playground
from bot.standin.slack import SlackStandIn

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
PHOTO = {"name": "jar.png", "mimeType": "image/png", "buffer": PIXEL}
MARKUP = '<img src="/x" onerror="document.title=1"> <b>bold</b> [x](javascript:alert(1)) &amp;'


def plain(text):
    return {"type": "plain_text", "text": text}


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


@pytest.fixture
async def playground():
    async with SlackStandIn(retry_delays=()) as slack:
        yield Playground.set_up(slack)


@pytest.fixture
async def login(playground):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with serve_page(playground, listener) as login:
            yield login


@pytest.fixture
def url(login):
    return login.url


@pytest.fixture
def client(playground):
    return AsyncWebClient(playground.slack.bot_token, base_url=playground.slack.api_url)


@pytest.fixture
async def app(playground, client):
    app = AsyncApp(client=client, signing_secret=playground.slack.signing_secret)
    handler = AsyncSocketModeHandler(app, playground.slack.app_token)
    await handler.connect_async()
    await playground.slack.until(lambda: playground.slack.connections)
    yield app
    await handler.close_async()


@pytest.fixture
async def http(url):
    async with visitor(url) as session:
        (await session.get(url)).raise_for_status()
        yield session


def visitor(url):
    """Keeps cookies, as a browser does."""
    return aiohttp.ClientSession(URL(url).origin(), cookie_jar=aiohttp.CookieJar(unsafe=True))


def saying(playground, text, **more):
    return {
        "action": "say",
        "persona": "jordan",
        "channel": playground.support.id,
        "text": text,
    } | more


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "shop.example"},
        {"Host": "127.0.0.1.shop.example", "Origin": "http://127.0.0.1.shop.example"},
    ],
)
async def test_other_sites_can_neither_act_nor_watch(playground, http, headers):
    acted = await http.post("/act", json=saying(playground, "Hello"), headers=headers)
    watched = await http.get("/state/admin", headers=headers)

    assert (acted.status, watched.status) == (403, 403)
    assert playground.slack.messages == []


@pytest.mark.parametrize("query", ["", "?token=", "?token=guess", "?token=é"])
async def test_without_the_token_nothing_can_be_seen_or_done(playground, url, query):
    file = playground.slack.add_file(playground.slack.bot, "refunds.csv", b"LLM-1001")
    async with visitor(url) as http:
        for path in ("/", "/state/admin", f"/files/{file.id}"):
            assert (await http.get(path + query)).status == 403
        assert (await http.post(f"/act{query}", json=saying(playground, "Hello"))).status == 403
    assert playground.slack.messages == []


async def test_the_address_given_to_the_browser_lets_in_that_browser_alone(playground, login, page):
    await playground.slack.say(
        playground.personas["jordan"].user, playground.support, "Hello", deliver=False
    )
    bare = str(URL(login.url).origin())
    assert (await page.goto(bare)).status == 403

    for address in (login.single_use_url, login.single_use_url, bare):
        await page.goto(address)
        await expect(page.get_by_text("Hello")).to_be_visible()

    second = await page.context.browser.new_page()
    assert (await second.goto(login.single_use_url)).status == 403
    await second.goto(login.url)
    await expect(second.get_by_text("Hello")).to_be_visible()


async def test_bad_actions_are_refused_with_their_cause(playground, http):
    huge = "A" * (MAX_UPLOAD_MB * 2**20 * 4 // 3 + 4)
    refusals = {
        "malformed": {"action": "say"},
        "Type a message": saying(playground, " "),
        "40,000 characters": saying(playground, "x" * 40_001),
        "in threads": saying(playground, "/deskhand help", thread_ts="1.0"),
        "not a command": saying(playground, "/giphy"),
        f"{MAX_UPLOAD_MB} MB": saying(playground, "", files={"film.mp4": huge}),
    }
    for cause, action in refusals.items():
        response = await http.post("/act", json=action)
        assert cause in (await response.json())["error"]
    assert playground.slack.messages == []


@pytest.mark.parametrize("name", ["page.html", "drawing.svg", 'a"\r\nb.txt'])
async def test_a_file_that_could_run_scripts_only_downloads(playground, http, name):
    file = playground.slack.add_file(playground.slack.bot, name, b"<script></script>")

    response = await http.get(f"/files/{file.id}")

    assert response.content_type == "application/octet-stream"
    assert response.content_disposition.type == "attachment"


async def test_blocks_are_drawn_and_everyones_text_stays_text(playground, url, client, page):
    jordan = playground.personas["jordan"].user
    rich = {"type": "rich_text_quote", "elements": [{"type": "text", "text": MARKUP}]}
    formatted = f"*Due* <!date^1700049600^{{date}}|then> {jordan.mention} :tada: snake_case_name"
    blocks = [
        {"type": "header", "text": plain("Refund")},
        {"type": "section", "text": mrkdwn(formatted), "fields": [mrkdwn("<javascript:a|trap>")]},
        {"type": "markdown", "text": f"**Sturdy** {MARKUP} ![x](https://example.com/x.png)"},
        {"type": "rich_text", "elements": [rich]},
        {"type": "image", "image_url": "https://example.com/chart.png", "alt_text": "A chart"},
    ]
    await client.chat_postMessage(channel=playground.managers.id, text="Card", blocks=blocks)
    await page.goto(url)
    await page.locator("#channel textarea").fill(MARKUP)
    await page.keyboard.press("Enter")

    await expect(page.locator("#thread .body")).to_have_text(MARKUP)
    card = page.locator("#managers .body")
    await expect(card).to_contain_text("Due November 15, 2023 @Jordan Lee 🎉 snake_case_name")
    await expect(card.locator("strong")).to_have_text(["Due", "Sturdy"])
    await expect(card.locator("blockquote")).to_have_text(MARKUP)
    await expect(card.get_by_role("link", name="A chart")).to_be_visible()
    await expect(page.locator(".body :is(img, b, [href^=javascript])")).to_have_count(0)


async def test_a_thread_shows_status_streams_photos_and_private_replies(
    playground, url, client, page
):
    jordan = playground.personas["jordan"].user
    await page.goto(url)
    await page.locator("#channel [type=file]").set_input_files(PHOTO)
    await page.locator("#channel").get_by_role("button", name="Send").click()
    thread = page.locator("#thread")
    await expect(thread.get_by_alt_text("jar.png")).to_have_js_property("naturalWidth", 1)
    ts = playground.slack.history(playground.support)[0].ts
    where = {"channel": playground.support.id, "thread_ts": ts}

    playground.slack.statuses[playground.support.id, ts] = "is searching"
    playground.changed()
    await expect(thread.get_by_role("status")).to_contain_text("is searching")
    stream = await client.chat_startStream(
        **where, recipient_user_id=jordan.id, recipient_team_id=jordan.team_id, markdown_text="One."
    )
    await expect(thread.locator(".streaming .body")).to_have_text("One.")
    await client.chat_stopStream(
        channel=playground.support.id, ts=stream["ts"], markdown_text=" Two."
    )
    await client.chat_postEphemeral(**where, user=jordan.id, text="A secret")
    await expect(thread.locator(".ephemeral")).to_contain_text("A secret")
    await page.get_by_role("button", name="Sam Rivera").click()

    await expect(thread.get_by_placeholder("Reply as Sam Rivera")).to_be_visible()
    await expect(thread.locator(".body")).to_have_text(["", "One. Two."])


async def test_a_form_takes_every_kind_of_input_and_shows_the_apps_errors(app, url, page):
    options = [{"text": plain(name), "value": name.lower()} for name in ("FAQ", "Policy")]
    elements = {
        "Title": {"type": "plain_text_input"},
        "Until": {"type": "datepicker"},
        "File": {"type": "file_input"},
        "Kind": {"type": "static_select", "options": options},
        "Also": {"type": "checkboxes", "options": options},
    }
    blocks = [
        {"type": "input", "block_id": name, "label": plain(name), "element": element}
        for name, element in elements.items()
    ]
    form = {"type": "modal", "callback_id": "add", "title": plain("Add"), "submit": plain("Save")}
    saved = {}

    @app.command("/deskhand")
    async def open_form(ack, command, client):
        await ack()
        await client.views_open(trigger_id=command["trigger_id"], view=form | {"blocks": blocks})

    @app.view("add")
    async def save(ack, view):
        saved.update({name: value["auto0"] for name, value in view["state"]["values"].items()})
        if saved["Title"]["value"] == "Old":
            return await ack(response_action="errors", errors={"Title": "That title is taken."})
        return await ack()

    await page.goto(url)
    await page.get_by_placeholder("Write as Jordan Lee").fill("/deskhand kb add")
    await page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    await dialog.get_by_label("Title").fill("Old")
    await dialog.get_by_label("Until").fill("2027-07-04")
    await dialog.get_by_label("File").set_input_files(PHOTO)
    await dialog.get_by_label("Kind").select_option("Policy")
    await dialog.get_by_role("checkbox", name="FAQ").check()
    await dialog.get_by_role("button", name="Save").click()
    await expect(dialog).to_contain_text("That title is taken.")
    await dialog.get_by_label("Title").fill("New")
    await dialog.get_by_role("button", name="Save").click()

    await expect(dialog).to_be_hidden()
    assert saved["Until"]["selected_date"] == "2027-07-04"
    assert saved["File"]["files"][0]["size"] == len(PIXEL)
    assert saved["Kind"]["selected_option"]["value"] == "policy"
    assert saved["Also"]["selected_options"] == options[:1]
