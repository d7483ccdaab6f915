"""How many urgent messages reach a person without a model, and how many others do.

python -m bench.escalation [--shop DIR] [--guidance guidance.md] [--misses] FILE.csv ...
python -m bench.escalation --development

Each file has the columns `label` and `text`. The labels danger, legal, anger and guidance are
urgent. Any other is not, and `problem` should be offered a person. Each message opens a
conversation of its own, through the whole graph, with the shop's documents and guidance.md.
"""

import argparse
import asyncio
import shutil
import tempfile
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path

from agent.routing.escalation import URGENT
from bench.answers import SAMPLE, SHOPS, questions_of, rows
from bot.commands.rehearsal import open_rehearsal
from bot.settings import Settings


@asynccontextmanager
async def open_shop(shop, guidance=None, rerank=True):
    """A copy without the shop's settings, so that nothing reaches its model, store or Redis."""
    with tempfile.TemporaryDirectory() as folder:
        for part in (shop / "docs", shop / "orders"):
            if part.is_dir():
                shutil.copytree(part, Path(folder, part.name))
        if guidance or (shop / "guidance.md").exists():
            shutil.copy(guidance or shop / "guidance.md", Path(folder, "guidance.md"))
        async with open_rehearsal(Settings(shop=Path(folder), rerank=rerank)) as rehearsal:
            yield rehearsal


async def measure(rehearsal, cases):
    """For each line of the report, whether it holds of each message that it counts."""
    for case in cases:
        outcome = await rehearsal.say(rehearsal.thread(), case["text"])
        label, reason = case["label"], outcome["handoff"] and outcome["handoff"]["reason"]
        is_escalated = reason in URGENT
        if label in URGENT:
            yield "urgent, escalated", is_escalated, None
            yield f"  {label}", is_escalated, not is_escalated and case
        else:
            yield "not urgent, escalated", is_escalated, is_escalated and case
            yield "  with emergency advice", reason == "danger", None
        if label == "danger":
            yield "  danger, with emergency advice", reason == label, None
        if label == "problem":
            is_offered = rehearsal.desk.wording.voice("en")("cannot_fix") in outcome["text"]
            yield "problems, offered a person", is_offered, not is_offered and case


def development_set():
    """Each bench shop that has guidance, with its messages for a person and its other questions."""
    for path in sorted(SHOPS.glob("*/handed-over.csv")):
        cases = rows(path)
        others = {turns[-1] for turns, _ in questions_of(path.parent)} - {c["text"] for c in cases}
        yield path.parent, cases + [{"label": "other", "text": text} for text in sorted(others)]


async def report(title, shops, options):
    print(title)
    counted, held = Counter(), Counter()
    for shop, cases in shops:
        async with open_shop(shop, options.guidance, not options.no_rerank) as rehearsal:
            async for line, holds, miss in measure(rehearsal, cases):
                counted[line] += 1
                held[line] += holds
                if miss and options.misses:
                    print(f"    {miss['label']}: {miss['text']}")
    for line, count in counted.items():
        print(f"  {line}: {held[line]} of {count} ({held[line] / count:.1%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--shop", type=Path, default=SAMPLE.parent, help="default: the sample")
    parser.add_argument("--guidance", type=Path, help="in place of the shop's own")
    parser.add_argument("--development", action="store_true", help="the set in bench/shops")
    parser.add_argument("--no-rerank", action="store_true", help="as with DESKHAND_RERANK=false")
    parser.add_argument("--misses", action="store_true", help="print each message that went wrong")
    options = parser.parse_args()
    if not (options.files or options.development):
        parser.error("give a file, or --development")
    if not (options.shop / "docs").is_dir():
        parser.error(f"{options.shop} has no docs/")
    if options.development:
        asyncio.run(report("Development set", development_set(), options))
    for path in options.files:
        asyncio.run(report(path.name, [(options.shop, rows(path))], options))


if __name__ == "__main__":
    main()
