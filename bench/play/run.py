"""Plays all scenarios at once, so that models behind a relay get their requests in batches."""

import asyncio
import logging
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from agent.models.model import ModelSetupError
from bench.play.customer import CustomerModel
from bench.play.desk import open_bench_desk
from bench.play.report import print_results, transcript
from bench.play.scenario import apart
from bench.play.visit import Visit
from bot.errors import SetupError
from bot.logs import configure_logs
from tests.redis_servers import redis_server


def add_options(parser, *, turns, required=True):
    option = parser.add_argument
    option("--shop-model", required=required, metavar="NAME", help="provider:model, or '' for none")
    option("--customer-model", required=required, metavar="NAME", help="provider:model")
    option("--deadline", type=float, default=120, metavar="SECONDS", help="for a model's reply")
    option("--turns", type=int, default=turns, help="a customer's most messages, and most clicks")
    option("--tasks", nargs="+", metavar="ID", help="play only these")
    option("--transcripts", type=Path, metavar="DIR", help="write ID.md for each conversation")


@asynccontextmanager
async def open_visits(open_desk, shop, scenarios, model, deadline, limits=False):
    """A visit for each scenario, in their order. `limits` turns on Slack's rate limits."""
    async with AsyncExitStack() as stack:
        redis, visits = stack.enter_context(redis_server()), {}
        for number, group in enumerate(apart(scenarios)):
            desk = await stack.enter_async_context(
                open_desk(shop, redis.url, f"desk{number}", model, deadline, limits=limits)
            )
            visits |= {scenario.id: Visit(desk, scenario) for scenario in group}
        yield [visits[scenario.id] for scenario in scenarios]


async def play(shop, scenarios, options, open_desk=open_bench_desk):
    """Gives what happened in each scenario, in their order."""
    customer = CustomerModel(options.customer_model, options.deadline, len(scenarios))
    if options.transcripts:
        options.transcripts.mkdir(parents=True, exist_ok=True)

    async def finish(visit):
        played = await visit.play(customer, options.turns)
        if options.transcripts:
            path = options.transcripts / f"{played.scenario.id}.md"
            path.write_text(transcript(played), "utf-8")
        return played

    model, deadline = options.shop_model, options.deadline
    async with open_visits(open_desk, shop, scenarios, model, deadline) as visits:
        return await asyncio.gather(*map(finish, visits))


def run(shop, scenarios, options, open_desk=open_bench_desk):
    ids = [scenario.id for scenario in scenarios]
    if len(set(ids)) < len(ids):
        sys.exit("Two scenarios have the same id.")
    if unknown := [id for id in options.tasks or () if id not in ids]:
        sys.exit(f"--tasks: not among those selected: {', '.join(unknown)}")
    chosen = [scenario for scenario in scenarios if scenario.id in (options.tasks or ids)]
    if not chosen:
        sys.exit("There is nothing to play.")
    configure_logs(logging.WARNING)
    try:
        results = asyncio.run(play(shop, chosen, options, open_desk))
    except (SetupError, ModelSetupError) as error:
        sys.exit(str(error))
    print_results(results)
    return results
