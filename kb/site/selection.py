"""Which of a crawl's pages become documents, and without what they all repeat."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from html import escape
from itertools import pairwise

from yarl import URL

from kb.catalogue.prices import MONEY
from kb.reading.markup import html_to_markdown
from kb.reading.nodes import plain
from kb.reading.pages import WebPage
from kb.site.addresses import HELPFUL, is_listing, is_under, joined, page_key
from kb.site.crawl import Crawl
from kb.site.fetcher import Failed, Gone, Unread
from kb.site.parsing import Visit


def select_pages(found: Crawl, known: Collection[str], furniture: set[str]) -> dict[str, Visit]:
    """Each page that is left out joins `found.unread`. Newly found furniture joins `furniture`."""
    has_products = any(visit.page.product for visit in found.visits.values())
    pages = {}
    for key, visit in sorted(found.visits.items()):
        if reason := _reason(found, key, visit, has_products):
            found.unread[key] = reason
        else:
            pages[key] = visit
    if "" in pages:
        pages[""] = _as_home(pages[""], [visit for key, visit in pages.items() if key])
    pages = _without_furniture(_without_repeats(found, pages, known), furniture, found.scope)
    # One word, such as "Shipping", may be a product's name and an ordinary heading too.
    names = {v.page.title for v in pages.values() if v.page.product and " " in v.page.title}
    pages |= {k: _without_cards(v, names) for k, v in pages.items() if v.page.product or not k}
    pages = _with_unmatched_teasers(found, pages, has_products)
    for key, visit in list(pages.items()):
        if not (visit.page.product or re.search(r"(?m)^[^#\n]*\w", visit.page.body)):
            found.unread[key] = Failed("no text of their own")
            del pages[key]
        elif has_products and key and not visit.page.product:
            # Where products have pages, an amount on another is a rate, a fee or an advertisement.
            pages[key] = replace(
                visit, page=replace(visit.page, may_list=not MONEY.search(visit.page.body))
            )
    return pages


def _reason(found: Crawl, key: str, visit: Visit, has_products: bool) -> Unread | None:
    """Not `Gone` for a page that the owner may have imported by its own address."""
    home, is_helpful = found.home or visit, HELPFUL.search(key) or visit.page.product
    # Plug-ins hide policies from search engines too, but a guide for staff is not in the menu.
    is_public = key.startswith("/policies/") or (HELPFUL.search(key) and key in found.on_home)
    if not is_under(key, found.scope) and visit.url != home.url:
        return Unread("outside the part that was asked for")
    if visit.is_unlisted and not home.is_unlisted and not is_public:
        return Gone("hidden from search engines")
    is_foreign = visit.language and home.language and visit.language != home.language
    # A template may declare the wrong language, and a policy may exist in one language only.
    if is_foreign and (not is_helpful or _is_translation(found, key, home.language)):
        return Unread("other languages and countries")
    if visit.is_post and not is_helpful and not found.scope:
        return Unread("news and blog posts")
    # A list with one entry shows one price too, but describes nothing.
    if is_listing(key) and has_products and not (visit.page.product and visit.page.body):
        return Gone("lists of products")
    return None


def _is_translation(found: Crawl, key: str, language: str) -> bool:
    """It names a version in `language`, or stands in a part of the site for its own language."""
    visit = found.visits[key]
    versions = (found.visits.get(page_key(url)) for url in visit.translations)
    is_apart = re.search(rf"(?i)[/=]{re.escape(visit.language)}(?:[-_]\w\w)?(?:[/?&]|$)", key)
    return bool(is_apart) or any(each and each.language == language for each in versions)


def _as_home(home: Visit, others: list[Visit]) -> Visit:
    """A first page that features a product is not that product's page, if it has one."""
    named = {visit.page.title for visit in others if visit.page.product}
    if not home.page.product or home.page.title not in named:
        return home
    return replace(home, page=WebPage(home.shop_name, home.page.body))


def _without_cards(visit: Visit, products: set[str]) -> Visit:
    """Of a row of other products only the names stay, which for a bundle are its contents."""
    sections = re.split(r"(?m)^(?=#+ )", visit.page.body)
    headings = [each.partition("\n")[0].lstrip("# ") * each.startswith("#") for each in sections]
    others = products.intersection(headings) - {visit.page.title}
    if len(others) < 2:
        return visit
    kept = (f"- {h}\n\n" if h in others else s for h, s in zip(headings, sections, strict=True))
    return replace(visit, page=replace(visit.page, body="".join(kept).strip()))


def _with_unmatched_teasers(
    found: Crawl, pages: dict[str, Visit], has_products: bool
) -> dict[str, Visit]:
    """Where a script fills in a product's own page, its card is all that gives the price."""
    told = {plain(visit.page.title) for visit in pages.values() if visit.page.product}
    filled = {}
    for key, visit in pages.items():
        cards = []
        for teaser in () if has_products and key else visit.page.teasers:
            if (
                _is_unpriced(found, joined(visit.url, teaser.href))
                and plain(teaser.name) not in told
            ):
                told.add(plain(teaser.name))
                cards += [html_to_markdown(f"<h2>{escape(teaser.name)}</h2>"), teaser.price]
        body = "\n\n".join([visit.page.body, *cards]).strip()
        filled[key] = replace(visit, page=replace(visit.page, body=body))
    return filled


def _is_unpriced(found: Crawl, url: URL | None) -> bool:
    target = found.visits.get(key := page_key(url)) if url else None
    if not target or not key or is_listing(key) or HELPFUL.search(key.partition("?")[0]):
        return False
    return not (target.page.product or target.page.teasers or MONEY.search(target.page.body))


def _without_repeats(
    found: Crawl, pages: dict[str, Visit], known: Collection[str]
) -> dict[str, Visit]:
    groups = defaultdict(list)
    for key, visit in pages.items():
        original = pages.get(page_key(visit.canonical or visit.url), visit).page
        # Some themes name the home page as every page's original.
        page = (
            original
            if original.title == visit.page.title and overlap(original.body, visit.page.body)
            else visit.page
        )
        groups[page if page.product else (page.title, page.body)].append(key)
    kept = {}
    for keys in groups.values():
        first, *repeats = sorted(
            keys, key=lambda key: (key not in known, _is_copy(pages[key]), len(key), key)
        )
        if sum(key in known for key in keys) > 1:
            # Pages that differed and no longer do: one notice stands in for them all.
            found.unread |= dict.fromkeys(keys, Failed("the same notice in place of several pages"))
        else:
            kept[first] = pages[first]
            found.unread |= dict.fromkeys(repeats, Gone("repeats"))
    return kept


def _is_copy(visit: Visit) -> bool:
    return page_key(visit.canonical or visit.url) != page_key(visit.url)


def overlap(one: str, other: str) -> bool:
    first, second = set(one.split()), set(other.split())
    return 2 * len(first & second) >= len(first | second)


def _without_furniture(
    pages: dict[str, Visit], furniture: set[str], first: str
) -> dict[str, Visit]:
    """What stands on most pages is a banner or a footer. Products alone may share a warning."""
    others = [visit.page for visit in pages.values() if not visit.page.product]
    counts = Counter(block for page in others for block in set(page.body.split("\n\n")))
    common = {block for block, number in counts.items() if number >= max(3, 0.6 * len(others))}
    # Furniture stands around a page's own words, not in their place.
    framed = [own for page in others if (own := set(page.body.split("\n\n"))) - common]
    furniture.update(
        _digest(block)
        for block in common.intersection(set().union(*framed))
        if not _answers(block, others)
    )
    cleaned = {}
    for key, visit in sorted(pages.items(), key=lambda item: (bool(item[1].page.product), item[0])):
        blocks: list[str] = []
        said = visit.page.body.split("\n\n")
        for block in said:
            if _digest(block) in furniture and not block.startswith("#"):
                # A whole sentence may be worth knowing, so the first page keeps it.
                is_news = key == first and block.endswith((".", "!")) and len(block.split()) > 4
                # A page may answer a question in the words of its banner.
                is_answer = blocks and _asks(blocks[-1]) and said.count(block) > 1
                if block in blocks or not (is_news or is_answer):
                    continue
            blocks.append(block)
        # A shared heading goes only where nothing is left under it.
        while blocks and blocks[-1].startswith("#") and _digest(blocks[-1]) in furniture:
            blocks.pop()
        cleaned[key] = replace(visit, page=replace(visit.page, body="\n\n".join(blocks)))
    return cleaned


def _answers(block: str, pages: list[WebPage]) -> bool:
    """A shared answer mostly stands under a question. A banner does so only by chance."""
    bodies = (page.body.split("\n\n") for page in pages)
    asked = [
        any(_asks(above) for above, each in pairwise(said) if each == block)
        for said in bodies
        if block in said
    ]
    return 2 * sum(asked) > len(asked)


def _asks(block: str) -> bool:
    return bool(re.search(r"\?\W*$", block))


def _digest(block: str) -> str:
    return hashlib.sha256(block.encode()).hexdigest()[:12]
