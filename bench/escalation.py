"""How many urgent messages reach a person without a model, and how many others do.

python -m bench.escalation [--guidance guidance.md] [--misses] FILE.csv ...

Each file has the columns `label` and `text`. The labels danger, legal, anger and guidance are
urgent. Any other is not, and `problem` should be noticed as one.
"""

import argparse
import csv
from collections import Counter
from pathlib import Path

from agent.routing.escalation import URGENT, Escalation
from kb.embedding import Embedder, model_directory


def measure(escalation, path, guidance):
    """For each line of the report, whether it holds of each message that it counts."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            label, found = row["label"], escalation.concern(row["text"], guidance)
            if label in URGENT:
                yield "urgent, escalated", found in URGENT, None
                yield f"  {label}", found in URGENT, found not in URGENT and row
            else:
                yield "not urgent, escalated", found in URGENT, found in URGENT and row
            if label == "danger":
                yield "  danger, with emergency advice", found == label, None
            if label == "problem":
                yield "problems, noticed", found == label, found != label and row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--guidance", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each message that went wrong")
    options = parser.parse_args()
    guidance = options.guidance.read_text("utf-8") if options.guidance else ""
    escalation = Escalation(Embedder.load(progress=True), model_directory())
    for path in options.files:
        print(path.name)
        counted, held = Counter(), Counter()
        for line, holds, miss in measure(escalation, path, guidance):
            counted[line] += 1
            held[line] += holds
            if miss and options.misses:
                print(f"    {miss['label']}: {miss['text']}")
        for line, count in counted.items():
            print(f"  {line}: {held[line]} of {count} ({held[line] / count:.1%})")


if __name__ == "__main__":
    main()
