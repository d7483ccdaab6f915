"""Stops a duration or frequency that is not in the passages and cannot be worked out from them.

Texts are those of `spell_out`. What is not read here is left to the judge.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from itertools import combinations, product

from babel import UnknownLocaleError
from babel.dates import get_month_names
from babel.units import format_unit

from agent.check.evidence import Page
from agent.check.reading import NOT, NUMBER, PLAIN, content, read_number, read_words

_DAYS = {"minute": 1 / 1440, "hour": 1 / 24, "day": 1, "week": 7, "month": 365 / 12, "year": 365}
_ENGLISH = {
    "half an hour": "30 minutes",
    "(?:a )?fortnight": "2 weeks",
    "lifetime": "99 years",
    "a couple of": "2",
    "every other": "every 2",
    r"(?<=\d)[ -]?h": " hours",
    r"(?<=\d[ -])nights?": "days",
    "morning and (?:night|evening)": "2 times a day",
    "once(?= or twice| an? | per | every | daily| weekly| monthly)": "1 times",
    "twice": "2 times",
    "daily|nightly|every (?:morning|evening|night)": "per day",
    "(week|month|year)ly": r"per \1",
    "annual(?:ly)?": "per year",
}
_COMPARING = content(
    "ago old since past outside beyond inside still already too late than exceeds left remaining "
    "more longer shorter faster slower sooner plus total together altogether overall but"
)
_ROUNDING = 0.08
"""Four weeks are about a month."""


@dataclass(frozen=True)
class Duration:
    count: float
    unit: float
    """In days. For "twice a week", the time from one to the next."""
    repeats: bool = False
    is_working_days: bool = False
    is_explicit: bool = True
    """Not so the "day" of "the next day" or "$2 a day", which only backs another."""

    @property
    def days(self) -> float:
        return self.count * self.unit

    def gives(self, other: "Duration") -> bool:
        if self.is_working_days and other.unit == _DAYS["week"] and self.count == 5 * other.count:
            return True
        slack = 0 if self.unit == other.unit else _ROUNDING * self.days
        is_same_kind = self.repeats == other.repeats or not self.is_explicit
        return is_same_kind and abs(self.days - other.days) <= slack


def unknown_duration(
    sentence: str, language: str, pages: Sequence[Page], asked: str, asked_in: str, today: date
) -> bool:
    # An age is seldom the shop's to give, and "your 3-year-old" may be in urgent advice.
    sentence = re.sub(rf"(?:{NUMBER})[ -][a-z]+[ -]old", "", sentence)
    stated = [each for each in _read_durations(sentence, language) if each.is_explicit]
    if not stated:
        return False
    known = [each for page in pages for each in _read_durations(page.spelled, page.language)]
    if not (new := [s for s in stated if not any(k.gives(s) for k in known)]):
        return False
    unread = {number for page in pages for number in _without_unit(page)}
    new = [s for s in new if s.count not in unread]
    terms = {each.days for each in known if each.is_explicit and not each.repeats}
    theirs = _read_durations(asked, asked_in)
    texts = [(asked, asked_in), *((page.spelled, page.language) for page in pages)]
    calendars = [{today, *_read_dates(*text, today)} for text in texts]
    elapsed = {abs((a - b).days) for dates in calendars for a, b in combinations(dates, 2)}
    passed = set[float](elapsed)
    if language != "en" or content(f"{asked} {sentence}") & _COMPARING:  # "20 days ago"
        passed |= {each.days for each in theirs if each.is_explicit}
    counted = elapsed | {term - days for term, days in product(terms, passed) if term > days}
    # The first and last day may each be counted or not.
    new = [s for s in new if s.unit != 1 or all(abs(s.days - days) > 1 for days in counted)]
    # "45 days is past the window" may repeat the customer. "The window is 45 days" may not.
    compares = content(sentence) & {NOT, *_COMPARING} or sentence.endswith("?")
    if compares or language != "en" or len(new) < len(stated):
        new = [s for s in new if not any(each.gives(s) for each in theirs)]
    if compares or language != "en":
        counted |= {days - term for term, days in product(terms, passed) if days > term}
        new = [s for s in new if all(abs(s.days - d) > min(s.unit, d / 3) for d in counted)]
        sums = {days for a, b in combinations(terms, 2) for days in (a + b, abs(a - b))}
        new = [s for s in new if s.days not in sums]
    return bool(new)


@lru_cache(1024)  # the same pages are read for sentence after sentence
def _read_durations(text: str, language: str) -> Sequence[Duration]:
    """A range gives both its ends."""
    for words, meaning in _ENGLISH.items():
        text = re.sub(rf"(?<![a-z])(?:{words})\b", meaning, text)
    units, found = _units(language), []
    pattern = rf"""(?P<every>\bevery\ )?
        (?:(?P<low>{NUMBER})(?:(?:\ times)?(?:\ ?-\ ?|\ \w{{1,3}}\ )(?P<high>{NUMBER}))?\+?[ -]?
          | (?P<a>\b(?:for|within|in|to|have|lasts|takes|is|about|after)\ an?\ ) | \b)
        (?P<times>(?:times|x)\ (?:an?|per|each|every)\ )?
        (?:(?P<working>business|working)[ -]|(?:calendar|full|whole|more|extra)[ -])?
        (?P<unit>{"|".join(map(re.escape, units))})(?P<plural>[ns])?(?![^\W\d])"""
    for match in re.finditer(pattern, text, re.VERBOSE):
        unit, repeats = units[match["unit"]], bool(match["every"] or match["times"])
        counts = [read_number(match[end]) for end in ("low", "high") if match[end]]
        if match["times"]:
            found += [Duration(1, unit / count, repeats) for count in counts if count]
        elif counts:
            found += [Duration(count, unit, repeats, bool(match["working"])) for count in counts]
        elif not match["plural"]:
            is_explicit = bool(match["a"]) and unit > 1  # not "in a minute"
            found.append(Duration(1, unit, is_explicit=is_explicit))
    return found


@cache
def _units(language: str) -> dict[str, float]:
    """The names of the units in that language and in English, with their length in days."""
    names = {"min": _DAYS["minute"], "hr": _DAYS["hour"], "wk": 7, "yr": 365} | _DAYS
    with suppress(UnknownLocaleError):
        for (unit, days), count in product(_DAYS.items(), (1, 2, 5, 11)):
            written = format_unit(count, f"duration-{unit}", locale=language)
            names[re.sub(r"\d", "", written).strip().lower()] = days
    return dict(sorted(names.items(), key=lambda pair: len(pair[0])))


def _without_unit(page: Page) -> list[float]:
    """Numbers that may be durations: "ages 3 and up", "Warranty (months): 24", "5 Werktage"."""
    numbers = re.findall(rf"(?<![$€£#])\b({NUMBER})(?![\d%]) ?-?([^\W\d]*)", page.spelled)
    return [
        read_number(number)
        for number, word in numbers
        if page.passage.source
        and (page.language != "en" or (set(read_words(word)) <= PLAIN and word != "to"))
    ]


@lru_cache(1024)
def _read_dates(text: str, language: str, today: date) -> Sequence[date]:
    """With no year, the nearest such day."""
    months = _months(language)
    month = "|".join(map(re.escape, months))
    day = r"\b(\d\d?)(?:st|nd|rd|th|er|\.)?(?!\d)"
    year = r"(?:,?(?: de)? (\d{4}))?"
    found = [
        *re.findall(r"(\d{4})-(\d\d)-(\d\d)", text),
        *((y, months[m], d) for m, d, y in re.findall(rf"\b({month})\.? {day}{year}", text)),
        *((y, months[m], d) for d, m, y in re.findall(rf"{day} (?:\w\w )?({month})\b{year}", text)),
    ]
    dates = []
    for y, m, d in found:
        with suppress(ValueError):
            years = [int(y)] if y else range(today.year - 1, today.year + 2)
            days = (date(each, int(m), int(d)) for each in years)
            dates.append(min(days, key=lambda each: abs(each - today)))
    return dates


@cache
def _months(language: str) -> dict[str, int]:
    names: dict[str, int] = {}
    for locale, width in product((language, "en"), ("wide", "abbreviated")):
        with suppress(UnknownLocaleError):
            names |= {name.lower(): n for n, name in get_month_names(width, locale=locale).items()}  # type: ignore[arg-type]
    return names
