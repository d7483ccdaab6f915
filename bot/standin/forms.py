"""Fills in a modal as a person would, with the checks that Slack makes before the app hears."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any

from bot.standin.content import Json
from bot.standin.errors import NotPossible
from bot.standin.model import View
from bot.standin.workspace import WorkspaceState

MAX_FILE_BYTES = 10 * 2**20

_STATE_KEYS = {
    "datepicker": "selected_date",
    "file_input": "files",
    "static_select": "selected_option",
    "radio_buttons": "selected_option",
    "multi_static_select": "selected_options",
    "checkboxes": "selected_options",
}


def fill_in(workspace: WorkspaceState, view: View, answers: Mapping[str, Any]) -> Json:
    """The view's `state.values`. A field is named by its label, block_id or action_id."""
    values: Json = {}
    unused = dict(answers)
    for block in (block for block in view.blocks if block["type"] == "input"):
        element, label = block["element"], block["label"]["text"]
        names = [n for n in (block["block_id"], label, element["action_id"]) if n in unused]
        answer = unused.pop(names[0]) if names else _initial(element)
        key = _STATE_KEYS.get(element["type"], "value")
        value: Any = [] if key.endswith("s") else None
        try:
            if answer or answer == 0:
                value = _value(workspace, view, element, answer)
            elif not block.get("optional"):
                raise ValueError("Please complete this required field.")
        except ValueError as problem:
            view.errors = {block["block_id"]: str(problem)}
            workspace.changed("view")
            raise NotPossible(f"{label}: {problem}") from None
        values[block["block_id"]] = {element["action_id"]: {"type": element["type"], key: value}}
    if unused:
        raise NotPossible(f"The form has no field {list(unused)}; it has {list(values)}.")
    return values


def _initial(element: Json) -> Any:
    if "initial_option" in element:
        return element["initial_option"]["value"]
    ticked = [option["value"] for option in element.get("initial_options", ())]
    return element.get("initial_value") or element.get("initial_date") or ticked


def _value(workspace: WorkspaceState, view: View, element: Json, answer: Any) -> Any:
    match _STATE_KEYS.get(element["type"]):
        case "selected_date":
            return date.fromisoformat(str(answer)).isoformat()
        case "selected_option":
            return _option(element, answer)
        case "selected_options":
            return [_option(element, choice) for choice in answer]
        case "files":
            files = [workspace.add_file(view.user, *named) for named in answer.items()]
            if len(files) > element.get("max_files", 10):
                raise ValueError("That is too many files.")
            if any(len(file.content) > MAX_FILE_BYTES for file in files):
                raise ValueError("A form takes files of up to 10 MB.")
            allowed = element.get("filetypes")
            if allowed and any(file.filetype not in allowed for file in files):
                raise ValueError(f"Use one of these types of file: {', '.join(allowed)}.")
            return [file.to_wire() for file in files]
    return _typed(element, str(answer))


def _option(element: Json, choice: str) -> Json:
    for option in element["options"]:
        if choice in (option["value"], option["text"]["text"]):
            return dict(option)
    raise ValueError(f"{choice} is not an option.")


def _typed(element: Json, text: str) -> str:
    least, most = element.get("min_length", 0), element.get("max_length", 3000)
    if not least <= len(text) <= most:
        raise ValueError(f"Enter {least} to {most} characters.")
    if element["type"] == "email_text_input" and not re.fullmatch(r"[^@\s]+@[^@\s]+", text):
        raise ValueError("Enter an e-mail address.")
    if element["type"] == "number_input":
        if not re.fullmatch(r"-?\d+(\.\d+)?" if element["is_decimal_allowed"] else r"-?\d+", text):
            raise ValueError("Enter a number.")
        low, high = float(element.get("min_value", "-inf")), float(element.get("max_value", "inf"))
        if not low <= float(text) <= high:
            raise ValueError("That number is out of range.")
    return text
