import asyncio
import csv
import json
import tomllib
from datetime import date

import pytest

from bot.months import month_of
from bot.standin.slack import SlackStandIn
from kb.bedrock import ingestion, stack
from tests.desk import Harness
from tests.standins.knowledge_base import KnowledgeBase


def test_an_order_is_found_however_it_is_typed(deskhand, sample):
    [order] = json.loads(deskhand("orders", "llm", "1001", "--json", "--shop", sample).out)
    assert (order["number"], order["total"]) == ("LLM-1001", "32.00")
    missing = deskhand("orders", "LLM-999", "--json", "--shop", sample)
    assert (missing.status, missing.out, missing.err) == (1, "[]\n", "There is no order LLM-999.\n")


def test_a_bad_row_is_reported_and_the_rest_are_listed_as_plain_text(deskhand, own_sample):
    file = own_sample / "orders" / "orders.json"
    orders = json.loads(file.read_text())
    orders[0]["placed_at"], orders[1]["name"] = "some day", "Jo\x1b[2J"
    file.write_text(json.dumps(orders))
    ran = deskhand("orders", "--shop", own_sample)
    assert (ran.status, len(ran.out.splitlines())) == (1, len(orders))
    assert "LLM-1001" not in ran.out
    assert "\x1b" not in ran.out
    assert ran.err.startswith("orders.json: ")


def test_a_refund_is_listed_and_survives_a_backup(
    deskhand, environment, sample, redis_url, namespace, tmp_path
):
    async def approve_one():
        async with SlackStandIn() as slack:
            harness = await Harness(slack, sample, redis_url, namespace).start()
            _, card = await harness.request_refund()
            await harness.click(harness.maya, card, "Approve")
            await harness.stop()
            return harness.maya.id

    def refunds(*arguments):
        return deskhand("refunds", "--shop", sample, *arguments)

    maya = asyncio.run(approve_one())
    [entry] = json.loads(refunds("--json").out)
    assert (entry["amount"], entry["status"], entry["decided_by"]) == ("32.00", "approved", maya)
    finance = refunds("--csv", entry["requested_at"][:7])
    assert [row["owed"] for row in csv.DictReader(finance.out.splitlines())] == ["32.00"]
    assert finance.err == "approved: 1 refund, 32.00 USD\n"
    assert entry["id"] in refunds().out
    assert refunds("--json", "January", "2020").out == "[]\n"
    assert refunds("Smarch").status == 2

    assert "refunds: 1" in deskhand("backup", tmp_path / "b", "--shop", sample).out
    environment["DESKHAND_NAMESPACE"] += "moved"
    assert refunds("--json").out == "[]\n"
    assert deskhand("restore", tmp_path / "b", "--shop", sample).status == 0
    assert json.loads(refunds("--json").out) == [entry]


@pytest.mark.parametrize(
    ("typed", "month"),
    [
        *(
            (t, date(2026, 12, 1))
            for t in ("2026-12", "12/2026", "Dec", "december 2026", "last", "last month")
        ),
        *((t, date(2027, 1, 1)) for t in ("this", "january", "2027/1")),
        ("sept", date(2026, 9, 1)),
    ],
)
def test_a_month_is_read_as_people_type_it(typed, month):
    assert month_of(typed, date(2027, 1, 31)) == month


@pytest.mark.parametrize("typed", ["2026", "13", "2026-13", "01/02", "9999-12", "soon"])
def test_an_unclear_month_is_refused(typed):
    assert month_of(typed, date(2027, 1, 31)) is None


def test_documents_are_listed_and_checked(deskhand, own_sample):
    assert deskhand("kb", "check", "--shop", own_sample).status == 0
    (own_sample / "docs" / "old.md").write_text("---\nvalid_until: 2020-01-31\n---\nA sale.")
    (own_sample / "docs" / "broken.pdf").write_text("not a PDF")
    listed, checked = (deskhand("kb", verb, "--shop", own_sample) for verb in ("list", "check"))
    assert "expired 2020-01-31" in listed.out
    assert "broken.pdf" in listed.err
    assert {line.partition(":")[0] for line in checked.out.splitlines()} == {"old.md", "broken.pdf"}
    assert listed.status == checked.status == 1


def test_the_printed_messages_can_be_pasted_and_reworded(deskhand, own_sample):
    printed = deskhand("messages", "--shop", own_sample).out
    with (own_sample / "deskhand.toml").open("a") as settings:
        settings.write(printed.replace("You're welcome!", "Any time, says {shop}."))
    assert deskhand("ask", "--shop", own_sample, "thanks").out.startswith("Any time, says Luna")
    spanish = tomllib.loads(deskhand("messages", "--shop", own_sample, "--language", "es").out)
    assert spanish["messages"]["es"]["thanks"] == "¡De nada!"


def test_a_knowledge_base_is_made_filled_and_removed(deskhand, environment, sample, monkeypatch):
    for module in (stack, ingestion):
        monkeypatch.setattr(module, "POLL_SECONDS", 0.005)
    with KnowledgeBase() as aws:
        environment.update(aws.env)
        made = deskhand("kb", "provision", "--yes", "--shop", sample)
        environment["DESKHAND_KNOWLEDGE_BASE_ID"] = made.out.strip()
        assert deskhand("kb", "sync", "--shop", sample).out.startswith("16 uploaded")
        assert deskhand("kb", "destroy", "--shop", sample, lines=[b"n"]).status == 1
        assert deskhand("kb", "destroy", "--yes", "--shop", sample).out.startswith("Deleted")
