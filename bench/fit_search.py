"""Prints the weights in kb/search/, and writes the reranker's. No held-back row is read.

python -m bench.fit_search DATA_DIR [sections] [faqs] [left-out]
"""

import asyncio
from collections import defaultdict
from functools import partial
from unittest.mock import patch

import numpy as np

from bench import answers
from bench.faq import share_of
from bench.faq_shops import HELD_OUT, shops
from kb.answers import faqs, reranking, sections
from kb.answers.product_facts import from_catalogue
from kb.answers.question import read_question
from kb.search import index
from kb.search.index import Features
from kb.search.taught import FaqFeatures

SHRINKAGE, SECOND_SHRINKAGE = 0.00005, 0.0002
SMALL_TALK = 0.5
FITTED_EXCERPTS = 3
REAL = 4
UNMEASURED = "for-fitting.txt"
"""More of a shop's questions. Their writer knew the search, so no figure counts them."""


def fit(cases, shrinkage=SHRINKAGE, digits=1):
    """Logistic regression over each case's candidates and "none of them".

    A case is its candidates' features, which of them are right, and its weight.
    """
    features = np.concatenate([case[0] for case in cases])
    right = np.concatenate([case[1] for case in cases])
    sizes = [len(case[1]) for case in cases]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(range(len(cases)), sizes)
    shares = np.array([case[2] for case in cases]) / sum(case[2] for case in cases)
    weights = np.zeros(features.shape[1])
    for _ in range(60):
        odds = np.exp(features @ weights)
        chances = odds / (np.add.reduceat(odds, starts) + 1)[owner]
        wanted = odds * right / (np.add.reduceat(odds * right, starts) + 1e-12)[owner]
        means = np.add.reduceat(chances[:, None] * features, starts)
        slope = features.T @ ((wanted - chances) * shares[owner]) - shrinkage * weights
        curve = (features.T * chances * shares[owner]) @ features - (means.T * shares) @ means
        step = np.linalg.solve(curve + shrinkage * np.eye(len(weights)), slope)
        weights += step / max(1, np.abs(features @ step).max() / 3)
        if np.abs(features @ step).max() < 1e-3:
            break
    return weights.round(digits).tolist()


async def section_cases(data, load):
    """For each shop, its library and the questions that reach its sections."""
    found = {}
    for shop in sorted(answers.SHOPS.iterdir()):
        library, cases = await load(answers.files_of(shop)), []
        asked = [(*case, 1) for case in answers.questions_of(shop)]
        if (shop / UNMEASURED).exists():
            asked += [(*case, 1) for case in answers.questions_of(shop, UNMEASURED)]
        if shop.name == "sample":
            typed = (case for case in answers.messages_of(data) if answers.is_fitted(case[0][0]))
            asked += [(*case, SMALL_TALK if "-" in case[1] else 1) for case in typed]
        for turns, facts, weight in asked:
            question = read_question(library._snapshot, turns[-1], ())
            if not (turns[1:] or from_catalogue(library._snapshot, question)):
                cases.append((question, facts, weight))
        found[shop] = library, cases
    return found


def holding(hits, facts):
    return [answers.has_one(" ".join(hit.chunk.sentences), facts) for hit in hits]


def first_cases(library, cases):
    for question, facts, weight in cases:
        hits = sections.search(library._snapshot, question)
        yield [hit.features for hit in hits], holding(hits, facts), weight


def second_cases(library, cases, judge):
    snapshot = library._snapshot
    for question, facts, _ in cases:
        hits = sections.without_copies(snapshot, sections.search(snapshot, question))
        likely = reranking.in_doubt(snapshot, question, hits)
        if doubted := reranking.excerpts_of(question, likely)[:FITTED_EXCERPTS]:
            features = [reranking.features_of(question, each, judge) for each in doubted]
            yield features, [answers.has_one(each.text, facts) for each in doubted], 1


def pooled(cases, but):
    return [case for shop in cases if shop != but for case in cases[shop]]


def first_weights(cases, but=None):
    return Features(*fit(pooled(cases, but)))


def second_weights(cases, but=None):
    return np.array(fit(pooled(cases, but), SECOND_SHRINKAGE, 4))


async def both_stages(found):
    """Each shop's cases. For the reranker, it is searched with the other shops' weights."""
    first, second = {shop: list(first_cases(*found[shop])) for shop in found}, {}
    for shop, (library, cases) in found.items():
        if reranker := library._reranker:
            with patch.object(index, "WEIGHTS", first_weights(first, but=shop)):
                second[shop] = list(await reranker.run(partial(second_cases, library, cases)))
    return first, second


async def section_weights(data, load):
    first, second = await both_stages(await section_cases(data, load))
    yield f"WEIGHTS = {first_weights(first)}"
    if second:
        np.savetxt(reranking.WEIGHTS_FILE, second_weights(second), "%.4f")
        yield f"Wrote {reranking.WEIGHTS_FILE}"


async def left_out(data, load):
    """Each shop's results with weights that were fitted to the others, at several thresholds."""
    found = await section_cases(data, load)
    first, second = await both_stages(found)
    results = {sure: [] for sure in (0.5, sections.SURE_IF_READ)}
    for shop, (library, _) in found.items():
        with (
            patch.object(index, "WEIGHTS", first_weights(first, but=shop)),
            patch.object(reranking, "WEIGHTS", second and second_weights(second, but=shop)),
        ):
            for sure, own in results.items():
                with patch.object(sections, "SURE_IF_READ", sure):
                    own += await answers.outcomes((library, *c) for c in answers.questions_of(shop))
    for sure, own in results.items():
        for name, marks in answers.graded(f"sure at {sure}", own):
            yield f"{name} {sum(marks) / len(marks):.1%} of {len(marks)}"


async def faq_weights(data, load):
    """Every shop counts the same, but one with real customers' messages counts as several."""
    groups = defaultdict(list)
    for name, taught, asked in shops(data):
        if name in HELD_OUT:
            continue
        library = await load(answers.faq_files(taught))
        for row in asked:
            found = faqs.match(
                library._snapshot, read_question(library._snapshot, row["sentence"], ())
            )
            inside = row["label"] != answers.NO_ANSWER
            right = found.faq.document.path == answers.file_of(row["label"])
            # A message matched to the wrong FAQ is lost whether it is answered or not.
            if not found.verbatim and (right or not inside):
                groups[name, inside].append((found.features, right, share_of(inside, library)))
    cases = [
        ([features], [right], share / len(group) * (REAL if name.endswith("_train") else 1))
        for (name, _), group in groups.items()
        for features, right, share in group
    ]
    yield f"WEIGHTS = {FaqFeatures(*fit(cases))}"


WORK = {"sections": section_weights, "faqs": faq_weights, "left-out": left_out}


async def show(lines):
    async for line in lines:
        print(line)


if __name__ == "__main__":
    asyncio.run(answers.run(__doc__, WORK, show))
