"""Reads the prices, percentages, durations and other numbers in a text."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from text_to_num import alpha2digit

Kind = Literal["price", "percentage", "duration", "frequency", "date", "number"]

_CURRENCIES = {
    "$": r"(?:us|ca?|au?|nz|mx|r)?\$|usd|cad|aud|nzd|mxn|brl|dollars?|d[oó]lar(?:es)?|bucks|pesos?",
    "€": "€|eur|euros?",
    "£": "£|gbp|quid|pounds?|libras?",
    "¥": "¥|jpy|cny|yen|yuan|円|元",
    "₹": r"₹|inr|rs\.?|rupees?",
    "kr": r"kr\.?|sek|nok|dkk",
    "chf": "chf|francs?",
    "zł": "zł|pln",
    "cent": "¢|cents?|centavos?|céntimos?",
}
# A unit, and its length in minutes.
_DURATIONS = {
    r"min(?:ute|uto)?[ns]?": 1,
    r"h|hrs?|hours?|horas?|heures?|stunden?|or[ae]": 60,
    r"days?|nights?|d[ií]as?|noches?|jours?|tag(?:en?)?|werktagen?|giorn[oi]|dagen": 1440,
    r"weeks?|semanas?|semaines?|wochen?|settiman[ae]|weken": 7 * 1440,
    r"months?|m[eê]s(?:es|e|i)?|mois|monat(?:en?)?|maanden": 30 * 1440,
    r"years?|yrs?|a[ñn]os?|ans|années?|jahr(?:en?)?|ann[oi]|jaar": 360 * 1440,
}
_IDIOMS = {
    r"half(?:[- ](?:the )?price| off)|mitad de precio|moitié prix": "50%",
    r"half an hour|media hora": "30 minutes",
    r"fortnight|quincena": "14 days",
    r"a couple(?: of)?|un par de": "2",
    r"a dozen": "12",
    r"lifetime|de por vida": "99 years",
    r"once (?:an?|per)": "1 times per",
    r"twice (?:an?|per)": "2 times per",
    r"(?:times|vez|veces|fois) (?:a la|an?|per|por|par|al)": "times per",
    r"(?:an?|one)(?= (?:full |whole )?(?:hour|day|week|month|year|dollar|euro)\b)": "1",
    r"por ciento|per ?cent|pour ?cent|prozent|por cento": "%",
    r"no (?:extra |additional )?(?:charge|cost)|sin cost[eo]|free of charge|complimentary": "free",
}
_IDIOM = re.compile("|".join(rf"\b({pattern})\b" for pattern in _IDIOMS))
_SPELLED_IN = {"en", "es", "fr", "de", "pt", "it", "nl"}
_NUMBER = r"\d+(?:[.,]\d+| \d{3}(?!\d))*|(?<![\w.])\.\d\d"
_CURRENCY = "|".join(_CURRENCIES.values())
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|abr|ago|dic)"
    r"(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|ro|rero|zo|o|io|sto|tiembre|ubre|iembre)?\b"
)
_FIGURE = re.compile(
    rf"""(?:(?<![a-z])(?P<before>{_CURRENCY})\ ?|(?P<month>\b{_MONTH}\.?\ ))?
    (?P<low>{_NUMBER})
    (?:(?:\ ?-\ ?|\ (?:to|or|and|a|y|o|à|et|bis)\ )(?P<high>{_NUMBER}))?
    (?:[ -]?(?:(?P<percent>%)
      | (?:us\ )?(?P<after>{_CURRENCY})(?![a-z]|\d)
      | (?:(?:business|working|calendar|full|whole|more|extra|(?P<times>times\ per))[ -])?
            (?P<unit>{"|".join(_DURATIONS.keys())})\b
      | (?P<of_month>(?:st|nd|rd|th)?\ ?(?:of\ |de\ )?{_MONTH})))?""",
    re.VERBOSE,
)
_PRICE_WORD = re.compile(
    r"\b(?:costs?|priced?|fee|pay|cuestan?|precio|coûte|kostet)\b"
    r"\W*(?:(?:is|of|at|es|de|only|just|now|you) )*$"
)
_FREE = re.compile(
    r"(?<![\w-])(?<!feel )(?<!not )(?<!n't )(?<!no es )"
    r"(?:free|gratis|gratuit[oae]?s?|kostenlos\w*)\b(?! (?:of|from|to|standing)\b)"
)
_CHARGEABLE = re.compile(
    r"ship|deliver|return|postage|for free|\b(?:is|it's|are|a|get|one) free|grat|kost"
)


@dataclass(frozen=True)
class Figure:
    kind: Kind
    value: Decimal
    """Durations are in minutes, and frequencies in times a year."""
    currency: str
    """Empty if none was named."""
    written: Decimal
    at: int


def spell_out(text: str, language: str) -> str:
    """Lower case, with number words and idioms as digits."""
    meanings = list(_IDIOMS.values())
    text = _IDIOM.sub(lambda idiom: meanings[(idiom.lastindex or 1) - 1], text.lower())
    text = re.sub(r"(?<=[a-z])-(?=(?:hour|day|night|week|month|year|dollar)\b)", " ", text)
    for code in dict.fromkeys((language, "en")):
        if code in _SPELLED_IN:
            text = alpha2digit(text, code, 0)
    return re.sub(
        r"(\d+) (dollars?|euros?|dólares) (?:and|con|y) (\d\d) cent\w*", r"\1.\3 \2", text
    )


def read_figures(text: str) -> list[Figure]:
    """The figures in a text that has been through `spell_out`. A range gives both its ends."""
    figures = []
    for match in _FIGURE.finditer(text):
        kind, scale, currency = _meaning(match)
        for end in ("low", "high"):
            if match[end]:
                value = _decimal(match[end])
                figures.append(Figure(kind, value * scale, currency, value, match.start(end)))
    if (free := _FREE.search(text)) and _CHARGEABLE.search(text):
        figures.append(Figure("price", Decimal(0), "", Decimal(0), free.start()))
    return figures


def _meaning(match: re.Match[str]) -> tuple[Kind, Decimal, str]:
    if sign := match["before"] or match["after"]:
        currency = next(key for key, names in _CURRENCIES.items() if re.fullmatch(names, sign))
        if currency == "cent":
            return "price", Decimal("0.01"), ""
        # "2 pounds" may be a weight, which any 2 in the passages bears out.
        if not sign.startswith(("pound", "libra")):
            return "price", Decimal(1), currency
    if match["percent"]:
        return "percentage", Decimal(1), ""
    if unit := match["unit"]:
        minutes = next(length for names, length in _DURATIONS.items() if re.fullmatch(names, unit))
        if match["times"]:
            return "frequency", Decimal(360 * 1440) / minutes, ""
        if unit.startswith("d") and match["low"] == "365":
            return "duration", Decimal(minutes * 360) / 365, ""
        return "duration", Decimal(minutes), ""
    if match["month"] or match["of_month"]:
        return "date", Decimal(1), ""
    if _PRICE_WORD.search(match.string[max(match.start() - 30, 0) : match.start()]):
        return "price", Decimal(1), ""
    return "number", Decimal(1), ""


def _decimal(digits: str) -> Decimal:
    """Either mark may be the decimal one; three digits after the last make it a thousands mark."""
    *groups, last = re.split("[., ]", digits[:20].rstrip("., "))
    whole = "".join(groups)
    if groups and (len(last) != 3 or whole == "0"):
        return Decimal(f"{whole or 0}.{last}")
    return Decimal(whole + last)
