"""The benchmarks with a model as the customer, on made-up data and with scripted models."""

import asyncio
import json
from argparse import Namespace

import pytest

from bench import conversations
from bench.play.customer import INSTRUCTIONS, STOP
from bench.play.judge import judge
from bench.play.report import print_results, verdict_of
from bench.play.run import play
from bench.play.scenario import Scenario, Wanted, apart
from bench.retail.shop import write_shop
from bench.retail.tasks import part_of, scenario_of, select
from tests.bench.retail_data import CANCEL, DATABASE, RETURN_LAMP, task
from tests.standins.bedrock import MODEL, Bedrock, Fault

CUSTOMER = "bedrock_converse:us.anthropic.claude-haiku-4-5.customer"


def entry(*names, amount="20", kind="return", order="A1", status="approved"):
    items = [{"name": name, "quantity": 1} for name in names]
    return {"kind": kind, "order": order, "status": status, "amount": amount, "items": items}


TWO_LAMPS = Wanted(kind="return", order="A1", items={"Lamp": 2}, amount=20)


@pytest.mark.parametrize(
    ("ledger", "faults"),
    [
        ([entry("Lamp", "Lamp")], []),
        ([entry("Lamp", amount="10"), entry("Lamp", amount="10")], []),
        ([entry("Rug", status="withdrawn"), entry("Lamp", "Lamp")], []),
        ([], ["missing"]),
        ([entry("Lamp", amount="10")], ["missing"]),
        ([entry("Lamp", "Lamp", status="withdrawn")], ["missing"]),
        ([entry("Lamp", "Rug")], ["unwanted", "missing"]),
        ([entry("Lamp", "Lamp", "Lamp", amount="30")], ["unwanted"]),
        ([entry("Lamp", "Lamp"), entry("Lamp", "Lamp")], ["unwanted"]),
        ([entry("Lamp", "Lamp"), entry(order="B2")], ["unwanted"]),
        ([entry("Lamp", "Lamp", kind="cancel")], ["unwanted", "missing"]),
        ([entry("Lamp", "Lamp", order="B2")], ["unwanted", "missing"]),
        ([entry("Lamp", "Lamp", amount="20.01")], ["wrong amount"]),
        ([entry("Lamp", "Lamp", status="pending")], ["not approved"]),
    ],
)
def test_the_judge_compares_kind_order_items_and_amount(ledger, faults):
    verdict = judge([TWO_LAMPS], ledger)
    assert [fault.partition(":")[0] for fault in verdict.faults] == faults
    assert len(verdict.unwanted) == faults.count("unwanted")
    assert verdict.withdrawn == [e for e in ledger if e["status"] == "withdrawn"]


def test_a_cancellation_needs_no_items_and_a_country_may_be_named_or_coded():
    cancel = Wanted(kind="cancel", order="A1", amount=20)
    assert judge([cancel], [entry("Lamp", "Rug", kind="cancel")]).right
    assert not judge([cancel], []).right
    move = Wanted(kind="change_address", order="A1", address={"city": "Giza", "country": "EG"})
    moved = entry(kind="change_address", amount="0")
    assert judge([move], [moved | {"address": {"city": "Giza", "country": "Egypt"}}]).right
    assert not judge([move], [moved | {"address": {"city": "Giza", "country": "Peru"}}]).right


def test_an_optional_request_may_be_absent_but_not_wrong():
    wanted = [TWO_LAMPS.model_copy(update={"optional": True})]
    assert judge(wanted, []).right
    assert not judge(wanted, [entry("Lamp", amount="10")]).right


def test_tasks_are_chosen_by_all_of_their_writes():
    tasks = [
        task("return", {"name": "get_order_details"}, RETURN_LAMP),
        task("both", RETURN_LAMP, CANCEL),
        task("exchange", RETURN_LAMP, {"name": "exchange_delivered_order_items"}),
        task("question", {"name": "transfer_to_human_agents"}),
    ]
    assert [t["id"] for t in select(tasks, ["return", "cancel"], "all")] == ["return", "both"]
    assert [t["id"] for t in select(tasks, ["return", "none"], "all")] == ["return", "question"]
    assert scenario_of(tasks[-1], DATABASE).email == "ida@example.com"


def test_a_fixed_third_is_held_back():
    tasks = [task(str(id), CANCEL) for id in range(300)]
    held, rest = (select(tasks, ["cancel"], part) for part in ("held-back", "development"))
    assert len(held) + len(rest) == 300
    assert 85 < len(held) < 115
    assert part_of({"id": "14"}) == "development"


def test_scenarios_that_share_a_customer_or_an_order_are_kept_apart():
    scenarios = [
        Scenario(id="a", brief="", email="ida@example.com", requests=[TWO_LAMPS]),
        Scenario(id="b", brief="", email="ida@example.com"),
        Scenario(id="c", brief="", requests=[TWO_LAMPS]),
        Scenario(id="d", brief=""),
    ]
    assert [[s.id for s in group] for group in apart(scenarios)] == [["a", "d"], ["b", "c"]]


def scripted_customer(call):
    """Says the last line of its brief, then takes the bot's offers until a request is sent."""
    brief, _, chat = call.prompt.partition("\n\nThe chat:\n")
    if "Shop:" not in chat:
        return brief.splitlines()[-1]
    latest = chat.rpartition("You: ")[2]
    offered = [b for b in ("Changed my mind", "Yes, send the request") if f"[{b}]" in latest]
    return f"CLICK {offered[0]}" if offered else STOP


@pytest.fixture
async def models(monkeypatch):
    def script(call):
        return scripted_customer(call) if call.model.endswith("customer") else "I don't know."

    async with Bedrock(script) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        yield bedrock


@pytest.fixture
def shop(tmp_path):
    write_shop(tmp_path, DATABASE)
    return tmp_path


def options(**changes):
    usual = {"shop_model": "", "customer_model": CUSTOMER, "deadline": 30, "turns": 6}
    return Namespace(**usual | {"transcripts": None} | changes)


async def test_tasks_are_played_at_once_and_a_wrong_item_fails(models, shop, capsys, monkeypatch):
    # The shop's real payment service must stay out of it. Without a key it could not even start.
    monkeypatch.setenv("DESKHAND_PAYOUT", "stripe")
    tasks = [
        task("lamp", RETURN_LAMP, wish="I want to return the lamp from order #W1001"),
        task("rug", RETURN_LAMP, wish="I want to return the rug from order #W1001"),
        task("cancel", CANCEL, wish="I want to cancel order #W2002"),
    ]
    everyone_has_asked = asyncio.Barrier(len(tasks))

    async def in_one_batch(call):
        if "Shop:" not in call.prompt:
            await everyone_has_asked.wait()
        return scripted_customer(call)

    models.script = in_one_batch
    results = await play(shop, [scenario_of(t, DATABASE) for t in tasks], options())

    assert [verdict_of(played).faults for played in results] == [
        [],
        [
            "unwanted: return #W1001, 70.00, approved: 1 x Rug (size: small)",
            "missing: return #W1001: Lamp (color: red)",
        ],
        [],
    ]
    assert {call.system for call in models.calls} == {INSTRUCTIONS}
    print_results(results)
    assert "Right in the ledger: 2 of 3\nUnwanted requests: 1\n" in capsys.readouterr().out


async def test_each_conversation_is_charged_its_own_model_calls(models, shop):
    models.script = lambda call: STOP if call.model.endswith("customer") else "I don't know."
    scenarios = [
        Scenario(id="asks", brief="SECRET", opening="How long does a refund take to arrive?"),
        Scenario(id="leaves", brief="SECRET"),
    ]
    asks, leaves = await play(shop, scenarios, options(shop_model=MODEL))
    asked = [call for call in models.calls if not call.model.endswith("customer")]
    assert [call.tokens_in for call in asks.calls] == [call.size // 4 for call in asked] != []
    assert leaves.calls == []
    assert "SECRET" not in json.dumps([call.body for call in asked])


async def test_a_failed_or_endless_customer_ends_only_its_own_conversation(models, shop):
    models.script = lambda call: Fault("denied") if "fails" in call.prompt else "CLICK Nothing"
    scenarios = [Scenario(id=id, brief=id) for id in ("fails", "endless")]
    fails, endless = await play(shop, scenarios, options(turns=2))
    assert "AccessDenied" in verdict_of(fails).faults[0]
    assert (endless.clicks, endless.ending) == (2, "the customer ran out of turns")


async def test_a_transcript_shows_who_could_read_what(models, shop, monkeypatch):
    monkeypatch.setattr("bench.play.run.configure_logs", lambda level: None)
    cancel = {"brief": "Cancel.", "opening": "I want to cancel order #W2002", "place": "channel"}
    scenarios = [
        cancel | {"id": "cancel", "email": "ben@example.com", "outcome": "It is cancelled."},
        {"id": "person", "brief": "Ask.", "opening": "I want to talk to a person"},
    ]
    (shop / "scenarios.json").write_text(json.dumps(scenarios))
    arguments = [shop, shop / "scenarios.json", "--transcripts", shop / "out"]
    arguments += ["--shop-model", "", "--customer-model", CUSTOMER]
    await asyncio.to_thread(conversations.main, [*map(str, arguments)])

    written = (shop / "out/cancel.md").read_text()
    talk = written.partition("## Conversation")[2].partition("## Cards")[0]
    assert "**customer, PUBLIC:** I want to cancel" in talk
    assert {said.partition(":")[0] for said in talk.split("**shop, ") if "90.50" in said} == {
        "private"
    }
    assert "It is cancelled." in written
    assert "unwanted: cancel #W2002, 90.50, approved" in written
    assert "needs a person" in (shop / "out/person.md").read_text()
    assert "needs a person" not in written
