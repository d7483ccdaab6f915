"""A shop's opening hours, written as "Mon-Fri 9:00-17:00, Sat 10:00-14:00"."""

import re
from dataclasses import dataclass
from datetime import datetime

_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAY = rf"({'|'.join(_DAYS)})[a-z]*"
_TIME = r"(\d{1,2})(?:[:.]([0-5]\d))? ?(am|pm)?"
_TO = r" ?(?:-|–|to) ?"
_SPAN = re.compile(rf"{_DAY}(?:{_TO}{_DAY})?:? {_TIME}{_TO}{_TIME}")
_MINUTES_A_DAY = 24 * 60
_MINUTES_A_WEEK = 7 * _MINUTES_A_DAY


@dataclass(frozen=True)
class Hours:
    spans: tuple[tuple[int, int], ...]  # each a start in minutes since Monday 0:00, and a length

    @classmethod
    def parse(cls, text: str) -> "Hours":
        spans = []
        for part in re.split(r"[,;]", text):
            if not (found := _SPAN.fullmatch(" ".join(part.lower().split()))):
                raise ValueError(f'write hours as "Mon-Fri 9:00-17:00", not "{part.strip()}"')
            first, last = _DAYS.index(found[1]), _DAYS.index(found[2] or found[1])
            opens, closes = _minutes(*found.groups()[2:5]), _minutes(*found.groups()[5:])
            if closes < opens <= 12 * 60 and not found[8]:
                raise ValueError(f'"{part.strip()}" closes before it opens; write 5 pm as 17:00')
            length = (closes - opens) % _MINUTES_A_DAY or _MINUTES_A_DAY
            days = range(first, first + (last - first) % 7 + 1)
            spans += [(day * _MINUTES_A_DAY + opens, length) for day in days]
        return cls(tuple(spans))

    def open_at(self, local: datetime) -> bool:
        minute = local.weekday() * _MINUTES_A_DAY + local.hour * 60 + local.minute
        return any((minute - start) % _MINUTES_A_WEEK < length for start, length in self.spans)


def _minutes(hour: str, minute: str | None, half: str | None) -> int:
    if int(hour) > (12 if half else 24):
        raise ValueError(f"{hour}{half or ''} is not an hour")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return hours * 60 + int(minute or 0)
