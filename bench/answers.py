"""How often the knowledge base is right without a model, on public data.

python -m bench.answers DATA_DIR [faq] [product-questions] [catalogue]
"""

import argparse
import asyncio
import csv
import random
import re
import shutil
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path
from zoneinfo import ZoneInfo

import yaml

from kb.embedding import Embedder
from kb.knowledge import Knowledge

NO_ANSWER = "NO_NODES_DETECTED"


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grouped(table, column):
    groups = defaultdict(list)
    for row in table:
        groups[row[column]].append(row)
    return groups


def knowledge_of(docs, cache, embedder):
    return Knowledge(
        docs,
        cache,
        embedder,
        timezone=ZoneInfo("UTC"),
        currency="USD",
        policy_path="returns-policy.md",
        documents={},
    )


async def library_of(files, cache, embedder):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            if isinstance(content, Path):
                shutil.copy(content, Path(folder, name))
            else:
                Path(folder, name).write_text(content)
        knowledge = knowledge_of(Path(folder), cache, embedder)
        await knowledge.refresh()
        return knowledge.library


def file_of(label):
    return re.sub(r"\W+", "_", label) + ".md"


def faq_files(train):
    """One document for each label. The data has no answers, so each gets a placeholder."""
    files = {}
    for label, examples in grouped(train, "label").items():
        front = yaml.safe_dump({"also_asked": [row["sentence"] for row in examples]})
        title = label.replace("_", " ").capitalize() if label.isupper() or "_" in label else label
        files[file_of(label)] = f"---\n{front}---\n# {title}\n\nThis is the answer.\n"
    return files


async def faq(data, load):
    for train in sorted(data.glob("faq/*_train.csv")):
        library = await load(faq_files(rows(train)))
        right = defaultdict(list)
        for row in rows(train.with_name(train.name.replace("_train", "_test"))):
            found = await library.find(row["sentence"])
            source = found.sources[0] if found.answerable else file_of(NO_ANSWER)
            part = "no answer is right" if row["label"] == NO_ANSWER else "an FAQ answers"
            for name in ("all test rows", part):
                right[name].append(source == file_of(row["label"]))
        for name, marks in right.items():
            yield f"faq/{train.stem.removesuffix('_train')}: {name}", marks


def product_files(questions):
    return {
        f"{asin}.md": f"# {own[0]['title']}\n\n"
        + "\n\n".join(dict.fromkeys(row["candidate"] for row in own))
        for asin, own in grouped(questions, "ASIN").items()
    }


def half_of(asin):
    return "development half" if zlib.crc32(asin.encode()) % 2 else "held-back half"


def first_quoted(quote, candidates):
    """The passage whose text the reply reaches first, after any mention of the product."""
    quote = letters(quote).removeprefix(letters(candidates[0]["title"]))
    places = [
        (quote.find(text[:80]), -len(text), at)
        if text[:80] in quote
        else (0 if len(quote) > 20 and quote[:80] in text else -1, 0, at)
        for at, row in enumerate(candidates)
        if (text := letters(row["candidate"]))
    ]
    found = [place for place in places if place[0] >= 0]
    return candidates[min(found)[2]] if found else None


def letters(text):
    return re.sub(r"[\W_]", "", text.casefold())


async def product_questions(data, load):
    questions = [row for path in data.glob("product-questions/*.csv") for row in rows(path)]
    library = await load(product_files(questions))
    right = defaultdict(list)
    for candidates in grouped(questions, "qid").values():
        first = candidates[0]
        named = await library.find(f"Tell me about the {first['title']}")
        found = await library.find(first["question"], named.focus)
        if any(row["label"] == "2" for row in candidates):
            quoted = first_quoted(found.quote, candidates)
            for name in ("all", half_of(first["ASIN"])):
                right[f"first quote answers it, {name}"].append(
                    bool(quoted) and quoted["label"] == "2"
                )
            if found.answerable:
                right["the same, of those answered"].append(bool(quoted) and quoted["label"] == "2")
        else:
            right["declined where no passage answers"].append(not found.answerable)
    for name, marks in sorted(right.items()):
        yield f"product-questions: {name}", marks


async def catalogue(data, load):
    chance = random.Random(0)
    for export in sorted(data.glob("catalogue/*.csv")):
        library = await load({export.name: export})
        marks = []
        for variants in grouped(rows(export), "Handle").values():
            if variants[0]["Published"].lower() != "true":
                continue
            title = variants[0]["Title"]
            price = min(float(row["Variant Price"]) for row in variants if row["Variant Price"])
            at = chance.choice([at for at, letter in enumerate(title) if letter.isalpha()])
            found = await library.find(f"how much is {title[:at]}{title[at + 1 :]}")
            marks.append(f"${price:,.2f}" in found.quote and letters(title) in letters(found.quote))
        yield f"catalogue/{export.stem}: price with a letter dropped", marks


WORK = {"faq": faq, "product-questions": product_questions, "catalogue": catalogue}


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(WORK)}; default: all")
    parser.add_argument("--cache", type=Path, help="keep the vectors here between runs")
    arguments = parser.parse_args()
    embedder = Embedder.load(progress=True)
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        print("| Work | Right | Rows |\n|---|---|---|")
        for work in arguments.work or WORK:
            results = WORK[work](arguments.data, lambda files: library_of(files, cache, embedder))
            async for name, marks in results:
                print(f"| {name} | {sum(marks) / len(marks):.1%} | {len(marks)} |")


if __name__ == "__main__":
    asyncio.run(main())
