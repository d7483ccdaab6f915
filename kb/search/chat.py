"""A chat message without its courtesies."""

import re

from kb.search.words import tokens

_COURTESY = re.compile(
    r"\b(?:hi+|he+y+|hel+o+|hlo|hiya|good (?:morning|afternoon|evening|day)|dear|sir|madam|mam"
    r"|guys|ok+|okay|please|pl[sz]+|kindly|sorry"
    r"|thanks?(?: you| u)?(?: so much| a lot| in advance)?"
    r"|(?:i )?(?:want|need|would like|wanted) to (?:know|ask)(?: about)?"
    r"|(?:can you )?(?:tell me|let me know)(?: about)?)\b"
)
_REFERENCE = re.compile(r"\b\d{5,}\b")


def essence(text: str) -> list[str]:
    """The words that say what is wanted, or all of them if nothing else is said."""
    said = tokens(text)
    return _REFERENCE.sub("", _COURTESY.sub("", " ".join(said))).split() or said
