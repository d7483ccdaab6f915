"""A web page as a document: its main content, and its product or questions as it declares them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape, unescape
from itertools import groupby
from urllib.parse import unquote

import yaml
from selectolax.lexbor import LexborHTMLParser, LexborNode

from kb.catalogue.prices import MONEY
from kb.reading.furniture import main_content, name_cards, remove_menus, remove_teasers
from kb.reading.listed import ListedProduct
from kb.reading.markup import NO_TEXT, html_to_markdown, mend_prices, node_to_markdown
from kb.reading.nodes import ancestors, inside, remove, replace, text_of
from kb.reading.product_pages import OrderChoices, amounts_in, product_of, remove_buying_parts
from kb.reading.structured import StructuredData
from kb.reading.visibility import remove_unseen
from kb.search.words import terms

_CONTACTS = (("Our email address is", "mailto"), ("Our phone number is", "tel"))
_CALL = re.compile(r"(?i)\W*(?:(?:view|shop|see) (?:all|now|more)|(?:learn|read) more|more|)\W*")
_RUN_IN = re.compile(
    r"(?m)(?<![^\n]\n)^\*\*(?!(?i:.{0,9}\b(?:note|important|tip|question|answer)\b))"
    r"([A-Z][\w &-]{2,30})(?::\*\*|\*\*:) (?=[A-Z].{80})"
)
_NOTICE_LENGTH = 300
_TITLE_PARTS = re.compile(r"\s[|–—·•»-]\s")


@dataclass(frozen=True)
class WebPage:
    title: str
    body: str
    """Markdown, without the title."""
    product: ListedProduct | None = None
    is_faq: bool = False
    may_list: bool = True
    """Whether an amount beside a name in its text may be a product's price."""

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
    html: str, style_sheets: Sequence[str] = (), *, in_site: bool = False, is_home: bool = False
) -> WebPage:
    """`in_site`: the pages that it links to are read too, so their teasers add nothing."""
    page = LexborHTMLParser(html)
    data = StructuredData(page, html)
    tab = text_of(page.css_first("title"))
    struck = amounts_in(page.css("del, s, strike"))
    choices = OrderChoices(page)
    remove_unseen(page, style_sheets)
    contacts = _contacts(page) if is_home else []
    remove(page.css(NO_TEXT))
    if (root := main_content(page)) is None:
        return WebPage("", "")
    for line_break in root.css("h1 br"):
        line_break.replace_with(" ")
    mend_prices(root)
    named = _TITLE_PARTS.split(data.meta.get("og:title") or tab)
    named = [part for part in named if part and part != data.shop_name()] or named
    heading = _heading(root, named[0]) or _styled_heading(root, named)
    title = text_of(heading) or named[0]
    stated = data.product([t for t in (title, named[0]) if t])
    if stated and _is_withheld(root, heading, stated[0] or named[0], stated[2]):
        return WebPage(title, "")
    declared = stated[2] if stated else choices.product(root, heading)
    if in_site or stated:
        remove_teasers(root)
    product = None if is_home and not stated else product_of(root, heading, declared, struck)
    if product:
        remove_teasers(root)
        remove_buying_parts(root)
        title = _name(stated[0] if stated else "", title, data.shop_name())
    else:
        name_cards(root)
    remove_menus(root)
    remove([heading] if heading else [])
    body = _without_labels(node_to_markdown(root))
    if stated and _plain(described := html_to_markdown(stated[1]))[:60] not in _plain(body):
        body = f"{described}\n\n{body}".strip()
    if contacts:
        body += "\n\n## Contact us\n\n" + "\n\n".join(contacts)
    body = body if product else _with_run_in_headings(body)
    questions = data.questions()
    body = _with_answers(body, questions)
    return WebPage(
        title,
        under_title(body) if title else body,
        product,
        bool(questions) and _is_faq(body, questions),
    )


def _contacts(page: LexborHTMLParser) -> list[str]:
    """The footer is often the only place that gives them."""
    links = ((label, page.css_first(f"footer a[href^='{scheme}:']")) for label, scheme in _CONTACTS)
    hrefs = ((label, link.attrs.get("href") or "") for label, link in links if link)
    return [f"{label} {unquote(re.split('[:?]', href)[1])}." for label, href in hrefs]


def _heading(root: LexborNode, named: str) -> LexborNode | None:
    """The page's own title. Several top headings are those of its sections."""
    tops = [each for each in inside(root, "h1") if text_of(each)]
    alike = [
        each
        for each in (*tops, *inside(root, "h2"))
        if text_of(each).casefold() == named.casefold()
    ]
    if len({text_of(each) for each in tops}) == 1:
        alike = [*tops, *(each for each in alike if text_of(each) == text_of(tops[0]))]
    remove([each for each in alike[1:] if each.mem_id != alike[0].mem_id])
    return alike[0] if alike else None


def _styled_heading(root: LexborNode, named: list[str]) -> LexborNode | None:
    """Old themes only set the title in large type. The tab may give the shop's name before it."""
    if root.css_first("h1"):
        return None
    # The title may have a dash of its own.
    runs = (run for at in range(len(named)) for run in (named[at:], named[: at + 1]))
    titles = {_plain(unescape(" ".join(run))) for run in runs} - {""}
    for node in root.traverse(include_text=True):
        is_named = node.is_text_node and _plain(text := text_of(node)) in titles
        if is_named and all(above.tag not in ("a", "li") for above in ancestors(node)):
            replace(node, f"<h1>{escape(text)}</h1>")
            return root.css_first("h1")
    return None


def _is_withheld(
    root: LexborNode, heading: LexborNode | None, name: str, declared: ListedProduct
) -> bool:
    """A notice such as "For trade customers only" stands in place of the declared product."""
    said = text_of(root)
    if not (heading and declared.variants) or len(said) > _NOTICE_LENGTH or MONEY.search(said):
        return False
    return 2 * len(terms(name) & terms(said)) < len(terms(name))


def _name(stated: str, title: str, shop: str) -> str:
    """Plug-ins for search engines add the shop's name and slogans to a product's."""
    parts = [part for part in _TITLE_PARTS.split(stated) if part != shop]
    return title if not stated or (title in parts and len(title) < len(stated)) else stated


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


def _plain(text: str) -> str:
    return re.sub(r"\]\([^)]*\)|[\W_]+", "", text).casefold()


def _with_answers(body: str, questions: list[tuple[str, str]]) -> str:
    """Adds the declared answers that the page's text lacks, each under its question."""
    for question, html in questions:
        answer = html_to_markdown(html)
        if _plain(answer)[:80] not in _plain(body):
            blocks = [each for each in body.split("\n\n") if _plain(each) != _plain(question)]
            body = "\n\n".join([*blocks, html_to_markdown(f"<h2>{escape(question)}</h2>"), answer])
    return body.strip()


def _is_faq(body: str, questions: list[tuple[str, str]]) -> bool:
    """A policy or a home page may end with a few questions."""
    return 2 * sum(len(_plain(question + answer)) for question, answer in questions) > len(
        _plain(body)
    )


def under_title(body: str) -> str:
    return re.sub(r"(?m)^(#{1,5}) ", r"#\1 ", body) if re.search(r"(?m)^# ", body) else body
