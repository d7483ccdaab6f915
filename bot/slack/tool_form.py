"""A form for one of the shop's tools, from the JSON schema of its arguments."""

import json
from contextlib import suppress
from typing import Any

from agent.shop_tools.tool import LONGEST_ARGUMENTS, ShopTool
from agent.wording import Voice
from bot.slack import blocks
from bot.slack.api import Json
from tools.text import label, mask_cards

_MOST_OPTIONS = 100


def tool_inputs(tool: ShopTool, voice: Voice, answers: Json) -> list[Json]:
    inputs = []
    for name, field in tool.fields.items():
        hint, optional = field.get("description", ""), name not in tool.required
        if _kind(field) == "array":
            hint = f"{hint} {voice('form_list_hint')}".strip()
        text = _written(given := answers.get(name))
        block = blocks.text_input(
            name,
            label(name),
            hint=hint,
            optional=optional,
            value=text,
            max_length=LONGEST_ARGUMENTS,
        )
        if choices := _choices(field):
            options = [
                {"text": blocks.plain(_worded(choice, voice), 75), "value": str(at)}
                for at, choice in enumerate(choices)
            ]
            block["element"] = {"type": "static_select", "action_id": name, "options": options}
            if given is not None and given in choices:
                block["element"]["initial_option"] = options[choices.index(given)]
        elif _without_null(field).get("format") == "date":
            block["element"] = {"type": "datepicker", "action_id": name}
            block["element"] |= {"initial_date": text} if text else {}
        inputs.append(block)
    return inputs


def tool_arguments(tool: ShopTool, view: Json) -> dict[str, Any]:
    """What was entered, in each argument's type where it can be. The tool's schema judges it."""
    arguments = {}
    for name, field in tool.fields.items():
        entered = view["state"]["values"].get(name, {}).get(name, {})
        if option := entered.get("selected_option"):
            arguments[name] = _choices(field)[int(option["value"])]
        elif text := entered.get("selected_date") or blocks.typed(view, name):
            arguments[name] = _read(mask_cards(text), field)
    return arguments


def _written(value: object) -> str:
    """What `_read` takes for this value."""
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _read(text: str, field: Json) -> Any:
    if _kind(field) == "array" and not text.startswith("["):
        each = _without_null(field).get("items", {})
        return [_read(part.strip(), each) for part in text.split(",") if part.strip()]
    if _kind(field) != "string":
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            json.dumps(value, allow_nan=False)  # NaN would pass any minimum and maximum
            return value
    return text


def _choices(field: Json) -> list[Any]:
    choices = [True, False] if _kind(field) == "boolean" else _without_null(field).get("enum", [])
    return list(choices) if len(choices) <= _MOST_OPTIONS else []


def _worded(choice: object, voice: Voice) -> str:
    return voice("form_yes" if choice else "form_no") if isinstance(choice, bool) else str(choice)


def _kind(field: Json) -> object:
    return _without_null(field).get("type", "string")


def _without_null(field: Json) -> Json:
    return next((each for each in field.get("anyOf", ()) if each.get("type") != "null"), field)
