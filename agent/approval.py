"""The approval graph: ask the managers, interrupt, pay, tell everyone.

The ledger is the truth. Every node reads it afresh and may safely run twice, so a resume carries
no decision, and a request whose checkpoint is gone simply starts the graph again.
"""

from dataclasses import dataclass
from typing import Protocol, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from agent.checkpoints.threads import Threads
from agent.returns.news import describe_news
from agent.wording import Wording
from tools.ledger.ledger import Ledger
from tools.ledger.request import PEOPLE, Request
from tools.ledger.service import RequestService


class Notifier(Protocol):
    """Repeating a call does nothing."""

    async def show_managers(self, request: Request) -> None:
        """Post or update the card."""

    async def tell_customer(self, request: Request, news: str, neutral: str) -> None:
        """Send private news, and `neutral` words wherever others can read along."""


class ApprovalState(TypedDict):
    refund: str  # the request's id; waiting approvals are stored with this key


@dataclass(frozen=True)
class _ApprovalContext:
    ledger: Ledger
    requests: RequestService
    wording: Wording
    notifier: Notifier

    async def read(self, state: ApprovalState) -> Request:
        request = await self.ledger.get(state["refund"])
        if request is None:
            raise LookupError(f"refund {state['refund']} is not in the ledger")
        return request

    async def tell(self, request: Request) -> None:
        await self.notifier.show_managers(request)
        voice = self.wording.voice(request.origin.get("language", ""))
        if news := describe_news(voice, request, request.steps[request.told :]):
            await self.notifier.tell_customer(request, news, voice("news_in_private"))
        await self.ledger.mark_told(request.id, len(request.steps))


def approval_graph() -> StateGraph[ApprovalState, _ApprovalContext, ApprovalState, ApprovalState]:
    graph = StateGraph(ApprovalState, context_schema=_ApprovalContext)
    graph.add_node("ask_managers", _ask_managers, destinations=("wait_for_click", "pay"))
    graph.add_node("wait_for_click", _wait_for_click)
    graph.add_node("pay", _pay)
    graph.add_node("tell_everyone", _tell_everyone, destinations=("wait_for_click", END))
    graph.add_edge(START, "ask_managers")
    graph.add_edge("wait_for_click", "pay")
    graph.add_edge("pay", "tell_everyone")
    return graph


class ApprovalGraph:
    def __init__(
        self, ledger: Ledger, requests: RequestService, wording: Wording, threads: Threads
    ) -> None:
        self._parts = (ledger, requests, wording)
        self._threads = threads
        self._graph = approval_graph().compile(checkpointer=threads.saver)

    async def drive(self, request_id: str, notifier: Notifier) -> None:
        """Take a request as far as the ledger allows: to the end, or until someone must click."""
        await self._threads.resume_or_start(
            self._graph,
            f"refund-{request_id}",
            ApprovalState(refund=request_id),
            _ApprovalContext(*self._parts, notifier),
            resume=request_id,
        )


async def _ask_managers(state: ApprovalState, runtime: Runtime[_ApprovalContext]) -> Command[str]:
    request = await runtime.context.read(state)
    if request.status != "pending":
        return Command(goto="pay")
    await runtime.context.tell(request)
    return Command(goto="wait_for_click")


async def _wait_for_click(state: ApprovalState) -> None:
    # Resuming replays this node from its top, so it does nothing else.
    if interrupt(state["refund"]) != state["refund"]:
        raise ValueError("resumed for another refund")


async def _pay(state: ApprovalState, runtime: Runtime[_ApprovalContext]) -> None:
    context = runtime.context
    request = await context.read(state)
    if request.waiting_for in ("payout", "service"):
        # A payment service can be slow, and the card should not keep its buttons meanwhile.
        await context.notifier.show_managers(request)
        await context.requests.settle(request.id)


async def _tell_everyone(state: ApprovalState, runtime: Runtime[_ApprovalContext]) -> Command[str]:
    request = await runtime.context.read(state)
    if request.told < len(request.steps):
        await runtime.context.tell(request)
    return Command(goto="wait_for_click" if request.waiting_for in PEOPLE else END)
