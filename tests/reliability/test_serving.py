"""What an operator sees of a real `deskhand serve` process."""

import asyncio
import signal

import aiohttp
import pytest

from bot.standin.faults import Fault
from tests.processes import Replica, run_command
from tests.redis_servers import DURABLE, free_port, redis_server
from tests.standins.bedrock import MODEL, Bedrock

pytestmark = pytest.mark.timeout(400)

PRICE = "How much is the curl cream?"
PATIENCE = 60
WITH_A_BUG = """
import logging, runpy, warnings
from agent.routing.router import Router

def guess(self, text, working=Router.guess):
    if "zebra" not in text:
        return working(self, text)
    logging.getLogger("a.library").error("cannot handle %s", text)
    warnings.warn(text)
    raise ValueError(text)

Router.guess = guess
runpy.run_module("bot", run_name="__main__")
"""


async def get(replica, path):
    async with aiohttp.ClientSession() as session, session.get(replica.url + path) as response:
        is_json = response.content_type == "application/json"
        return response.status, await (response.json() if is_json else response.text())


async def answer(harness, text):
    return (await harness.slack.reply_to(await harness.chat().send(text), PATIENCE)).visible_text


async def test_over_http_only_signed_requests_count_and_metrics_show_them(harness):
    slack = harness.slack
    http = {"slack_app_token": "", "slack_signing_secret": slack.signing_secret}
    async with Replica(harness.shop, harness.settings | http) as replica:
        slack.deliver_to(f"{replica.url}/slack/events")
        slack.sender.signing_secret = "someone else's"
        forged = await slack.say(harness.sam, harness.support, PRICE, deliver=False)
        slack.sender.retry_delays = ()
        assert [delivery.acked for delivery in await slack.deliver(forged)] == [False]
        async with aiohttp.ClientSession() as session:
            for body in (b"{}", b"{", b"\xff", b"[]", b"payload=1"):
                async with session.post(f"{replica.url}/slack/events", data=body) as response:
                    assert response.status in (400, 401)

        slack.sender.signing_secret, slack.sender.retry_delays = slack.signing_secret, (0, 1, 5)
        assert "$24" in await answer(harness, PRICE)
        assert not slack.replies_to(forged)

        async def the_turn_is_counted():
            _, metrics = await get(replica, "/metrics")
            return 'deskhand_turn_seconds_count{intent="question"} 1.0' in metrics and metrics

        metrics = await slack.until(the_turn_is_counted, PATIENCE)
        assert 'deskhand_up{part="redis"} 1.0' in metrics
        assert 'deskhand_waiting{kind="refunds"} 0.0' in metrics


async def test_health_follows_the_socket_and_redis(harness):
    slack = harness.slack

    async def health_becomes(status, **parts):
        async def is_so():
            found = [await get(replica, path) for path in ("/healthz", "/readyz")]
            return found == [(status, parts)] * 2

        await slack.until(is_so, PATIENCE)

    with redis_server(options=DURABLE) as redis:
        async with Replica(harness.shop, harness.settings | {"redis_url": redis.url}) as replica:
            await health_becomes(200, slack=True, redis=True)
            assert (await get(replica, "/slack/events"))[0] == 404

            slack.faults.append(Fault("apps.connections.open", status=500, times=None))
            slack.drop_sockets()
            await health_becomes(503, slack=False, redis=True)
            slack.faults.clear()
            await health_becomes(200, slack=True, redis=True)

            redis.kill()
            await health_becomes(503, slack=True, redis=False)
            assert 'deskhand_up{part="redis"} 0.0' in (await get(replica, "/metrics"))[1]
            missed = await harness.chat().send(PRICE)
            assert not slack.deliveries[-1].acked
            redis.start()
            await health_becomes(200, slack=True, redis=True)
            assert "$24" in (await slack.reply_to(missed, PATIENCE)).visible_text


async def test_sigterm_finishes_the_turn_under_way(harness):
    release = asyncio.Event()

    async def script(call):
        await release.wait()
        return "Our Define Curl Cream costs $24."

    settings = harness.settings | {"model": MODEL, "model_deadline": PATIENCE}
    async with (
        Bedrock(script) as bedrock,
        Replica(harness.shop, settings, env=bedrock.env) as replica,
    ):
        question = await harness.chat().send(PRICE)
        await harness.slack.until(lambda: bedrock.calls, PATIENCE)
        replica.signal(signal.SIGTERM)
        await harness.slack.until(lambda: not harness.slack.connections, PATIENCE)
        release.set()
        assert await replica.wait() == 0
    [reply] = harness.slack.replies_to(question)
    assert "Our Define Curl Cream costs $24." in reply.visible_text


async def test_logs_name_the_thread_but_no_secret_even_after_an_exception(harness):
    slack = harness.slack
    async with Replica(harness.shop, harness.settings, program=("-c", WITH_A_BUG)) as replica:
        asked = await harness.chat().send("refund LLM-1001, it made me sneeze, jordan@example.com")
        await slack.reply_to(asked, PATIENCE)
        failing = await harness.chat(harness.sam).send("My zebra ate it, says sam@example.com")
        apology = (await slack.reply_to(failing, PATIENCE)).visible_text
        assert await replica.stop() == 0

    def about(message):
        return [
            e for e in replica.events if e.get("thread") == f"{harness.support.id}:{message.ts}"
        ]

    assert [event["intent"] for event in about(asked) if "intent" in event] == ["refund"]
    assert "ValueError" in [event.get("error") for event in about(failing)]
    [reference] = [event["reference"] for event in about(failing) if "reference" in event]
    assert reference in apology
    assert len(replica.events) == len(replica.logs), "every line is JSON"
    for secret in (slack.bot_token, slack.app_token, "example.com", "sneeze", "zebra"):
        assert secret not in "\n".join(replica.logs)


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"slack_bot_token": ""}, "SLACK_BOT_TOKEN"),
        ({"slack_bot_token": "xoxb-hush"}, "SLACK_BOT_TOKEN"),
        ({"slack_app_token": "xapp-hush"}, "SLACK_APP_TOKEN"),
        ({"managers_channel": "support"}, "DESKHAND_MANAGERS_CHANNEL"),
        ({"timezone": "Atlantis"}, "DESKHAND_TIMEZONE"),
        ({"redis_url": "hush"}, "REDIS_URL"),
    ],
    ids=str,
)
async def test_a_wrong_setting_stops_the_start_with_one_line(harness, wrong, named):
    line = await refusal(harness, wrong)
    assert named in line and "hush" not in line


async def test_a_redis_that_may_evict_the_ledger_is_refused(harness):
    with redis_server(options=("--maxmemory-policy", "allkeys-lru")) as redis:
        assert "noeviction" in await refusal(harness, {"redis_url": redis.url})
    assert "does not answer" in await refusal(harness, {"redis_url": redis.url})


async def refusal(harness, settings):
    status, output, errors = await run_command(
        harness.shop, harness.settings | settings, "serve", "--port", str(free_port())
    )
    assert (status, output) == (2, "")
    [line] = errors.splitlines()
    return line
