"""The new kinds of request, from the generated shop to the judge, with scripted models."""

import re
from argparse import Namespace

from bench.play.customer import STOP
from bench.play.report import transcript, verdict_of
from bench.play.run import play
from bench.retail.__main__ import desks_for
from bench.retail.shop import write_shop
from bench.retail.tasks import scenario_of
from tests.bench.retail_data import CHANGE, DATABASE, EXCHANGE, MOVE, task
from tests.standins.bedrock import MODEL, Bedrock, UseTool

CUSTOMER = "bedrock_converse:us.anthropic.claude-haiku-4-5.customer"
YES = "CLICK Yes, send the request"
MOVES = {
    "exchange": ["I want to exchange the lamp in order #W1001", YES],
    "both": [
        "I want to change the items in order #W2002",
        YES,
        "Change the address of order #W2002 too",
        "CLICK Enter the address",
        "Street and number: 9 Oak Rd\nCity: New York\nState or region: new york\nPostcode: 10002",
        YES,
    ],
}


def script(call):
    if call.model.endswith("customer"):
        moves = [*MOVES[re.search(r"wish: (\w+)", call.prompt)[1]], STOP]
        return moves[call.prompt.count("\nYou: ")]
    if "address" in call.question:
        return UseTool("propose_change_address", {"order": "#W2002"})
    lamp, rug = {"item": 1, "quantity": 1, "new": "12"}, {"item": 2, "quantity": 1, "new": "23"}
    if "exchange" in call.question:
        return UseTool("propose_exchange", {"order": "#W1001", "items": [lamp]})
    return UseTool("propose_exchange", {"order": "#W2002", "items": [lamp, rug]})


async def test_swaps_and_an_address_typed_into_a_form_are_judged_right(tmp_path, monkeypatch):
    write_shop(tmp_path, DATABASE)
    tasks = [task("1", EXCHANGE, wish="wish: exchange"), task("2", CHANGE, MOVE, wish="wish: both")]
    options = Namespace(
        shop_model=MODEL, customer_model=CUSTOMER, deadline=30, turns=6, transcripts=None
    )
    async with Bedrock(script) as bedrock:
        for name, value in bedrock.env.items():
            monkeypatch.setenv(name, value)
        scenarios = [scenario_of(each, DATABASE) for each in tasks]
        results = await play(tmp_path, scenarios, options, desks_for(DATABASE)["deskhand"])
    for played in results:
        assert verdict_of(played).faults == [], transcript(played)
