"""Builds the expressions with which messages are read."""

import re


def pattern(source: str) -> re.Pattern[str]:
    """Ignores case, and takes an apostrophe in either shape or left out."""
    return re.compile(source.replace("'", "['’]?"), re.IGNORECASE)
