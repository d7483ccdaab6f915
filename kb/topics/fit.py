"""Writes weights.npz from examples/: `python -m kb.topics.fit`.

It takes a minute and 4 GB, which is why the result is shipped rather than fitted at each shop.
"""

import hashlib
import tomllib
from collections import defaultdict
from pathlib import Path

import numpy as np

from kb.embedding import MODEL, Embedder, Vectors, likeness, unit
from kb.search.chat import essence
from kb.search.english import SYNONYMS
from kb.search.words import terms
from kb.topics.model import BUCKETS, SHARPNESS, WEIGHTS, Topics, buckets

FITTED_TO = WEIGHTS.with_suffix(".sha256")
_EXAMPLES_PER_LANDMARK = 8
_WORDING = 0.4
_RIDGE = 0.7
_JITTER = 1e-3
_RARE = 0.01


def read_examples() -> dict[str, list[str]]:
    return {
        topic: lines.splitlines()
        for path in sorted(Path(__file__).with_name("examples").glob("*.toml"))
        for topic, lines in tomllib.loads(path.read_text("utf-8")).items()
    }


def recipe() -> str:
    return hashlib.sha256(f"{MODEL}{SYNONYMS}{read_examples()}".encode()).hexdigest()


def fit(examples: dict[str, list[str]], embedder: Embedder) -> Topics:
    messages = [essence(text) for texts in examples.values() for text in texts]
    targets = np.repeat(np.eye(len(examples)), [len(texts) for texts in examples.values()], axis=0)
    meanings = embedder.embed([" ".join(words) for words in messages])
    # Rounded before the fit, so that the weights suit what is in the file.
    landmarks = _rounded(meanings[::_EXAMPLES_PER_LANDMARK])
    present = np.zeros((len(messages), BUCKETS), np.float32)
    for row, words in enumerate(messages):
        present[row, buckets(words)] = 1
    rarity = 1 + np.log((1 + len(messages)) / (1 + present.sum(axis=0)))
    alike = likeness(meanings, landmarks, SHARPNESS)
    points = np.hstack([alike, unit(present * rarity)], dtype=np.float64)
    count = len(landmarks)
    gram = points.T @ points
    gram[:count, :count] += _RIDGE * likeness(landmarks, landmarks, SHARPNESS)
    gram[np.diag_indices_from(gram)] += [_JITTER] * count + [_RIDGE / _WORDING] * BUCKETS
    weights = np.linalg.solve(gram, points.T @ targets).astype(np.float32)
    return Topics(landmarks, weights[:count], _rounded(weights[count:]), rarity, _usage(examples))


def _rounded(values: Vectors) -> Vectors:
    """Few distinct values compress well."""
    return np.asarray(np.round(values * 256) / 256, np.float32)


def _usage(examples: dict[str, list[str]]) -> dict[str, Vectors]:
    usage: dict[str, Vectors] = defaultdict(lambda: np.zeros(len(examples), np.float32))
    for column, texts in enumerate(examples.values()):
        for term in (term for text in texts for term in terms(text)):
            usage[term][column] += 1 / len(texts)
    return {term: usage[term] for term in sorted(usage) if usage[term].max() > _RARE}


def main() -> None:
    topics = fit(read_examples(), Embedder.load(progress=True))
    fields = vars(topics) | {"usage": list(topics.usage.values())}
    arrays = {name: np.array(values, np.float16) for name, values in fields.items()}
    np.savez_compressed(WEIGHTS, allow_pickle=False, terms=list(topics.usage), **arrays)
    FITTED_TO.write_text(f"{recipe()}\n")


if __name__ == "__main__":
    main()
