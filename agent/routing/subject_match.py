"""Decides whether a message is about the subject that it is nearest to."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kb.embedding import Vectors

WEIGHTS_FILE = Path(__file__).with_name("subject_weights.txt")
_WEIGHTS = np.loadtxt(WEIGHTS_FILE)
"""Turn the reranker's reading into log-odds. From `python -m bench.fit_subjects`."""

# Leads, chosen on the development set in bench/shops.
HOPELESS = -0.15
_NEEDED, _NEEDED_IF_COVERED = -0.02, 0.05
_PER_LOG_ODDS = 0.08
_MOST_NAMES = 3


class SubjectMatch(NamedTuple):
    lead: float  # by how much it is nearer to the subject than to everyday messages
    prompt: str  # for the reranker

    def after(self, reading: Vectors) -> "SubjectMatch":
        """The reranker's state tells much more than its yes or no."""
        odds = float(np.append(reading, 1) @ _WEIGHTS)
        return self._replace(lead=self.lead + _PER_LOG_ODDS * odds)

    def holds(self, *, is_covered: bool) -> bool:
        """A message that the shop's documents or tools cover must be plainer."""
        return self.lead >= (_NEEDED_IF_COVERED if is_covered else _NEEDED)


def prompt_for(text: str, names: Sequence[str]) -> str:
    """Another wording needs new weights."""
    subject = " or ".join(dict.fromkeys(names[:_MOST_NAMES]))
    return f'A customer wrote to a shop: "{text}"\n\nIs this message about {subject}? yes or no'
