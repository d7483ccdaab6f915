"""The chat models, each behind a deadline, a retry, a breaker and the day's allowance."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self

import structlog
from langchain_core.messages import AIMessage, BaseMessage, SystemMessage

from agent.models import providers
from agent.models.meter import Failure, Meter, ModelCall, Task
from agent.models.providers import ModelSetupError
from agent.models.schemas import schema_of
from agent.models.streaming import Chunks, ModelReply, Stream
from kb.breaker import Breaker
from kb.errors import error_code

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel, LanguageModelInput
    from langchain_core.runnables import Runnable
    from langchain_core.tools import BaseTool

__all__ = ["Allowance", "Deadline", "Model", "ModelSetupError", "ModelUnavailable", "Models"]

log = structlog.get_logger()

Tools = Sequence["BaseTool | dict[str, Any]"]

COOLDOWN = 30.0
_CACHE_POINT = {"cachePoint": {"type": "default"}}
_MOST_TOOL_SETS = 64
_WHOLE_REPLY = 2.5
"""How many times the deadline for first words a whole reply may take."""


class Allowance(Protocol):
    """The cap on tokens."""

    async def allows(self) -> bool: ...

    async def spend(self, tokens: int) -> None: ...


class ModelUnavailable(Exception):
    def __init__(self, reason: Failure) -> None:
        super().__init__(reason)
        self.reason: Failure = reason


@dataclass(frozen=True)
class Deadline:
    """Times on the event loop's clock."""

    first_words: float
    end: float


@dataclass
class Model:
    name: str
    chat: "BaseChatModel"
    deadline: float = 8.0
    """Seconds until the first sentence, or the start of a tool call."""
    allowance: Allowance | None = None
    breaker: Breaker = field(default_factory=lambda: Breaker(COOLDOWN))
    takes_tools: bool = True
    """False once it is known that the model refuses tools. Calls then go without them."""
    least_cached_tokens: int | None = None
    """The shortest prompt that it caches; None if it takes no cache point."""
    last_error: str = ""
    _bound: dict[tuple[int, ...], tuple[Tools, "Runnable[LanguageModelInput, AIMessage]"]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def open(
        cls,
        name: str,
        *,
        deadline: float,
        allowance: Allowance | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Self:
        """Raises `ModelSetupError`. Blocks. `options` go to LangChain's class for the model."""
        chat, least = providers.open_chat_model(name, deadline * _WHOLE_REPLY, options or {})
        takes_tools = (chat.profile or {}).get("tool_calling", True)
        return cls(
            name, chat, deadline, allowance, takes_tools=takes_tools, least_cached_tokens=least
        )

    @property
    def healthy(self) -> bool:
        return not self.breaker.is_open

    def start_clock(self, within: Deadline | None = None) -> Deadline:
        """The deadline of a call made now. The calls of one answer share its end."""
        now = asyncio.get_running_loop().time()
        end = within.end if within else now + self.deadline * _WHOLE_REPLY
        return Deadline(min(now + self.deadline, end), end)

    def system(self, fixed: str, varying: str = "") -> SystemMessage:
        """A system prompt whose `fixed` part is the same on every turn."""
        if self.least_cached_tokens is None:
            return SystemMessage("\n\n".join(part for part in (fixed, varying) if part.strip()))
        rest = [{"type": "text", "text": f"\n\n{varying}"}] if varying.strip() else []
        return SystemMessage([{"type": "text", "text": fixed}, _CACHE_POINT, *rest])

    def cached(self, message: BaseMessage) -> BaseMessage:
        """With a cache point after it. Bedrock takes four, and ignores one that comes too early."""
        if self.least_cached_tokens is None:
            return message
        content = [{"type": "text", "text": message.text}, _CACHE_POINT]
        return message.model_copy(update={"content": content})

    async def call(
        self,
        messages: Sequence[BaseMessage],
        *,
        task: Task,
        meter: Meter,
        tools: Tools = (),
        on_sentence: Callable[[str], Awaitable[None]] | None = None,
        within: Deadline | None = None,
    ) -> ModelReply:
        """Ask the model, or raise `ModelUnavailable`.

        `on_sentence` gets each sentence with the white space before it, but not the unfinished
        end of a reply that was cut off. Pass the same tool objects each time: their schemas are
        converted once.
        """
        if self.allowance and not await self.allowance.allows():
            raise ModelUnavailable("over_budget")
        if not self.breaker.allows():
            raise ModelUnavailable("resting")
        call = _CallInProgress(
            self, list(messages), task, meter, on_sentence, self.start_clock(within)
        )
        tools = tools if self.takes_tools else ()
        result = await call.attempt(tools)
        if isinstance(result, Exception) and tools and providers.refuses_tools(result):
            log.warning("model_takes_no_tools", model=self.name)
            self.takes_tools, tools = False, ()
            result = await call.attempt(tools)
        if isinstance(result, Exception) and await call.may_retry(result):
            result = await call.attempt(tools)
        if isinstance(result, Exception):
            self.breaker.failed()
            self.last_error = error_code(result)
            log.warning("model_failed", model=self.name, task=task, error=self.last_error)
            raise ModelUnavailable(_failure(result)) from result
        self.breaker.succeeded()
        self.last_error = ""
        if result.blocked:
            raise ModelUnavailable("blocked")
        return result

    def stream(self, messages: list[BaseMessage], task: Task, tools: Tools) -> Chunks:
        """The bare call, which blocks. Tool choice is never forced: newer models refuse."""
        return (self._with(tools) if tools else self.chat).stream(messages, {"run_name": task})

    def _with(self, tools: Tools) -> "Runnable[LanguageModelInput, AIMessage]":
        # Tools cannot be hashed. The entry holds on to them, so that no id is used again.
        key = tuple(map(id, tools))
        if (entry := self._bound.get(key)) is None:
            if len(self._bound) >= _MOST_TOOL_SETS:
                self._bound.clear()
            entry = self._bound[key] = (
                tuple(tools),
                self.chat.bind_tools(list(map(schema_of, tools))),
            )
        return entry[1]


@dataclass
class _CallInProgress:
    model: Model
    messages: list[BaseMessage]
    task: Task
    meter: Meter
    on_sentence: Callable[[str], Awaitable[None]] | None
    deadline: Deadline
    received: str = ""

    async def attempt(self, tools: Tools) -> ModelReply | Exception:
        clock = asyncio.get_running_loop().time
        started = clock()
        stream = Stream(lambda: self.model.stream(self.messages, self.task, tools))
        try:
            event = await stream.next(self.deadline.first_words)
            while isinstance(event, str):
                self.received += event
                if event and self.on_sentence:
                    await self.on_sentence(event)
                event = await stream.next(self.deadline.end)
        finally:
            stream.close()
        await self._record(event, round((clock() - started) * 1000))
        return event

    async def may_retry(self, error: Exception) -> bool:
        if self.received or isinstance(error, TimeoutError):
            return False
        pause = random.uniform(0.1, 0.3)
        left = self.deadline.first_words - asyncio.get_running_loop().time()
        if providers.is_lasting(error) or left < 2 * pause:
            return False
        await asyncio.sleep(pause)
        return True

    async def _record(self, result: ModelReply | Exception, ms: int) -> None:
        outcome: Literal["ok"] | Failure
        if isinstance(result, ModelReply):
            outcome = "blocked" if result.blocked else "ok"
            said, tokens_in, tokens_out = result.text, result.tokens_in, result.tokens_out
        else:
            outcome, said, tokens_in, tokens_out = _failure(result), self.received, 0, 0
        if said and not tokens_in:  # billed but not reported: about four characters a token
            tokens_in = sum(len(message.text) for message in self.messages) // 4
            tokens_out = len(said) // 4
        self.meter.calls.append(
            ModelCall(self.task, self.model.name, tokens_in, tokens_out, ms, outcome)
        )
        if self.model.allowance and tokens_in + tokens_out:
            await self.model.allowance.spend(tokens_in + tokens_out)


def _failure(error: Exception) -> Failure:
    return "slow" if "timeout" in error_code(error).lower() else "broken"


@dataclass(frozen=True)
class Models:
    answer: Model | None = None
    router: Model | None = None
    suggestion: Model | None = None

    @classmethod
    def load(
        cls,
        answer: str | None,
        router: str | None,
        suggestion: str | None,
        *,
        deadline: float,
        allowance: Allowance | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> Self:
        """Open the models, or raise `ModelSetupError`. Blocks.

        Tasks that name the same model share its connections and its breaker. `options` are for
        the answering model.
        """
        names = (answer, router, suggestion)
        opened = {
            name: Model.open(
                name,
                deadline=deadline,
                allowance=allowance,
                options=options if name == answer else None,
            )
            for name in dict.fromkeys(names)
            if name
        }
        return cls(*(opened[name] if name else None for name in names))
