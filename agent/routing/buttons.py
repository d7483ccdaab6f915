"""Which button a message presses: by a click, by typing its label, or by a bare yes or no."""

from agent.state import Button
from agent.turn import Turn
from tools.text import has_email, words

_MOST_DIGITS = 6
# What a bare yes and a bare no press, by what the last reply asked for.
# After other words at a summary, an "ok" may only mean that the desk's reply was read.
_BARE_REPLIES = {
    "confirm": {"bare_yes": "confirm", "loose_yes": "confirm", "bare_no": "back_out"},
    "confirm_again": {"bare_yes": "confirm", "bare_no": "back_out"},
    "tool_confirm": {"bare_yes": "tool_confirm", "bare_no": "tool_drop"},
    "offer": {"bare_yes": "person", "loose_yes": "person", "bare_no": "decline"},
}


def pressed_button(turn: Turn) -> Button | None:
    message, customer = turn.message, turn.customer
    if message.code:
        return Button(label="", action="code", value="")
    if _gives_address_for_a_tool(turn):
        return Button(label="", action="tool_address", value="")
    if message.action:
        labels = {(b["action"], b["value"]): b["label"] for b in customer["buttons"]}
        label = labels.get((message.action, message.value), "")
        return Button(label=label, action=message.action, value=message.value)
    typed = words(message.text)
    if not typed or message.photos:
        return None
    for button in customer["buttons"]:
        if typed == words(button["label"]) and button["action"] not in (
            "proof",
            "form",
            "tool_form",
        ):
            return button
    if "?" in message.text:
        return None
    if customer["asking"] == "product":
        choices = [button for button in customer["buttons"] if button["action"] == "choose"]
        named = turn.library.picked(message.text, [button["label"] for button in choices])
        return choices[named[0]] if len(named) == 1 else None
    if customer["asking"] == "quantity" and customer["flows"] and message.text.isdecimal():
        count = f"{customer['flows'][0]['id']}|{message.text[:_MOST_DIGITS]}"
        return Button(label=message.text, action="quantity", value=count)
    for key, action in _BARE_REPLIES.get(customer["asking"], {}).items():
        if is_bare(turn, key):
            shown = (button for button in customer["buttons"] if button["action"] == action)
            return next(shown, Button(label="", action=action, value=""))
    return None


def _gives_address_for_a_tool(turn: Turn) -> bool:
    customer, wish = turn.customer, turn.customer["tool_wish"]
    is_for_a_flow = any(flow["step"] in ("order", "proof") for flow in customer["flows"])
    was_asked = customer["asking"] == "tool_proof" or (
        customer["asking"] in ("code", "problem") and not is_for_a_flow
    )
    return bool(wish and not wish["shown"] and was_asked and has_email(turn.message.text))


def is_bare(turn: Turn, *keys: str) -> bool:
    """Whether the whole message is one of the replies that these fixed messages list."""
    voices = turn.services.wording.voices
    replies = (reply for voice in voices for key in keys for reply in voice(key).split(","))
    return words(turn.message.text) in map(words, replies)
