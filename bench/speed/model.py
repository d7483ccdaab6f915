"""The simulated model. It treats both bots alike.

It uses a search tool, if it has one, when its prompt does not hold the fact that was asked for.
Then it answers in about 40 words, with whole sentences of the passages that it was shown.
As the judge of its own sentences, it passes them all. For staff it suggests a question.
"""

import asyncio
import json
from itertools import cycle

from agent.check.draft import JUDGE_INSTRUCTIONS
from kb.sentences import split_sentences
from tests.standins.bedrock import Bedrock, UseTool, propose_a_return

START_SECONDS = 0.6
WORD_SECONDS = 0.012
# Each sentence opens with a word that no document has, so that no quotation can pass for it.
OPENINGS = ("Happily,", "Furthermore,", "Moreover,", "Besides,", "Additionally,", "Lastly,")
FEWEST_WORDS = 42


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
        if call.system == JUDGE_INSTRUCTIONS:
            return "\n".join(f"{number} OK P1" for number in json.loads(call.prompt)["sentences"])
        if call.system.startswith("You suggest a reply"):  # to staff, after a hand-off
            return "Could you tell us more?"
        if call.is_returns_agent:
            is_misrouted = call.question in self.questions
            return UseTool("transfer_to_advisor") if is_misrouted else propose_a_return(call)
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
    """The first sentences about the best passage's subject, prices and sizes included."""
    subject = passages[0][0].partition(" › ")[0]
    texts = (text for title, text in passages if title.startswith(subject))
    sentences = cycle(sentence for text in texts for sentence in split_sentences(text))
    words = []
    for opening in OPENINGS:
        if len(words) < FEWEST_WORDS:
            words += f"{opening} {next(sentences).rstrip('.')}.".split()
    return " ".join(words)
