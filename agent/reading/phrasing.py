"""The shape of a message: a question, a courtesy, or a piece of something longer."""

import re

from agent.reading.patterns import pattern

_QUESTION = pattern(
    r"[?¿]|^\W*(?:(?:what|how|when|where|which|who|why|is|are|do|does|can|could|will|would|should)\b"
    r"(?! ?(?:n't|not)\b)|(?:tell me|dime|qué|cómo|cuándo|dónde|cuál|cuánt[oa]s?)\b)"
)
_OPENER = pattern(
    r"^\W*(?:(?:hi|hello|hey|hiya|hola|good (?:morning|afternoon|evening)|buen[oa]s \w+)"
    r"(?: there| team| all)?\W*)?"
    r"(?:(?:i have|i've got|got|just|tengo)? ?(?:an?|one|una)? ?(?:quick )?"
    r"(?:question|problem|issue|pregunta|duda)|i need (?:some )?help|sorry|excuse me|so|um+)?\W*$"
)
_TRAILING_OFF = pattern(
    r"(?:[,:…]|\.\.\.|\b(?:the|an|my|and|or|but|about|because|of|how much is|wondering|pero"
    r"|porque|sobre))\s*$"
)
_THANKS = pattern(r"^\W*(?:(?:ok\W*)?(?:thanks?|thank you|thx|cheers|(?:muchas )?gracias))\W*$")


def is_question(text: str) -> bool:
    return _QUESTION.search(text) is not None


def is_opener(text: str) -> bool:
    return any(letter.isalpha() for letter in text) and _OPENER.match(text[:80]) is not None


def trails_off(text: str) -> bool:
    return _TRAILING_OFF.search(text[-40:]) is not None and not re.search(r":\w+:\s*$", text[-40:])


def runs_on(first: str, second: str) -> bool:
    if is_opener(first):
        return False
    unended = not re.search(r"[.!?]\s*$", first[-10:])
    carried = re.match(r"(?:to|for|in|on|with|of|the|about|para|con|de|en)\b", second)
    return not (first and second) or trails_off(first) or (unended and carried is not None)


def looks_unfinished(text: str) -> bool:
    """Whether the writer is likely to be typing more."""
    return is_opener(text) or trails_off(text)


def is_thanks(text: str) -> bool:
    return _THANKS.match(text) is not None


def is_courtesy(text: str) -> bool:
    return is_opener(text) or is_thanks(text)
