"""Shops with taught FAQs, each as a name, its taught rows and the rows to ask.

Those in faq_shops/ are model-written and model-labelled. The others are cut from public training
rows. Where FAQs are left out of a shop, their messages are near misses that must get no answer.
"""

import random
from collections import defaultdict
from pathlib import Path

from bench.answers import NO_ANSWER, grouped, rows

HELD_OUT = ("camping", "cookware", "groceries", "jewellery", "skincare", "toys")
FOLDS = 4
AROUND = (
    "hi {}",
    "Hello sir, {} kindly reply",
    "ok {}",
    "{} pls",
    "good evening. {} thanks in advance",
    "I am Neha from Leeds. {}",
    "{} 482913",
    "one more doubt {}",
)


def shops(data, more=()):
    for path in sorted(Path(__file__).with_name("faq_shops").glob("*.txt")):
        taught, asked = written(path)
        yield path.stem, taught, asked
        yield path.stem, *without(list(grouped(taught, "label"))[::FOLDS], taught, asked)
        if path.stem not in HELD_OUT:
            yield from small_shops(taught, asked, random.Random(path.stem))
    for path in sorted(data.glob("faq/*_train.csv")):
        yield from reworded_shops(path.stem, rows(path))
    for path in sorted(data.glob("intents/*.csv")):
        table = [{"sentence": row["utterance"], "label": row["intent"]} for row in rows(path)]
        yield from reworded_shops(path.stem, table)
    for path in more:
        yield from sampled_shops(path.stem, rows(path))


def written(path):
    parts = defaultdict(list)
    for line in filter(None, path.read_text().splitlines()):
        if line.startswith("# "):
            label = NO_ANSWER if line == "# -" else line[2:]
        else:
            part, texts = line.split(": ", 1)
            parts[part] += ({"sentence": text, "label": label} for text in texts.split(" | "))
    return parts["taught"], parts["asked"]


def without(labels, taught, asked):
    asked = [{**row, "label": NO_ANSWER} if row["label"] in labels else row for row in asked]
    return [row for row in taught if row["label"] not in labels], asked


def small_shops(taught, asked, chance):
    """As a shop starts: a few FAQs with up to six phrasings each."""
    faqs = grouped(taught, "label")
    for count in (1, 2, 5):
        kept = chance.sample(sorted(faqs), count)
        few = [row for label in kept for row in some(faqs[label], chance.randint(1, 6), chance)]
        yield f"{count} of the FAQs", *without(faqs.keys() - kept, few, asked)


def reworded_shops(name, table):
    """Of each label, the rows least like a random one are asked, so that the wording shifts."""
    labels = grouped(table, "label")
    for fold in range(FOLDS):
        chance = random.Random(fold)
        taught, asked = [], []
        for own in labels.values():
            seed = set(chance.choice(own)["sentence"].lower().split())
            own = sorted(own, key=lambda row: -len(seed & set(row["sentence"].lower().split())))
            kept = chance.randint(max(3, len(own) // 4), 2 * len(own) // 3)
            taught += own[:kept]
            asked += ({**row, "sentence": roughened(row["sentence"], chance)} for row in own[kept:])
        yield name, *without(list(labels)[fold::FOLDS], taught, asked)


def sampled_shops(name, table):
    """Twenty labels of a large set, taught from their shorter rows."""
    labels = grouped(table, "label")
    for fold in range(FOLDS):
        chance = random.Random(fold)
        taught, asked = [], []
        for own in labels.values():
            own = some(own, len(own), chance)
            asked += own[:8]
            short = sorted(own[8:], key=lambda row: len(row["sentence"]))[: len(own) // 2]
            taught += some(short, chance.randint(6, 22), chance)
        yield name, *without(labels.keys() - chance.sample(sorted(labels), 20), taught, asked)


def some(table, count, chance):
    return chance.sample(table, min(count, len(table)))


def roughened(text, chance):
    if chance.random() < 0.25 and len(text) > 4:
        at = chance.randrange(1, len(text))
        text = text[:at] + text[at + 1 :]
    return chance.choice(AROUND).format(text.strip()) if chance.random() < 0.3 else text
