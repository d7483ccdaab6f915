"""How fast the in-process search is on a generated shop, and whether indexing stalls replies.

python -m bench.search_speed [PASSAGES ...] [--products N]
"""

import argparse
import asyncio
import csv
import gc
import random
import resource
import statistics
import tempfile
import time
from pathlib import Path

from bench.answers import knowledge_of
from bot.commands.serve import COLLECT_WHILE_STARTING
from kb.embedding import Embedder

KINDS = "lamp desk chair kettle jacket backpack blanket speaker helmet tent skillet mirror".split()  # noqa: SIM905
PARTS = "handle lid strap frame cover base lining zip hinge cable seam rim pocket switch".split()  # noqa: SIM905
MATERIALS = "oak steel wool bamboo copper linen cork nylon glass walnut rubber felt".split()  # noqa: SIM905
PLACES = "kitchen garden office bathroom cabin boat balcony garage nursery studio".split()  # noqa: SIM905
SENTENCES = (
    "The {part} is made of {material} and lasts about {n} months in a {place}.",
    "Wipe the {material} {part} every {n} days to keep it looking new.",
    "In our tests the {part} survived {n} drops onto a {place} floor.",
    "A spare {material} {part} for the {place} arrives within {n} days.",
)
QUESTIONS = (
    "What is the {part} of the {name} made of?",
    "how much is the {name}",
    "how do I clean the {material} {part}?",
    "Would a {kind} with a {material} {part} survive in my {place}?",
    "which {kind} do you have under ${n} for the {place}?",
    "is the {part} waterprof?",
)
BROAD_QUESTIONS = (
    "what do you sell?",
    "what is your cheapest product?",
    "anything under ${n}?",
    "how much is the {kind}?",
    "which is cheaper, the {kind} or the {material} one for the {place}?",
    "I need a {kind} in {material}. Which is best? How much is the tent? Is the mirror heavy?",
)
PER_PRODUCT = 20


def filled(template, chance, name=""):
    return template.format(
        name=name,
        kind=chance.choice(KINDS),
        part=chance.choice(PARTS),
        material=chance.choice(MATERIALS),
        place=chance.choice(PLACES),
        n=chance.randrange(2, 400),
    )


def made_up(chance, syllables):
    return "".join(chance.choice("bdfklmnprstv") + chance.choice("aeiou") for _ in range(syllables))


def write_product(docs, chance):
    brand = made_up(chance, 4)
    name = f"{brand} {chance.choice(KINDS)}".title()
    passages = [filled(chance.choice(SENTENCES), chance) for _ in range(PER_PRODUCT - 1)]
    body = "\n\n".join([f"# {name}", f"Price: ${chance.randrange(5, 400)}", *passages])
    (docs / f"{brand}.md").write_text(body)
    return name


async def timed(awaitable, clock=time.perf_counter):
    start = clock()
    await awaitable
    return clock() - start


def percentile(seconds, share):
    return f"{statistics.quantiles(seconds, n=100)[share - 1] * 1000:.1f} ms"


async def measure(passages, folder, embedder):
    chance = random.Random(passages)
    docs = folder / f"docs-{passages}"
    docs.mkdir()
    names = [write_product(docs, chance) for _ in range(passages // PER_PRODUCT)]

    def ask():
        question = filled(chance.choice(QUESTIONS), chance, chance.choice(names))
        return knowledge.library.find(question, chance.sample(names, chance.randrange(2)))

    knowledge = knowledge_of(docs, folder / "cache", embedder)
    first = await timed(knowledge.refresh())
    knowledge = knowledge_of(docs, folder / "cache", embedder)
    restart = await timed(knowledge.refresh())
    searches = [await timed(ask()) for _ in range(500)]
    busy = [await timed(ask(), time.process_time) for _ in range(500)]
    write_product(docs, chance)
    change = await timed(knowledge.refresh())
    for _ in range(50):
        write_product(docs, chance)
    indexing, meanwhile = asyncio.create_task(knowledge.refresh()), []
    while not indexing.done():
        # The pause counts too, since a stalled loop would lengthen it.
        meanwhile.append(await timed(asyncio.sleep(0.01)) - 0.01 + await timed(ask()))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(
        f"| {passages:,} | {percentile(searches, 50)} | {percentile(searches, 95)} "
        f"| {percentile(busy, 95)} | {percentile(meanwhile, 95)} | {change:.2f} s "
        f"| {restart:.1f} s | {first:.0f} s | {memory} MB |"
    )


async def measure_catalogue(products, folder, embedder):
    """One export, whose names share their kinds, materials and places."""
    chance, docs = random.Random(products), folder / "catalogue"
    docs.mkdir()
    brands = [made_up(chance, 3) for _ in range(products // 7 + 1)]
    names = [
        filled("{name} {material} {place} {kind}", chance, chance.choice(brands)).title()
        for _ in range(products)
    ]
    about = "The {part} is made of {material}."
    rows = ([name, filled(about, chance), chance.randrange(5, 400)] for name in names)
    with (docs / "products.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("Name", "Description", "Price"), *rows])
    knowledge = knowledge_of(docs, folder / "cache", embedder)
    await knowledge.refresh()
    knowledge.library.warm_up()
    gc.freeze()  # both as `serve` does
    asked = (filled(q, chance, chance.choice(names)) for q in (*QUESTIONS, *BROAD_QUESTIONS) * 10)
    busy = [await timed(knowledge.library.find(q), time.process_time) for q in asked]
    print(
        f"{products:,} products, CPU time of {len(busy)} searches: median {percentile(busy, 50)}, "
        f"p95 {percentile(busy, 95)}, slowest {max(busy) * 1000:.0f} ms"
    )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=int, nargs="*", default=[5_000, 50_000])
    parser.add_argument("--products", type=int, help="time an export of this size instead")
    arguments = parser.parse_args()
    gc.set_threshold(*COLLECT_WHILE_STARTING)
    embedder = Embedder.load(progress=True)
    if arguments.products:
        with tempfile.TemporaryDirectory() as folder:
            await measure_catalogue(arguments.products, Path(folder), embedder)
        return
    print(
        "| Passages | Search, median | p95 | p95 of CPU time | p95 while indexing | One new file "
        "| Restart | First index | Peak memory |\n" + "|---" * 9 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for passages in arguments.passages:
            await measure(passages, Path(folder), embedder)


if __name__ == "__main__":
    asyncio.run(main())
