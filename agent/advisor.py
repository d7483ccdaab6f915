"""Writes an answer with a model: usually one call, shown a sentence at a time."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from kb.library import Library
from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.messages import ToolCall as ToolRequest

from agent import prompts
from agent.draft import Draft
from agent.grounding.check import Grounding
from agent.meter import Failure, Meter, ToolCall
from agent.models import Model, ModelUnavailable
from kb.findings import Findings, Passage
from tools.lookup import TOOLS, look_up

TOOL_ROUNDS = 2
_CALLS_A_ROUND = 3
_PASSAGE_CHARS = 1100


@dataclass(frozen=True)
class Written:
    outcome: Literal["answered", "unknown", "unavailable"]
    text: str = ""
    """Exactly what `on_text` got, joined with nothing between."""
    sources: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    focus: tuple[str, ...] = ()
    """The products under discussion, which the model's own searches may have changed."""
    recalls: tuple[Passage, ...] = ()
    """Recall notices to show, including those that the model's own searches turned up."""
    reason: Failure | Literal["ungrounded", ""] = ""
    """Why it is "unavailable". Keep a "blocked" question out of the history."""

    @property
    def cut_short(self) -> bool:
        """The model broke off after `text` was shown: replace that, it is half an answer."""
        return self.outcome == "unavailable" and bool(self.text)


async def write_answer(
    model: Model,
    library: Library,
    question: str,
    findings: Findings,
    history: Sequence[tuple[str, str]],
    *,
    language: str,
    meter: Meter,
    on_text: Callable[[str], Awaitable[None]],
    on_status: Callable[[str], None],
) -> Written:
    """Answer from `findings`, and from what the model looks up if those are weak.

    `history` is (question, answer) pairs. `on_text` gets each checked sentence with the white
    space before it; `on_status` gets "search" or "catalogue" when the model uses that tool.
    """
    grounding = Grounding(question, language)
    research = _Research(library, grounding, findings, meter, on_status)
    draft = Draft(grounding, meter, on_text, doubtful=not findings.answerable)
    tools = TOOLS if not findings.answerable or language != "en" else ()
    messages = prompts.advisor_messages(
        question, grounding.passages, history, language=language, with_tools=bool(tools)
    )
    clock = model.start_clock()
    try:
        for rounds_left in range(TOOL_ROUNDS, -1, -1):
            reply = await model.call(
                messages,
                task="answer",
                meter=meter,
                tools=tools,
                on_sentence=draft.add,
                within=clock,
            )
            request = reply.tool_request
            if not (request and request.tool_calls and tools and rounds_left):
                break
            draft.start_over()
            messages += [request, *await research.run(request.tool_calls, last=rounds_left == 1)]
    except ModelUnavailable as error:
        return Written("unavailable", draft.text, reason=error.reason, focus=findings.focus)
    if not request:
        await draft.add(reply.last_sentence)
    await draft.finish()
    if not draft.text:
        if draft.does_not_know:
            return Written("unknown", focus=research.focus, recalls=research.recalls)
        return Written("unavailable", reason="ungrounded", focus=research.focus)
    sources = grounding.sources(draft.text)
    asked = [*(earlier for earlier, _ in history), question, *(c.query for c in meter.tools)]
    suggestions = tuple(library.suggest(research.focus, sources, asked))
    return Written("answered", draft.text, sources, suggestions, research.focus, research.recalls)


class _Research:
    """What the model has been shown so far."""

    def __init__(
        self,
        library: Library,
        grounding: Grounding,
        findings: Findings,
        meter: Meter,
        on_status: Callable[[str], None],
    ) -> None:
        self._library = library
        self._grounding = grounding
        self._meter = meter
        self._on_status = on_status
        self.focus = findings.focus
        self.recalls = findings.recalls
        self._show(findings.passages)

    async def run(self, requests: Sequence[ToolRequest], *, last: bool) -> list[BaseMessage]:
        results: list[BaseMessage] = []
        for index, request in enumerate(requests):
            text = await self._look_up(request) if index < _CALLS_A_ROUND else prompts.NOTHING_FOUND
            closing = f"\n{prompts.NO_MORE_TOOLS}" if last else ""
            results.append(ToolMessage(text + closing, tool_call_id=request["id"]))
        return results

    async def _look_up(self, request: ToolRequest) -> str:
        found = await look_up(self._library, request["name"], request["args"], self.focus)
        if found.query:
            self._on_status(request["name"])
        self.focus = found.focus or self.focus
        self.recalls = tuple(dict.fromkeys(self.recalls + found.recalls))
        passages = self._show(found.passages)
        sources = list(dict.fromkeys(passage.source for passage in passages))
        self._meter.tools.append(ToolCall(request["name"][:40], found.query, sources))
        return prompts.documents(passages) if passages else prompts.NOTHING_FOUND

    def _show(self, passages: Iterable[Passage]) -> list[Passage]:
        """The best passages that fit the prompt. Only these may ground the answer."""
        shown: list[Passage] = []
        room = _PASSAGE_CHARS
        for passage in passages:
            size = len(passage.title) + len(passage.text)
            if size <= room or not shown:
                shown.append(passage)
                room -= size
        self._grounding.add(shown, self.focus)
        return shown
