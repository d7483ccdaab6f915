"""`deskhand refunds`: the ledger, for people, for programs or for finance."""

import asyncio
import sys
from datetime import datetime, time

from dateutil.relativedelta import relativedelta

from bot.commands.months import month_of
from bot.commands.output import JsonList, counted, note, print_table
from bot.errors import SetupError
from bot.parts import open_store
from bot.settings import Settings
from tools.refunds.export import as_dict, write_csv
from tools.refunds.ledger import Ledger

_SHOWN = ("requested_at", "id", "order", "amount", "currency", "status", "waiting_for")


def run(settings: Settings, month: str, *, json: bool, csv: bool) -> None:
    since = None
    if month:
        today = datetime.now(settings.timezone).date()
        if (first := month_of(month, today)) is None:
            raise SetupError(f"{month!r} is not a month. Write {today:%Y-%m}, {today:%B} or last.")
        since = datetime.combine(first, time(), settings.timezone)
    asyncio.run(_list(settings, since, json, csv))


async def _list(settings: Settings, since: datetime | None, json: bool, csv: bool) -> None:
    async with open_store(settings) as store:
        until = since + relativedelta(months=1) if since else None
        refunds = Ledger(store.redis, settings.namespace).all(since, until)
        entries = (as_dict(refund, settings.timezone) async for refund in refunds)
        if csv:
            for total in await write_csv(refunds, sys.stdout, settings.timezone):
                amount = f"{total['amount']} {total['currency']}"
                note(f"{total['status']}: {counted(total['count'], 'refund')}, {amount}")
        elif json:
            listing = JsonList()
            async for entry in entries:
                listing.add(entry)
            listing.close()
        elif rows := [[entry[key] or "" for key in _SHOWN] async for entry in entries]:
            print_table([key.replace("_", " ").capitalize() for key in _SHOWN], rows)
        else:
            note(f"No refunds were requested in {since:%B %Y}." if since else "No refunds yet.")
