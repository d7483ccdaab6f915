"""The examples and pictures in the docs are those of today's code."""

import re
import tomllib
from pathlib import Path

import pytest

from agent import graph
from agent.advisor import tools
from agent.approval import approval_graph
from tests.bot.conftest import harness, sample_shop
from tests.standins.bedrock import MODEL, UseTool

__all__ = ["harness", "sample_shop"]

DOCS = Path(__file__).parents[1] / "docs"


def example(heading, number=0):
    section = (DOCS / "extending.md").read_text().partition(f"## {heading}\n")[2]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[number]


@pytest.fixture
def run_example(monkeypatch):
    monkeypatch.setattr(graph, "NODES", dict(graph.NODES))
    before = list(tools.TOOLS)
    yield lambda heading: exec(example(heading), {})
    tools.TOOLS[:] = before


async def approve_what_the_model_proposes(harness, bedrock, chat, tool, arguments):
    bedrock.queue(UseTool(tool, arguments))
    await chat.say("Please change that for me")
    await chat.say("yes")
    await harness.click(harness.maya, harness.cards()[0], "Approve")
    return harness.told(harness.jordan)


async def test_the_shops_own_tools(harness, bedrock, tmp_path):
    (harness.own_shop(tmp_path) / "tools.py").write_text(example("The shop's own tools"))
    harness.jordan.email = "jordan@example.com"
    chat = (await harness.start(model=MODEL)).chat()
    bedrock.queue(UseTool("shop_my_plan"), "Your plan is monthly.")
    await chat.say("Which subscription plan am I on?")
    assert "Your plan is monthly" in bedrock.calls[1].tool_results[0]
    call = ("shop_change_plan", {"plan": "yearly"})
    assert "now yearly" in await approve_what_the_model_proposes(harness, bedrock, chat, *call)


@pytest.mark.filterwarnings("ignore:`langchain.mcp` is in beta")
async def test_an_mcp_servers_tools(harness, bedrock, tmp_path):
    shop = harness.own_shop(tmp_path)
    for number, name in enumerate(("tools.py", "billing.py")):
        (shop / name).write_text(example("An MCP server's tools", number))
    harness.jordan.email = "jordan@example.com"
    chat = (await harness.start(model=MODEL)).chat()
    assert harness.desk.toolbox.problems == []
    bedrock.queue(UseTool("shop_credit"), "You have $15 of store credit.")
    await chat.say("How much store credit do I have?")
    assert "You have $15" in bedrock.calls[1].tool_results[0]
    assert "customer_email" not in repr(bedrock.calls[0].body)
    call = ("shop_send_invoice", {"order": "1001"})
    told = await approve_what_the_model_proposes(harness, bedrock, chat, *call)
    assert "The invoice for LLM-1001 is on its way" in told


async def test_the_tool(harness, bedrock, run_example):
    run_example("A tool")
    await harness.start(model=MODEL)
    bedrock.queue(UseTool("stockist", {"city": "Lisbon"}), "Our stockist in Lisbon is Casa Verde.")
    reply = await harness.chat().say("Who sells this in Lisbon?")
    assert "Casa Verde" in reply and "Casa Verde" in bedrock.calls[1].tool_results[0]


async def test_the_node(harness, bedrock, run_example):
    run_example("A node")
    await harness.start(model=MODEL)
    bedrock.queue(UseTool("transfer_to_wholesale"))
    assert "Trade prices start" in await harness.chat().say("Do you do bulk prices for salons?")
    assert len(harness.cards()) == 1


async def test_the_language(harness):
    await harness.start(**tomllib.loads(example("A language")))
    chat = harness.chat()
    assert "numéro de commande" in await chat.say("Bonjour, je voudrais un remboursement")
    await chat.say("LLM-1001, jordan@example.com")
    await chat.click("Weekly Repair Mask")
    await chat.click("Changed my mind")
    assert "rien n'a été demandé" in await chat.say("non merci")


@pytest.mark.parametrize("build", [graph.conversation_graph, approval_graph])
def test_the_pictures_are_drawn_from_the_graphs(build):
    picture = build().compile().get_graph().draw_mermaid(with_styles=False)
    assert picture in (DOCS / "architecture.md").read_text(), f"Paste this there:\n{picture}"
