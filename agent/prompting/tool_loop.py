"""Runs a model with its tools until it has replied. The advisor and the returns agent share it."""

from collections.abc import Awaitable, Callable, Sequence

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool, ToolException
from pydantic import ValidationError

from agent.check.draft import Draft
from agent.models.meter import Task
from agent.models.model import Model, ModelUnavailable
from agent.prompting.history import own_words
from agent.prompting.prompt import frame, with_guidance
from agent.turn import Turn
from kb.findings import Findings, Passage

_ROUNDS = 3
_CALLS_A_ROUND = 8
_RECENT_WORDS = 3
_NOT_SHOWN = "Your words so far were not shown. Write your whole reply again; the calls stand."
_LAST_ROUND = "No more look-ups: reply now."


class ToolLoop:
    """The model's words collect in `draft`, which checks them. Its tools act on the turn.

    A tool with `return_direct` needs no further call, unless it has news for the model. News and
    search results are an artifact of `Findings`, since only passages may back a sentence.
    """

    def __init__(
        self,
        turn: Turn,
        model: Model,
        task: Task,
        on_text: Callable[[str], Awaitable[None]] | None = None,
    ) -> None:
        self._turn, self._model, self._task = turn, model, task
        self._streams = on_text is not None
        self.found: list[Findings] = []
        recent = [*own_words(turn.state["messages"], turn.user), turn.words][-_RECENT_WORDS:]
        self.draft = Draft(
            turn.services.checker,
            "\n".join(recent),
            today=turn.library.today,
            meter=turn.context.meter,
            judge=self._judge,
            on_text=on_text,
        )

    def system(self, instructions: str, more: str = "") -> SystemMessage:
        turn = self._turn
        fixed = with_guidance(
            instructions.format(shop=turn.voice.shop) + more, turn.services.guidance.text
        )
        return self._model.system(fixed, f"Today is {turn.library.today:%A %d %B %Y}.")

    def show_lasting(self, passages: Sequence[Passage], tag: str = "docs") -> HumanMessage:
        """For passages that later prompts will repeat in the same place, the judge's too."""
        message = HumanMessage(self.show(passages, tag))
        self.draft.mark_lasting()
        return message

    def show(self, passages: Sequence[Passage], tag: str = "docs") -> str:
        """Passages as a prompt holds them. They may now back the model's sentences."""
        self.draft.allow(passages, self._turn.library.products_among(passages))
        return frame(passages, tag)

    async def run(self, messages: list[BaseMessage], tools: Sequence[BaseTool]) -> None:
        """Raises ModelUnavailable."""
        clock, by_name = self._model.start_clock(), {tool.name: tool for tool in tools}
        for rounds_left in reversed(range(_ROUNDS)):
            held: list[str] = []
            reply = await self._model.call(
                messages,
                task=self._task,
                meter=self._turn.context.meter,
                tools=tools,
                on_sentence=self.draft.add if self._streams else _into(held),
                within=clock,
            )
            self._turn.model_has_read = self._model.takes_tools
            calls = reply.message.tool_calls
            results = [await self._use(by_name, call, at) for at, call in enumerate(calls)]
            if self._turn.transfer:
                return
            is_last = all(
                result.status == "success"
                and by_name[call["name"]].return_direct
                and not result.artifact
                for call, result in zip(calls, results, strict=True)
            )
            # Words that are not shown yet can still give way to better informed ones.
            for sentence in held if is_last else ():
                await self.draft.add(sentence)
            await self.draft.finish()
            if is_last:
                return
            notes = [_NOT_SHOWN] * bool(held) + [_LAST_ROUND] * (rounds_left == 1)
            results[-1].content = "\n".join([results[-1].text, *notes])
            messages += [reply.message, *results]

    async def _use(self, tools: dict[str, BaseTool], call: ToolCall, position: int) -> ToolMessage:
        try:
            if call["name"] not in tools or position >= _CALLS_A_ROUND:
                raise ToolException("There is no such tool, or there are too many calls at once.")
            # Last, so that no argument of the model's can stand in for who is asking.
            arguments = {**call["args"], "turn": self._turn}
            result: ToolMessage = await tools[call["name"]].ainvoke({**call, "args": arguments})
        except ToolException as error:
            return ToolMessage(str(error), tool_call_id=call["id"], status="error")
        except ValidationError as error:
            faults = "; ".join(f"{fault['loc']}: {fault['msg']}" for fault in error.errors())
            return ToolMessage(faults, tool_call_id=call["id"], status="error")
        if isinstance(found := result.artifact, Findings):
            self.found.append(found)
            result.content = f"{self.show(found.passages)}\n{result.text}".strip()
        return result

    async def _judge(self, messages: list[BaseMessage]) -> str:
        if lasting := range(1, len(messages) - 1):
            for at in {lasting[0], lasting[-1]}:  # the first is every customer's
                messages[at] = self._model.cached(messages[at])
        try:
            reply = await self._model.call(messages, task="check", meter=self._turn.context.meter)
        except ModelUnavailable:
            return ""
        return reply.text


def _into(sentences: list[str]) -> Callable[[str], Awaitable[None]]:
    async def keep(sentence: str) -> None:
        sentences.append(sentence)

    return keep
