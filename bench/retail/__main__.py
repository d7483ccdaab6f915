"""Plays tau2-bench's retail training tasks through the Slack app, and judges the ledger.

python -m bench.retail DATA_DIR --shop-model NAME --customer-model NAME
    [--bot stock] [--record FILE]
python -m bench.retail --replay DESKHAND_FILE STOCK_FILE

DATA_DIR/retail has db.json and tasks_train.json. docs/quality.md and docs/speed.md give the method.
"""

import argparse
import json
import logging
import tempfile
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from bench.play.desk import open_bench_desk
from bench.play.run import add_options, run
from bench.retail.recording import Recording
from bench.retail.replay import print_comparison
from bench.retail.shop import write_shop
from bench.retail.stock import open_stock_desk
from bench.retail.tasks import KINDS, NO_WRITE, scenario_of, select
from bot.logs import configure_logs


def make_parser():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    option = parser.add_argument
    option("data", type=Path, nargs="?", metavar="DATA_DIR", help="a replay knows its own")
    option(
        "--kinds",
        nargs="+",
        choices=[*KINDS.values(), NO_WRITE],
        default=list(KINDS.values()),
        help=f"tasks that need only these requests; '{NO_WRITE}' adds those that need none",
    )
    option("--part", choices=["development", "held-back", "all"], default="development")
    option("--bot", choices=["deskhand", "stock"], default="deskhand")
    option("--record", type=Path, metavar="FILE", help="save the run, to replay it")
    option("--replay", type=Path, nargs=2, metavar=("DESKHAND_FILE", "STOCK_FILE"))
    option("--at-once", type=int, default=4, metavar="N", help="customers at a time, in a replay")
    add_options(parser, turns=15, required=False)
    return parser


def read_data(parser, folder):
    try:
        names = ("db.json", "tasks_train.json")
        return [json.loads((folder / "retail" / name).read_bytes()) for name in names]
    except OSError as error:
        parser.error(str(error))


def desks_for(database):
    return {
        "deskhand": partial(open_bench_desk, actions=list(KINDS.values())),
        "stock": partial(open_stock_desk, database),
    }


def play(parser, options, shop):
    if None in (options.data, options.shop_model, options.customer_model):
        parser.error("give DATA_DIR, --shop-model and --customer-model, or else --replay")
    if options.bot == "stock" and not options.shop_model:
        parser.error("the stock bot needs a --shop-model")
    if options.record:
        options.record.parent.mkdir(parents=True, exist_ok=True)
    database, tasks = read_data(parser, options.data)
    scenarios = [scenario_of(task, database) for task in select(tasks, options.kinds, options.part)]
    write_shop(shop, database)
    results = run(shop, scenarios, options, desks_for(database)[options.bot])
    if options.record:
        about = {"bot": options.bot, "model": options.shop_model, "data": options.data.resolve()}
        options.record.write_text(Recording.of(results, **about).model_dump_json(), "utf-8")


def replay(parser, options, shop):
    try:
        deskhand, stock = (Recording.model_validate_json(f.read_bytes()) for f in options.replay)
    except (OSError, ValidationError) as error:
        parser.error(f"--replay takes two files that --record wrote: {str(error)[:200]}")
    if (deskhand.bot, stock.bot) != ("deskhand", "stock") or not deskhand.model:
        parser.error("--replay takes a run of Deskhand with a model, then one of --bot stock")
    if options.at_once < 1:
        parser.error("--at-once must be 1 or more")
    database, tasks = read_data(parser, options.data or deskhand.data)
    ours, theirs = ({id for id, t in r.tasks.items() if t.finished} for r in (deskhand, stock))
    chosen = ours & theirs & set(options.tasks or ours)
    scenarios = [scenario_of(task, database) for task in tasks if task["id"] in chosen]
    if not scenarios:
        parser.error("there is no task that both bots finished")
    write_shop(shop, database)
    configure_logs(logging.ERROR)
    print_comparison(deskhand, stock, desks_for(database), shop, scenarios, options.at_once)


def main(arguments=None):
    parser = make_parser()
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as shop:
        (replay if options.replay else play)(parser, options, Path(shop))


if __name__ == "__main__":
    main()
