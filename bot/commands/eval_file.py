"""The sheet that `deskhand eval` reads, and what counts as a miss."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from agent.state import Outcome
from bot.errors import SetupError
from kb.tables import HeaderNotFound, Row, TableError, read_rows

COLUMNS = ("question", "expect", "never", "answered", "source", "intent", "thread")
INTENTS = ("question", "refund", "order_status", "cancel", "human", "smalltalk")
LARGEST_FILE = 10 * 1024**2
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_PLAIN = str.maketrans("‘’“”–—", "''\"\"--", "*`")


@dataclass(frozen=True)
class EvalCase:
    row: int
    question: str
    expect: tuple[str, ...]
    never: tuple[str, ...]
    answered: bool
    source: str
    intent: str
    thread: str

    def faults(self, outcome: Outcome) -> list[str]:
        text, sources = outcome["text"], outcome["sources"]
        faults = [f"does not say “{fact}”" for fact in self.expect if not states(text, fact)]
        faults += [f"says “{fact}”" for fact in self.never if states(text, fact)]
        if outcome["answered"] != self.answered:
            faults.append("is not answered" if self.answered else "should not be answered")
        if self.source and _plain(self.source) not in map(_plain, sources):
            faults.append(f"cites {', '.join(sources) or 'nothing'}, not {self.source}")
        if self.intent and outcome["intent"] != self.intent:
            faults.append(f"is taken as {outcome['intent']}, not {self.intent}")
        return faults


def states(text: str, fact: str) -> bool:
    """Only whole words and numbers count: $24 is in neither $240 nor $24.99."""
    wanted = _plain(fact)
    before = r"(?<!\d)(?<!\d[.,])" if wanted[:1].isdigit() else r"(?<!\w)" * wanted[:1].isalpha()
    after = r"(?![.,]?\d)" if wanted[-1:].isdigit() else r"(?!\w)" * wanted[-1:].isalpha()
    return re.search(before + re.escape(wanted) + after, _plain(text)) is not None


def read_cases(path: Path) -> list[EvalCase]:
    if path.stat().st_size > LARGEST_FILE:
        raise SetupError(f"{path} is larger than {LARGEST_FILE // 1024**2} MB; split it up.")
    try:
        with path.open("rb") as stream:
            rows = list(read_rows(stream, _is_header, COLUMNS))
        # A sheet pasted from a chat ends with its code fence.
        cases = [_case(row) for row in rows if row.cells != {"question": "```"}]
    except HeaderNotFound:
        raise SetupError(
            f"{path}: it needs to be a CSV or Excel sheet with the columns question and expect."
        ) from None
    except TableError as error:
        raise SetupError(f"{path}: {error}.") from None
    if not cases:
        raise SetupError(f"{path}: it has no questions.")
    return cases


def _is_header(headings: set[str]) -> bool:
    if "question" not in headings or len(headings.intersection(COLUMNS)) < 2:
        return False
    # Skipped as a column of notes, a misspelt one would check nothing and pass.
    for unknown in sorted(headings.difference(COLUMNS)):
        if close := get_close_matches(unknown, set(COLUMNS) - headings, n=1, cutoff=0.75):
            raise TableError(f"there is no column {unknown}; rename it to {close[0]}")
    return "expect" in headings


def _case(row: Row) -> EvalCase:
    cells = dict.fromkeys(COLUMNS, "") | row.cells
    answered = cells["answered"].lower() or "yes"
    intent = "_".join(cells["intent"].lower().split())
    rules = {
        "it has more cells than the header; put quotes around text with commas": row.overflows,
        "it has no question": not cells["question"],
        "answered must be yes or no": answered not in (*_YES, *_NO),
        f"intent must be one of {', '.join(INTENTS)}": intent not in ("", *INTENTS),
    }
    if fault := next((fault for fault, broken in rules.items() if broken), None):
        raise TableError(f"row {row.number}: {fault}")
    return EvalCase(
        row=row.number,
        question=cells["question"],
        expect=_facts(cells["expect"]),
        never=_facts(cells["never"]),
        answered=answered in _YES,
        source=cells["source"].replace("\\", "/").removeprefix("docs/"),
        intent=intent,
        thread=cells["thread"].casefold(),
    )


def _facts(cell: str) -> tuple[str, ...]:
    return tuple(fact.strip() for fact in re.split(r"[;\n]", cell) if _plain(fact))


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)
    return re.sub(r"(?<=\d)[.,]00(?!\d)", "", " ".join(text.split()))
