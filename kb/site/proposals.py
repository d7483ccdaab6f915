"""What an imported site says of its shop: its name, its currency and its return rules."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile

from babel.numbers import get_territory_currencies

from kb.catalogue.prices import MONEY, currency_of
from kb.checks import days_of, return_windows, start_of
from kb.countries import EU
from kb.reading.documents import Document
from kb.reading.placeholders import placeholders
from kb.reading.quotable import sentences
from kb.site.parsing import Visit

_RETURNS = re.compile(r"(?i)(?<![a-z])(?:returns?|refunds?)(?![a-z])")
_EUROPE = re.compile(r"European Union|\bEU\b")
_BARRED = (
    r"(?:(?:is|are) (?:also )?(?:final(?: sale)?|(?:non-?|not )(?:returnable|refundable)"
    r"|not eligible for (?:a )?(?:returns?|refunds?))|can(?:not|['’]t) be (?:returned|refunded))"
    r"(?: (?:or|and) (?:exchanged?|refunded))?"
)
_WE_REFUSE = (
    r"we (?:also )?(?:do|can) ?n[o'’]t "
    r"(?:take back|(?:accept|offer) (?:returns|refunds)(?: or \w+)? (?:on|for|of))"
)
# Each must match a whole sentence, since any other word may be a condition.
_EXCLUDED = (
    rf"(?:these|the following|certain|some)(?: types of)?(?: items| products| goods)? {_BARRED}"
    r"(?::|,? like|,? such as:?|,? including:?) (?P<things>.+)",
    rf"{_WE_REFUSE}:? (?P<things>.+)",
    rf"(?P<things>.+?) {_BARRED}(?: and {_BARRED})?",
)
_ASIDE = re.compile(
    r"^(?:unfortunately|however|please note(?: that)?)[,:]? |,? ?\bfor [\w ]{1,20} reasons\b,?"
    r"| \((?:such as|like|e\.g\.)[^)]*\)|\.$"
)
_FILLER = re.compile(r"\b(?:all|any|our|the|items?|products?|goods|purchases?|orders|sales)\b")
_NOT_GOODS = re.compile(
    # Words that bring in a condition or point elsewhere,
    r"\b(?:if|unless|except|excluding|but|once|when|where|while|until|after|before|that|which|not"
    r"|no|only|with|without|within|by|in|on|of|for|from|to|at|as|over|under|outside|some|certain"
    r"|most|other|such|like|including|they|it|this|these|those|following"
    # a state that goods get into,
    r"|\w+[^\We]ed|worn|torn|broken|open|faulty|defective"
    # and what is paid besides.
    r"|shipping|delivery|postage|fees?|costs?|charges?|reason)\b"
)
_SENDING = re.compile(
    # Not where the shop sends orders, nor what holds in one case only.
    r"(?i)(?:^|,)(?:(?!\bwe\b)[^,])*?\b(?:send|mail|post|ship|be (?:sent|mailed|posted|shipped))"
    r" (?:\w+ ){0,4}to\b:? (?!us\b|you\b)"
    r"|returns? (?:shipping )?label|\bwhere to (?:send|mail|post|ship)\b"
    # The address, or how to get it. A mere mention instructs nobody.
    r"|returns? address(?::| is\b)|\b(?:for|with|you) (?:the|a|our) returns? address"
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
    periods = return_windows(policy)
    in_europe = [each for each in periods if _EUROPE.search(each.string)]
    if windows := [each for each in periods if each not in in_europe] or periods:
        window = max(windows, key=_states_the_window)
        days = days_of(window)
        starts = (start_of(each[3]) for each in (window, *windows) if days_of(each) == days)
        start = next(filter(None, starts), "order")
        yield ProposedRule(
            {"window_days": days, "window_from": start},
            f"Returns are accepted for {days} day{'s' * (days != 1)} from the {start}",
            (next((text for text in said if window.string.strip() in text), window.string),),
        )
        if longer := next((each for each in in_europe if days_of(each) > days), None):
            meaning = f"Orders sent to the European Union get {days_of(longer)} days"
            yield ProposedRule({"countries": {EU: days_of(longer)}}, meaning, (longer.string,))
    excluded = {text: things for text in said if (things := _excluded(text))}
    if things := list(dict.fromkeys(thing for each in excluded.values() for thing in each)):
        yield ProposedRule({"final_sale": things}, f"Final sale: {', '.join(things)}", (*excluded,))
    sending = [
        text
        for text in _with_addresses(said)
        if _SENDING.search(text)
        and not re.search(r"(?i)\b(?:not|unless)\b|:$", text)
        and not placeholders(text)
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
    """All of a plain list of goods, or nothing: a wrong entry refuses a refund that is due."""
    said = _ASIDE.sub("", sentence.lower()).strip()
    found = next((m for form in _EXCLUDED if (m := re.fullmatch(form, said))), None)
    if not found or _NOT_GOODS.search(listed := found["things"]):
        return []
    names = re.split(r"[,;]? (?:and|or) |[,;] ", listed)
    if not all(re.fullmatch(r"[^\W\d][\w-]*(?: [\w-]+){0,2}", name) for name in names):
        return []
    # In "custom rings and bracelets" or "silk or wool scarves", one word may serve both.
    if re.search(r" (?:and|or) ", listed) and len({" " in name for name in names}) > 1:
        return []
    return [goods for name in names if (goods := " ".join(_FILLER.sub("", name).split()))]
