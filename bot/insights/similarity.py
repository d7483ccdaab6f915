"""Compares questions by their meaning."""

import base64

import numpy as np

from kb.embedding import DIMENSIONS, Embedder, Vectors
from kb.search.words import keywords, stem, terms

SAME_MEANING = 0.66
_SALIENT = 0.3  # a word's likeness to its whole question: "gluten" is above it, "offer" below


def asks_again(embedder: Embedder, earlier: str, later: str) -> bool:
    """It means much the same, and brings up nothing new."""
    likeness = embedder.embed_query(earlier) @ embedder.embed_query(later)
    return bool(likeness >= SAME_MEANING) and not _adds_to(embedder, later, earlier)


def differ_in_subject(embedder: Embedder, one: str, other: str) -> bool:
    """Each turns on a word that the other lacks, as with student and senior discounts.

    Synonyms differ too: their vectors are no closer than those of "Norway" and "Sweden".
    """
    return _adds_to(embedder, one, other) and _adds_to(embedder, other, one)


def _adds_to(embedder: Embedder, question: str, other: str) -> bool:
    shared, meaning = terms(other), embedder.embed_query(question)
    own = (word for word in keywords(question) if stem(word) not in shared)
    return any(embedder.embed_word(word) @ meaning > _SALIENT for word in own)


def pack(vector: Vectors) -> str:
    """A direction, at one byte for each dimension."""
    scaled = np.round(vector * 127 / np.abs(vector).max())
    return base64.b64encode(scaled.astype(np.int8).tobytes()).decode()


def unpack(packed: str) -> Vectors:
    vector = np.frombuffer(base64.b64decode(packed), np.int8).astype(np.float32)
    unit: Vectors = vector / np.linalg.norm(vector)
    return unit


class VectorIndex:
    """Named unit vectors in one matrix, so that a search is one product."""

    def __init__(self) -> None:
        self._matrix = np.zeros((0, DIMENSIONS), np.float32)
        self._names: list[str] = []
        self._rows: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._names)

    def put(self, name: str, vector: Vectors) -> None:
        if name not in self._rows:
            if len(self) == len(self._matrix):
                room = np.zeros((len(self) + 16, DIMENSIONS), np.float32)
                self._matrix = np.concatenate([self._matrix, room])
            self._rows[name] = len(self)
            self._names.append(name)
        self._matrix[self._rows[name]] = vector

    def drop(self, name: str) -> None:
        if name in self._rows:
            self._matrix[self._rows[name]] = 0

    def nearest(self, vector: Vectors, least: float, limit: int = 1) -> list[str]:
        """Those at least this alike, nearest first."""
        # einsum stays on one thread, where BLAS would wake its pool for so small a product.
        likeness = np.einsum("ij,j->i", self._matrix[: len(self)], vector)
        rows = np.flatnonzero(likeness >= least)
        return [self._names[row] for row in rows[np.argsort(-likeness[rows])][:limit]]
