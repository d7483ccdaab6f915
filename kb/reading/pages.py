"""A web page as a document: its main content, and its product or questions as it declares them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import groupby

import yaml
from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb.catalogue.prices import MONEY
from kb.reading.layout import join_rows, part_neighbours, place_labels, without_idle_headings
from kb.reading.listed import ListedProduct
from kb.reading.main_content import Teaser, main_content, name_cards, remove_menus, remove_teasers
from kb.reading.markup import (
    NO_TEXT,
    html_to_markdown,
    mend_prices,
    node_to_markdown,
    reveal_addresses,
)
from kb.reading.nodes import HEADINGS, plain, remove, text_of
from kb.reading.product_pages import (
    OrderChoices,
    amounts_in,
    has_order_button,
    product_of,
    remove_buying_parts,
)
from kb.reading.shop_facts import ShopFacts
from kb.reading.structured import StructuredData
from kb.reading.titles import product_name, tab_parts, title_heading, title_of
from kb.reading.visibility import remove_unseen
from kb.search.words import terms

_CALL = re.compile(
    r"(?i)\W*(?:(?:view|shop|see) (?:all|now|more)|(?:learn|read) more|more|)\W*"
    r"|#+ share(?: this(?: \w+)?)?:?|loading\b.{0,30}\.\.\."
    r"|[←‹«] ?\w.{0,30}|\w[^.\d]{0,30} ?[→›»]|(?:copyright )?©.{0,120}"
)
_RUN_IN = re.compile(
    r"(?m)(?<![^\n]\n)^\*\*(?!(?i:.{0,9}\b(?:note|important|tip|question|answer)\b))"
    r"([A-Z][\w &-]{2,30})(?::\*\*|\*\*:) (?=[A-Z].{80})"
)
_NOTICE_LENGTH = 300


@dataclass(frozen=True)
class WebPage:
    title: str
    body: str
    """Markdown, without the title."""
    product: ListedProduct | None = None
    is_faq: bool = False
    may_list: bool = True
    """Whether an amount beside a name in its text may be a product's price."""
    teasers: tuple[Teaser, ...] = field(default=(), compare=False)

    def markdown(self, url: str = "") -> str:
        keys: dict[str, object] = {"title": self.title, "url": url, "kind": "faq" * self.is_faq}
        if self.product:
            listing = self.product.model_dump(mode="json", exclude_defaults=True)
            keys |= {"kind": "product", "listing": listing}
        # There is always front matter, so that the page's own words cannot pass for it.
        stated = {key: value for key, value in keys.items() if value or key == "title"}
        stated |= {} if self.may_list else {"listing": False}
        front = yaml.dump(
            stated,
            Dumper=yaml.CSafeDumper,
            sort_keys=False,
            allow_unicode=True,
            default_flow_style=None if self.product else False,
            width=10_000,
        )
        heading = "# " + re.sub(r"([*_`<\[\\])", r"\\\1", self.title) + "\n\n"
        return f"---\n{front}---\n\n" + heading * bool(self.title) + f"{self.body}\n"


def read_page(
    html: str,
    style_sheets: Sequence[str] = (),
    *,
    address: str = "",
    in_site: bool = False,
    is_home: bool = False,
) -> WebPage:
    """`in_site`: the pages that it links to are read too, so their teasers are set aside."""
    page = LexborHTMLParser(html)
    data = StructuredData(page, html)
    named = tab_parts(data.title(), data.shop_name())
    struck = amounts_in(page.css("del, s, strike"))
    choices = OrderChoices(page)
    remove_unseen(page, style_sheets)
    reveal_addresses(page.body)
    can_order = has_order_button(page)
    remove(page.css(NO_TEXT))
    facts = ShopFacts(page) if is_home else None
    if (root := main_content(page)) is None:
        return WebPage("", "")
    for line_break in root.css(f":is({', '.join(HEADINGS)}) br"):
        line_break.replace_with(" ")
    mend_prices(root)
    heading = title_heading(root, named, address)
    title = text_of(heading) or named[0]
    stated = data.product([t for t in (title, named[0]) if t])
    if stated and _is_withheld(root, heading, stated[0] or named[0], stated[2]):
        return WebPage(title, "")
    declared = stated[2] if stated else choices.product(root, heading)
    teasers = remove_teasers(root) if in_site or stated else []
    is_range = is_home and not stated
    product = None if is_range else product_of(root, heading, declared, struck, can_order=can_order)
    if product:
        remove_teasers(root)
        remove_buying_parts(root)
        title = product_name(stated[0] if stated else "", title, data.shop_name())
    else:
        name_cards(root)
        title = title_of(heading, named, address, data.shop_name())
        place_labels(root, heading)
    remove_menus(root)
    remove([heading] if heading else [])
    join_rows(root)
    part_neighbours(root)
    body = without_idle_headings(_without_labels(node_to_markdown(root)))
    if stated and _adds_to(body, described := html_to_markdown(stated[1])):
        body = f"{described}\n\n{body}".strip()
    body += facts.markdown(body) if facts else ""
    body = body if product else _with_run_in_headings(body)
    questions = data.questions()
    body = _with_answers(body, questions)
    return WebPage(
        title,
        under_title(body) if title else body,
        product,
        bool(questions) and _is_faq(body, questions),
        teasers=() if product else tuple(teasers),
    )


def _adds_to(body: str, described: str) -> bool:
    """Page builders declare the whole page, with its buttons, as the product's description."""
    said = terms(described)
    return plain(described)[:60] not in plain(body) and 4 * len(said - terms(body)) > len(said)


def _is_withheld(
    root: LexborNode, heading: LexborNode | None, name: str, declared: ListedProduct
) -> bool:
    """A notice such as "For trade customers only" stands in place of the declared product."""
    said = text_of(root)
    if not (heading and declared.variants) or len(said) > _NOTICE_LENGTH or MONEY.search(said):
        return False
    return 2 * len(terms(name) & terms(said)) < len(terms(name))


def _without_labels(body: str) -> str:
    """A long run of loose words is a picker or a ticker, unless something introduces it."""
    kept: list[str] = []
    said = (block for block in body.split("\n\n") if not _CALL.fullmatch(block))
    for is_loose, group in groupby(said, _is_loose):
        blocks = list(group)
        introduced = not kept or kept[-1].startswith("#") or kept[-1].rstrip("*").endswith(":")
        if not is_loose or len(blocks) < 8 or (introduced and len(set(blocks)) == len(blocks)):
            kept += blocks
    return "\n\n".join(kept)


def _with_run_in_headings(body: str) -> str:
    """Several paragraphs that open like "**Returns:** Our goal..." are the page's sections."""
    body = re.sub(r"(?m)^#+ (?=.*\w@\w)", "", body)  # an e-mail address in large type heads nothing
    return _RUN_IN.sub(r"###### \1\n\n", body) if len(_RUN_IN.findall(body)) > 1 else body


def _is_loose(block: str) -> bool:
    is_whole = re.search(r"^[#|-]|[.!?:]\**$|: |@|\n", block) or MONEY.search(block)
    return len(block.split()) < 6 and not is_whole


def _with_answers(body: str, questions: list[tuple[str, str]]) -> str:
    """Adds the declared answers that the page's text lacks, each under its question."""
    for question, html in questions:
        answer = html_to_markdown(html)
        if plain(answer)[:80] not in plain(body):
            blocks = [each for each in body.split("\n\n") if plain(each) != plain(question)]
            body = "\n\n".join([*blocks, html_to_markdown(f"<h2>{escape(question)}</h2>"), answer])
    return body.strip()


def _is_faq(body: str, questions: list[tuple[str, str]]) -> bool:
    """A policy or a home page may end with a few questions."""
    return 2 * sum(len(plain(question + answer)) for question, answer in questions) > len(
        plain(body)
    )


def under_title(body: str) -> str:
    return re.sub(r"(?m)^(#{1,5}) ", r"#\1 ", body) if re.search(r"(?m)^# ", body) else body
