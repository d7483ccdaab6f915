"""Replies to a question about who the customer is."""

import re

from agent.privacy import has_email
from agent.reading.patterns import pattern
from agent.reading.phrasing import is_courtesy, is_question
from agent.reading.wishes import has_number, is_request

_CANNOT_SAY = pattern(
    r"\b(?:(?:don't|do not|can't|cannot|can not) (?:know|have|remember|recall|find)|no idea|forgot"
    r"|lost (?:it|my|the)|no (?:lo |la )?(?:s[eé]|tengo|recuerdo|encuentro))\b"
)
_ASKS_WHY = pattern(
    r"\bwhy\b.{0,30}\b(?:need|ask|want|have to)|\b(?:por|para) qu[eé]\b|^\W*why\W*$"
)
_NAME = re.compile(
    r"(?i:my name is|i['’]?m|i am|it['’]?s|me llamo|soy) [A-ZÀ-Ý]\w+"
    r"|^\W*(?:[A-ZÀ-Ý][\w'’-]+ ){1,3}[A-ZÀ-Ý][\w'’-]+\W*$"
)


def cannot_say(text: str) -> bool:
    return _CANNOT_SAY.search(text) is not None and not (has_number(text) or has_email(text))


def asks_why(text: str) -> bool:
    return _ASKS_WHY.search(text) is not None


def gives_name(text: str) -> bool:
    return _NAME.search(text) is not None


def could_be_a_name(text: str) -> bool:
    """As typed in haste, without capitals."""
    wordy = re.fullmatch(r"[^\W\d]+(?:[ '’-][^\W\d]+){1,3}\.?", text) is not None
    return wordy and not (is_question(text) or is_request(text) or is_courtesy(text))
