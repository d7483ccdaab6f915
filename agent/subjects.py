"""Without a model: which subjects guidance.md hands over, and whether a message is about one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from agent.classifier import Classifier, load_classifier, read_examples
from agent.router import EXAMPLES
from kb.embedding import Embedder, Vectors
from kb.sentences import split_sentences
from tools.wording import words

_SHARED_BY = 3
_SAME_SUBJECT = 0.7
_NEAR = 0.5
_MARGIN = 0.05
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_BETWEEN_SUBJECTS = re.compile(r"[,;:()/]|\b(?:and|or|y|o)\b")


class Subjects:
    def __init__(self, embedder: Embedder, concerns: Classifier, cache_dir: Path) -> None:
        """A message must be about as near to a subject as to any example of `concerns`."""
        instructions = read_examples(EXAMPLES / "instructions")
        self._embedder, self._everyday = embedder, concerns.vectors
        self._instructions = load_classifier(embedder, instructions, "other", cache_dir)
        # Words that many instructions share, such as "escalate", name no subject.
        counts = Counter(word for text in instructions["hand_over"] for word in set(words(text)))
        self._framing = {word for word, count in counts.items() if count >= _SHARED_BY}
        self._meanings = lru_cache(maxsize=2)(self._read_meanings)

    def come_up(self, parts: Sequence[str], guidance: str) -> bool:
        if not len(meanings := self._meanings(guidance)):
            return False
        for vector in map(self._embedder.embed_query, parts):
            nearness = (meanings @ vector).max()
            if nearness >= _NEAR and nearness >= (self._everyday @ vector).max() - _MARGIN:
                return True
        return False

    def named_in(self, guidance: str) -> list[str]:
        """Of "Hand over wholesale and press enquiries.", those are "wholesale" and "press"."""
        subjects = []
        for instruction in self._handed_over(guidance):
            for phrase in map(words, _BETWEEN_SUBJECTS.split(instruction)):
                if own := [at for at, word in enumerate(phrase) if word not in self._framing]:
                    subjects.append(" ".join(phrase[own[0] : own[-1] + 1]))
        return subjects

    def _handed_over(self, guidance: str) -> Iterator[str]:
        """The sentences that say to hand over, and the items of a list that one introduces."""
        introduced = False
        for line in filter(str.strip, guidance.splitlines()):
            item = _LIST_ITEM.match(line)
            if item and introduced:
                yield line[item.end() :]
                continue
            for sentence in split_sentences(line):
                hands_over = self._instructions.scores(sentence)["hand_over"] > 0.5
                introduced = hands_over and not item
                if hands_over:
                    yield sentence

    def _read_meanings(self, guidance: str) -> Vectors:
        """Each subject, and for a common one the ways in which customers bring it up."""
        named = self._embedder.embed(self.named_in(guidance))
        if not len(named):
            return named
        common = map(self._embedder.embed, read_examples(EXAMPLES / "subjects").values())
        return np.vstack([named, *(v for v in common if (v @ named.T).max() >= _SAME_SUBJECT)])
