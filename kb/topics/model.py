"""Which usual subjects a message is about, such as a late parcel or paying in instalments.

No subject has an answer. They only tell that "nobody came with my box" and a shop's own "delivery
is delayed" mean the same, which the embedding alone does not know.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from kb.embedding import Vectors, likeness, unit
from kb.search.words import stem

WEIGHTS = Path(__file__).with_name("weights.npz")
BUCKETS = 8192
SHARPNESS = 2.0
_CONTRAST = 1.2


@dataclass(frozen=True)
class Topics:
    """A ridge regression on the likeness to some example messages, and on words and word pairs."""

    landmarks: Vectors
    by_landmark: Vectors
    by_bucket: Vectors
    rarity: Vectors
    usage: dict[str, Vectors]
    """For a term, the share of each subject's examples that use it."""

    def of(self, messages: Sequence[Sequence[str]], meanings: Vectors) -> Vectors:
        """For each message's words and embedding, a unit row with a column for each subject."""
        scores = np.empty((len(messages), self.by_bucket.shape[1]), np.float32)
        for row, words in enumerate(messages):
            used = buckets(words)
            scores[row] = unit(self.rarity[used]) @ self.by_bucket[used]
        for start in range(0, len(messages), 500):
            part = slice(start, start + 500)
            scores[part] += likeness(meanings[part], self.landmarks, SHARPNESS) @ self.by_landmark
        return unit(np.power(np.maximum(scores, 0), _CONTRAST, dtype=np.float32))


@lru_cache(maxsize=1)
def load_topics() -> Topics:
    with np.load(WEIGHTS) as saved:
        arrays = {name: saved[name].astype(np.float32) for name in saved if name != "terms"}
        usage = dict(zip(saved["terms"].tolist(), arrays.pop("usage"), strict=True))
    return Topics(usage=usage, **arrays)


def buckets(words: Sequence[str]) -> list[int]:
    stems = [stem(re.sub(r"\d", "0", word)) for word in words]
    pairs = map(" ".join, pairwise(["^", *stems, "$"]))
    return sorted({zlib.crc32(feature.encode()) % BUCKETS for feature in (*stems, *pairs)})
