"""Puts shops' questions to the whole conversation graph, without a chat model.

python -m bench.shop_questions [FOLDER | --messages DATA_DIR] [--misses]

FOLDER holds shops laid out like those in bench/shops, which is the default. A shop may have a
deskhand.toml. Its guidance.md is left out, since it hands over what the documents answer. Each
shop is given an order, so that a question can be mistaken for a request.
"""

import argparse
import asyncio
import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from bench import answers
from bench.play.desk import SEALED
from bot.commands.rehearsal import open_rehearsal
from bot.settings import load_settings
from tests.redis_servers import redis_server

MISSES = {("offered", True), ("nothing", True)}
ORDER = {
    "number": "ZX-90417",
    "email": "jordan@example.com",
    "placed_at": "2026-01-05",
    "status": "shipped",
    "items": [{"name": "Parcel", "quantity": 1, "price": "10.00"}],
}


@asynccontextmanager
async def rehearsal_of(shop, redis_url):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "shop")
        shutil.copytree(shop, folder, ignore=shutil.ignore_patterns("guidance.md"))
        if not (folder / "docs").exists():
            shutil.copytree(answers.SAMPLE, folder / "docs")
        (folder / "orders").mkdir(exist_ok=True)
        (folder / "orders" / "bench.json").write_text(json.dumps([ORDER]))
        own = {"model": "", "state_dir": scratch, "redis_url": redis_url}
        async with open_rehearsal(load_settings(folder, **SEALED, **own)) as rehearsal:
            yield rehearsal


async def outcome(rehearsal, turns, facts):
    """As `answers.outcome`, and the reply. Each button is pressed in a conversation of its own."""

    async def ask():
        thread = rehearsal.thread()
        return thread, [await rehearsal.say(thread, text) for text in turns][-1]

    _, reply = await ask()
    if reply["sources"]:
        return answers.verdict(reply["text"], facts), reply
    for button in reply["buttons"]:
        if button["action"] in ("section", "choose") and facts != ["-"]:
            thread, _ = await ask()
            if answers.has_one((await rehearsal.click(thread, button))["text"], facts):
                return "offered", reply
    return "nothing", reply


async def measure(groups, show_misses):
    """Each group is a name, and shops with their questions."""
    for name, shops in groups:
        results = []
        for shop, questions in shops:
            with redis_server() as server:
                async with rehearsal_of(shop, server.url) as rehearsal:
                    for turns, facts in questions:
                        result, reply = await outcome(rehearsal, turns, facts)
                        results.append((result, "-" not in facts))
                        if show_misses and (result == "wrong" or results[-1] in MISSES):
                            said = " ".join(reply["text"].split())
                            print(f"{result}, as {reply['intent']}: {turns[-1]} => {facts}")
                            print(f"    {said}")
        for result in answers.graded(name, results):
            yield result


def groups_of(arguments):
    if not arguments.messages:
        shops = sorted(path.parent for path in arguments.folder.glob("*/questions.txt"))
        return [(arguments.folder.name, [(shop, answers.questions_of(shop)) for shop in shops])]
    halves = defaultdict(list)
    for turns, facts in answers.messages_of(arguments.messages):
        halves["fitted to" if answers.is_fitted(turns[0]) else "held back"].append((turns, facts))
    sample = answers.SHOPS / "sample"
    return [(f"messages, {half}", [(sample, cases)]) for half, cases in sorted(halves.items())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=answers.SHOPS)
    parser.add_argument("--messages", type=Path, metavar="DATA_DIR", help="ask ABCD's instead")
    parser.add_argument("--misses", action="store_true", help="print each one with its reply")
    arguments = parser.parse_args()
    if not any(arguments.folder.glob("*/questions.txt")):
        parser.error(f"no folder in {arguments.folder} has a questions.txt")
    asyncio.run(answers.show_table(measure(groups_of(arguments), arguments.misses)))
