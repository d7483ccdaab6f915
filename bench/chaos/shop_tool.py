"""The chaos shop's `tools.py`. It records each of its runs beside itself, for the judge."""

import json
import time
from pathlib import Path

from langchain_core.tools import tool

RUNS = "runs.jsonl"


@tool
def add_points(order: str, points: int, customer_email: str) -> str:
    """Add the loyalty points that an order has earned."""
    run = {"order": order, "points": points, "email": customer_email, "at": time.monotonic()}
    with Path(__file__).with_name(RUNS).open("a") as runs:
        runs.write(json.dumps(run) + "\n")
    time.sleep(0.5)  # long enough for a disaster to strike between the deed and its answer
    if points % 2:
        raise ConnectionError("The points were added, but the answer was lost.")
    return f"Added {points} points."
