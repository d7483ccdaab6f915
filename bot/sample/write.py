"""Writes out the sample shop."""

import json
import shutil
from datetime import date
from importlib.resources import as_file, files
from pathlib import Path

from bot.sample.orders import sample_orders


def write_sample_shop(folder: Path, today: date | None = None) -> None:
    """Its orders are dated from `today`."""
    with as_file(files("bot.sample")) as sample:
        shutil.copytree(sample / "shop", folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        # Beside the documents, not among them: it is there to be added.
        shutil.copyfile(sample / "summer-sale-2026.md", folder / "summer-sale-2026.md")
    orders = sample_orders(today or date.today())  # noqa: DTZ011
    (folder / "orders").mkdir(exist_ok=True)
    (folder / "orders" / "orders.json").write_text(json.dumps(orders, indent=2) + "\n", "utf-8")
