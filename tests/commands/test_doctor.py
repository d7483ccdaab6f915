import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.commands.doctor import examine
from bot.health.models import check_knowledge_base, check_models
from bot.health.shop import check_guidance
from bot.settings import load_settings
from tests.redis_servers import DURABLE, redis_server
from tests.standins.bedrock import MODEL, Bedrock, Fault
from tests.standins.knowledge_base import ID, KnowledgeBase


async def failures(results):
    return [f"{each.subject}: {each.detail}" async for each in results if each.verdict != "ok"]


def assert_each_once(failed, *phrases):
    assert [sum(phrase in line for line in failed) for phrase in phrases] == [1] * len(phrases)
    assert len(failed) == len(phrases), failed


async def test_a_sound_desk_has_nothing_to_fix(harness):
    with redis_server(options=DURABLE) as server:
        given = harness.settings | {"redis_url": server.url, "admins": "Olu Owner"}
        assert await failures(examine(load_settings(harness.shop, **given))) == []


async def test_it_shows_which_subjects_it_read_in_the_guidance(own_sample):
    (own_sample / "guidance.md").write_text("Be brief. Escalate wholesale and foulbrood.")
    known, bare = [result.detail async for result in check_guidance(load_settings(own_sample))]
    assert known.endswith("hands over: wholesale") and "alone: foulbrood." in bare
    (own_sample / "guidance.md").write_text("word " * 3000)
    assert_each_once(await failures(check_guidance(load_settings(own_sample))), "10,000 bytes")


async def test_one_failure_hides_no_other(harness, own_sample):
    harness.slack.scopes.discard("files:write")
    harness.slack.add_channel("help", [harness.sam], with_bot=False)
    (own_sample / "orders" / "new.csv").write_text("nothing,useful\n1,2\n")
    (own_sample / "docs" / "broken.pdf").write_text("not a PDF")
    policy = own_sample / "docs" / "returns-policy.md"
    policy.write_text(policy.read_text().replace("window_days: 30", "window_days: 14"))
    with redis_server(options=("--maxmemory-policy", "allkeys-lru")) as server:
        given = harness.settings | {
            "redis_url": server.url,
            "slack_app_token": "xapp-wrong",
            "managers_channel": "#support",
            "support_channels": "help, gone",
            "staff": "Nobody, Noor Manager",
            "messages": {"en": {"thanks": "{nope}"}},
        }
        failed = await failures(examine(load_settings(own_sample, **given)))
    assert_each_once(
        failed,
        *("connections:write", "files:write", "Make it private", "not in it", "no such channel"),
        *("called Nobody", "noeviction", "appendonly yes", "{nope}", "new.csv", "broken.pdf"),
        "`window_days` is 14",
    )


async def test_a_wrong_token_and_a_stopped_redis_each_come_with_their_fix(harness):
    with redis_server() as server:
        server.kill()
        given = harness.settings | {"redis_url": server.url, "slack_bot_token": "xoxb-wrong"}
        failed = await failures(examine(load_settings(harness.shop, **given)))
    assert_each_once(failed, "OAuth & Permissions", "Check REDIS_URL")


@pytest.mark.parametrize(
    ("reply", "status", "expected"),
    [
        ("OK", "ACTIVE", []),
        (Fault("denied"), "LEGACY", ["bedrock:InvokeModel", "retiring"]),
    ],
)
async def test_a_model_is_called_and_its_lifecycle_read(
    sample, monkeypatch, reply, status, expected
):
    async def list_models(request):
        lifecycle = {"status": status, "endOfLifeTime": "2030-03-01T12:00:00Z"}
        model = {"modelId": MODEL.partition(":us.")[2], "modelLifecycle": lifecycle}
        return web.json_response({"modelSummaries": [model]})

    catalogue = web.Application()
    catalogue.router.add_get("/foundation-models", list_models)
    async with Bedrock(lambda call: reply) as bedrock, TestServer(catalogue) as server:
        endpoints = {**bedrock.env, "AWS_ENDPOINT_URL_BEDROCK": str(server.make_url(""))}
        for name, value in endpoints.items():
            monkeypatch.setenv(name, value)
        failed = await failures(check_models(load_settings(sample, model=MODEL)))
    assert_each_once(failed, *expected)
    assert len(bedrock.calls) == 1


@pytest.mark.parametrize(
    ("fault", "cause", "fix"),
    [
        ("use_case", "have not been submitted", "submit the use case form"),
        ("marketplace", "required AWS Marketplace actions", "once with a role that allows"),
        ("no_card", "INVALID_PAYMENT_INSTRUMENT", "Billing console"),
    ],
)
async def test_a_new_accounts_first_call_gets_the_cause_and_the_fix(
    sample, monkeypatch, fault, cause, fix
):
    async with Bedrock(lambda call: Fault(fault)) as bedrock:
        for name, value in {**bedrock.env, "AWS_ENDPOINT_URL_BEDROCK": bedrock.url}.items():
            monkeypatch.setenv(name, value)
        failed, _lifecycle = await failures(check_models(load_settings(sample, model=MODEL)))
    assert cause in failed
    assert fix in failed
    assert "Check the id" not in failed


async def test_a_knowledge_base_must_exist_and_hold_something(sample, monkeypatch):
    async def check(name):
        return await failures(check_knowledge_base(load_settings(sample, knowledge_base_id=name)))

    with KnowledgeBase() as aws:
        for name, value in aws.env.items():
            monkeypatch.setenv(name, value)
        assert_each_once(await check("0000000000"), "Check DESKHAND_KNOWLEDGE_BASE_ID")
        assert_each_once(await check(ID), "deskhand kb sync")
        aws.index("s3://shop/returns.md", "The returns policy allows 30 days.")
        assert await check(ID) == []
