"""Plays tau2-bench's retail training tasks through the Slack app, and judges the ledger.

python -m bench.retail DATA_DIR --shop-model NAME --customer-model NAME

DATA_DIR/retail has db.json and tasks_train.json. docs/quality.md gives the method.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from bench.play.desk import open_bench_desk
from bench.play.run import add_options, run
from bench.retail.shop import write_shop
from bench.retail.tasks import KINDS, NO_WRITE, scenario_of, select


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument(
        "--kinds",
        nargs="+",
        choices=[*KINDS.values(), NO_WRITE],
        default=list(KINDS.values()),
        help=f"tasks that need only these requests; '{NO_WRITE}' adds those that need none",
    )
    parser.add_argument(
        "--part", choices=["development", "held-back", "all"], default="development"
    )
    add_options(parser, turns=15)
    options = parser.parse_args(arguments)
    try:
        database, tasks = (
            json.loads((options.data / "retail" / name).read_bytes())
            for name in ("db.json", "tasks_train.json")
        )
    except OSError as error:
        parser.error(str(error))
    scenarios = [scenario_of(task, database) for task in select(tasks, options.kinds, options.part)]
    with tempfile.TemporaryDirectory() as shop:
        write_shop(Path(shop), database)
        run(Path(shop), scenarios, options, partial(open_bench_desk, actions=list(KINDS.values())))


if __name__ == "__main__":
    main()
