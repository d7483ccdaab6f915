"""Writes the weights with which the reranker tells whether a message is about a subject.

python -m bench.fit_subjects

They are fitted to agent/examples alone, so the shops in bench/shops can check them.
"""

import random

import numpy as np

from agent.routing.router import EXAMPLES
from agent.routing.subject_match import WEIGHTS_FILE, prompt_for
from agent.text.classifier import read_examples
from bench.fit_search import fit
from kb.embedding import Embedder
from kb.reranker.model import AnswerReader

SHRINKAGE = 0.15
IN_A_GUIDANCE = 7
VERDICT = 5
"""The verdict is shrunk less than each number of the state."""


def pairs(embedder, chance):
    """Each message with its own subject, and with the nearest of a few that are not its own."""
    files = {label: t for label, t in read_examples(EXAMPLES / "subjects").items() if t[1:]}
    names = {label: texts[0].split("; ") for label, texts in files.items()}
    vectors = {label: embedder.embed(names[label] + texts[1:]) for label, texts in files.items()}

    def asking(text, label):
        return prompt_for(text, [chance.choice(names[label]), names[label][0]])

    def nearest(text, labels):
        vector, few = embedder.embed_query(text), chance.sample(labels, IN_A_GUIDANCE)
        return max(few, key=lambda label: np.sort(vectors[label] @ vector)[-2:].sum())

    for label, (_, *messages) in files.items():
        others = [other for other in files if set(names[other]).isdisjoint(names[label])]
        for text in messages:
            yield asking(text, label), True
            yield asking(text, nearest(text, others)), False
    intents = [texts for label, texts in read_examples(EXAMPLES).items() if label != "human"]
    for texts in (*intents, read_examples(EXAMPLES / "concerns")["ordinary"]):
        for text in texts:
            yield asking(text, nearest(text, list(files))), False


def main():
    prompts, are_about = zip(*pairs(Embedder.load(), random.Random(0)), strict=True)
    readings = np.array(list(map(AnswerReader().ask, prompts)), float)
    mean, spread = readings.mean(axis=0), readings.std(axis=0)
    spread[0] /= VERDICT
    # A large constant, so that its weight is hardly shrunk.
    signs = np.column_stack([(readings - mean) / spread, np.full(len(prompts), 100)])
    cases = [([row], [is_about], 1) for row, is_about in zip(signs, are_about, strict=True)]
    *weights, constant = fit(cases, SHRINKAGE, digits=8)
    weights /= spread
    np.savetxt(WEIGHTS_FILE, [*weights, 100 * constant - mean @ weights], "%.4f")
    print(f"Wrote {WEIGHTS_FILE}, from {len(prompts)} pairs")


if __name__ == "__main__":
    main()
