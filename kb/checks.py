"""What in a shop's documents would mislead a customer."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import combinations

from kb.catalogue.catalogue import Catalogue
from kb.catalogue.listings import quoted_prices
from kb.catalogue.names import key
from kb.catalogue.prices import DISCOUNT, END_DATE
from kb.catalogue.products import Listing, Product, Variant
from kb.errors import KnowledgeError
from kb.misreadings import misreadings
from kb.money import format_money
from kb.reading.documents import Document, Problem
from kb.reading.placeholders import find_placeholders, placeholders
from kb.reading.quotable import sentences
from kb.return_rules import Rules
from kb.search.words import terms, tokens

_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "six": 6, "seven": 7, "ten": 10}
_NUMBERS |= {"fourteen": 14, "fifteen": 15, "thirty": 30, "sixty": 60, "ninety": 90}
_NUMBERS |= {"five": 5, "twenty": 20, "twenty-one": 21, "twenty-eight": 28, "forty-five": 45}
_DAYS = {"day": 1, "night": 1, "week": 7, "month": 30, "year": 365}
PERIOD = re.compile(
    rf"(?i)\b(\d+|{'|'.join(_NUMBERS)})\)?[ -](?:calendar )?({'|'.join(_DAYS)})s?\b"
    r"(?=([^.]{0,45}))"  # looked at and not used up, since another period may stand there
)
_NOT_THE_WINDOW = re.compile(
    r"(?i)\b(?:takes?(?! (?:\w+ )?back)|process\w*|appear|issued|reach|"
    r"damaged|faulty|defect\w*|warranty|guarantee)\b"
)
_PAYING_OUT = re.compile(r"(?<=days) and (?:we )?(?:process|issue|refund)\b.*")
_OF_ANOTHER_THING = re.compile(r"(?<!price )(?<!cost )\b(?:on|for|of|with|to|from|in)(?: \w+)?$")
_BUYING = re.compile(r"\b(?:get|buy|sell|offer|try|grab|order|pick up|have)\b")
_FINAL_SALE = re.compile(
    r"(?i)final sale|non-?(?:returnable|refundable)|(?:cannot|can't) be returned"
)


@dataclass(frozen=True)
class Finding:
    path: str
    message: str
    may_be_right: bool = False  # the documents alone cannot tell

    @property
    def key(self) -> str:
        """The same for as long as the fault is, on every replica."""
        return hashlib.sha256(f"{self.path}\n{self.message}".encode()).hexdigest()[:16]


def check(
    documents: Sequence[Document],
    problems: Sequence[Problem],
    catalogue: Catalogue,
    policy_path: str,
    today: date,
) -> list[Finding]:
    current = [document for document in documents if document.is_valid(today)]
    findings = [Finding(each.path, f"It cannot be read: {each.cause}") for each in problems]
    findings += (Finding(*each) for each in misreadings(current))
    findings += _unfilled(current)
    findings += _price_conflicts(current, catalogue)
    findings += _notices(catalogue)
    message = "Its text gives an end date, but without `valid_until` the sale never ends."
    findings += (Finding(each.path, message) for each in current if _is_endless_sale(each))
    for document in documents:
        if document.valid_until and document.valid_until < today:
            message = f"It expired on {document.valid_until}, so it is no longer used."
            findings.append(Finding(document.path, message))
        elif document.path == policy_path and not document.added:
            findings += (Finding(document.path, message) for message in _policy(document))
        elif document.settings.returns is not None:
            message = f"Its `returns` rules are ignored: only {policy_path} sets them."
            findings.append(Finding(document.path, message))
    if policy_path not in {each.path for group in (documents, problems) for each in group}:
        message = "There is no such returns policy, so every refund goes to a manager unchecked."
        findings.append(Finding(policy_path, message))
    return list(dict.fromkeys(findings))


def idle_rules(policy: Document | None, covered_by: Callable[[str], list[str]]) -> list[Finding]:
    """An order's line may still fit such a rule, by a name or tag that no document has."""
    products = (policy.settings.returns or {}).get("products") if policy else None
    if not (policy and isinstance(products, dict)):
        return []
    message = (
        "Its return rule for “{}” matches no product's name, type, tag or SKU. Is it misspelt?"
    )
    idle = (term for term in map(str, products) if not covered_by(term))
    return [Finding(policy.path, message.format(term), may_be_right=True) for term in idle]


def gives_percent_off(text: str) -> bool:
    return bool(re.search(r"(?i)\d ?(?:%|per ?cent)", text) and DISCOUNT.search(text))


def _unfilled(documents: Sequence[Document]) -> Iterator[Finding]:
    """One finding for many, since a theme may leave the same gap on every page."""
    places = defaultdict(list)
    for document in documents:
        if found := placeholders(document.text):
            places[found].append(document.path)
    for found, (path, *others) in places.items():
        where = f"It and {len(others):,} more have" if others else "It has"
        message = f"{where} unfilled template text, which customers may be quoted: "
        yield Finding(path, f"{message}{', '.join(found[:5])}.", may_be_right=True)


def _price_conflicts(documents: Sequence[Document], catalogue: Catalogue) -> Iterator[Finding]:
    said = {product: list(product.listings) for product in catalogue.products}
    for document in documents:
        if document.kind != "promotion":
            for product, listing in _quoted(document, catalogue):
                said[product].append(listing)
    for product, listings in said.items():
        for one, other in combinations(listings, 2):
            if one.source != other.source and (pair := _disagreement(one, other)):
                here, there = (format_money(each.price, each.currency) for each in pair)
                message = f"It prices {product.name} at {there}, but {one.source} says {here}."
                yield Finding(other.source, message)


def _quoted(document: Document, catalogue: Catalogue) -> Iterator[tuple[Product, Listing]]:
    """Prices that a document gives in passing, as an FAQ might."""
    for sentence, listing in quoted_prices(document.path, document.sections, catalogue.currency):
        named = catalogue.names.in_document(sentence)
        elsewhere = len(named) == 1 and all(o.source != document.path for o in named[0].listings)
        if elsewhere and _is_its_own_price(sentence, catalogue):
            yield named[0], listing


def _is_its_own_price(sentence: str, catalogue: Catalogue) -> bool:
    """Not so in "a shade for the lamp is $15" or "we assemble the desk for $25"."""
    said, mentions = tokens(sentence), catalogue.names.in_question(sentence)
    if not mentions or DISCOUNT.search(sentence):
        return False
    before, after = " ".join(said[: mentions[0].start]), said[mentions[0].end :]
    if after[:1] == ["for"] and before and not _BUYING.search(before):
        return False
    return not _OF_ANOTHER_THING.search(before)


def _is_endless_sale(document: Document) -> bool:
    if document.valid_until:
        return False
    if document.kind == "promotion":
        return bool(END_DATE.search(document.text))
    lines = (line.text for section in document.sections for line in section.lines)
    return any(DISCOUNT.search(text) and END_DATE.search(text) for text in lines)


def _disagreement(one: Listing, other: Listing) -> tuple[Variant, Variant] | None:
    """Two prices for the same size; a price with no size need only be among the other's."""
    pairs = [(a, b) for a in one.variants for b in other.variants if a.currency == b.currency]
    alike = [(a, b) for a, b in pairs if a.label and key(a.label) == key(b.label)]
    unsized = [(a, b) for a, b in pairs if not (a.label and b.label)]
    if unsized and not alike and all(a.price != b.price for a, b in unsized):
        return unsized[0]
    return next(((a, b) for a, b in alike if a.price != b.price), None)


def _notices(catalogue: Catalogue) -> Iterator[Finding]:
    for notice in catalogue.promotions:
        document, settings = notice.document, notice.document.settings
        if notice.is_unclear or ((settings.percent_off or settings.prices) and not notice.products):
            yield Finding(document.path, "It changes no price: name its products in `products`.")
        unpriced = not (settings.percent_off or settings.prices)
        if document.added and unpriced and gives_percent_off(document.text):
            yield Finding(document.path, "It changes no price: add it with its percentage.")
    for notice in (*catalogue.promotions, *catalogue.recalls):
        for name in notice.unknown:
            yield Finding(notice.document.path, f"It covers “{name}”, which no document lists.")


def _policy(document: Document) -> Iterator[str]:
    rules = document.settings.returns
    if not rules:
        yield "It has no `returns` rules, so every refund goes to a manager unchecked."
        return
    try:
        read = Rules.read(rules)
    except KnowledgeError as error:
        yield f"Its rules cannot be read, so every refund goes to a manager unchecked: {error}."
        return
    for each in (read, *read.products.values()):
        for gap in placeholders(each.send_back):
            yield f"`send_back` gives customers unfilled template text: {gap}."
    windows = return_windows(document)
    days = str(rules.get("window_days", ""))
    agreeing = [found for found in windows if str(days_of(found)) == days]
    if windows and not agreeing:
        ruled = f"`window_days` is {days}" if days else "there is no `window_days`"
        yield f"Its text allows returns for {days_of(windows[0])} days, but {ruled}."
    start = str(rules.get("window_from", "order")).lower()
    starts = {start_of(found[3]) for found in agreeing} - {""}
    if starts and start not in starts:
        yield f"Its text counts the window from the {starts.pop()}, but `window_from` is {start}."
    final = rules.get("final_sale") or []
    final = final if isinstance(final, list) else [final]
    if not final and _FINAL_SALE.search(document.text):
        yield "Its text says that some items cannot be returned, but `final_sale` lists none."
    if final and not _FINAL_SALE.search(document.text):
        for item in (item for item in final if not terms(str(item)) <= terms(document.text)):
            yield f"`final_sale` lists “{item}”, which its text does not mention."


def return_windows(document: Document) -> list[re.Match[str]]:
    """The periods that the text gives for sending something back."""
    clauses = [
        clause
        for section in document.sections
        for _, text in sentences(section)
        for clause in _PAYING_OUT.sub("", text).split(";")
        if not _NOT_THE_WINDOW.search(clause)
    ]
    returning = (
        r"(?i)return|refund|money back|\b(?:send|take)\b.* back|your mind|(?:tell|contact) us"
    )
    periods = (f for text in clauses if re.search(returning, text) for f in PERIOD.finditer(text))
    return [period for period in periods if not _is_example(period)]


def _is_example(period: re.Match[str]) -> bool:
    """As in "[insert period, such as 30 days]"."""
    return any(gap.start() < period.start() < gap.end() for gap in find_placeholders(period.string))


def days_of(period: re.Match[str]) -> int:
    count = _NUMBERS.get(period[1].lower()) or int(period[1][:6])
    return count * _DAYS[period[2].lower()]


def start_of(following: str) -> str:
    if re.search(r"(?i)deliver|receiv|receipt of|of receipt|arriv", following):
        return "delivery"
    return (
        "order"
        if re.search(r"(?i)\b(?:of|from|after|since)\b.*(?:order|purchas)", following)
        else ""
    )
