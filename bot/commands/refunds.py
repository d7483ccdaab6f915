"""`deskhand refunds`: the ledger, for people, for programs or for finance."""

import asyncio
import re
import sys
from datetime import datetime

from dateutil import parser
from dateutil.relativedelta import relativedelta

from bot.commands.output import JsonList, counted, note, print_table
from bot.errors import SetupError
from bot.parts import open_store
from bot.settings import Settings
from tools.refunds.export import as_dict, write_csv
from tools.refunds.ledger import Ledger

_SHOWN = ("requested_at", "id", "order", "amount", "currency", "status", "waiting_for")
_MONTH = re.compile(r"\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4}|[A-Za-z]{3,9}(?: \d{4})?")


def run(settings: Settings, month: str, *, json: bool, csv: bool) -> None:
    since = month_start(month, datetime.now(settings.timezone)) if month else None
    asyncio.run(_list(settings, since, json, csv))


def month_start(text: str, now: datetime) -> datetime:
    """A month with no year is the latest one of that name."""
    this_month = now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    try:
        if not _MONTH.fullmatch(text):
            raise ValueError(text)
        if digits := re.fullmatch(r"(\d+)\D(\d+)", text):
            month, year = sorted(map(int, digits.groups()))
            return this_month.replace(year=year, month=month)
        name, _, given_year = text.partition(" ")
        start = this_month.replace(month=parser.parserinfo().month(name) or 0)
        return start.replace(year=int(given_year or now.year - (start > now)))
    except ValueError:
        raise SetupError(f"{text!r} is not a month. Write it as {now:%Y-%m} or {now:%B}.") from None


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
