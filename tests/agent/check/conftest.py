import json
from datetime import date

import pytest

from agent.check.draft import Draft
from agent.check.screen import Checker
from agent.models.meter import Meter
from kb.findings import Passage
from kb.sentences import Splitter

PASSAGES = [
    Passage("kettle.md", "Copper Pour Kettle", "Copper Pour Kettle costs $40.00. It holds 1.2 l."),
    Passage("grinder.md", "Burr Hand Grinder", "Price: $1,250.\nSKU: BHG-2.\nWeight: 8 oz."),
    Passage("mug.md", "Stone Mug", "Price: $14.50.\nIt is safe in the dishwasher."),
    Passage(
        "bar.md",
        "Trail Bar › Ingredients",
        "It is made with oats, honey and almonds. It has no milk or soy. "
        "It is not suitable for children under 4. Is it safe in pregnancy? Ask your doctor.",
    ),
    Passage("sale.md", "Spring sale", "Take 25% off with code BLOOM25 until April 9."),
    Passage(
        "shipping.md",
        "Shipping",
        "Standard shipping takes 3 to 5 days. It costs $6, and is free on orders over $50. "
        "Express shipping takes 1 day and costs $17. We do not ship to Mexico. "
        "See https://brew.example/help, write to help@brew.example or call +1 (415) 555-0134.",
    ),
    Passage("faq.md", "FAQ", "Do you take cards? Yes. We accept Visa and PayPal."),
]
TODAY = date(2027, 3, 20)
PRODUCTS = ["Copper Pour Kettle", "Burr Hand Grinder", "Stone Mug", "Trail Bar"]


@pytest.fixture(scope="session")
def checker(embedder, tmp_path_factory):
    return Checker(embedder, tmp_path_factory.mktemp("check"))


class Answer:
    """A draft with a scripted judge. With no `verdicts`, the judge passes everything."""

    def __init__(self, checker, question, verdicts, passages):
        self.shown, self.judged, self.meter, self.verdicts = [], [], Meter(), verdicts
        self.draft = Draft(
            checker, question, today=TODAY, meter=self.meter, judge=self._judge, on_text=self._show
        )
        self.draft.allow(passages, PRODUCTS)

    @property
    def problem(self):
        return next((check.problem for check in self.meter.checks if check.problem), "")

    async def _judge(self, messages):
        self.judged.append(case := json.loads(messages[-1].text))
        everything = "\n".join(f"{number} OK P1" for number in case["sentences"])
        return everything if self.verdicts is None else self.verdicts

    async def _show(self, text):
        self.shown.append(text)


@pytest.fixture
def write(checker):
    async def write(text, question="How much is it?", *, verdicts=None, passages=PASSAGES):
        answer, splitter = Answer(checker, question, verdicts, passages), Splitter()
        for sentence in [*splitter.feed(text), splitter.rest]:
            await answer.draft.add(sentence)
        answer.streamed = "".join(answer.shown)
        await answer.draft.finish()
        assert answer.draft.text == "".join(answer.shown)
        return answer

    return write
