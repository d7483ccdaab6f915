"""Follow-up questions from a model, for shops that name one for it."""

import re
from collections.abc import Sequence

from langchain_core.messages import HumanMessage, SystemMessage

from agent.check.draft import clean
from agent.check.screen import Screen
from agent.context import Services
from agent.models.meter import Meter
from agent.models.model import Model, ModelUnavailable
from agent.prompting.prompt import as_data, frame

_INSTRUCTIONS = (
    "Write three short questions that this shop's customer may ask next and that the docs answer. "
    "One a line, in English, nothing else."
)
_BUTTON_CHARS = 75
_MOST_TRIED = 6
_LIST_MARK = re.compile(r"^\W*(?:\d+[.)]\s+)?\W*|[\"*]+$")


async def refine(
    model: Model, services: Services, question: str, answer: str, focus: Sequence[str]
) -> list[str]:
    """Up to three questions that the documents answer. None if the model is unavailable."""
    library = services.knowledge.library
    findings = await library.find(question, tuple(focus))
    talk = as_data(f"Customer: {question[:200]}\nShop: {answer[:300]}")
    messages = [SystemMessage(_INSTRUCTIONS), HumanMessage(f"{frame(findings.passages)}\n{talk}")]
    try:
        reply = await model.call(messages, task="suggest", meter=Meter())
    except ModelUnavailable:
        return []
    # A button is model text too: "Can I use code SAVE90?" must not appear on one.
    screen = Screen(services.checker, "", library.today)
    screen.evidence.add(findings.passages, focus)
    lines = (_LIST_MARK.sub("", clean(line)) for line in reply.text.splitlines())
    questions = {line.casefold(): line for line in lines if line.endswith("?")}
    questions.pop(question.casefold(), None)
    kept = [
        line
        for line in list(questions.values())[:_MOST_TRIED]
        if len(line) <= _BUTTON_CHARS
        and not screen.check(line).problem
        and (await library.find(line, tuple(focus))).answerable
    ]
    return kept[:3]
