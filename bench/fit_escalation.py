"""Fits the weights with which an urgent message is told from others without a chat model.

python -m bench.fit_escalation

It writes the reranker's two files, and prints the weights for agent/routing/subjects.py. All are
fitted to agent/examples alone, so the shops in bench/shops can check them.
"""

import random
import tempfile
from pathlib import Path

import numpy as np

from agent.routing.escalation import ALARM_FROM, IS_ABOUT, IS_ALARMING
from agent.routing.instructions import subjects_in
from agent.routing.router import EXAMPLES
from agent.routing.subjects import EVERYDAY, Subjects, read_trades
from agent.text.classifier import read_examples
from bench.fit_search import fit
from kb.embedding import Embedder
from kb.reranker.model import AnswerReader

SHRINKAGE = 0.1
FOLDS = 5
IN_A_GUIDANCE = 12
MOST_MESSAGES = 8
VERDICT = 5
"""The verdict is shrunk less than each number of the state."""


def trade_pairs(embedder):
    """Each trade's messages and subjects, with their features when that trade is no example."""
    trades, ordinary = read_trades(), read_examples(EXAMPLES / "concerns")["ordinary"]
    for fold in range(FOLDS):
        unseen = list(trades)[fold::FOLDS]
        with tempfile.TemporaryDirectory() as cache:
            known = {name: trade for name, trade in trades.items() if name not in unseen}
            subjects = Subjects(embedder, Path(cache), known)
        for name in unseen:
            own = {subjects_in(n)[0]: said for n, said in trades[name].items() if n != EVERYDAY}
            for subject, messages in own.items():
                for text in messages:
                    yield text, [subject], subjects.features(text, [subject]), True
            for text in trades[name][EVERYDAY] + random.Random(name).sample(ordinary, 8):
                yield text, list(own), subjects.features(text, list(own)), False


def common_prompts(embedder):
    """Each message with its own subject, and with the nearest of a few that are not its own."""
    files = {label: t for label, t in read_examples(EXAMPLES / "subjects").items() if t[1:]}
    names = {label: texts[0].split("; ") for label, texts in files.items()}
    vectors = {label: embedder.embed(names[label] + texts[1:]) for label, texts in files.items()}
    for label, (_, *messages) in files.items():
        others = [other for other in files if set(names[other]).isdisjoint(names[label])]
        for text in messages[-MOST_MESSAGES:]:
            chance, vector = random.Random(text), embedder.embed_query(text)
            few = chance.sample(others, IN_A_GUIDANCE)
            nearest = max(few, key=lambda other: np.sort(vectors[other] @ vector)[-2:].sum())
            yield IS_ABOUT.prompt(text, chance.choice(names[label][:3])), True
            yield IS_ABOUT.prompt(text, chance.choice(names[nearest][:3])), False


def logistic(features, truths, shrinkage, digits):
    cases = [([row], [truth], 1) for row, truth in zip(features, truths, strict=True)]
    return fit(cases, shrinkage, digits)


def write_weights(question, reader, cases):
    prompts, truths = zip(*cases, strict=True)
    readings = np.array(list(map(reader.ask, prompts)), float)
    mean, spread = readings.mean(axis=0), readings.std(axis=0)
    spread[0] /= VERDICT
    # A large constant, so that its weight is hardly shrunk.
    features = np.column_stack([(readings - mean) / spread, np.full(len(prompts), 100)])
    *weights, constant = logistic(features, truths, SHRINKAGE, digits=8)
    weights /= spread
    np.savetxt(question.weights_file, [*weights, 100 * constant - mean @ weights], "%.4f")
    print(f"Wrote {question.weights_file}, from {len(prompts)} prompts")


def main():
    embedder, reader = Embedder.load(), AnswerReader()
    pairs = list(trade_pairs(embedder))
    cases = [(row, is_about) for *_, features, is_about in pairs for row in features]
    weights = logistic(*zip(*cases, strict=True), shrinkage=1e-5, digits=1)
    print("For agent/routing/subjects.py:", weights)
    concerns = read_examples(EXAMPLES / "concerns").items()
    alarms = [(IS_ALARMING.prompt(t), label in ALARM_FROM) for label, ts in concerns for t in ts]
    write_weights(IS_ALARMING, reader, alarms)
    nearest = [
        (IS_ABOUT.prompt(text, subjects[np.argmax(np.dot(features, weights))].clause), is_about)
        for text, subjects, features, is_about in pairs
    ]
    write_weights(IS_ABOUT, reader, [*nearest, *common_prompts(embedder)])


if __name__ == "__main__":
    main()
