"""The words that a shop's documents use: for mending typos and finding near-synonyms."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kb.embedding import DIMENSIONS, Embedder
from kb.search.english import STOP, SYNONYMS, VAGUE
from kb.search.entries import Prepared, has_meaning
from kb.search.words import stem, term

_UNRELATED, _SAME = 0.5, 0.85
_MOST_RELATED = 8


class Lexicon:
    def __init__(self, documents: Sequence[Prepared], embedder: Embedder) -> None:
        self._embedder = embedder
        words = {word: vector for each in documents for word, vector in each.words.items()}
        meanings = {word: vector for word, vector in sorted(words.items()) if vector is not None}
        self._rows = {word: row for row, word in enumerate(meanings)}
        self._terms = [term(word) for word in meanings]
        self._vectors = np.array(list(meanings.values()), np.float32).reshape(-1, DIMENSIONS)
        everyday = sorted(STOP | VAGUE | set(" ".join(SYNONYMS).split()))
        self._spellings = [*meanings, *everyday]
        self._stems = {stem(word) for word in (*words, *everyday)}
        self.related = lru_cache(maxsize=4096)(self._related)
        self.mend = lru_cache(maxsize=4096)(self._mend)

    def is_word(self, token: str) -> bool:
        """It is spelt right: the documents use it, or it is ordinary English."""
        forms = (token, token.removesuffix("s"), stem(token))
        return stem(token) in self._stems or any(self._embedder.knows(form) for form in forms)

    def _mend(self, token: str) -> str:
        if len(token) < 3 or not token.isalpha() or self.is_word(token):
            return token
        slips = 1 if len(token) < 8 else 2
        near = process.extract(token, self._spellings, scorer=OSA.distance, score_cutoff=slips)
        return next((word for word, _, _ in near if word[0] == token[0]), token)

    def _related(self, word: str) -> dict[str, float]:
        """Terms that may stand for the word, each with how far it does, up to 1."""
        found: dict[str, float] = {}
        if has_meaning(word) and self._terms:
            row = self._rows.get(word)
            vector = self._embedder.embed([word])[0] if row is None else self._vectors[row]
            likeness = self._vectors @ vector
            close = np.flatnonzero(likeness > _UNRELATED)
            for at in close[np.argsort(likeness[close])][-_MOST_RELATED:]:
                share = (float(likeness[at]) - _UNRELATED) / (_SAME - _UNRELATED)
                found[self._terms[at]] = 0.9 * min(share, 1.0)
        return found | {term(word): 1.0}
