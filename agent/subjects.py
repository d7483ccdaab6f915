"""Without a model: which subjects guidance.md hands over, and whether a message is about one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent.classifier import Classifier, load_classifier, read_examples
from agent.router import EXAMPLES
from kb.embedding import Embedder, Vectors
from kb.search.words import keywords, terms
from kb.sentences import split_sentences
from tools.wording import words

_SHARED_BY = 3
_SAME_SUBJECT = 0.7
_ABOUT = 0.6
_MOST_ABOUT = 6
_NAMED = 0.3
_NEAR = 0.5
_MARGIN = 0.05
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
_BETWEEN_SUBJECTS = re.compile(r"[,;:()/]|\b(?:and|or|y|o)\b")


class _Meanings(NamedTuple):
    subjects: Vectors  # each, and for a common one the ways in which customers bring it up
    names: list[set[str]]  # the terms of those that have no examples, so naming one is enough
    everyday: Vectors  # messages that are about none of them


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
        meanings = self._meanings(guidance)
        if not len(meanings.subjects):
            return False
        for part in parts:
            vector = self._embedder.embed_query(part)
            nearness = (meanings.subjects @ vector).max()
            everyday = (meanings.everyday @ vector).max()
            is_named = nearness >= _NAMED and any(name <= terms(part) for name in meanings.names)
            if is_named or nearness >= max(_NEAR, everyday - _MARGIN):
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

    def _read_meanings(self, guidance: str) -> _Meanings:
        names = self.named_in(guidance)
        named = self._embedder.embed(names)
        is_about = self._everyday @ named.T >= _ABOUT
        # "Do you do wholesale?" is an everyday message, except where wholesale is handed over.
        # A subject that many are about, as "refunds over $500" is, must not swallow them all.
        is_narrow = is_about.sum(axis=0) <= _MOST_ABOUT
        subjects, is_own = [named], is_narrow
        common = read_examples(EXAMPLES / "subjects").values() if names else ()
        for examples in map(self._embedder.embed, common):
            is_same = (examples @ named.T).max(axis=0) >= _SAME_SUBJECT
            subjects += [examples] * bool(is_same.any())
            is_own = is_own & ~is_same
        own = (terms(name) for name, counts in zip(names, is_own, strict=True) if counts)
        # One word of "skin reaction" or "stolen bikes" may be just what the shop sells.
        goods = [word for name in names if len(each := keywords(name)) > 1 for word in each]
        shopping = self._embedder.embed([f"do you sell {word}?" for word in goods])
        everyday = np.vstack([self._everyday[~is_about[:, is_narrow].any(axis=1)], shopping])
        return _Meanings(np.vstack(subjects), list(filter(None, own)), everyday)
