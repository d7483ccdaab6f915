"""What a template left for the shop to fill in, such as "[INSERT RETURN ADDRESS]"."""

import re
from collections.abc import Iterator

_BRACKETED = re.compile(
    r"\{\{[^{}\n]{1,80}\}\}|\{[\w ]{1,80}\}|<(?=\w+[ _])[\w ]{1,80}>"
    r"|(?<!\])\[[^\[\]\n]{1,400}\](?![(\[:：])"  # neither a link nor a label
)
# Brackets also hold sizes and selling points, so the words must ask for something.
_ASKING = re.compile(
    r"(?i)^(?:please )?(?:insert|specify|fill in|(?:link|note) to|tbd|tbc|todo|x{2,})\b"
    r"|^(?:add|enter|your)\b.*\bhere$|^number of\b|\be\.g\."
    r"|^(?:\S+ ){0,4}(?:name|address|e-?mail|phone number|date|url|company|country|amount)$"
    r"|^(?:number|phone|link|website|city|state)$"
)
# "Write [order number] on the box" is for the customer to fill in.
_CUSTOMERS = re.compile(r"(?i)\b(?:order|tracking|customer name|your (?:full )?name)\b")


def find_placeholders(text: str) -> Iterator[re.Match[str]]:
    for found in _BRACKETED.finditer(text):
        words = " ".join(re.sub(r"[_*\\]", " ", found[0][1:-1]).split())
        if found[0].startswith("{{") or (_ASKING.search(words) and not _CUSTOMERS.search(words)):
            yield found


def placeholders(text: str) -> tuple[str, ...]:
    """Each once, and short enough to show."""
    found = (each[0].replace("\\", "") for each in find_placeholders(text))
    return tuple(dict.fromkeys(p if len(p) <= 60 else f"{p[:56]}...{p[-1]}" for p in found))
