"""The real Bedrock client, talking to the stand-in."""

from dataclasses import dataclass

import pytest
from langchain_core.messages import HumanMessage

from agent.advisor.tools import TOOLS
from agent.models.meter import Meter
from agent.models.model import Models, ModelUnavailable
from tests.standins.bedrock import MODEL


@pytest.fixture
def model(bedrock):
    bedrock.script = lambda call: "The kettle costs $40."
    return Models.load(MODEL, None, None, deadline=30).answer


@dataclass
class CallResult:
    text: str
    failure: str = ""
    tools: tuple = ()


class Asker:
    """Makes one call at a time, and keeps the sentences and the meter of the last."""

    def __init__(self, model):
        self.model = model

    async def ask(self, question):
        self.shown, self.meter = [], Meter()
        try:
            reply = await self.model.call(
                [HumanMessage(question)],
                task="answer",
                meter=self.meter,
                tools=TOOLS,
                on_sentence=self._show,
            )
        except ModelUnavailable as error:
            return CallResult("".join(self.shown), error.reason)
        tools = tuple(call["name"] for call in reply.message.tool_calls)
        return CallResult("".join(self.shown), tools=tools)

    async def _show(self, text):
        self.shown.append(text)


@pytest.fixture
def customer(model):
    return Asker(model)
