"""A month as people type it."""

import re
from contextlib import suppress
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

_FORMS = ("%Y %m", "%m %Y", "%B %Y", "%b %Y", "%Y %B", "%Y %b")
_MONTHS_AGO = {"this": 0, "last": 1}


def month_of(typed: str, today: date) -> date | None:
    """Its first day. A month without a year is the latest of that name."""
    words, this = " ".join(re.findall(r"[^\W_]+", typed.lower())), today.replace(day=1)
    words = re.sub(r"\bsept\b", "sep", words)
    if (ago := _MONTHS_AGO.get(words.removesuffix(" month"))) is not None:
        return this - relativedelta(months=ago)
    if month := _parsed(words):
        return month if 2000 <= month.year <= today.year + 1 else None
    month = _parsed(f"{words} {today.year}")
    return month and month - relativedelta(years=int(month > this))


def _parsed(words: str) -> date | None:
    for form in _FORMS:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()  # noqa: DTZ007
    return None
