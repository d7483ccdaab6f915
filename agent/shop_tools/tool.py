"""One of the shop's tools: what a customer may pass to it, and how it is called."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from tools.customer import ProvedCustomer
from tools.text import label

LONGEST_ARGUMENTS = 1500  # so that a summary and a card show all of them
_MOST_ARGUMENTS = 20
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,58}")
_IDENTIFIER = r"[_-]?(?:id|name|no|num|number|ref|reference)s?"
_NAMES_A_PERSON = re.compile(
    rf"e[_-]?mail|(?:customer|client|user|account|member)(?:{_IDENTIFIER})?$", re.I
)
_NAMES_AN_ORDER = re.compile(rf"order(?:{_IDENTIFIER})?", re.I)


class ShopTool:
    """Raises ValueError if the tool cannot be offered to customers."""

    def __init__(self, tool: BaseTool) -> None:
        metadata = tool.metadata or {}
        self.name, self.description = tool.name, " ".join(tool.description.split())
        self.title = str(metadata.get("title") or label(tool.name))
        # The second is where `langchain.mcp` puts a server's readOnlyHint.
        hints = metadata.get("mcp", {}).get("tool", {}).get("annotations", {})
        self.read_only = metadata.get("readOnlyHint", hints.get("read_only_hint")) is True

        schema = convert_to_openai_tool(tool)["function"]["parameters"]
        self.fields: dict[str, Any] = dict(schema.get("properties", {}))
        # A tool on an MCP server has no runtime, so it gets the address as an argument.
        wanted = metadata.get("customer_argument", "customer_email")
        self._address_argument = wanted if self.fields.pop(wanted, None) is not None else ""
        self.required = [name for name in schema.get("required", ()) if name in self.fields]
        self.order_arguments = list(filter(_NAMES_AN_ORDER.fullmatch, self.fields))
        self.schema = {
            "type": "object",
            "properties": self.fields,
            "required": self.required,
            "additionalProperties": False,
        }
        self._refuse_if_unfit()
        checker = Draft202012Validator.FORMAT_CHECKER
        self._validator = Draft202012Validator(self.schema, format_checker=checker)
        # LangGraph's own node, so that the tool gets its runtime as it would in any agent.
        graph = StateGraph(MessagesState, context_schema=ProvedCustomer)
        graph.add_node("tool", ToolNode([tool], handle_tool_errors=False)).add_edge(START, "tool")
        self._graph = graph.compile()

    def faults(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        """What is wrong, by argument. "" stands for the arguments as a whole."""
        if len(json.dumps(arguments, ensure_ascii=False)) > LONGEST_ARGUMENTS:
            return {"": f"Together they are longer than {LONGEST_ARGUMENTS:,} characters."}
        errors = self._validator.iter_errors(dict(arguments))
        return {str(error.path[0]) if error.path else "": error.message for error in errors}

    def with_defaults(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """All that the tool will act on, in the order of its signature."""
        return {
            name: arguments.get(name, field.get("default"))
            for name, field in self.fields.items()
            if name in arguments or field.get("default") is not None
        }

    async def call(self, arguments: Mapping[str, Any], customer: ProvedCustomer) -> ToolMessage:
        address = {self._address_argument: customer.email} if self._address_argument else {}
        call = ToolCall(
            name=self.name, args={**arguments, **address}, id=customer.request_id or "1"
        )
        asking = MessagesState(messages=[AIMessage("", tool_calls=[call])])
        answer: ToolMessage = (await self._graph.ainvoke(asking, context=customer))["messages"][-1]
        return answer

    def _refuse_if_unfit(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise ValueError("give it a name of under 60 letters, digits and underscores")
        if not self.description:
            raise ValueError("give it a description")
        if len(self.fields) > _MOST_ARGUMENTS:
            raise ValueError(f"a form holds at most {_MOST_ARGUMENTS} arguments")
        if not self.read_only:  # a manager sees its arguments
            return
        inner = list(_names_within(list(self.fields.values())))
        if name := next(filter(_NAMES_AN_ORDER.fullmatch, inner), ""):
            raise ValueError(f"make `{name}` an argument of its own, so that it can be checked")
        if name := next(filter(_NAMES_A_PERSON.search, [*self.fields, *inner]), ""):
            raise ValueError(
                f"anyone could give another person's `{name}`. Take the customer from "
                "`runtime.context`, or name their address in the metadata's `customer_argument`"
            )


def _names_within(schema: object) -> Iterator[str]:
    """The names of the fields of objects, at any depth."""
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from _names_within(part)
