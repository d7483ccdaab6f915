"""The conversation graph: `classify` guesses, and the node that takes the message replies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langgraph.graph import END, START, StateGraph

from agent.advisor.node import product_advisor
from agent.checkpoints.threads import Threads
from agent.context import Caller, Context, Display, Incoming, Services
from agent.general import general, hand_off
from agent.returns.node import returns_agent
from agent.routing.node import classify
from agent.state import Outcome, State

# Each node, with those to which it may pass the turn. Any of them may end it.
NODES: dict[Any, tuple[str, ...]] = {
    classify: ("product_advisor", "returns_agent", "general", "hand_off"),
    product_advisor: ("returns_agent", "general", "hand_off"),
    returns_agent: ("product_advisor",),
    general: (),
    hand_off: (),
}


def conversation_graph() -> StateGraph[State, Context, State, State]:
    graph = StateGraph(State, context_schema=Context)
    for node, onward in NODES.items():
        graph.add_node(node, destinations=(*onward, END))
    graph.add_edge(START, "classify")
    return graph


@dataclass(frozen=True)
class Response:
    outcome: Outcome
    focus: list[str]
    # How it came about: path, passages, model and tool calls, checks. It is not checkpointed.
    trace: dict[str, Any]


class Conversations:
    def __init__(self, services: Services, threads: Threads) -> None:
        self.services = services
        self._threads = threads
        self._graph = conversation_graph().compile(checkpointer=threads.saver)

    async def respond(
        self, thread: str, caller: Caller, messages: Sequence[Incoming], display: Display
    ) -> Response:
        """Reply once to one user's messages. The same message again gives the same reply."""
        whole = replace(
            messages[0],
            text=" ".join(message.text for message in messages).strip(),
            photos=[photo for message in messages for photo in message.photos],
            code=next((message.code for message in reversed(messages) if message.code), ""),
        )
        context = Context(self.services, caller, whole, [m.id for m in messages], display)
        state = await self._threads.run_turn(
            self._graph,
            thread,
            State(reading=None),
            context,
            fence=lambda: display.before_saving(context.has_effects),
        )
        passages = [vars(passage) for passage in context.passages]
        trace = {"path": context.path, "passages": passages, **context.meter.to_dict()}
        return Response(state["outcome"], state.get("focus", []), trace)

    async def forget(self, thread: str) -> None:
        await self._threads.delete(thread)
