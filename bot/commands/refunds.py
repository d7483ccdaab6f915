"""`deskhand requests` is the whole ledger, and `deskhand refunds` the part that is money."""

import asyncio
import sys
from datetime import datetime, time

from dateutil.relativedelta import relativedelta

from bot.commands.output import JsonList, note, print_table
from bot.errors import SetupError
from bot.months import month_of
from bot.parts import open_store
from bot.settings import Settings
from tools.ledger.export import as_dict, as_request, write_csv
from tools.ledger.ledger import Ledger
from tools.text import counted

_SHOWN = ("requested_at", "id", "order", "kind", "amount", "currency", "status", "waiting_for")


def run(settings: Settings, month: str, *, json: bool, csv: bool = False, money: bool) -> None:
    since = None
    if month:
        today = datetime.now(settings.timezone).date()
        if (first := month_of(month, today)) is None:
            raise SetupError(f"{month!r} is not a month. Write {today:%Y-%m}, {today:%B} or last.")
        since = datetime.combine(first, time(), settings.timezone)
    asyncio.run(_list(settings, since, json, csv, money))


async def _list(
    settings: Settings, since: datetime | None, json: bool, csv: bool, money: bool
) -> None:
    async with open_store(settings) as store:
        until = since + relativedelta(months=1) if since else None
        requests = Ledger(store.redis, settings.namespace).all(since, until)
        show, noun = (as_dict, "refunds") if money else (as_request, "requests")
        entries = (
            show(request, settings.timezone)
            async for request in requests
            if request.is_about_money or not money
        )
        if csv:
            for total in await write_csv(requests, sys.stdout, settings.timezone):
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
            note(f"No {noun} were made in {since:%B %Y}." if since else f"No {noun} yet.")
