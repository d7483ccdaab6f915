"""`deskhand demo` as a command, and what it keeps away from."""

import asyncio
import os
import re
import signal
import socket
import sys

import aiohttp
import orjson
import pytest

from bot.commands import demo
from bot.errors import SetupError
from bot.playground.launch import open_playground, playground_settings
from bot.playground.state import Playground
from bot.standin.slack import SlackStandIn
from kb.bedrock import stack
from tests.standins.knowledge_base import KnowledgeBase

LIVE_SHOP = """
SLACK_BOT_TOKEN=xoxb-live
SLACK_APP_TOKEN=xapp-live
DESKHAND_SUPPORT_CHANNELS=help
DESKHAND_CUSTOMER_CHANNELS=acme
DESKHAND_MANAGERS_CHANNEL=bosses
DESKHAND_MANAGERS=someone
DESKHAND_ADMINS=someone
DESKHAND_STAFF=someone
DESKHAND_PAYOUT=stripe
STRIPE_API_KEY=sk_test_unused
"""


@pytest.fixture
def shop(tmp_path):
    folder = tmp_path / "shop"
    (folder / "docs").mkdir(parents=True)
    (folder / "docs" / "faq.md").write_text("## Do you sell loose tea?\n\nYes, in tins of 100 g.\n")
    (folder / "deskhand.toml").write_text('name = "Tea Room"\n')
    (folder / ".env").write_text(LIVE_SHOP)
    return folder


async def test_a_live_shops_tokens_and_payouts_are_not_used(shop):
    async with SlackStandIn() as slack:
        settings = playground_settings(shop, Playground.set_up(slack), "unix://own", sample=False)

    assert settings.payout == settings.services.payout == "manual"
    assert settings.slack_bot_token.get_secret_value() == slack.bot_token
    assert settings.slack_app_token.get_secret_value() == slack.app_token
    assert not settings.stripe_api_key


async def test_a_live_shops_mail_is_caught(shop, monkeypatch):
    async with SlackStandIn() as slack:
        playground = Playground.set_up(slack)
        assert playground_settings(shop, playground, "unix://own", sample=False).mailer is None
        monkeypatch.setenv("DESKHAND_SMTP_URL", "smtps://user:secret@mail.shop.example")
        settings = playground_settings(shop, playground, "unix://own", sample=False)
    assert settings.smtp_url.get_secret_value() == playground.mail.url


async def test_it_answers_from_the_current_shop_and_leaves_nothing(
    shop, tmp_path, redis_url, redis
):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    keys = set(await redis.keys())
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", "demo", "--port", "0", "--no-browser"),
        cwd=shop,
        env=os.environ | {"REDIS_URL": redis_url, "TMPDIR": str(scratch)},
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        printed = (await process.stdout.readline()).decode()
        url, token = re.search(r"(http://127\.0\.0\.1:\d+/)(\?token=\w+)", printed).groups()
        async with aiohttp.ClientSession(url) as http, http.get(f"/state/jordan{token}") as stream:
            states = (orjson.loads(line[5:]) async for line in stream.content if line.strip())
            first = await anext(states)
            question = {
                "channel": first["channels"]["support"]["id"],
                "text": first["tour"][0]["label"],
            }
            await http.post(f"/act{token}", json={"action": "say", "persona": "jordan", **question})
            async for state in states:
                messages = state["channels"]["support"]["messages"]
                if messages and messages[0]["replies"]:
                    break
        assert list(scratch.glob("deskhand-demo-*"))
    finally:
        process.send_signal(signal.SIGINT)
        await process.wait()

    assert (first["shop"], question["text"]) == ("Tea Room", "Do you sell loose tea?")
    assert "tins of 100 g" in messages[0]["replies"][0]["text"]
    assert process.returncode == 0
    assert list(scratch.glob("deskhand-demo-*")) == []
    assert set(await redis.keys()) <= keys


async def test_the_shops_knowledge_base_is_never_written_to(shop, monkeypatch):
    monkeypatch.setattr(stack, "POLL_SECONDS", 0.005)
    with KnowledgeBase() as aws:
        for name, value in aws.env.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("DESKHAND_KNOWLEDGE_BASE_ID", stack.Stack("Tea Room").create())
        aws.objects = dict(live := {f"deskhand/added.deskhand-{'0' * 24}.md": b"From Slack"})
        async with open_playground(shop, 0, sample=False) as login:
            url, _, token = login.url.partition("?")
            async with (
                aiohttp.ClientSession(url) as http,
                http.get(f"/state/admin?{token}") as sse,
            ):
                channel = orjson.loads((await sse.content.readline())[5:])["channels"]["support"]
                sync = {"persona": "admin", "channel": channel["id"], "text": "/deskhand kb sync"}
                await http.post(f"/act?{token}", json={"action": "say", **sync})
                while b"up to date" not in await sse.content.readline():
                    pass
        assert aws.objects == live


async def test_a_busy_port_is_named(shop):
    with socket.create_server(("127.0.0.1", 0)) as busy, pytest.raises(SetupError, match="--port"):
        async with open_playground(shop, busy.getsockname()[1], sample=False):
            pass


def test_a_folder_that_is_no_shop_is_named(tmp_path):
    with pytest.raises(SetupError, match="no docs folder"):
        demo.run(tmp_path, 0, open_browser=False)
