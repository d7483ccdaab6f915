"""What a card says of a request to run one of the shop's own tools."""

import json

from bot.slack import blocks
from bot.slack.api import Json
from tools.ledger.quote import Call
from tools.ledger.request import Request
from tools.text import one_line


def call_block(call: Call) -> Json:
    """As JSON on one line each, so that no argument can pass for the card's own words."""
    lines = [
        one_line(f"{name}: {json.dumps(value, ensure_ascii=False)}")
        for name, value in call.arguments.items()
    ]
    return blocks.plain_section("\n".join([f"Approve runs the shop's tool {call.tool}", *lines]))


def call_state(request: Request) -> str:
    if request.waiting_for == "payout":
        return "Running…"
    if request.waiting_for != "retry":
        return ""
    if request.sent:
        return (
            "*It may have run,* and Deskhand will not run it again. Look in your system, do it "
            "there if need be, then mark it."
        )
    return "*Nothing was done.* Do it by hand and mark it, or call it off."
