"""Reads Block Kit: its words, its buttons and whom it notifies."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bot.standin.markup import as_read, pings_in, unescape

Json = dict[str, Any]

_NOT_PROSE = frozenset({"actions", "context_actions", "button", "overflow", "static_select"})


@dataclass(frozen=True)
class ShownButton:
    label: str
    action_id: str
    block_id: str
    value: str | None
    element: Json = field(repr=False, compare=False)


def nodes(tree: Any, skip: frozenset[str] = frozenset()) -> Iterator[Json]:
    """Every object in the tree, in reading order, without those whose type is in `skip`."""
    if isinstance(tree, list):
        for item in tree:
            yield from nodes(item, skip)
    elif isinstance(tree, dict) and str(tree.get("type")) not in skip:
        yield tree
        for value in tree.values():
            if isinstance(value, list | dict):
                yield from nodes(value, skip)


def text_of(blocks: list[Json]) -> str:
    return "".join(_words(node) for node in nodes(blocks, _NOT_PROSE)).strip()


def _words(node: Json) -> str:
    match node.get("type"):
        case "mrkdwn":
            return "\n" + as_read(node["text"])
        case "markdown" | "plain_text":
            return "\n" + unescape(node["text"])
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "\n"
        case "text" | "link":
            return str(node.get("text") or node.get("url", ""))
        case "user":
            return f"<@{node['user_id']}>"
    return ""


def buttons_in(blocks: list[Json]) -> list[ShownButton]:
    found = []
    for block in blocks:
        for element in nodes(block):
            faces = []
            if element.get("type") == "button":
                faces = [element]
            elif element.get("type") == "feedback_buttons":
                faces = [element["positive_button"], element["negative_button"]]
            for face in faces:
                label = unescape(face["text"]["text"])
                ids = element["action_id"], block["block_id"]
                found.append(ShownButton(label, *ids, face.get("value"), element))
    return found


def pings_of(blocks: list[Json]) -> list[str]:
    targets = []
    for node in nodes(blocks):
        match node.get("type"):
            # How Slack treats mentions in Markdown is not documented, so assume the worst.
            case "mrkdwn" | "markdown":
                targets += pings_in(node["text"], bare=not node.get("verbatim"))
            case "broadcast":
                targets.append(node["range"])
            case "user" | "usergroup":
                targets.append(node[f"{node['type']}_id"])
    return targets
