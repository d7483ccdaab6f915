"""The simulated model. It treats both bots alike.

It uses a search tool, if it has one, when its prompt does not hold the fact that was asked for.
Then it answers in 45 words, from the passages that it was shown.
"""

import asyncio
import json
import re
from itertools import cycle, islice

from tests.standins.bedrock import Bedrock, UseTool

START_SECONDS = 0.6
WORD_SECONDS = 0.012
# Each sentence opens with a word that no document has, so that no quotation can pass for it.
SENTENCES = (("Happily,", 7), ("Furthermore,", 19), ("Lastly,", 19))


class SimulatedModel(Bedrock):
    def __init__(self):
        super().__init__(self._reply)
        self.questions = {}
        """By their text, with what a real model would understand of them."""
        self.answers = {}
        self.searches = 0
        self.afterthought = ""

    def take_time(self, slow):
        self.start_delay, self.word_delay = (START_SECONDS, WORD_SECONDS) if slow else (0, 0)

    async def _reply(self, call):
        if call.system.startswith("Classify"):
            return json.dumps({"intent": "question"}) if "outputConfig" in call.body else "question"
        has_searched = "toolResult" in call.body["messages"][-1]["content"][0]
        question = self.questions[call.question]
        # An earlier turn's results may be in the history, but no model is asked to rely on those.
        is_informed = has_searched or (
            not call.tool_results and question.is_answered_by(call.passages)
        )
        if "search" in call.tools and not is_informed:
            self.searches += 1
            name = question.product
            query = call.question if name in call.question else f"{name}: {call.question}"
            # The stand-in times only text, but a tool's arguments are written word by word too.
            await asyncio.sleep(self.word_delay * len(query.split()))
            return UseTool("search", {"query": query})
        self.answers[call.question] = answer = answer_from(call.passages)
        return answer + self.afterthought


def answer_from(passages):
    """The passages' own words, prices and sizes included, cut into three sentences."""
    text = " ".join(f"{title} {body}" for title, body in passages)
    words = cycle(re.findall(r"\$?\w[\w°'-]*(?:\.\d+)?", text))
    return " ".join(
        " ".join([opening, *islice(words, length - 1)]) + "." for opening, length in SENTENCES
    )
