"""Slack's formats: Block Kit within its limits, and text markup undone or made harmless."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import accumulate, pairwise

from bot.slack.api import Json
from kb.sentences import clip

SECTION_LIMIT = 3000
# Slack refuses a message from some 11,000 characters in all, and does not document where.
_ROOM_IN_ALL = 7000
_SHORT_SECTION = 200

_BRACKETS = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")
_MARK = re.compile(r"[_\n]")
_BEFORE_OPENING = re.compile(r"[\s_*`~(\[\"'“‘¿¡,;:>]|")
_AFTER_CLOSING = re.compile(r"(?![^\W_]|@|[./-]\w)")
_URL = r"https?://[^\s<>|*]*[^\s<>|*.,;:!?)\]'\"]"
_MARKDOWN = re.compile(
    rf"\[(?P<label>[^\[\]\n]{{1,200}})\]\((?P<target>{_URL})\)|(?P<url>{_URL})"
    r"|(?P<quote>^>)|^#{1,6} +(?P<heading>.+)$|(?P<bullet>^ *[-*] )|(?P<bold>\*\*)|[&<>]",
    re.MULTILINE,
)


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


def shortened(body: list[Json]) -> list[Json]:
    """For a message that is too long as a whole. Its buttons stay, and each section's two ends."""
    texts = {at: block["text"] for at, block in enumerate(body) if "text" in block}
    long = {at: text for at, text in texts.items() if len(text["text"]) > _SHORT_SECTION}
    room = _ROOM_IN_ALL // max(len(long), 1)
    cut = {at: text | {"text": _outer_lines(text["text"], room)} for at, text in long.items()}
    return [block | {"text": cut[at]} if at in cut else block for at, block in enumerate(body)]


def _outer_lines(text: str, room: int) -> str:
    """A list's total comes last. The lines that are left out are counted, as "… (+12)"."""
    lines = text.split("\n")
    if len(text) <= room or len(lines) == 1:
        return clip(text, room)
    first, last = (
        sum(size <= room // 2 for size in accumulate(len(line) + 1 for line in side))
        for side in (lines, reversed(lines))
    )
    gap = f"… (+{len(lines) - first - last})"
    return "\n".join([*lines[:first], gap, *lines[len(lines) - last :]])


def _split(text: str) -> Iterator[str]:
    while len(text) > SECTION_LIMIT:
        breaks = (text.rfind(gap, 1, SECTION_LIMIT) for gap in ("\n", " "))
        cut = next((at for at in breaks if at > SECTION_LIMIT // 2), SECTION_LIMIT)
        yield text[:cut]
        text = text[cut:].lstrip()
    if text.strip():
        yield text


def without_markup(text: str) -> str:
    """What the person typed: links unwrapped, mentions left out, entities decoded."""

    def unwrap(found: re.Match[str]) -> str:
        target, label = found[1], found[2]
        if target.startswith(("@", "!")):
            return ""
        if target.startswith("#"):
            return f"#{label}" if label else ""
        if target.startswith(("mailto:", "tel:")):
            return label or target.partition(":")[2]
        return label if label and label in target else f"{label or ''} {target}".strip()

    text = _BRACKETS.sub(unwrap, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def without_italics(text: str) -> str:
    """Of Slack's marks, only `_` could pass for part of an address or an order number."""
    opened, paired = None, [-1]
    for found in _MARK.finditer(text):
        at = found.start()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        if found[0] == "\n":
            opened = None
        elif opened is not None and before.strip() and _AFTER_CLOSING.match(text, at + 1):
            paired += [opened, at]
            opened = None
        elif after.strip() and _BEFORE_OPENING.fullmatch(before):
            opened = at
    return "".join(text[left + 1 : right] for left, right in pairwise([*paired, len(text)]))


def mentions_in(text: str) -> list[str]:
    return re.findall(r"<@([A-Z0-9]+)", text)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_mrkdwn(markdown: str) -> str:
    """For a `verbatim` block, where nothing pings and only bracketed links are links."""

    def convert(found: re.Match[str]) -> str:
        if found["target"]:
            return f"<{escape(found['target'])}|{escape(found['label'])}>"
        if found["url"]:
            return f"<{escape(found['url'])}>"
        if found["heading"]:
            return f"*{escape(found['heading'].strip('* '))}*"
        if found["bullet"]:
            return "• "
        return ">" if found["quote"] else "*" if found["bold"] else escape(found[0])

    return _MARKDOWN.sub(convert, markdown)


def without_pings(markdown: str) -> str:
    """For streams, which have no `verbatim`. Addresses and links stay as they are."""
    markdown = re.sub(r"<(?=[!@#])", "‹", markdown)
    return re.sub(r"(?<![\w.+/-])@(?=\w)", "@\u2060", markdown)
