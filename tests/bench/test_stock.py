"""The stock agent, and the recording and replay of both bots, with scripted models."""

import asyncio
import json
import re
from types import SimpleNamespace

import pytest
from langchain_core.tools import ToolException

from bench.play.customer import STOP
from bench.play.judge import judge
from bench.retail.__main__ import main
from bench.retail.stock import open_account
from bench.retail.stock_tools import TOOLS
from bench.retail.tasks import scenario_of
from tests.bench.retail_data import CANCEL, CHANGE, DATABASE, EXCHANGE, MOVE, RETURN_LAMP, task
from tests.standins.bedrock import MODEL, Bedrock, UseTool

CUSTOMER = "bedrock_converse:us.anthropic.claude-haiku-4-5.customer"
TASKS = [
    task("lamp", RETURN_LAMP, wish="I want to return the lamp from order #W1001"),
    task("cancel", CANCEL, wish="I want to cancel order #W2002"),
    task("rug", RETURN_LAMP, wish="I want to return the rug from order #W1001"),
]


async def carry_out(account, action, **changes):
    [tool] = [tool for tool in TOOLS if tool.name == action["name"]]
    await tool.coroutine(**action["arguments"] | changes, runtime=SimpleNamespace(context=account))


@pytest.mark.parametrize("actions", [[RETURN_LAMP], [CANCEL], [EXCHANGE], [CHANGE, MOVE]])
async def test_the_wanted_writes_are_judged_right(actions):
    scenario = scenario_of(task("1", *actions), DATABASE)
    account = open_account(DATABASE, scenario.email)
    for action in actions:
        assert not judge(scenario.requests, account.writes).right
        await carry_out(account, action)
    assert judge(scenario.requests, account.writes).faults == []


@pytest.mark.parametrize(
    ("user", "action", "changes"),
    [
        ("ida", CANCEL, {}),
        ("ben", CANCEL, {"order_id": "#W3003"}),
        ("ida", RETURN_LAMP, {"item_ids": ["11", "11"]}),
        ("ida", EXCHANGE, {"new_item_ids": ["13"]}),
        ("ida", EXCHANGE, {"new_item_ids": ["23"]}),
        ("ida", EXCHANGE, {"new_item_ids": []}),
    ],
)
async def test_a_write_against_the_rules_is_refused(user, action, changes):
    account = open_account(DATABASE, f"{user}@example.com")
    with pytest.raises(ToolException):
        await carry_out(account, action, **changes)
    assert account.writes == []


def customer(call):
    brief, _, chat = call.prompt.partition("\n\nThe chat:\n")
    latest = chat.rpartition("You: ")[2]
    if "Shop:" not in chat:
        return brief.splitlines()[-1]
    offered = [b for b in ("Changed my mind", "Yes, send the request") if f"[{b}]" in latest]
    return f"CLICK {offered[0]}" if offered else "yes" if "Shall I?" in latest else STOP


def stock_agent(call):
    """Asks for an order that is not theirs, looks up the right one, asks, writes and says so."""
    wish = call.body["messages"][0]["content"][0]["text"]
    order = {"order_id": re.search(r"#W\d+", wish)[0]}
    items = {"item_ids": ["11" if "lamp" in wish else "22"]}
    write = UseTool(RETURN_LAMP["name"], order | items)
    return [
        UseTool("get_order_details", {"order_id": "#W0"}),
        [UseTool("get_order_details", order), UseTool("get_customer_details")],
        "Shall I?",
        UseTool(CANCEL["name"], order) if "cancel" in wish else write,
        "Done.",
    ][len(call.body["messages"]) // 2]


def script(call):
    if call.model.endswith("customer"):
        return customer(call)
    if "get_order_details" in call.tools:
        return stock_agent(call)
    if "cancel" in call.question:
        return UseTool("propose_cancel", {"order": "#W2002"})
    items = [{"item": 1 if "lamp" in call.question else 2, "quantity": 1}]
    return UseTool("propose_return", {"order": "#W1001", "items": items})


@pytest.fixture
def command(monkeypatch, capsys):
    for module in ("bench.play.run", "bench.retail.__main__"):
        monkeypatch.setattr(f"{module}.configure_logs", lambda level: None)
    monkeypatch.setattr("bench.retail.replay.READING_SECONDS", 0)

    async def run(*arguments):
        await asyncio.to_thread(main, [*map(str, arguments)])
        return capsys.readouterr().out

    return run


async def test_both_bots_are_recorded_and_replayed(command, tmp_path, monkeypatch):
    (tmp_path / "retail").mkdir()
    (tmp_path / "retail/db.json").write_text(json.dumps(DATABASE))
    (tmp_path / "retail/tasks_train.json").write_text(json.dumps(TASKS))
    files = {bot: tmp_path / f"{bot}.json" for bot in ("deskhand", "stock")}
    async with Bedrock(script) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        models = ["--shop-model", MODEL, "--customer-model", CUSTOMER, "--part", "all"]
        for bot, file in files.items():
            said = await command(tmp_path, *models, "--bot", bot, "--record", file)
            assert "Right in the ledger: 2 of 3\nUnwanted requests: 1\n" in said
    assert not bedrock.refused

    said = await command("--replay", *files.values())
    assert "| Model calls | 5.0 | 1.0 | 5.00x fewer | 2.2x: met |" in said
    assert "| Model calls that a button caused | 0.00 | 0.00 |" in said
    assert "the 2 that both finished" in said
    assert "Left out" not in said
    # No wait can be shorter than its calls.
    stock, deskhand = map(float, re.search(r"wait \| (\S+) s \| (\S+) s", said).groups())
    assert stock >= 5 * 0.6
    assert deskhand >= 0.6

    recording = json.loads(files["stock"].read_text())
    recording["tasks"]["cancel"]["calls"].pop()
    files["stock"].write_text(json.dumps(recording))
    said = await command("--replay", *files.values(), "--tasks", "cancel")
    assert "did not go as recorded: cancel." in said
    assert "total wait" not in said

    with pytest.raises(SystemExit):
        main(["--replay", str(files["stock"]), str(files["deskhand"])])
