"""How an import ends: what it found, what it skipped, and five questions answered from it."""

import asyncio
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.commands.output import note, say
from bot.settings import Settings
from kb.errors import KnowledgeError
from kb.reading.placeholders import placeholders
from kb.site.addresses import HELPFUL
from kb.site.fetcher import BARRED
from kb.site.importer import Imported
from tools.text import counted

_QUESTIONS = 5
_MOST_UNFILLED = 5
_USUAL = (
    "What is your returns policy?",
    "How long does delivery take?",
    "How much is shipping?",
    "How can I contact you?",
    "When will I get my refund?",
    "How can I pay?",
)
_CHANGES = {
    "edited": "Kept as you wrote them",
    "deleted": "Left out because you deleted them (--restore brings them back)",
    "removed": "Removed, as they are gone from the site",
}


def show_import(done: Imported, folder: Path) -> None:
    products = [visit.page.product for visit in done.pages.values() if visit.page.product]
    others = counted(len(done.pages) - len(products), "other page")
    say(f"Found {counted(len(products), 'product page')} and {others}, now in {folder}")
    counts = Counter({change: len(paths) for change, paths in done.changes.items()})
    say("  " + ", ".join(f"{counts[c]:,} {c}" for c in ("new", "updated", "unchanged", "removed")))
    if unpriced := sum(not product.variants for product in products):
        say(f"  No certain price was found for {counted(unpriced, 'product')}.")
    for change, words in _CHANGES.items():
        if paths := done.changes.get(change):
            say(f"  {words}: {_few(paths)}")
    _show_unfilled(done)
    if done.skipped:
        say("Skipped:")
    for reason, addresses in sorted(done.skipped.items(), key=lambda item: -len(item[1])):
        say(f"  {len(addresses):>5,}  {reason}: {_few(addresses)}")
    if done.limit:
        say(f"The site has more than the limit of {done.limit}; the rest was not read.")
    if done.incomplete:
        say(f"The import is incomplete, so nothing was removed: {done.incomplete}.")
        say("If the site is as it should be, run `deskhand kb import` with --trust-site.")


def _show_unfilled(done: Imported) -> None:
    edited = set(done.changes.get("edited", ()))  # the owner's words have replaced the site's
    pages = ((path, visit.page) for path, visit in done.pages.items() if path not in edited)
    unfilled = [(path, found) for path, page in pages if (found := placeholders(page.body))]
    unfilled.sort(key=lambda each: not HELPFUL.search(each[0]))
    if unfilled:
        say("Unfilled template text, which customers may be quoted. Fill it in on the site:")
    for path, found in unfilled[:_MOST_UNFILLED]:
        say(f"  {path}: {_few(list(found))}")
    if more := unfilled[_MOST_UNFILLED:]:
        say(f"  and {counted(len(more), 'more page')}")


def show_barred(done: Imported, command: str) -> None:
    """Last, since a desk without its policies is of little use."""
    if barred := [each for each in done.skipped.get(BARRED, ()) if HELPFUL.search(each)]:
        say(f"\nNot read, because robots.txt bars them: {_few(barred)}")
        say(f"If the site is yours, run:\n  {command} --ignore-robots")


def _few(names: list[str]) -> str:
    return ", ".join(name[:60] for name in names[:3]) + ", ..." * (len(names) > 3)


def show_answers(settings: Settings, folder: str, done: Imported) -> None:
    try:
        asyncio.run(_answer(settings, folder, done))
    except KnowledgeError as error:
        note(f"The import is done, but no question could be tried: {error}")


async def _answer(settings: Settings, folder: str, done: Imported) -> None:
    """From a few of the pages, since indexing a large site takes longer than reading it."""
    from kb.embedding import Embedder
    from kb.knowledge import Knowledge

    pages = {path: visit.page for path, visit in done.pages.items()}
    products = [path for path, page in pages.items() if page.product]
    products.sort(key=lambda path: not getattr(pages[path].product, "variants", ()))
    others = [path for path, page in pages.items() if not page.product]
    others.sort(key=lambda path: (not HELPFUL.search(path), len(path)))
    chosen = [*others[:15], *products[:_QUESTIONS]]
    with TemporaryDirectory() as scratch:
        for path in chosen:
            (copy := Path(scratch, folder, path)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(settings.shop / "docs" / folder / path, copy)
        knowledge = Knowledge(
            Path(scratch),
            settings.state / "cache",
            await asyncio.to_thread(Embedder.load, progress=True),
            timezone=settings.timezone,
            currency=settings.currency,
            policy_path=settings.policy,
            documents=settings.documents,
        )
        await knowledge.refresh()
    library = knowledge.library
    quotes: set[str] = set()
    priced = (f"How much is the {pages[path].title}?" for path in products[:_QUESTIONS])
    asked = (q for path in chosen for q in _questions(pages[path].title, pages[path].body))
    for question in filter(None, chain(*zip_longest(_USUAL, priced, islice(asked, 20)))):
        found = await library.find(question)
        if found.answerable and found.quote not in quotes and len(quotes) < _QUESTIONS:
            quotes.add(found.quote)
            say(f"\nQ: {question}\nA: {found.quote}")
            for title, url in library.links(found.sources).values():
                say(f"   {title} ({url})")


def _questions(title: str, body: str) -> Iterator[str]:
    yield from re.findall(r"(?m)^#+ ([^*\[\n]{10,100}\?)$", f"# {title}\n{body}")
