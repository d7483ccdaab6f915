"""Kernel ridge regression from a folder of examples: `label.txt` has one on each line.

Two texts are alike by meaning (their embeddings) and by spelling (words, word pairs and letter
groups), which carries typos and Spanish. Fitting is one linear solve, and is cached.
"""

import hashlib
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from kb.embedding import MODEL, Embedder, Vectors, unit

_BUCKETS = 1 << 14
_LONGEST_TEXT = 400
_SHARPNESS = 2.0
_SPELLING_WEIGHT = 0.4
_RIDGE, _GROUPS_RIDGE = 0.1, 0.3
_BLOCK = 512


@dataclass(frozen=True)
class Classifier:
    embedder: Embedder
    labels: list[str]
    default_label: str
    """What a text that is like no example gets."""
    vectors: Vectors
    by_example: Vectors
    by_bucket: Vectors
    rarity: Vectors

    def scores(self, text: str) -> dict[str, float]:
        """For each label; they add up to 1."""
        buckets = _buckets(text)
        vector = self.embedder.embed_query(text)
        meaning = _likeness(self.vectors @ vector) @ self.by_example
        spelling = unit(self.rarity[buckets]) @ self.by_bucket[buckets]
        scores = dict(zip(self.labels, (meaning + spelling).tolist(), strict=True))
        scores[self.default_label] += 1
        return scores


@dataclass(frozen=True)
class GroupClassifier:
    """For hundreds of groups, and by meaning alone."""

    groups: NDArray[np.intp]
    """Each example's. Those in none have the number after the last."""
    vectors: Vectors
    by_example: Vectors
    centres: Vectors

    def place(self, vector: Vectors) -> tuple[Vectors, Vectors]:
        """Its share of each group, about 1 or 0, and its cosine to each example."""
        cosines = self.vectors @ vector
        shares = _likeness(cosines) @ self.by_example
        return np.maximum(shares, 0), cosines


def read_examples(examples_dir: Path) -> dict[str, list[str]]:
    return {
        path.stem: [line for line in path.read_text("utf-8").splitlines() if line]
        for path in sorted(examples_dir.glob("*.txt"))
    }


def load_classifier(
    embedder: Embedder, examples: dict[str, list[str]], default_label: str, cache_dir: Path
) -> Classifier:
    """Blocks: for some seconds the first time, and not noticeably once `cache_dir` is warm."""
    groups, default = tuple(map(tuple, examples.values())), list(examples).index(default_label)
    recipe = f"{default_label}{examples}"
    arrays = _cached(recipe, cache_dir, lambda: _fit(embedder, groups, default))
    return Classifier(embedder, list(examples), default_label, **arrays)


def load_group_classifier(
    embedder: Embedder, groups: list[list[str]], others: list[str], cache_dir: Path
) -> GroupClassifier:
    """`others` belong to no group. It blocks as `load_classifier` does."""
    owners = np.repeat(np.arange(len(groups) + 1), [*map(len, groups), len(others)])

    def fit() -> dict[str, Vectors]:
        vectors = embedder.embed([*chain(*groups), *others])
        targets = np.eye(len(groups) + 1, len(groups), dtype=np.float32)[owners]
        centres = unit(targets.T @ vectors)
        by_example = _solve(_kernel(vectors), targets, _GROUPS_RIDGE)
        return {"vectors": vectors, "by_example": by_example, "centres": centres}

    return GroupClassifier(owners, **_cached(f"{groups}{others}", cache_dir, fit))


def _cached(
    recipe: str, cache_dir: Path, make: Callable[[], dict[str, Vectors]]
) -> dict[str, Vectors]:
    digest = hashlib.sha256(f"{MODEL}{recipe}".encode() + Path(__file__).read_bytes())
    path = cache_dir / f"classifier-{digest.hexdigest()[:16]}.npz"
    try:
        with path.open("rb") as file, np.load(file) as saved:
            return dict(saved)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        arrays = make()
    with suppress(OSError):  # without a cache, the next start merely fits again
        cache_dir.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{uuid4().hex}.npz")
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(path)
    return arrays


@lru_cache(maxsize=8)
def _fit(
    embedder: Embedder, examples: tuple[tuple[str, ...], ...], default: int
) -> dict[str, Vectors]:
    texts = [text for group in examples for text in group]
    one_hot = np.eye(len(examples), dtype=np.float32)
    targets = np.repeat(one_hot, [len(group) for group in examples], axis=0)
    targets -= one_hot[default]
    rows = [_buckets(text) for text in texts]
    counts = np.bincount(np.concatenate(rows), minlength=_BUCKETS)
    rarity = np.log((len(texts) + 1) / (counts + 1)).astype(np.float32)
    vectors = embedder.embed(texts)
    kernel = _kernel(vectors)
    weights = [unit(rarity[row]) for row in rows]
    # Bucket by bucket, since the whole table of examples and buckets would take 100 MB.
    buckets, values = np.concatenate(rows), np.concatenate(weights)
    owners = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    for entries in np.split(np.argsort(buckets), np.cumsum(counts)[:-1]):
        pairs = np.ix_(owners[entries], owners[entries])
        kernel[pairs] += _SPELLING_WEIGHT * np.outer(values[entries], values[entries])
    by_example = _solve(kernel, targets, _RIDGE)
    by_bucket = np.zeros((_BUCKETS, len(examples)), dtype=np.float32)
    np.add.at(by_bucket, buckets, _SPELLING_WEIGHT * values[:, None] * by_example[owners])
    return {"vectors": vectors, "by_example": by_example, "by_bucket": by_bucket, "rarity": rarity}


def _likeness(cosines: Vectors) -> Vectors:
    """1 for the same meaning, and falling off towards 0."""
    return np.asarray(np.exp(_SHARPNESS * (cosines - 1)), np.float32)


def _kernel(vectors: Vectors) -> Vectors:
    kernel = np.empty((len(vectors), len(vectors)), np.float32)
    for at in range(0, len(vectors), _BLOCK):
        kernel[at : at + _BLOCK] = _likeness(vectors[at : at + _BLOCK] @ vectors.T)
    return kernel


def _solve(kernel: Vectors, targets: Vectors, ridge: float) -> Vectors:
    """In place and a block at a time: numpy's solver would take five times the kernel's memory."""
    kernel[np.diag_indices_from(kernel)] += ridge
    blocks = [slice(at, at + _BLOCK) for at in range(0, len(kernel), _BLOCK)]
    for at, block in enumerate(blocks):
        inverse, rest = np.linalg.inv(kernel[block, block]), slice(block.stop, None)
        kernel[block, rest] = inverse @ kernel[block, rest]
        targets[block] = inverse @ targets[block]
        for below in blocks[at + 1 :]:
            kernel[below, rest] -= kernel[below, block] @ kernel[block, rest]
            targets[below] -= kernel[below, block] @ targets[block]
    for block in reversed(blocks):
        targets[block] -= kernel[block, block.stop :] @ targets[block.stop :]
    return targets


@lru_cache(maxsize=64)  # several classifiers read the same message
def _buckets(text: str) -> NDArray[np.intp]:
    text = unicodedata.normalize("NFKD", text[:_LONGEST_TEXT].lower())
    text = re.sub(r"\S*\d{3}\S*", "0", re.sub(r"['’\u0300-\u036f]", "", text))
    words = re.findall(r"\w+", text)
    features = [f"={word}" for word in words]
    features += map(" ".join, pairwise(["^", *words, "$"]))
    for word in (f"<{word}>" for word in words):
        features += (word[at : at + size] for size in (3, 4) for at in range(len(word) - size + 1))
    return np.fromiter({zlib.crc32(each.encode()) % _BUCKETS for each in features}, dtype=np.intp)
