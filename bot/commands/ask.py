"""`deskhand ask`: a conversation in the terminal, or many as JSON lines."""

import asyncio
import sys
from collections.abc import Iterable

from agent.state import Button, Outcome
from bot.commands.lines import Freshness, InputLine, answer_json_lines, typed_lines
from bot.commands.output import note, say
from bot.commands.rehearsal import NoDisplay, Rehearsal, open_rehearsal
from bot.settings import Settings
from tools.text import printable

_ERASE_LINE = "\r\x1b[K"


def run(settings: Settings, words: list[str] | None, thread: str, *, jsonl: bool) -> int:
    async def rehearse() -> int:
        async with open_rehearsal(settings) as rehearsal:
            session = _TerminalSession(rehearsal, thread)
            if jsonl:
                return await answer_json_lines(session.answer)
            await session.talk([" ".join(words)] if words else typed_lines(), picking=not words)
            return 0

    return asyncio.run(rehearse())


class _Terminal(NoDisplay):
    """Shows the status on one line, which the answer then replaces."""

    def __init__(self) -> None:
        self._streamed = ""

    def status(self, text: str) -> None:
        if sys.stdout.isatty() and not self._streamed:
            print(f"{_ERASE_LINE}{printable(text)}…", end="", flush=True)

    async def stream(self, text: str) -> None:
        if sys.stdout.isatty():
            self._write(text)

    def finish(self, text: str) -> None:
        if text.startswith(self._streamed):
            self._write(text.removeprefix(self._streamed) + "\n")
        else:  # the model broke off, and a quotation took its place
            self._write(f"\n\n{text}\n")

    def _write(self, text: str) -> None:
        erase = _ERASE_LINE if sys.stdout.isatty() and not self._streamed else ""
        print(erase + printable(text.replace("**", "")), end="", flush=True)
        self._streamed += text


class _TerminalSession:
    def __init__(self, rehearsal: Rehearsal, thread: str) -> None:
        desk = rehearsal.desk
        self._rehearsal, self._thread = rehearsal, thread
        self._files = Freshness(desk.knowledge.refresh, desk.commerce.files.refresh)
        self._warned = False

    async def answer(self, request: InputLine) -> dict[str, object]:
        await self._files.keep()
        thread = self._rehearsal.thread(request.thread or self._thread)
        outcome = await self._rehearsal.say(thread, request.text)
        self._warn(outcome)
        return {
            "intent": outcome["intent"],
            "answer": outcome["text"],
            "answered": outcome["answered"],
            "sources": outcome["sources"],
            "suggestions": outcome["suggestions"],
        }

    async def talk(self, lines: Iterable[str], *, picking: bool) -> None:
        thread = self._rehearsal.thread(self._thread)
        buttons: dict[str, Button] = {}
        for line in lines:
            await self._files.keep()
            terminal = _Terminal()
            if line in buttons:
                outcome = await self._rehearsal.click(thread, buttons[line], terminal)
            else:
                outcome = await self._rehearsal.say(thread, line, terminal)
            terminal.finish(outcome["text"])
            if outcome["sources"]:
                voice = self._rehearsal.desk.wording.voice(outcome["language"])
                links = self._rehearsal.desk.knowledge.library.links(outcome["sources"])
                named = {path: f"{title} ({url})" for path, (title, url) in links.items()}
                say(voice("source", sources=", ".join(named.get(s, s) for s in outcome["sources"])))
            buttons = _buttons(outcome)
            for number, button in buttons.items():
                say(f"  {f'[{number}]' if picking else '-'} {button['label']}")
            self._warn(outcome)
            if picking:
                print(flush=True)

    def _warn(self, outcome: Outcome) -> None:
        if (outcome["refunds"] or outcome["handoff"]) and not self._warned:
            self._warned = True
            note("This is a rehearsal: no manager hears of it, and no money moves.")


def _buttons(outcome: Outcome) -> dict[str, Button]:
    """By the number that picks each. The private form has no use where nobody reads along."""
    buttons = [button for button in outcome["buttons"] if button["action"] != "proof"]
    buttons += [Button(label=text, action="ask", value=text) for text in outcome["suggestions"]]
    return {str(number): button for number, button in enumerate(buttons, 1)}
