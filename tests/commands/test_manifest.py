from bot.slack.manifest import app_manifest
from bot.standin.slack import SlackStandIn
from tests.desk import Harness


def test_http_mode_sends_everything_to_one_address():
    manifest = app_manifest("Shop", "https://desk.example.com/")
    settings = manifest["settings"]
    assert not settings["socket_mode_enabled"]
    assert {
        settings["event_subscriptions"]["request_url"],
        settings["interactivity"]["request_url"],
        manifest["features"]["slash_commands"][0]["url"],
    } == {"https://desk.example.com/slack/events"}


def test_no_scope_needs_the_agent_feature():
    assert "assistant:write" not in app_manifest("Shop")["oauth_config"]["scopes"]["bot"]


async def test_the_desk_works_with_only_what_the_manifest_grants(sample, redis_url, namespace):
    manifest = app_manifest("Shop")
    scopes = manifest["oauth_config"]["scopes"]["bot"]
    events = manifest["settings"]["event_subscriptions"]["bot_events"]
    async with SlackStandIn(scopes=scopes, events=events) as slack:
        harness = await Harness(slack, sample, redis_url, namespace).start()
        try:
            assert "$24" in await harness.chat().say("How much is the curl cream?")
            _, card = await harness.request_refund()
            await harness.click(harness.maya, card, "Approve")
            assert "approved" in harness.told(harness.jordan)

            direct = await slack.say(harness.sam, slack.dm(harness.sam), "Are your products vegan?")
            assert "vegan" in (await slack.reply_to(direct)).visible_text
            elsewhere = slack.add_channel("lounge", [harness.sam])
            mention = await slack.say(harness.sam, elsewhere, f"{slack.bot.mention} hello")
            assert await slack.reply_to(mention)

            await slack.open_home(harness.maya)
            await slack.until(lambda: slack.home(harness.maya))
            await slack.command(harness.olu, harness.support, "/deskhand", "refunds")
            await slack.until(lambda: any(message.files for message in slack.messages))
        finally:
            await harness.stop()
    assert slack.calls_to("assistant.threads.setStatus")
    assert [call.method for call in slack.refused if call.error == "missing_scope"] == []
