"""Block Kit pieces, each kept within Slack's limits."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from bot.slack.api import Json
from bot.slack.markup import to_mrkdwn

SECTION_LIMIT = 3000


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plain(text: str, limit: int = SECTION_LIMIT) -> Json:
    """Shown exactly as it is: the place for anything that a customer wrote."""
    return {"type": "plain_text", "text": clip(text, limit) or " ", "emoji": False}


def mrkdwn(text: str, limit: int = SECTION_LIMIT) -> Json:
    """The caller escapes whatever is not its own markup."""
    return {"type": "mrkdwn", "text": clip(text, limit) or " ", "verbatim": True}


def header(text: str) -> Json:
    return {"type": "header", "text": plain(text, 150)}


def section(text: str) -> Json:
    return {"type": "section", "text": mrkdwn(text)}


def plain_section(text: str) -> Json:
    return {"type": "section", "text": plain(text)}


def verbatim(text: str) -> list[Json]:
    """A customer's words, of any length."""
    return [plain_section(part) for part in _split(text)]


def fields(pairs: Iterable[tuple[str, str]]) -> Json:
    texts = [mrkdwn(f"*{name}*\n{value}", 2000) for name, value in pairs]
    return {"type": "section", "fields": texts[:10]}


def context(text: str) -> Json:
    return {"type": "context", "elements": [mrkdwn(text)]}


def prose(markdown: str) -> list[Json]:
    """Markdown of any length, as sections."""
    return mrkdwn_sections(to_mrkdwn(markdown))


def mrkdwn_sections(text: str) -> list[Json]:
    return [section(part) for part in _split(text)]


def button(label: str, action_id: str, value: str, style: str = "") -> Json:
    element = {"type": "button", "text": plain(label, 75), "action_id": action_id, "value": value}
    return element | ({"style": style} if style else {})


def actions(buttons: list[Json]) -> list[Json]:
    """A row of buttons, or no block if there are none."""
    return [{"type": "actions", "elements": buttons[:25]}] if buttons else []


def text_input(
    name: str,
    label: str,
    *,
    hint: str = "",
    optional: bool = False,
    value: str = "",
    **element: object,
) -> Json:
    element |= {"initial_value": value} if value else {}
    block = {
        "type": "input",
        "block_id": name,
        "label": plain(label, 2000),
        "optional": optional,
        "element": {"type": "plain_text_input", "action_id": name, **element},
    }
    return block | ({"hint": plain(hint, 2000)} if hint else {})


def modal(callback_id: str, title: str, submit: str, metadata: str, blocks: list[Json]) -> Json:
    return {
        "type": "modal",
        "callback_id": callback_id,
        "title": plain(title, 24),
        "submit": plain(submit, 24),
        "private_metadata": metadata,
        "blocks": blocks,
    }


def typed(view: Json, name: str) -> str:
    """What was entered in a submitted modal's `text_input`."""
    return str(view["state"]["values"].get(name, {}).get(name, {}).get("value") or "").strip()


def moment(at: datetime) -> str:
    """Shown in each reader's own time zone."""
    return f"<!date^{int(at.timestamp())}^{{date_short_pretty}} {{time}}|{at:%Y-%m-%d %H:%M %Z}>"


def _split(text: str) -> Iterator[str]:
    while len(text) > SECTION_LIMIT:
        breaks = (text.rfind(gap, 1, SECTION_LIMIT) for gap in ("\n", " "))
        cut = next((at for at in breaks if at > SECTION_LIMIT // 2), SECTION_LIMIT)
        yield text[:cut]
        text = text[cut:].lstrip()
    if text.strip():
        yield text
