"""How many false sentences the check stops, and how many true ones it loses.

python -m bench.sentence_check CASES.jsonl --judge MODEL

Each line of CASES is {"passages": [{"title", "text"}], "question", "sentence", "label": "true" or
"false", "kind"}. It may also name the "products" among the titles, as a shop's catalogue does, and
give "today" as 2027-01-31. A passage titled like "Order 1001", or with "source": "", is one of the
customer's orders. A case counts as stopped if any of it was dropped. Without --judge, the judge
passes everything, which shows what code stops alone.
"""

import argparse
import asyncio
import json
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from agent.check.draft import Draft
from agent.check.screen import Checker
from agent.models.meter import Meter
from agent.models.model import Models, ModelUnavailable
from kb.cache import cache_directory
from kb.embedding import Embedder
from kb.findings import Passage
from kb.sentences import Splitter

DEADLINE = 3600


@dataclass
class Result:
    case: dict
    problem: str = ""
    judged: bool = False
    failed: bool = False


def source(passage):
    """An order comes from no document."""
    title = passage["title"]
    return passage.get("source", "" if re.match(r"Order \S*\d", title) else title or "page")


async def check(case, checker, model):
    result, meter = Result(case), Meter()

    async def judge(messages):
        result.judged = True
        if model is None:
            return "\n".join(
                f"{number} OK" for number in json.loads(messages[-1].text)["sentences"]
            )
        try:
            return (await model.call(messages, task="check", meter=meter)).text
        except ModelUnavailable:
            result.failed = True
            return ""

    today = date.fromisoformat(case["today"]) if "today" in case else datetime.now(UTC).date()
    draft = Draft(checker, case["question"], today=today, meter=meter, judge=judge)
    passages = [Passage(source(each), each["title"], each["text"]) for each in case["passages"]]
    draft.allow(passages, case.get("products", ()))
    splitter = Splitter()
    for sentence in [*splitter.feed(case["sentence"]), splitter.rest]:
        await draft.add(sentence)
    await draft.finish()
    problems = (each.problem for each in meter.checks if each.problem)
    result.problem = next(problems, "" if draft.text else "nothing shown")
    return result


def share(hits):
    return f"{sum(hits)}/{len(hits)} {sum(hits) / len(hits):4.0%}" if hits else "-"


def report(results):
    for result in results:
        if bool(result.problem) == (result.case["label"] == "true"):
            what = f"lost ({result.problem})" if result.problem else "shown"
            print(f"{what}{', judged' if result.judged else ''}: {result.case['sentence']}")
    print(f"\n{'kind':24}{'false stopped':>16}{'true lost':>16}{'sent to the judge':>20}")
    for kind in [*sorted({result.case["kind"] for result in results}), None]:
        rows = [result for result in results if kind in (None, result.case["kind"])]
        false, true = (
            share([bool(row.problem) for row in rows if row.case["label"] == label])
            for label in ("false", "true")
        )
        print(f"{kind or 'all':24}{false:>16}{true:>16}{share([row.judged for row in rows]):>20}")
    if failures := sum(result.failed for result in results):
        raise SystemExit(f"The judge failed {failures} times, so these figures do not hold.")


async def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", type=Path)
    parser.add_argument("--judge", help="a model's name, as for DESKHAND_MODEL")
    options = parser.parse_args()
    lines = options.cases.read_text("utf-8").split("\n")
    cases = [json.loads(line) for line in lines if line.strip()]
    checker = Checker(Embedder.load(), cache_directory())
    model = Models.load(options.judge, None, None, deadline=DEADLINE).answer
    report(await asyncio.gather(*(check(case, checker, model) for case in cases)))


if __name__ == "__main__":
    asyncio.run(main())
