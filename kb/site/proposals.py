"""What an imported site says of its shop: its name, its currency and its return rules."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from babel.numbers import get_territory_currencies

from kb.catalogue.prices import MONEY, currency_of
from kb.checks import days_of, return_windows, start_of
from kb.reading.documents import Document
from kb.reading.quotable import sentences
from kb.site.parsing import Visit

_RETURNS = re.compile(r"(?i)(?<![a-z])(?:returns?|refunds?)(?![a-z])")
_EXCLUDED = (
    r"(?P<things>[^.:;]+?) (?:(?:is|are) (?:\w+ )?(?:final(?: sale)?|non-?(?:returnable|refundable)"
    r"|not (?:returnable|refundable|eligible for (?:a )?re))"
    r"|can(?:not|['’]t) be (?:returned|refunded))(?![^.:]{0,30}(?::|like|such as))",
    r"(?:not|n['’]t) (?:accept|offer) (?:returns|refunds)(?: or \w+)? (?:on|for|of):? "
    r"(?P<things>[^.]+)",
    r"(?:(?:not|n['’]t) (?:be returned|take back)|non-?returnable|final sale)[^.:]{0,30}?"
    r"(?::|,? like| such as| includ\w+) (?P<things>[^.]+)",
)
_FILLER = re.compile(
    r"(?i)\b(?:all|any|some|our|the|other|please|note|that|unfortunately|however|certain|types?|of|"
    r"items?|products?|goods|purchases?|orders|sales|marked|as|on)\b"
)
_SENDING = re.compile(
    # Not where the shop sends orders, nor what holds in one case only.
    r"(?i)(?:^|,)(?:(?!\bwe\b)[^,])*?\b(?:send|mail|post|ship|be (?:sent|mailed|posted|shipped))"
    r" (?:\w+ ){0,4}to\b:? (?!us\b|you\b)"
    r"|returns? (?:shipping )?(?:label|address)|\bwhere to (?:send|mail|post|ship)\b"
    r"|^(?!if\b).*\b(?:send|mail|post|ship) (?:\w+ ){1,3}back\b"
)


@dataclass(frozen=True)
class ProposedRule:
    keys: dict[str, object]
    """As they go under `returns`."""
    meaning: str
    sentences: tuple[str, ...]


def shop_name(home: Visit | None, pages: Mapping[str, Visit]) -> str:
    names = Counter(
        visit.shop_name for visit in (home, *pages.values()) if visit and visit.shop_name
    )
    return names.most_common(1)[0][0][:80] if names else ""


def shop_currency(home: Visit | None, pages: Mapping[str, Visit]) -> str:
    """Empty if the site names no amount."""
    products = [visit.page.product for visit in pages.values() if visit.page.product]
    stated = Counter(v.currency for product in products for v in product.variants if v.currency)
    if stated or (home and home.currency):
        return stated.most_common(1)[0][0] if stated else home.currency if home else ""
    # A bare $ on a Canadian domain is a Canadian dollar.
    country = next((visit.url.host or "" for visit in pages.values()), "")
    country = country.rpartition(".")[2].upper().replace("UK", "GB")
    local = get_territory_currencies(country) if len(country) == 2 else []
    bodies = (f"{visit.price_tag}\n{visit.page.body}" for visit in pages.values())
    written = Counter(currency_of(m, "".join(local[:1])) for b in bodies for m in MONEY.finditer(b))
    return written.most_common(1)[0][0] if written else ""


def returns_policy(pages: Mapping[str, Visit]) -> str | None:
    """The page that is named for returns, and says the most of them."""

    def fit(path: str) -> tuple[bool, bool, int]:
        page = pages[path].page
        is_policy = "polic" in f"{path} {page.title}".lower()
        return not page.title.endswith("?"), is_policy, len(_RETURNS.findall(page.body))

    named = [
        path
        for path, visit in pages.items()
        if not visit.page.product and _RETURNS.search(f"{path} {visit.page.title}")
    ]
    return max(named, key=fit, default=None)


def proposed_rules(policy: Document) -> Iterator[ProposedRule]:
    said = [text for section in policy.sections for _, text in sentences(section)]
    if windows := return_windows(policy):
        window = max(windows, key=_states_the_window)
        days = days_of(window)
        starts = (start_of(each[3]) for each in (window, *windows) if days_of(each) == days)
        start = next(filter(None, starts), "order")
        yield ProposedRule(
            {"window_days": days, "window_from": start},
            f"Returns are accepted for {days} day{'s' * (days != 1)} from the {start}",
            (next((text for text in said if window.string.strip() in text), window.string),),
        )
    excluded = {text: things for text in said if (things := _excluded(text))}
    if things := list(dict.fromkeys(thing for each in excluded.values() for thing in each)):
        yield ProposedRule({"final_sale": things}, f"Final sale: {', '.join(things)}", (*excluded,))
    sending = [
        text
        for text in _with_addresses(said)
        if _SENDING.search(text) and not re.search(r"(?i)\b(?:not|unless)\b", text)
    ]
    if sending:
        best = max(sending, key=_tells_where)
        meaning = "A refund waits until the goods are back, and the customer is told this"
        yield ProposedRule({"send_back": best}, meaning, (best,))


def _states_the_window(period: re.Match[str]) -> tuple[bool, bool]:
    """What holds for goods that come back later only implies it."""
    is_late = re.search(r"(?i)(?:more than|after|over) $", period.string[: period.start()])
    return not is_late, bool(re.search(r"(?i)return|back\b", period.string))


def _tells_where(text: str) -> tuple[bool, bool]:
    return bool(re.search(r"\d+ [A-Z]|label|address", text)), bool(_RETURNS.search(text))


def _with_addresses(said: list[str]) -> Iterator[str]:
    """After "mail it to:", the address stands on lines of its own."""
    for at, text in enumerate(said):
        lines = takewhile(lambda line: len(line.split()) < 8, said[at + 1 : at + 7])
        yield f"{text} {', '.join(lines)}".strip() if text.endswith(":") else text


def _excluded(sentence: str) -> list[str]:
    found = next((m for form in _EXCLUDED if (m := re.search(form, sentence, re.IGNORECASE))), None)
    listed = re.sub(r"\(.*?\)", "", found["things"]) if found else ""
    if re.search(r"\b(?:that|which) (?:are|is|have|has|were)\b", listed):  # a condition, not goods
        return []
    # Nor is "goods damaged by misuse or wear".
    listed = re.sub(r"[^,;]*\b(?:by|due to|without)\b[^,;]*", "", listed)
    names = (
        " ".join(_FILLER.sub("", each).lower().split())
        for each in re.split(r"[,;]| (?:and|or|such as|like|including) ", listed)
    )
    is_goods = re.compile(
        r"(?!.*\b(?:shipping|delivery|postage|fees?|costs?|charges?|they|it|these)\b)"
        r"(?!(?:if|when|where|unless|once)\b)[\w -]+"
    )
    return [name for name in names if len(name.split()) <= 3 and is_goods.fullmatch(name)]
