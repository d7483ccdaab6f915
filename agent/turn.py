"""A node's working copy of the state: it builds the reply here, then returns the update."""

import re
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal

from langgraph.config import get_config
from langgraph.graph import END
from langgraph.types import Command

from agent.checkpoints.upgrade import from_format_2
from agent.context import Context
from agent.models.meter import ToolCall
from agent.prompting.history import own_words, remember
from agent.routing.escalation import URGENT, is_graver
from agent.shop_tools.tool import ShopTool
from agent.state import Button, Handoff, Outcome, Reading, State, Utterance, blank_customer
from agent.wording import Voice
from kb.findings import Passage
from tools.ledger.request import MAX_PHOTOS
from tools.orders.numbers import digits_key, number_key
from tools.text import without_contact_details

MISSES_BEFORE_A_PERSON = 2
# A direct message is one conversation for good, so what was left unfinished must lapse.
FLOW_SECONDS = 7 * 24 * 3600
# The fixed messages and the buttons that are part of an answer to a question.
_ANSWER_KEYS = (
    "unknown",
    "unknown_question",
    "cannot_fix",
    "may_answer",
    "nearest",
    "which_product",
)
_ANSWER_BUTTONS = ("ask", "choose", "section")


@dataclass(frozen=True)
class Paragraph:
    text: str
    by: Literal["model", "desk"] = "desk"
    # For one that only the customer may see: the message that the rest of a channel gets.
    neutral: str = ""
    # A fixed message that answers no question, so draft mode does not hold it back.
    routine: bool = False
    is_footnote: bool = False  # it may change while the reply says nothing new


class Turn:
    def __init__(self, state: State, context: Context) -> None:
        context.path.append(get_config()["metadata"]["langgraph_node"])
        self.state, self.context = state, context
        self.services, self.caller, self.message = context.services, context.caller, context.message
        self.user = context.caller.user
        self.reading = state.get("reading") or Reading()
        self.voice = self.services.wording.voice(state["language"])
        # Held for the whole turn, so that a reply never mixes two versions of the documents.
        self.library = self.services.knowledge.library
        self.model = None if self.reading.model_failed else self.services.models.answer
        self.text = without_contact_details(self.message.text, self._is_no_contact_detail)

        stored = state["customers"].get(self.user)
        self.customer = from_format_2(deepcopy(stored)) if stored else blank_customer()
        self.last_reply, self.customer["last_reply"] = self.customer["last_reply"], ""
        if 0 < self.customer["seen_at"] < self.caller.now - FLOW_SECONDS:
            self.customer["flows"], self.customer["request"] = [], ""
        self.customer["photos"] = [*self.customer["photos"], *self.message.photos][-MAX_PHOTOS:]
        self.focus, self.asked = state["focus"], state["asked"]
        self.touched: set[str] = set()  # the flows that this turn has opened or changed
        self.known_orders: set[str] = set()  # the only numbers that a model may use
        self.owned: set[str] = set()  # the products in the orders that this turn has read
        self.transfer = ""  # the node that a model has passed the turn to
        self.unanswered = False  # a model has said that the documents fall short
        self.model_has_read = False  # and could have called for a person
        self.keep_words = True  # whether later prompts may hold the customer's message

        self.intent: str = self.reading.guess.intent
        self.kind = ""  # of the flow that the turn is about
        self.paragraphs: list[Paragraph] = []
        self.buttons: list[Button] = []
        self.sources: list[str] = []
        self.suggestions: list[str] = []
        self.answered = True
        self.about: list[str] = []  # the products that the question names or points to
        self.left_open: list[str] = []  # the parts of a message that its answer does not cover
        self.question = self.asking = ""
        self.handoff: Handoff | None = None
        self._announcement = Paragraph("")
        self.changed_requests: list[str] = []
        self.alerts: list[str] = []
        self.tool_data: list[Paragraph] = []  # JSON from the shop's tools, until a model words it

    @property
    def shop_tools(self) -> list[ShopTool]:
        may_request = "custom" in self.services.requests.kinds
        return [t for t in self.services.toolbox.tools.values() if t.read_only or may_request]

    def offer_tools(self, *, every: bool = False) -> None:
        """A button for each of the shop's tools that the message may be asking for."""
        for tool in self.shop_tools:
            if every or tool.name in self.reading.tools:
                self.button(tool.title, "tool", tool.name)

    @property
    def urgent(self) -> str:
        """Why the message must reach a person, whatever else is done with it; "" if it need not."""
        concern = self.reading.concern
        # A model reads better than the classifier, and has a tool to fetch a person itself.
        is_overruled = self.model_has_read and not self.reading.is_beyond_doubt
        return concern if concern in URGENT and not is_overruled else ""

    def say_unknown(self) -> None:
        """That the documents do not cover the message, unless a person is coming for it anyway."""
        if not self.urgent:
            self.say("cannot_fix" if self.reading.concern == "problem" else "unknown")

    def say(self, key: str, **facts: object) -> None:
        """For everyone in the thread, unless it names an order whose number they have not typed."""
        is_secret = "order" in facts and not self._has_typed(str(facts["order"]))
        neutral = "in_private" if is_secret else ""
        words = self.voice(key, **facts)
        self.paragraphs.append(Paragraph(words, neutral=neutral, routine=key not in _ANSWER_KEYS))

    def _has_typed(self, order: str) -> bool:
        said = [*own_words(self.state["messages"], self.user), self.message.text]
        return digits_key(order) in number_key(" ".join(said))

    def say_privately(self, text: str, neutral: str = "in_private") -> None:
        """Say something about an order, which in a channel only its owner may see."""
        self.paragraphs.append(Paragraph(text, neutral=neutral, routine=True))

    def button(self, label: str, action: str, value: str = "") -> None:
        if (button := Button(label=label, action=action, value=value)) not in self.buttons:
            self.buttons.append(button)

    def warn(self, recall: Passage, *, privately: bool = False) -> None:
        """Give a recall notice, unless the reply holds it already."""
        if not any(recall.text in paragraph.text for paragraph in self.paragraphs):
            notice = self.voice("recall", notice=recall.text)
            neutral = "in_private" if privately else ""
            self.paragraphs.append(Paragraph(notice, neutral=neutral, routine=True))
        if not privately:
            self.sources.append(recall.source)

    async def suggest(self) -> None:
        """Offer follow-up questions, though none that would sell a recalled product."""
        focus = [name for name in self.focus if not self.library.recall_for(name)]
        library = self.library
        self.suggestions = await library.run(library.suggest, focus, self.sources, self.asked)

    def used_tool(self, name: str, query: str, passages: tuple[Passage, ...] = ()) -> None:
        sources = list(dict.fromkeys(passage.source for passage in passages))
        self.context.meter.tools.append(ToolCall(name, query, sources))
        self.context.passages += passages

    def changed(self, request_id: str) -> None:
        self.changed_requests.append(request_id)
        self.context.has_effects = True

    def hand_off(self, reason: str) -> None:
        """Ask the team to step in, and tell the customer once."""
        reason = self.urgent if is_graver(self.urgent, reason) else reason
        if self.handoff is not None:
            if not is_graver(reason, self.handoff["reason"]):
                return
            self.paragraphs.remove(self._announcement)
        named = dict.fromkeys([*self.customer["unproved"], *self.reading.located.numbers])
        unproved = ", ".join(number for number in named if number not in self.customer["orders"])
        self.handoff = Handoff(reason=reason, order=self.customer["order"], named=unproved)
        if reason == "danger":  # a template, since the check may drop a model's own advice
            self.paragraphs.insert(0, Paragraph(self.voice("emergency"), routine=True))
        caller = self.caller
        words = announce_handoff(self.voice, reason, caller.closed_hours, again=caller.handed_off)
        self._announcement = Paragraph(words, routine=True)
        self.paragraphs.append(self._announcement)

    def got_nowhere(self, reason: str, *, ask: bool = True) -> None:
        """Offer a person, or fetch one if the last turn got nowhere too.

        Without `ask` the offer is only a button, so that a yes keeps the meaning that it had.
        """
        if self.answered:
            self.customer["misses"] += 1
        self.answered = False
        if self.customer["misses"] >= MISSES_BEFORE_A_PERSON or self.caller.handed_off:
            self.hand_off(reason)
        else:
            self.offer_person(reason, ask=ask)

    def offer_person(self, reason: str, *, ask: bool = False) -> None:
        if self.handoff or self.caller.handed_off or self.urgent:
            return
        self.button(self.voice("button_person"), "person")
        self.customer["offered"] = reason
        if ask:
            self.say("offer_person")
            self.asking = "offer"

    def pass_to(self, node: str, *, model_failed: bool = False) -> Command[str]:
        """Give the turn to another node. All that this one has built is dropped."""
        failed = model_failed or self.reading.model_failed
        return Command(update={"reading": replace(self.reading, model_failed=failed)}, goto=node)

    def finish(self) -> Command[str]:
        """End the turn with the reply as it stands."""
        customer = self.customer
        if self.urgent:
            self.hand_off(self.urgent)
        draft = self._hold_the_answer() if self.caller.draft_mode else None
        if self.paragraphs:
            if not (self.model_has_read or self.urgent):
                self.offer_tools()
            # A model that saw their orders and the recalls knows "my bank" from a power bank.
            loosely = not (self.model_has_read and self.owned)
            for recall in self.library.recalls_in(self.text, owned=self.owned, loosely=loosely):
                self.warn(recall)
            customer["asking"] = self.asking
            # A photo waits only while the desk is still asking what it is about.
            customer["photos"] = customer["photos"] if self.asking else []
            customer["buttons"] = self.buttons or (customer["buttons"] if self.asking else [])
            if self.answered or self.handoff or draft:
                customer["misses"] = 0
        customer["seen_at"] = self.caller.now
        outcome = self._outcome()
        if draft:
            outcome["draft"] = draft
        update = State(
            outcome=outcome,
            messages=remember(self.state["messages"], self._utterances()),
            customers={**self.state["customers"], self.user: customer},
            focus=self.focus,
            asked=self.asked,
        )
        return Command(update=update, goto=END)

    def _hold_the_answer(self) -> Outcome | None:
        """Take the answer out of the reply, and so out of the history. The rest goes out now."""
        whole, offer = self._outcome(), self.voice("offer_person")
        self.buttons = [b for b in self.buttons if b["action"] not in _ANSWER_BUTTONS]
        self.suggestions = []
        if all(paragraph.routine for paragraph in self.paragraphs):
            return None
        held = [p for p in self.paragraphs if not p.routine or p.text == offer]
        self.paragraphs = [p for p in self.paragraphs if p not in held]
        self.sources = []
        if self.handoff:  # a person will answer
            return None
        self.paragraphs.insert(0, Paragraph(self.voice("draft_waiting"), routine=True))
        words, is_private = "\n\n".join(p.text for p in held), any(p.neutral for p in held)
        whole |= {"text": "" if is_private else words, "private": words if is_private else ""}
        if self.touched or self.asking not in ("", "offer", "product", "problem"):
            # The buttons and the question belong to a step of a flow, which goes on.
            return whole | {"buttons": [], "asking": ""}
        self.buttons, self.asking = [], ""
        return whole

    def _outcome(self) -> Outcome:
        hidden = [] if self.caller.confidential else [p for p in self.paragraphs if p.neutral]
        # One pointer stands for all that is private, and the last says best what to do next.
        public = [
            self.voice(p.neutral) if p in hidden else p.text
            for p in self.paragraphs
            if p not in hidden[:-1]
        ]
        guess, pressed = self.reading.guess, self.reading.pressed
        return Outcome(
            handled=self.context.handled,
            intent=self.intent,
            language=self.state["language"],
            text="\n\n".join(dict.fromkeys(public)),
            private="\n\n".join(dict.fromkeys(paragraph.text for paragraph in hidden)),
            buttons=sorted(self.buttons, key=lambda button: button["action"] == "person"),
            sources=list(dict.fromkeys(self.sources)),
            suggestions=self.suggestions,
            answered=self.answered,
            question=self.question,
            asking=self.asking,
            handoff=self.handoff,
            refunds=list(dict.fromkeys(self.changed_requests)),
            alerts=self.alerts,
            topic=guess.topic if guess.is_sure or guess.topic != "thanks" else "",
            kind=self.kind,
            pressed=pressed["action"] if pressed else "",
            products=self.focus,
            about=self.about,
            left_open=self.left_open,
            unfinished=self._is_unfinished(),
        )

    def _is_unfinished(self) -> bool:
        in_a_flow = any(flow["step"] not in ("", "exception") for flow in self.customer["flows"])
        must_choose = self.asking in ("product", "problem") and self.buttons and not self.question
        needs_a_form = any(button["action"] == "tool_form" for button in self.buttons)
        in_a_tool = needs_a_form or self.asking in ("tool_proof", "tool_confirm", "code")
        return in_a_flow or in_a_tool or bool(must_choose)

    def _utterances(self) -> list[Utterance]:
        clicked, words = bool(self.message.action), self.words
        asked = [Utterance(user=self.user, by="customer", text=words, private=clicked)]
        if "returns_agent" in self.context.path and (in_full := self.words_in_full) != words:
            asked[0]["in_full"] = in_full
        return asked * self.keep_words + [
            Utterance(user=self.user, by=p.by, text=p.text, private=bool(p.neutral))
            for p in self.paragraphs
        ]

    @property
    def words(self) -> str:
        """The customer's message as a model gets it. What a form holds is never shown."""
        pressed = self.reading.pressed
        if self.message.action == "proof":
            return "[filled in the form that proves an order]"
        if self.message.action == "ask":
            return self.message.value
        if self.message.action and pressed:
            return f"[pressed: {pressed['label'] or pressed['action']}]"
        return f"{self.text} {'[photo]' if self.message.photos else ''}".strip() or "[no words]"

    def _is_no_contact_detail(self, found: re.Match[str]) -> bool:
        """A long order number looks like a phone's, and some products like a street."""
        orders = map(digits_key, self.reading.located.numbers)
        is_an_order = found[0].isdigit() and digits_key(found[0]) in orders
        return is_an_order or self.library.publishes(found)

    @property
    def words_in_full(self) -> str:
        """`words` for the returns agent. In a channel, an address belongs in the form."""
        if self.message.action or self.text == self.message.text:
            return self.words
        in_full = without_contact_details(
            self.message.text, self._is_no_contact_detail, streets=self.caller.confidential
        )
        return self.words.replace(self.text, in_full)


def announce_handoff(voice: Voice, reason: str, closed_hours: str, *, again: bool) -> str:
    if again and reason not in URGENT:
        return voice("already_handed_off")
    news = "escalated_again" if again else "escalated" if reason in URGENT else "handed_off"
    closed = voice("closed", hours=closed_hours) if closed_hours else ""
    return f"{voice(news)} {closed}".strip()
