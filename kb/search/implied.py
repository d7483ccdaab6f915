"""Words that a text implies by the form of what it gives: "€9" is a cost without saying so."""

import re

from kb.catalogue.prices import MONEY

_CLOCK = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d|noon)"
_CARRIERS = r"USPS|UPS|Fed[Ee]x|DHL|DPD|GLS|Evri|Purolator|Royal Mail|(?:Canada|Australia|An) Post"
_FORMS = (
    (MONEY, "cost price"),
    (re.compile(r"\w@[\w-]+\.\w"), "email contact"),
    (re.compile(r"(?<![\w.,-])(?:\d[ ()-]{0,2}){9,13}\d\b"), "phone number contact"),
    (re.compile(rf"(?i)\b[\d:.]{{1,5}} ?(?:[ap]m)? ?(?:to|-|–|until) ?{_CLOCK}"), "opening hours"),
    (re.compile(rf"\b(?:{_CARRIERS})\b"), "carrier courier"),
    (re.compile(r"\d ?(?:kg|g|grams|lbs?|pounds)\b"), "weight"),
    (re.compile(r"\b(?:hour|day|week|month|year)s\b"), "long"),
    (
        re.compile(r"\d\w*,? (?:[A-Z]\w+,? ){1,4}(?:Street|St|Road|Rd|Lane|Avenue|Ave|Drive)\b"),
        "address located",
    ),
)


def implied_by(text: str) -> list[str]:
    return [word for form, words in _FORMS if form.search(text) for word in words.split()]
