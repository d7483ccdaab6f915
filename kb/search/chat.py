"""A chat message without its courtesies, and with its typos mended."""

import re
from collections.abc import Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kb.search.lexicon import Lexicon
from kb.search.words import tokens

_COURTESY = re.compile(
    r"\b(?:hi+|he+y+|hel+o+|hlo|hiya|good (?:morning|afternoon|evening|day)|dear|sir|madam|mam"
    r"|guys|ok+|okay|please|pl[sz]+|kindly|sorry"
    r"|thanks?(?: you| u)?(?: so much| a lot| in advance)?"
    r"|(?:i )?(?:want|need|would like|wanted) to (?:know|ask)(?: about)?"
    r"|(?:can you )?(?:tell me|let me know)(?: about)?)\b"
)
_REFERENCE = re.compile(r"\b\d{5,}\b")
_ALIKE = 0.7
_LONGEST_WORD = 30


def essence(text: str) -> list[str]:
    """The words that say what is wanted, or all of them if nothing else is said."""
    said = tokens(text)
    return _REFERENCE.sub("", _COURTESY.sub("", " ".join(said))).split() or said


def mended(words: Sequence[str], expected: dict[str, None], lexicon: Lexicon) -> list[str]:
    """Bolder than the lexicon alone, since the expected words are few."""
    return " ".join(_mend(word, expected, lexicon) for word in words).split()


def _mend(word: str, expected: dict[str, None], lexicon: Lexicon) -> str:
    word = lexicon.mend(word)
    if not (3 < len(word) < _LONGEST_WORD and word.isalpha()) or lexicon.is_word(word):
        return word
    for at in range(2, len(word) - 1):
        if word[:at] in expected and word[at:] in expected:
            return f"{word[:at]} {word[at:]}"
    near = process.extractOne(
        word, expected.keys(), scorer=OSA.normalized_similarity, score_cutoff=_ALIKE
    )
    return near[0] if near else word
