"""The only tools that a model gets. Both read the documents that every customer may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from kb.findings import Passage
from kb.library import Library

_LONGEST_QUERY = 300


def _definition(name: str, description: str) -> dict[str, Any]:
    query = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": query},
    }


TOOLS = (
    _definition("search", "Search the shop's documents"),
    _definition("catalogue", "Products: prices, sizes, stock"),
)
"""As LangChain's `bind_tools` takes them. Written out, since generated ones are twice the size."""


@dataclass(frozen=True)
class Found:
    query: str = ""
    passages: tuple[Passage, ...] = ()
    focus: tuple[str, ...] = ()
    recalls: tuple[Passage, ...] = ()
    answerable: bool = False


async def look_up(library: Library, tool: str, arguments: object, focus: Sequence[str]) -> Found:
    """Run a model's tool call. One that makes no sense finds nothing."""
    query = arguments.get("query") if isinstance(arguments, dict) else None
    if tool not in ("search", "catalogue") or not isinstance(query, str) or not query.strip():
        return Found()
    query = query[:_LONGEST_QUERY]
    findings = await library.find(query, tuple(focus))
    facts = library.catalogue(query, tuple(focus)) if tool == "catalogue" else ()
    return Found(
        query, facts or findings.passages, findings.focus, findings.recalls, findings.answerable
    )
