"""The words that a shop's documents use: for mending typos and finding near-synonyms."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from kb.embedding import DIMENSIONS, Embedder
from kb.search.english import NEARLY, SHORTHAND, STOP, SYNONYMS, VAGUE
from kb.search.entries import Prepared, has_meaning
from kb.search.memo import remembered
from kb.search.words import stem, term

_UNRELATED, _SAME = 0.5, 0.85
_MOST_RELATED = 8
_ALIKE = 0.7
_LONGEST_WORD = 30


class Lexicon:
    def __init__(self, documents: Sequence[Prepared], embedder: Embedder) -> None:
        self._embedder = embedder
        words = {word: vector for each in documents for word, vector in each.words.items()}
        meanings = {
            word: vector
            for word, vector in sorted(words.items())
            if vector is not None and word not in VAGUE
        }
        self._rows = {word: row for row, word in enumerate(meanings)}
        self._terms = [term(word) for word in meanings]
        self._vectors = np.array(list(meanings.values()), np.float32).reshape(-1, DIMENSIONS)
        self._everyday = everyday = sorted(STOP | VAGUE | set(" ".join(SYNONYMS).split()))
        self._spellings = [*everyday, *meanings]
        self._stems = {stem(word) for word in (*words, *everyday)}
        self.related = remembered(self._related)
        self.mend = remembered(self._mend)

    def is_word(self, token: str) -> bool:
        """It is spelt right: the documents use it, or it is ordinary English."""
        return stem(token) in self._stems or self.is_english(token)

    def is_english(self, token: str) -> bool:
        return any(map(self._embedder.knows, (token, token.removesuffix("s"), stem(token))))

    def mend_towards(self, said: Sequence[str], expected: dict[str, None]) -> list[str]:
        """Bolder than `mend`, since the expected words are few. Also mends "pay pal"."""
        joined: list[str] = []
        for token in said:
            halves = [*joined[-1:], token]
            if joined and "".join(halves) in expected and not STOP.intersection(halves):
                joined[-1] += token
            else:
                joined.append(token)
        return [word for token in joined for word in self._mend_towards(token, expected)]

    def _mend_towards(self, token: str, expected: dict[str, None]) -> list[str]:
        word = self.mend(token)
        if not (3 < len(word) < _LONGEST_WORD and word.isalpha()) or self.is_word(word):
            return word.split()
        for at in range(2, len(word) - 1):
            if word[:at] in expected and word[at:] in expected:
                return [word[:at], word[at:]]
        near = process.extractOne(
            word, expected.keys(), scorer=OSA.normalized_similarity, score_cutoff=_ALIKE
        )
        return [near[0] if near else word]

    def _mend(self, token: str) -> str:
        if len(token) < 3 or not token.isalpha() or self.is_word(token) or token in SHORTHAND:
            return SHORTHAND.get(token, token)
        near = process.extract(
            token,
            self._spellings if len(token) > 3 else self._everyday,
            scorer=OSA.distance,
            score_cutoff=1 if len(token) < 9 else 2,
        )
        alike = (w for w, _, _ in near if w[0] == token[0] and abs(len(w) - len(token)) < 2)
        return next(alike, token)

    def _related(self, word: str) -> dict[str, float]:
        """Terms that may stand for the word, each with how far it does, up to 1."""
        found = {term(other): 0.8 for one, other in NEARLY.items() if term(one) == term(word)}
        if has_meaning(word) and self._terms:
            row = self._rows.get(word)
            vector = self._embedder.embed([word])[0] if row is None else self._vectors[row]
            likeness = self._vectors @ vector
            close = np.flatnonzero(likeness > _UNRELATED)
            for at in close[np.argsort(likeness[close])][-_MOST_RELATED:]:
                share = (float(likeness[at]) - _UNRELATED) / (_SAME - _UNRELATED)
                other = self._terms[at]
                found[other] = max(found.get(other, 0.0), 0.9 * min(share, 1.0))
        return found | {term(word): 1.0}
