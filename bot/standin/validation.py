"""Refuses the Block Kit that Slack refuses, and fills in the ids that Slack fills in."""

import re
from collections.abc import Callable
from typing import Any

from bot.standin.content import Json, nodes
from bot.standin.errors import ApiError

MAX_MARKDOWN = 12_000
_MOST_IN_ALL = 13_000  # characters; undocumented, and as Slack's users report it

_INPUTS = frozenset(
    {
        *("plain_text_input", "email_text_input", "url_text_input", "number_input", "file_input"),
        *("datepicker", "static_select", "multi_static_select", "radio_buttons", "checkboxes"),
    }
)
_INTERACTIVE = _INPUTS | {"button", "feedback_buttons", "overflow"}
_MOST_OPTIONS = {"radio_buttons": 10, "checkboxes": 10, "overflow": 5}


class _Invalid(Exception):
    pass


def checked_blocks(blocks: Any) -> list[Json]:
    try:
        checked = _blocks(blocks, "message")
    except _Invalid as problem:
        raise ApiError("invalid_blocks", str(problem)) from None
    texts = (node.get("text") for node in nodes(checked))
    if sum(len(text) for text in texts if isinstance(text, str)) > _MOST_IN_ALL:
        raise ApiError("msg_blocks_too_long")
    return checked


def checked_view(view: Any, surface: str) -> Json:
    try:
        _require(isinstance(view, dict) and view.get("type") == surface, f"must be a {surface}")
        blocks = _blocks(view.get("blocks"), surface)
        _string(view, "private_metadata", 3000, required=False, empty=True)
        _string(view, "callback_id", 255, required=False)
        if surface == "modal":
            _text(view, "title", 24, plain=True)
            _text(view, "close", 24, plain=True, required=False)
            has_inputs = any(block["type"] == "input" for block in blocks)
            _text(view, "submit", 24, plain=True, required=has_inputs)
    except _Invalid as problem:
        raise ApiError("invalid_arguments", str(problem)) from None
    return dict(view)


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise _Invalid(problem)


def _string(owner: Json, key: str, most: int, required: bool = True, empty: bool = False) -> None:
    if required or key in owner:
        value = owner.get(key)
        fits = isinstance(value, str) and (empty or value) and len(value) <= most
        _require(fits, f"{key} must be a string of 1 to {most} characters")


def _text(owner: Json, key: str, most: int, plain: bool = False, required: bool = True) -> None:
    if required or key in owner:
        _text_object(owner.get(key), key, most, plain)


def _text_object(text: Any, name: str, most: int, plain: bool = False) -> None:
    kinds = ("plain_text",) if plain else ("plain_text", "mrkdwn")
    _require(isinstance(text, dict) and text.get("type") in kinds, f"{name} must be {kinds}")
    foreign = "emoji" if text["type"] == "mrkdwn" else "verbatim"
    _require(foreign not in text, f"{text['type']} takes no {foreign}")
    _string(text, "text", most)


def _list(owner: Json, key: str, most: int) -> list[Json]:
    items: Any = owner.get(key)
    fits = isinstance(items, list) and 0 < len(items) <= most
    _require(fits and all(isinstance(i, dict) for i in items), f"{key} must be 1 to {most} objects")
    return list(items)


def _blocks(blocks: Any, surface: str) -> list[Json]:
    if blocks == []:
        return []
    checked = _list({"blocks": blocks}, "blocks", 50 if surface == "message" else 100)
    for index, block in enumerate(checked):
        try:
            block.setdefault("block_id", f"auto{index}")
            _block(block, surface)
        except _Invalid as problem:
            raise _Invalid(f"{problem} [json-pointer:/blocks/{index}]") from None
    _require(len({b["block_id"] for b in checked}) == len(checked), "block_id is used twice")
    markdown = sum(len(block["text"]) for block in checked if block["type"] == "markdown")
    _require(markdown <= MAX_MARKDOWN, f"markdown blocks exceed {MAX_MARKDOWN} characters")
    return checked


def _block(block: Json, surface: str) -> None:
    kind = str(block.get("type"))
    _require(kind in _BLOCKS, f"unsupported block type {kind}")
    messages_only = kind in ("markdown", "context_actions")
    _require(surface == "message" or not messages_only, f"{kind} is for messages only")
    _string(block, "block_id", 255)
    _BLOCKS[kind](block)
    elements = [node for node in nodes(block) if node.get("type") in _INTERACTIVE]
    for index, element in enumerate(elements):
        element.setdefault("action_id", f"auto{index}")
        _element(element, surface)
    _require(len({e["action_id"] for e in elements}) == len(elements), "action_id is used twice")


def _element(element: Json, surface: str) -> None:
    _string(element, "action_id", 255)
    _text(element, "placeholder", 150, plain=True, required=False)
    if "confirm" in element:
        for key, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)):
            _text(element["confirm"], key, most, plain=key != "text")
    match element["type"]:
        case "button":
            _button(element)
        case "feedback_buttons":
            _button(element.get("positive_button", {}))
            _button(element.get("negative_button", {}))
        case "file_input":
            _require(surface == "modal", "file_input is for modals only")
            _require(1 <= element.get("max_files", 10) <= 10, "max_files must be 1 to 10")
        case "datepicker":
            initial = element.get("initial_date", "2000-01-01")
            _require(re.fullmatch(r"\d{4}-\d\d-\d\d", str(initial)), "initial_date is no date")
        case "static_select" | "multi_static_select" | "radio_buttons" | "checkboxes" | "overflow":
            _options(element)
        case kind:
            _string(element, "initial_value", 3000, required=False, empty=True)
            _require(element.get("max_length", 1) <= 3000, "max_length must be at most 3000")
            says_decimals = kind != "number_input" or "is_decimal_allowed" in element
            _require(says_decimals, "is_decimal_allowed is missing")


def _button(button: Json) -> None:
    _text(button, "text", 75, plain=True)
    _string(button, "value", 2000, required=False)
    _string(button, "url", 3000, required=False)
    _require(button.get("style", "primary") in ("primary", "danger"), "style is unknown")


def _options(element: Json) -> None:
    options = _list(element, "options", _MOST_OPTIONS.get(element["type"], 100))
    for option in options:
        _text(option, "text", 75)
        _string(option, "value", 150)
    initial = [element["initial_option"]] if "initial_option" in element else []
    initial += element.get("initial_options", [])
    _require(all(option in options for option in initial), "an initial option is not an option")


def _section(block: Json) -> None:
    _text(block, "text", 3000, required="fields" not in block)
    for text in _list(block, "fields", 10) if "fields" in block else ():
        _text_object(text, "a field", 2000)


def _context(block: Json) -> None:
    for element in _list(block, "elements", 10):
        if element.get("type") == "image":
            _image(element)
        else:
            _text_object(element, "an element", 3000)


def _image(image: Json) -> None:
    _string(image, "alt_text", 2000)
    _string(image, "image_url", 3000, required="slack_file" not in image)


def _actions(block: Json) -> None:
    for element in _list(block, "elements", 25 if block["type"] == "actions" else 5):
        _require(element.get("type") in _INTERACTIVE, f"unsupported element {element.get('type')}")


def _input(block: Json) -> None:
    _text(block, "label", 2000, plain=True)
    _text(block, "hint", 2000, plain=True, required=False)
    _require(block.get("element", {}).get("type") in _INPUTS, "unsupported input element")


def _rich_text(block: Json) -> None:
    for node in nodes(_list(block, "elements", 1000)):
        if node.get("type") == "text":
            _string(node, "text", 40_000)


_BLOCKS: dict[str, Callable[[Json], None]] = {
    "section": _section,
    "context": _context,
    "actions": _actions,
    "context_actions": _actions,
    "header": lambda block: _text(block, "text", 150, plain=True),
    "divider": lambda block: None,
    "image": _image,
    "markdown": lambda block: _string(block, "text", MAX_MARKDOWN),
    "rich_text": _rich_text,
    "input": _input,
}
