"""The conversation graph: classify each message, then hand it to the node for its kind."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from agent import answering, general
from agent.checkpoints.threads import Threads
from agent.classify import Route, choose_route
from agent.outcome import compose
from agent.reading.phrasing import runs_on
from agent.reading.wishes import question_then_request
from agent.returns import flow
from agent.state import Outcome, State, blank_memory
from agent.turn import Caller, Message, Reply, Services, Stage, Turn

_SPECIALISTS: dict[Route, Callable[[Turn], Awaitable[None]]] = {
    "product_advisor": answering.answer,
    "returns_agent": flow.carry_on,
    "general": general.make_small_talk,
    "hand_off": general.fetch_a_person,
}


@dataclass(frozen=True)
class Response:
    outcome: Outcome
    # How it came about: path, passages, model and tool calls, checks. It is not checkpointed.
    trace: dict[str, Any]
    turn: Turn


class Conversations:
    def __init__(self, services: Services, threads: Threads) -> None:
        self.services = services
        self._threads = threads
        graph = StateGraph(State, context_schema=Turn)
        graph.add_node("classify", _classify, destinations=(*_SPECIALISTS, END))
        for name in _SPECIALISTS:
            graph.add_node(name, _specialist, destinations=("classify", END))
        graph.add_edge(START, "classify")
        self._graph = graph.compile(checkpointer=threads.saver)

    async def respond(
        self, thread: str, caller: Caller, messages: Sequence[Message], stage: Stage
    ) -> Response:
        """Reply once to one user's messages. The same message again gives the same reply."""
        memory = blank_memory(caller.epoch, self.services.language)
        ids = [message.id for message in messages]
        turn = Turn(self.services, caller, ids, _regroup(messages), stage, memory)
        state = await self._threads.run_turn(
            self._graph, thread, {"incoming": 1}, turn, fence=lambda: stage.before_saving(turn)
        )
        passages = [vars(passage) for passage in turn.passages]
        trace = {"path": turn.path, "passages": passages, **turn.meter.to_dict()}
        return Response(state["outcome"], trace, turn)

    async def forget(self, thread: str) -> None:
        await self._threads.delete(thread)


async def _classify(state: State, runtime: Runtime[Turn]) -> Command[str]:
    turn = runtime.context
    if not turn.replies:
        if "outcome" in state and turn.messages[0].id in state["outcome"]["handled"]:
            return Command(goto=END)
        if "memory" in state and state["memory"]["epoch"] == turn.caller.epoch:
            # Read afresh for each turn and saved only on success, so it may be changed in place.
            turn.memory = state["memory"]
    turn.replies.append(Reply())
    route = await choose_route(turn)
    turn.path += ["classify", route]
    return Command(goto=route)


async def _specialist(
    state: State, runtime: Runtime[Turn]
) -> Command[Literal["classify", "__end__"]]:
    turn = runtime.context
    await _SPECIALISTS[turn.path[-1]](turn)  # type: ignore[index]
    if len(turn.replies) < len(turn.messages):
        return Command(goto="classify")
    return Command(update={"outcome": compose(turn), "memory": turn.memory}, goto="__end__")


def _regroup(messages: Sequence[Message]) -> list[Message]:
    """One sentence sent in pieces is one message, and a question beside a request is two."""
    joined = [messages[0]]
    for message in messages[1:]:
        before = joined[-1]
        if runs_on(before.text, message.text):
            photos = [*before.photos, *message.photos]
            joined[-1] = Message(before.id, f"{before.text} {message.text}".strip(), photos)
        else:
            joined.append(message)
    return [
        replace(message, text=part)
        for message in joined
        for part in question_then_request(message.text)
    ]
