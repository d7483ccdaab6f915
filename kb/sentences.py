"""Cuts text into sentences, whole or as it streams in, joins them again, and shortens it."""

import re
from collections.abc import Sequence

# A full stop ends a sentence only once white space follows: "$24." may become "$24.50".
_END = re.compile(r"""[.!?]["'”’)*_]*(?=\s)|[。！？]|\S(?=[ \t\r]*\n)""")
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|p\.ej|approx|aprox|incl|excl|vs|fl|rs|mrs?|dr|sra?|u\.[sk]|[ap]\.m)"
    r"|^\s*\d{1,2})\.$",
    re.IGNORECASE,
)
_LONGEST_ABBREVIATION = 12


class Splitter:
    """Each sentence keeps the white space before it, so that joining them restores the text."""

    def __init__(self) -> None:
        self.rest = ""
        self._seen = 0

    def feed(self, text: str) -> list[str]:
        """The sentences that `text` completes."""
        self.rest += text
        sentences = []
        start = 0
        for end in _END.finditer(self.rest, max(self._seen - 8, 0)):
            sentence = self.rest[start : end.end()]
            if not _NOT_AN_END.search(sentence, max(len(sentence) - _LONGEST_ABBREVIATION, 0)):
                sentences.append(sentence)
                start = end.end()
        self.rest = self.rest[start:]
        self._seen = len(self.rest)
        return sentences


def split_sentences(text: str) -> list[str]:
    splitter = Splitter()
    sentences = [*splitter.feed(text), splitter.rest]
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def prose(sentences: Sequence[str]) -> str:
    """List items get a full stop, unless it would become part of a link."""
    return " ".join(f"{s}." if s[-1:].isalnum() and "http" not in s else s for s in sentences)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def without_middle(text: str, limit: int) -> str:
    """Keeps both ends of a long message: it tends to name its subject first, and to ask last."""
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]} … {text[-half:]}"
