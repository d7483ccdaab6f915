"""`deskhand search`: what the knowledge base finds, with no model and no conversation."""

import asyncio
import textwrap

from bot.commands.documents import note_unreadable
from bot.commands.lines import Freshness, InputLine, answer_json_lines, typed_lines
from bot.commands.output import say
from bot.parts import open_knowledge, open_store
from bot.settings import Settings
from kb.findings import Findings
from tools.text import mask_cards


def run(settings: Settings, words: list[str] | None, *, jsonl: bool) -> int:
    return asyncio.run(_search(settings, words, jsonl))


async def _search(settings: Settings, words: list[str] | None, jsonl: bool) -> int:
    async with open_store(settings) as store:
        *_, knowledge = await open_knowledge(settings, store)
        note_unreadable(knowledge.library)
        files = Freshness(knowledge.refresh)

        async def find(text: str) -> Findings:
            await files.keep()
            return await knowledge.library.find(mask_cards(text.encode(errors="replace").decode()))

        async def answer(request: InputLine) -> dict[str, object]:
            findings = await find(request.text)
            results = [
                {"source": found.source, "text": found.text, "score": round(float(found.score), 4)}
                for found in findings.passages
            ]
            return {"answerable": findings.answerable, "results": results}

        if jsonl:
            return await answer_json_lines(answer)
        for text in [" ".join(words)] if words else typed_lines():
            _show(await find(text))
        return 0


def _show(findings: Findings) -> None:
    if findings.choices:
        say(f"Several products fit: {', '.join(findings.choices)}.")
    elif findings.answerable:
        say(f"Answer: {findings.quote}")
    else:
        say("The documents do not answer this.")
        for offer in findings.offers:
            say(f"Offered: {offer.title}")
    for passage in findings.passages:
        say(f"\n{passage.score:.2f}  {passage.source}  ({passage.title})")
        say(textwrap.indent(passage.text, " " * 6))
    print(flush=True)
