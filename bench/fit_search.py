"""Prints the weights in kb/search/index.py and kb/search/taught.py. No held-back row is read.

python -m bench.fit_search DATA_DIR [sections] [faqs] [left-out]
"""

import asyncio
from collections import defaultdict
from unittest.mock import patch

import numpy as np

from bench import answers
from bench.faq import share_of
from bench.faq_shops import HELD_OUT, shops
from kb.answers import faqs, sections
from kb.answers.product_facts import from_catalogue
from kb.answers.question import read_question
from kb.search import index
from kb.search.index import Signs
from kb.search.taught import FaqSigns

SHRINKAGE = 0.00005
SMALL_TALK = 0.5
REAL = 4


def fit(cases):
    """Logistic regression over each case's candidates and "none of them".

    A case is its candidates' signs, which of them are right, and its weight.
    """
    signs = np.concatenate([case[0] for case in cases])
    right = np.concatenate([case[1] for case in cases])
    sizes = [len(case[1]) for case in cases]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(range(len(cases)), sizes)
    shares = np.array([case[2] for case in cases]) / sum(case[2] for case in cases)
    weights = np.zeros(signs.shape[1])
    for _ in range(60):
        odds = np.exp(signs @ weights)
        chances = odds / (np.add.reduceat(odds, starts) + 1)[owner]
        wanted = odds * right / (np.add.reduceat(odds * right, starts) + 1e-12)[owner]
        means = np.add.reduceat(chances[:, None] * signs, starts)
        slope = signs.T @ ((wanted - chances) * shares[owner]) - SHRINKAGE * weights
        curve = (signs.T * chances * shares[owner]) @ signs - (means.T * shares) @ means
        step = np.linalg.solve(curve + SHRINKAGE * np.eye(len(weights)), slope)
        weights += step / max(1, np.abs(signs @ step).max() / 3)
    return weights.round(1).tolist()


async def section_cases(data, load):
    """For each shop, its library and its cases for `fit`."""
    found = {}
    for shop in sorted(answers.SHOPS.iterdir()):
        library, cases = await load(answers.files_of(shop)), []
        asked = [(*case, 1) for case in answers.questions_of(shop)]
        if shop.name == "sample":
            typed = (case for case in answers.messages_of(data) if answers.is_fitted(case[0][0]))
            asked += [(*case, SMALL_TALK if "-" in case[1] else 1) for case in typed]
        for turns, facts, weight in asked:
            question = read_question(library._snapshot, turns[-1], ())
            if turns[1:] or from_catalogue(library._snapshot, question):
                continue
            hits = sections.search(library._snapshot, question)
            right = [answers.has_one(" ".join(hit.chunk.sentences), facts) for hit in hits]
            cases.append(([hit.signs for hit in hits], right, weight))
        found[shop] = library, cases
    return found


def fitted_to(found, but=None):
    return Signs(*fit([case for shop in found if shop != but for case in found[shop][1]]))


async def section_weights(data, load):
    yield f"WEIGHTS = {fitted_to(await section_cases(data, load))}"


async def left_out(data, load):
    """Each shop's results with weights that were fitted to the others, at several thresholds."""
    found = await section_cases(data, load)
    weights = {shop: fitted_to(found, but=shop) for shop in found}
    for sure in sorted({0.5, 0.65, 0.9, sections.SURE}):
        results = []
        for shop, (library, _) in found.items():
            with (
                patch.object(index, "WEIGHTS", weights[shop]),
                patch.object(sections, "SURE", sure),
            ):
                results += await answers.outcomes((library, *c) for c in answers.questions_of(shop))
        for name, marks in answers.graded(f"sure at {sure}", results):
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
                groups[name, inside].append((found.signs, right, share_of(inside, library)))
    cases = [
        ([signs], [right], share / len(group) * (REAL if name.endswith("_train") else 1))
        for (name, _), group in groups.items()
        for signs, right, share in group
    ]
    yield f"WEIGHTS = {FaqSigns(*fit(cases))}"


WORK = {"sections": section_weights, "faqs": faq_weights, "left-out": left_out}


async def show(lines):
    async for line in lines:
        print(line)


if __name__ == "__main__":
    asyncio.run(answers.run(__doc__, WORK, show))
