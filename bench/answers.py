"""How often the knowledge base is right without a model, on public data.

python -m bench.answers DATA_DIR [shops] [messages] [faq] [product-questions] [catalogue]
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
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import yaml

from kb.embedding import Embedder
from kb.knowledge import Knowledge
from kb.reranker.runner import Reranker

NO_ANSWER = "NO_NODES_DETECTED"
SHOPS = Path(__file__).with_name("shops")
SAMPLE = Path(__file__).parents[1] / "bot" / "sample" / "shop" / "docs"

# What the sample shop says to each label of the messages; "-" allows silence. Any other label must
# get no quote. Those of ORDERS start a return or an order's lookup, and never reach the search.
ANSWERS = {
    "query_return_policy": "30 days",
    "do_i_qualify_for_free_shipping": "over $50 | Canada",
    "manage_shipping_details": "- | change its address",
    "shipping_cost_issue": "$5.95",
    "upgrade_shipping_to_overnight": "- | Express",
}
ORDERS = {"changed_mind", "general", "order_status", "stained_or_damaged"}
ORDERS |= {"wrong_color", "wrong_size"}


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grouped(table, column):
    groups = defaultdict(list)
    for row in table:
        groups[row[column]].append(row)
    return groups


def knowledge_of(docs, cache, embedder, reranker=None):
    return Knowledge(
        docs,
        cache,
        embedder,
        timezone=ZoneInfo("UTC"),
        currency="USD",
        policy_path="returns-policy.md",
        documents={},
        reranker=reranker,
    )


async def library_at(docs, cache, embedder, reranker=None):
    knowledge = knowledge_of(docs, cache, embedder, reranker)
    await knowledge.refresh()
    return knowledge.library


async def library_of(files, cache, embedder, reranker=None):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            if isinstance(content, Path):
                (shutil.copytree if content.is_dir() else shutil.copy)(content, Path(folder, name))
            else:
                Path(folder, name).write_text(content)
        return await library_at(Path(folder), cache, embedder, reranker)


def questions_of(shop, name="questions.txt"):
    """Lines of `EARLIER >> QUESTION => FACT | FACT`. Any one fact is right; "-" is silence."""
    for line in (shop / name).read_text().splitlines():
        asked, facts = line.split(" => ")
        yield asked.split(" >> "), facts.split(" | ")


def files_of(shop):
    docs = shop / "docs" if (shop / "docs").exists() else SAMPLE
    return {path.name: path for path in docs.iterdir()}


def has_one(text, facts):
    return any(fact != "-" and fact.casefold() in text.casefold() for fact in facts)


def verdict(reply, facts):
    """Each section that is quoted has a line. "padded": a right one, and one without the fact."""
    quote = next((part for part in reply.split("\n\n") if has_one(part, facts)), None)
    if quote is None:
        return "wrong"
    return "answered" if all(has_one(line, facts) for line in quote.splitlines()) else "padded"


async def outcome(library, turns, facts):
    """What the last question gets: a `verdict`, "offered" or "nothing"."""
    focus, earlier = (), ""
    for question in turns:
        found = await library.find(question, focus, earlier)
        focus, before, earlier = found.focus, earlier, found.restated or question

    if found.answerable:
        return verdict(found.quote, facts)
    buttons = [library.section(offer.id) for offer in found.offers]
    buttons += [await library.find(question, [name], before) for name in found.choices]
    return "offered" if any(has_one(each.quote, facts) for each in buttons) else "nothing"


async def outcomes(cases):
    """Of cases of a library, the customer's turns and the right facts."""
    return [(await outcome(*case), "-" not in case[2]) for case in cases]


def graded(name, results):
    answerable = [result for result, has_answer in results if has_answer]
    right = "answered", "padded"
    yield f"{name}: answered", [result in right for result in answerable]
    yield f"{name}: answered or offered", [r in (*right, "offered") for r in answerable]
    yield f"{name}: a wrong quote, of all", [result == "wrong" for result, _ in results]
    yield f"{name}: a section without the fact beside it", [r == "padded" for r in answerable]


async def shops(data, load):
    """The shops in bench/shops, and any laid out like them in DATA_DIR/shops."""
    groups = defaultdict(list)
    for shop in sorted([*SHOPS.iterdir(), *data.glob("shops/*")]):
        library = await load(files_of(shop))
        name = "shops, fitted to" if shop.parent == SHOPS else "shops, unseen"
        groups[name] += [(library, *case) for case in questions_of(shop)]
    for name, cases in groups.items():
        for result in graded(name, await outcomes(cases)):
            yield result


def is_fitted(message):
    return zlib.crc32(message[::-1].encode()) % 2


def messages_of(data):
    for row in (row for path in data.glob("messages/*.csv") for row in rows(path)):
        if row["label"] not in ORDERS:
            yield [row["text"]], ANSWERS.get(row["label"], "-").split(" | ")


async def messages(data, load):
    library, groups = await load(files_of(SHOPS / "sample")), defaultdict(list)
    for turns, facts in messages_of(data):
        name = "messages, fitted to" if is_fitted(turns[0]) else "messages, held back"
        groups[name].append((library, turns, facts))
    for name, cases in groups.items():
        for result in graded(name, await outcomes(cases)):
            yield result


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


def half_of(key):
    return "development half" if zlib.crc32(key.encode()) % 2 else "held-back half"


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


WORK = {
    "shops": shops,
    "messages": messages,
    "faq": faq,
    "product-questions": product_questions,
    "catalogue": catalogue,
}


async def run(description, works, show):
    """The command line. `show` gets each chosen work's result."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", nargs="*", help=f"any of {', '.join(works)}; default: all")
    parser.add_argument("--cache", type=Path, help="keep the vectors here between runs")
    parser.add_argument("--no-rerank", action="store_true", help="as with DESKHAND_RERANK=false")
    arguments = parser.parse_args()
    reranker = None if arguments.no_rerank else Reranker(patient=True)
    embedder = Embedder.load(progress=True)
    with tempfile.TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        load = partial(library_of, cache=cache, embedder=embedder, reranker=reranker)
        for work in arguments.work or works:
            await show(works[work](arguments.data, load))


async def show_table(results):
    print("\n| Work | Share | Rows |\n|---|---|---|")
    async for name, marks in results:
        print(f"| {name} | {sum(marks) / len(marks):.1%} | {len(marks)} |")


if __name__ == "__main__":
    asyncio.run(run(__doc__, WORK, show_table))
