"""What the embedder makes of a message that may be urgent, and the reranker's say in it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from kb.embedding import Vectors


class RerankerQuestion:
    """The reranker's state on reading it tells much more than its yes or no."""

    def __init__(self, wording: str, weights: str, *, trust: float, doubt: float) -> None:
        """Another wording needs new weights, from `python -m bench.fit_escalation`."""
        self._wording, self._trust = wording, trust
        self.doubt = doubt  # further from the line, its answer would seldom change the outcome
        self.weights_file = Path(__file__).with_name(weights)
        self._weights = np.loadtxt(self.weights_file)

    def prompt(self, text: str, subject: str = "") -> str:
        return f'A customer wrote to a shop: "{text}"\n\n{self._wording.format(subject)} yes or no'

    def say(self, reading: Vectors) -> float:
        return self._trust * float(np.append(reading, 1) @ self._weights)


IS_ALARMING = RerankerQuestion(
    "Is the customer furious, threatening legal action, or reporting an injury or danger?",
    "alarm_weights.txt",
    trust=0.5,
    doubt=2.5,
)
IS_ABOUT = RerankerQuestion(
    "Is this message about {}?", "subject_weights.txt", trust=1.0, doubt=3.0
)

LEAD_IF_COVERED = 2.5
"""A message that the shop's documents or tools cover must be more plainly about a subject."""


class Suspicion(NamedTuple):
    reason: str
    lead: float  # roughly in log-odds; it holds from 0
    question: RerankerQuestion
    prompt: str

    @property
    def is_in_doubt(self) -> bool:
        return abs(self.lead) < self.question.doubt

    def lead_after(self, reading: Vectors) -> float:
        """A report of harm that holds is never talked down."""
        lead = self.lead + self.question.say(reading)
        return max(lead, self.lead) if self.reason in ("danger", "possible_harm") else lead
