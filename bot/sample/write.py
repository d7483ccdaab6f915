"""Writes out the sample shop."""

import json
import shutil
import tomllib
from datetime import date, datetime
from importlib.resources import as_file, files
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.sample.orders import sample_orders


def write_sample_shop(folder: Path, today: date | None = None) -> None:
    """Its orders are dated from `today`, by default as the shop counts days."""
    with as_file(files("bot.sample")) as sample:
        shutil.copytree(
            sample / "shop",
            folder,
            ignore=shutil.ignore_patterns("__pycache__"),
            copy_function=shutil.copyfile,
            dirs_exist_ok=True,
        )
        # Beside the documents, not among them: it is there to be added.
        shutil.copyfile(sample / "summer-sale-2026.md", folder / "summer-sale-2026.md")
    zone = ZoneInfo(tomllib.loads((folder / "deskhand.toml").read_text("utf-8"))["timezone"])
    orders = sample_orders(today or datetime.now(zone).date())
    (folder / "orders").mkdir(exist_ok=True)
    (folder / "orders" / "orders.json").write_text(json.dumps(orders, indent=2) + "\n", "utf-8")
