"""How well taught FAQs carry over from tidy phrasings to other messages. No test file is read.

python -m bench.faq DATA_DIR

The shops in faq_shops/ are model-written; the others are cut from public training rows. Each is
built four times, with another quarter of its FAQs left out, whose messages must get no answer.
"""

import argparse
import asyncio
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from bench.answers import NO_ANSWER, faq_files, grouped, library_of, rows
from kb.embedding import Embedder

OUT_OF_SCOPE = 0.45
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


def written_shops():
    for path in sorted(Path(__file__).with_name("faq_shops").glob("*.txt")):
        parts = defaultdict(list)
        for line in path.read_text().splitlines():
            if line.startswith("# "):
                label = NO_ANSWER if line == "# -" else line[2:].replace(" ", "_")
            else:
                part, texts = line.split(": ", 1)
                parts[part] += ({"sentence": text, "label": label} for text in texts.split(" | "))
        labels = list(grouped(parts["taught"], "label"))
        for fold in range(FOLDS):
            yield path.stem, *without(labels[fold::FOLDS], parts["taught"], parts["asked"])


def without(labels, taught, asked):
    """The shop with these FAQs unwritten, which makes their messages near misses."""
    asked = [{**row, "label": NO_ANSWER} if row["label"] in labels else {**row} for row in asked]
    return [row for row in taught if row["label"] not in labels], asked


def roughened(text, chance):
    if chance.random() < 0.25 and len(text) > 4:
        at = chance.randrange(1, len(text))
        text = text[:at] + text[at + 1 :]
    return chance.choice(AROUND).format(text.strip()) if chance.random() < 0.3 else text


def cut_shops(name, table):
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


def shops(data):
    yield from written_shops()
    for path in sorted(data.glob("faq/*_train.csv")):
        yield from cut_shops(path.stem, rows(path))
    for path in sorted(data.glob("intents/*.csv")):
        table = [{"sentence": row["utterance"], "label": row["intent"]} for row in rows(path)]
        yield from cut_shops(path.stem, table)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="keep the vectors here between runs")
    arguments = parser.parse_args()
    embedder = Embedder.load(progress=True)
    answered, declined = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for name, taught, asked in shops(arguments.data):
            library = await library_of(
                faq_files(taught), arguments.cache or Path(scratch), embedder
            )
            for row in asked:
                found = await library.find(row["sentence"])
                label = found.sources[0].removesuffix(".md") if found.answerable else NO_ANSWER
                marks = declined if row["label"] == NO_ANSWER else answered
                marks[name].append(label == row["label"])
    print(f"| Shop | Right, with {OUT_OF_SCOPE:.0%} out of scope | Answerable | No answer | Rows |")
    print("|---|---|---|---|---|")
    for name in answered:
        inside, outside = mean(answered[name]), mean(declined[name])
        right = (1 - OUT_OF_SCOPE) * inside + OUT_OF_SCOPE * outside
        count = len(answered[name]) + len(declined[name])
        print(f"| {name} | {right:.1%} | {inside:.1%} | {outside:.1%} | {count} |")


if __name__ == "__main__":
    asyncio.run(main())
