"""`deskhand kb list` and `deskhand kb check`."""

import asyncio
from datetime import date

from bot.commands.output import note, print_table, say
from bot.parts import open_knowledge, open_store
from bot.settings import Settings
from kb.library import Library
from kb.reading.documents import Document
from tools.text import counted


def show(settings: Settings) -> int:
    library = asyncio.run(_library(settings))
    rows = (
        (
            each.path,
            each.kind or "",
            _validity(each, library.today),
            "Slack" if each.added else "docs/",
            each.title,
        )
        for each in library.documents
    )
    print_table(("Document", "Kind", "Valid", "From", "Title"), rows)
    if not library.documents:
        note(f"No documents yet. Put them in {settings.shop / 'docs'}.")
    note_unreadable(library)
    return int(bool(library.problems))


def check(settings: Settings) -> int:
    library = asyncio.run(_library(settings))
    findings = library.check()
    for finding in findings:
        say(f"{finding.path}: {finding.message}")
    note(f"{counted(len(findings), 'finding')} in {counted(len(library.documents), 'document')}.")
    return int(bool(findings))


def note_unreadable(library: Library) -> None:
    for problem in library.problems:
        note(f"Left out docs/{problem.path}: {problem.cause}")


async def _library(settings: Settings) -> Library:
    async with open_store(settings) as store:
        in_process = settings.model_copy(update={"knowledge_base_id": ""})
        *_, knowledge = await open_knowledge(in_process, store)
        return knowledge.library


def _validity(document: Document, today: date) -> str:
    start, end = document.valid_from, document.valid_until
    if end and end < today:
        return f"expired {end}"
    if start and start > today:
        return f"not before {start}"
    return f"until {end}" if end else "yes"
