"""The shop's own tools in a conversation. A read-only one runs at once; others are requested."""

import hashlib
import json
from functools import lru_cache
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool, ToolException

from agent.returns import codes, requests
from agent.returns.flows import with_answers
from agent.returns.identify import own_order
from agent.returns.news import describe_request
from agent.returns.statements import describe_call, quoted
from agent.shop_tools.tool import ShopTool
from agent.state import Button, PendingToolCall
from agent.turn import Turn
from kb.findings import Findings, Passage
from tools.customer import ProvedCustomer
from tools.ledger.quote import Call
from tools.text import mask_cards, without_email

_WISH_SECONDS = 24 * 3600
_SHOWN_AS_IT_IS = "The desk shows them this. Write only what their message needs beyond it, if any."


def model_tools(turn: Turn) -> list[BaseTool]:
    return [_for_model(tool) for tool in turn.shop_tools]


async def press(turn: Turn, button: Button) -> None:
    """`tool` starts one, `tool_form` brings its arguments, and the rest are about the open wish."""
    action, (name, _, answers) = button["action"], button["value"].partition("|")
    wish, turn.intent = open_wish(turn), "custom"
    if action in ("tool", "tool_form") and (tool := _named(turn, name)):
        await _take(turn, tool, answers)
    elif wish and action == "tool_address":
        await carry_on(turn)
    elif wish and action == "tool_confirm" and name == wish["shown"]:
        await _send(turn, wish)
    elif wish and action == "tool_drop":
        turn.customer["tool_wish"] = None
        turn.say("backed_out")
    else:
        turn.say("stale_button")


def open_wish(turn: Turn) -> PendingToolCall | None:
    wish = turn.customer["tool_wish"]
    is_fresh = wish and turn.caller.now - wish["at"] < _WISH_SECONDS
    return wish if wish and is_fresh and _named(turn, wish["tool"]) else None


async def carry_on(turn: Turn) -> bool:
    """Take up a wish that waited for proof. False if there is none."""
    wish = open_wish(turn)
    if not (wish and not wish["shown"] and (tool := _named(turn, wish["tool"]))):
        return False
    turn.intent = "custom"
    await _take(turn, tool, wish["arguments"])
    return True


@lru_cache(maxsize=64)  # a model keeps what it has bound for as long as the tools are the same
def _for_model(tool: ShopTool) -> BaseTool:
    async def use(turn: Turn, **arguments: Any) -> tuple[str, Findings | None]:
        faults = tool.faults(arguments)
        if faults and arguments:
            raise ToolException(f"{faults}. With no arguments, the desk shows them a form.")
        if not tool.read_only and turn.asking == "tool_confirm":
            raise ToolException("One request at a time. Propose this once the other is sent.")
        turn.intent = "custom"
        if not (result := await _take(turn, tool, "" if faults else json.dumps(arguments))):
            return "The desk takes it from here.", None
        note = "" if _is_data(result) else _SHOWN_AS_IT_IS
        return note, Findings(
            passages=(Passage("", tool.title, mask_cards(without_email(result))),)
        )

    how = "" if tool.read_only else " It only proposes: the desk asks them, then a manager."
    return StructuredTool(
        name=f"shop_{tool.name}",
        description=tool.description + how,
        args_schema=tool.schema,
        coroutine=use,
        return_direct=True,
        response_format="content_and_artifact",
    )


async def _take(turn: Turn, tool: ShopTool, given: str) -> str:
    """Go as far as it can. Gives a read-only tool's result, which is in the reply already."""
    arguments = json.loads(given) if given else None if tool.fields else {}
    customer = await turn.services.access.customer(turn.user)
    seed = hashlib.sha256(f"{turn.user} {turn.message.id} {tool.name}".encode()).hexdigest()
    wish = PendingToolCall(
        id=f"R-{seed[:10].upper()}",
        tool=tool.name,
        arguments=given,
        shown="",
        at=turn.caller.now,
    )
    if customer is None:
        turn.customer["tool_wish"] = wish
        await codes.ask_who_they_are(turn)
    elif arguments is None or tool.faults(arguments):
        turn.say("tool_ask_form", tool=tool.title)
        turn.button(turn.voice("button_tool_form"), "tool_form", tool.name)
    elif (checked := await _with_own_orders(turn, tool, arguments)) is None:
        turn.say("tool_not_your_order")
        turn.button(turn.voice("button_tool_form"), "tool_form", tool.name)
    elif tool.read_only:
        return await _read(turn, tool, checked, customer)
    else:
        _show_summary(turn, tool, wish | {"arguments": json.dumps(checked)})
    return ""


async def _with_own_orders(
    turn: Turn, tool: ShopTool, arguments: dict[str, Any]
) -> dict[str, Any] | None:
    """None if they name an order that is not strongly proved to be the customer's."""
    checked = tool.with_defaults(arguments)
    for name in tool.order_arguments:
        if (given := checked.get(name)) in (None, ""):
            continue
        numbers = []
        for typed in given if isinstance(given, list) else [given]:
            order = await own_order(turn, str(typed))
            if not (order and await turn.services.access.placed_by(turn.user, order)):
                return None
            # The shop's spelling, so that the tool cannot read it as another order.
            numbers.append(order.number if isinstance(typed, str) else typed)
        checked[name] = numbers if isinstance(given, list) else numbers[0]
    return checked


async def _read(
    turn: Turn, tool: ShopTool, arguments: dict[str, Any], customer: ProvedCustomer
) -> str:
    if (wish := open_wish(turn)) and not wish["shown"]:
        turn.customer["tool_wish"] = None
    result = await turn.services.toolbox.run(tool.name, arguments, customer)
    turn.used_tool(f"{tool.name}: {result.status}", "")
    if result.status == "unknown":
        turn.alerts.append(f"The shop's tool `{tool.name}` failed, or did not answer in time.")
        turn.answered = False
        turn.say("tool_failed")
        turn.offer_person("unable")
        return ""
    text = result.text or turn.voice("tool_no_result")
    turn.say_privately(f"**{tool.title}**\n{quoted(text)}")
    if _is_data(text):
        turn.tool_data.append(turn.paragraphs[-1])
    return text


def _is_data(result: str) -> bool:
    """JSON is for a model to put into words. A tool's own words are always shown."""
    return result.startswith(("{", "["))


def _show_summary(turn: Turn, tool: ShopTool, wish: PendingToolCall) -> None:
    voice, call = turn.voice, _call(tool, wish)
    wish["shown"] = hashlib.sha256(f"{wish['id']} {call}".encode()).hexdigest()[:16]
    turn.customer["tool_wish"], turn.asking = wish, "tool_confirm"
    turn.say_privately(f"{voice('quote_custom')}\n{describe_call(call)}")
    turn.say_privately(voice("ask_confirm"), "tool_confirm_in_private")
    turn.button(voice("button_tool_confirm", tool=tool.title), "tool_confirm", wish["shown"])
    if tool.fields:
        value = with_answers(tool.name, call.arguments)
        turn.button(voice("button_tool_change"), "tool_form", value)
    turn.button(voice("button_back_out"), "tool_drop")


async def _send(turn: Turn, wish: PendingToolCall) -> None:
    """Only the summary's button or a bare yes leads here, never a model."""
    tool, customer = _named(turn, wish["tool"]), await turn.services.access.customer(turn.user)
    if tool is None or customer is None:
        turn.say("stale_button")
        return
    turn.customer["tool_wish"] = None
    origin = {**turn.caller.origin, "language": turn.state["language"]}
    request = await turn.services.requests.submit_call(
        wish["id"], customer, _call(tool, wish), origin
    )
    if request.id == wish["id"]:
        turn.changed(request.id)
        turn.say("tool_requested")
    else:
        turn.say_privately(describe_request(turn.voice, request))
    if request.waiting_for == "manager":
        requests.withdraw_button(turn, request)


def _call(tool: ShopTool, wish: PendingToolCall) -> Call:
    return Call(tool=tool.name, title=tool.title, arguments=json.loads(wish["arguments"]))


def _named(turn: Turn, name: str) -> ShopTool | None:
    return next((tool for tool in turn.shop_tools if tool.name == name), None)
