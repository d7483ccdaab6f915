"""Keeps what people type from steering a terminal, a spreadsheet or a reader's eye."""

import re

# Control codes but for tabs and new lines, half characters, and overrides of the text's direction.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


def one_line(text: str) -> str:
    """So that no part of it can pass for a line that someone else wrote."""
    return " ".join(filter(None, map(printable, text.split())))


def label(name: str) -> str:
    """A name from code as people read it: "pause_subscription" gives "Pause subscription"."""
    return re.sub(r"[_-]+", " ", name).strip().capitalize()
