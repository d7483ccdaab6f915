"""Holds the shop's tools, and runs them where they cannot stall the desk."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import structlog
from langchain_core.tools import ToolException

from agent.shop_tools.loading import load_tools
from agent.shop_tools.tool import ShopTool
from kb.embedding import Embedder, Vectors
from kb.sentences import clip
from tools.customer import ProvedCustomer, ToolResult
from tools.text import printable

log = structlog.get_logger()

FILE_NAME = "tools.py"
LOAD_SECONDS = 20.0
READ_SECONDS = 10.0
WRITE_SECONDS = 60.0
LONGEST_RESULT = 2000
_NEAR = 0.4  # a cosine. It only offers a button.
_MOST_OFFERED = 3

T = TypeVar("T")


class Toolbox:
    """The shop's code gets an event loop and threads of its own, since any of it may block."""

    def __init__(self) -> None:
        self._meanings: dict[str, Vectors] = {}
        self.tools: dict[str, ShopTool] = {}
        self.problems: list[str] = []
        self.only_reads = False  # in the playground, whose managers are anybody
        self._loop: asyncio.AbstractEventLoop | None = None

    def near(self, text: str, embedder: Embedder) -> list[str]:
        """The names of the tools that a message may be asking for, nearest first."""
        for name, tool in self.tools.items():
            if name not in self._meanings:
                self._meanings[name] = embedder.embed([f"{tool.title}. {tool.description}"])[0]
        likeness = {name: m @ embedder.embed_query(text) for name, m in self._meanings.items()}
        names = [name for name in likeness if likeness[name] >= _NEAR]
        return sorted(names, key=lambda name: -likeness[name])[:_MOST_OFFERED]

    async def run(
        self, name: str, arguments: dict[str, Any], customer: ProvedCustomer
    ) -> ToolResult:
        tool = self.tools.get(name)
        if tool is None or tool.faults(arguments):
            return ToolResult("refused", f"{FILE_NAME} no longer has this tool as it was.")
        if self.only_reads and not tool.read_only:
            return ToolResult("refused", "The playground runs only read-only tools.")
        seconds = READ_SECONDS if tool.read_only else WRITE_SECONDS
        try:
            answer = await self._aside(tool.call(arguments, customer), seconds)
        except ToolException as error:
            return ToolResult("refused", _shown(str(error)))
        except Exception as error:
            # Its message may hold the shop's secrets or another customer's details.
            log.error("shop tool failed", tool=name, exc_info=error)
            is_late = isinstance(error, TimeoutError)
            cause = "did not answer in time" if is_late else f"raised {type(error).__name__}"
            return ToolResult("unknown", f"It {cause}.")
        # An MCP tool reports a lost connection like a refusal, so an error proves nothing.
        return ToolResult("unknown" if answer.status == "error" else "done", _shown(answer.text))

    @asynccontextmanager
    async def holding(self, shop: Path) -> AsyncIterator[None]:
        """Load the shop's tools, if it has any."""
        if not (path := shop / FILE_NAME).exists():
            yield
            return
        loop = self._loop = asyncio.new_event_loop()
        closing = loop.create_future()
        threading.Thread(target=_serve, args=(loop, closing), daemon=True).start()
        tools: dict[str, ShopTool] = {}
        try:
            try:
                await self._aside(load_tools(path, tools, self.problems), LOAD_SECONDS)
            except TimeoutError:
                self.problems.append(f"{FILE_NAME} did not load in {LOAD_SECONDS:g} seconds")
            self.tools = dict(tools)
            yield
        finally:
            loop.call_soon_threadsafe(closing.set_result, None)

    async def _aside(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        assert self._loop is not None
        # In an empty context, so that a tool is no part of the graph whose turn this is.
        begun = contextvars.Context().run(
            asyncio.run_coroutine_threadsafe, _contained(work), self._loop
        )
        return await asyncio.wait_for(asyncio.wrap_future(begun), seconds)


async def _contained(work: Coroutine[Any, Any, T]) -> T:
    """A tool's `sys.exit()` or cancellation must not become the desk's."""
    if task := asyncio.current_task():
        # After a time-out nobody reads its error, which asyncio would log when it is collected.
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
    try:
        return await work
    except (SystemExit, asyncio.CancelledError) as error:
        raise RuntimeError("the tool gave up") from error


def _serve(loop: asyncio.AbstractEventLoop, closing: asyncio.Future[None]) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        while not closing.done():
            with suppress(SystemExit):
                runner.run(asyncio.wait([closing]))


def _shown(text: str) -> str:
    return clip(printable(text).strip(), LONGEST_RESULT)
