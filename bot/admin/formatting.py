"""Small pieces of mrkdwn that several replies share."""

from collections.abc import Sequence

from bot.slack.blocks import escape
from kb.sentences import clip


def code(text: str) -> str:
    """A name, a path or an error, shown as it is."""
    return "`" + escape(clip(" ".join(text.replace("`", "'").split()), 200)) + "`"


def bullets(lines: Sequence[str], most: int = 30) -> str:
    more = [f"…and {len(lines) - most:,} more."] if len(lines) > most else []
    return "\n".join([*(f"• {line}" for line in lines[:most]), *more])


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds * 1000:.0f} ms"
