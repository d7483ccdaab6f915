"""The words that carry a sentence's meaning, for telling which passage it draws on."""

import re
import unicodedata

_FILLER = (
    "the and for with you your our are can has have had was were will would should could this "
    "that these those its they them their not yes does any all also but from into than then "
    "there here what which when how who about more most very just only such may use used using "
    "product products item items please help question questions know let shop store customer "
    "one get "
)
_FILLER_WORDS = frozenset(_FILLER.split())
_ENDING = re.compile(r"(?:ing|ed|es|e|s)$")
_STEM = 5


def stems(text: str) -> set[str]:
    """Cut short and without accents, so that "ingredientes" meets "ingredients"."""
    text = unicodedata.normalize("NFKD", text.casefold()).encode("ascii", "ignore").decode()
    words = re.findall(r"[a-z]{3,}|\d+(?:\.\d+)?", re.sub(r"[.,]00\b", "", text))
    return {_stem(word) for word in words if word not in _FILLER_WORDS}


def _stem(word: str) -> str:
    return (_ENDING.sub("", word) if len(word) > 3 else word)[:_STEM]
