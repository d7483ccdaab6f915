"""Reads standard input a line at a time, as typed text or as JSON objects."""

import asyncio
import json
import signal
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel, ConfigDict, ValidationError

from bot.commands.output import note

LONGEST_LINE = 1024**2
_TIME_BETWEEN_LOOKS = 20  # times as long as a look takes


class InputLine(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str
    thread: str | None = None


class Freshness:
    """Looks for changed files before an answer, without letting that slow a long run."""

    def __init__(self, *refreshers: Callable[[], Awaitable[object]]) -> None:
        self._refreshers = refreshers
        self._due = 0.0

    async def keep(self) -> None:
        if (started := time.monotonic()) >= self._due:
            for refresh in self._refreshers:
                await refresh()
            took = time.monotonic() - started
            self._due = started + min(took * _TIME_BETWEEN_LOOKS, took + 1)


def typed_lines() -> Iterator[str]:
    """The lines that are not blank, with a prompt in a terminal."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        yield from (line.decode(errors="replace").strip() for line in _raw_lines())
        return
    with suppress(ImportError):
        import readline  # noqa: F401  (gives `input` editing and history)
    note("Ctrl-D ends it.")
    with suppress(EOFError):
        while True:
            with _interruptible():
                line = input("> ").strip()
            if line:
                yield line
    print()


async def answer_json_lines(answer: Callable[[InputLine], Awaitable[object]]) -> int:
    """Write one object for each line. Gives 1 if any line was refused, else 0."""
    status = 0
    for line in _raw_lines():
        try:
            request = _request(line)
        except ValueError as error:
            reply: object = {"error": str(error)}
            status = 1
        else:
            reply = await answer(request)
        print(json.dumps(reply), flush=True)
    return status


def _request(line: bytes) -> InputLine:
    if len(line) > LONGEST_LINE:
        raise ValueError(f"The line is longer than {LONGEST_LINE // 1024**2} MB.")
    try:
        return InputLine.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join((*map(str, first["loc"]), first["msg"]))
        raise ValueError(f'{cause}. A line looks like {{"text": "..."}}.') from None


def _raw_lines() -> Iterator[bytes]:
    """A line over the limit is cut just past it, and the rest is never held."""
    while True:
        with _interruptible():
            line = part = sys.stdin.buffer.readline(LONGEST_LINE + 1)
            while len(part) > LONGEST_LINE and not part.endswith(b"\n"):
                part = sys.stdin.buffer.readline(LONGEST_LINE + 1)
        if not line:
            return
        if len(line) > LONGEST_LINE or (line := line.removeprefix(BOM_UTF8).strip()):
            yield line


@contextmanager
def _interruptible() -> Iterator[None]:
    """asyncio turns Ctrl-C into a cancellation, which a blocking read would never notice."""
    before = signal.getsignal(signal.SIGINT)
    if callable(before):
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError
        yield
    finally:
        signal.signal(signal.SIGINT, before)
