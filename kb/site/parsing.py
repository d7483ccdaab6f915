"""What the crawler needs from the bytes that a site sent. All of it runs in a sandbox."""

import gzip
import io
import re
from dataclasses import dataclass
from html import unescape

from selectolax.lexbor import LexborHTMLParser
from yarl import URL

from kb.errors import KnowledgeError
from kb.reading.formats import decode, limit_length, to_markdown
from kb.reading.pages import WebPage, read_page
from kb.reading.product_pages import amounts_in
from kb.reading.structured import StructuredData
from kb.site.addresses import HELPFUL, joined, page_key
from kb.site.fetcher import MAX_LIST_BYTES, Fetched

_SCRIPTED_LINK = re.compile(
    r"""\b(?:href|url|to)["']? ?[=:] ?\\?["'](?:\$\{\w+\})?"""
    r"""((?:[\w:.%-]|\\?/){2,300})\\?["'](?!\s*\+)"""
)
_MENU_FILE = re.compile(
    r"""(?i)["'`}]((?:[\w./-]{0,80}?)(?:header|footer|nav|navbar|menu)\.html?)["'`]"""
)
_LOCATION = re.compile(r"<loc>\s*(?:<!\[CDATA\[)?([^<\]]+)")


@dataclass(frozen=True)
class Visit:
    """A page, with what it says of itself and of its site."""

    url: URL
    page: WebPage
    links: tuple[str, ...] = ()
    scripted: tuple[str, ...] = ()
    """Help pages that its scripts name. A visitor may never see them."""
    onward: URL | None = None
    scripts: tuple[URL, ...] = ()
    """Of the first page: scripts and pieces of HTML that may hold its menus."""
    canonical: URL | None = None
    translations: tuple[URL, ...] = ()
    language: str = ""
    is_unlisted: bool = False
    is_post: bool = False
    has_end: bool | None = None
    """Its HTML is closed, which that of a server that crashed halfway is not. None if no HTML."""
    shop_name: str = ""
    currency: str = ""
    price_tag: str = ""
    """As a product's page writes a price, since the product keeps no bare "$"."""


def parse_page(fetched: Fetched, style_sheets: list[str], is_home: bool) -> Visit:
    if fetched.type == "application/pdf":
        return _parse_pdf(fetched)
    html = decode(fetched.content, fetched.charset)
    tree = LexborHTMLParser(html)
    data = StructuredData(tree, html)
    base = fetched.url

    def addresses(selector: str) -> list[URL]:
        links = dict.fromkeys(node.attrs.get("href") or "" for node in tree.css(selector))
        return [url for link in links if (url := joined(base, link))]

    base = next(iter(addresses("base[href]")), base)
    address = page_key(fetched.url).partition("?")[0].rpartition("/")[2]
    page = read_page(html, style_sheets, address=address, in_site=True, is_home=is_home)
    limit_length(page.body)
    active = re.search(r'Shopify\.currency\s*=\s*\{\s*"active":\s*"([A-Z]{3})"', html)
    tags = tree.css("[class*=price i]")[:20] if page.product else []
    root = tree.css_first("html")
    return Visit(
        fetched.url,
        page,
        links=tuple(map(str, addresses("a[href], link[rel=next]"))),
        scripted=tuple(map(str, _scripted_help(tree, base))),
        onward=_refresh(tree, base),
        scripts=tuple(_scripts(tree, base)) if is_home else (),
        canonical=next(iter(addresses("link[rel=canonical]")), None),
        translations=tuple(addresses("link[rel=alternate][hreflang]")),
        language=((root and root.attrs.get("lang")) or "")[:2].lower(),
        is_unlisted=_is_unlisted(f"{data.meta.get('robots', '')},{fetched.robots}"),
        has_end=bool(re.search(r"(?i)</(?:body|html)>", html)),
        is_post=bool(
            data.of_type("BlogPosting", "NewsArticle") or tree.css_first("body.single-post")
        ),
        shop_name=data.shop_name() or (data.tab_name() if is_home else ""),
        currency=active[1] if active else "",
        price_tag=next((money[0] for money in amounts_in(tags).values()), ""),
    )


def _refresh(tree: LexborHTMLParser, base: URL) -> URL | None:
    """Where a page on a host without redirects sends its visitors at once."""
    tag = tree.css_first("head > meta[http-equiv=refresh i]")
    order = (tag.attrs.get("content") or "") if tag else ""
    target = re.match(r"(?i)\s*[0-3]\s*;\s*url\s*=\s*['\"]?([^'\"]+)", order)
    return joined(base, target[1]) if target else None


def _scripted_help(tree: LexborHTMLParser, base: URL) -> list[URL]:
    """A menu that a script writes may be the only way to the FAQ or a policy."""
    return _help_links("\n".join(each.text() for each in tree.css("script")), base)


def _help_links(text: str, base: URL) -> list[URL]:
    links = dict.fromkeys(_SCRIPTED_LINK.findall(text))
    urls = (joined(base, link.replace("\\", "")) for link in links)
    return [url for url in urls if url and HELPFUL.search(url.path)]


def _scripts(tree: LexborHTMLParser, base: URL) -> list[URL]:
    sources = (node.attrs.get("src") or "" for node in tree.css("script[src]"))
    urls = (joined(base, source) for source in sources)
    return [*_menu_files(tree.html or "", base), *filter(None, urls)]


def _menu_files(text: str, base: URL) -> list[URL]:
    return [url for link in _MENU_FILE.findall(text) if (url := joined(base, link))]


def parse_script(content: bytes, base: URL) -> tuple[list[URL], list[URL]]:
    """The help pages that a script or a piece of HTML names, and the menus that it loads."""
    text = content.decode("utf-8", "replace")
    return _help_links(text, base), _menu_files(text, base)


def _parse_pdf(fetched: Fetched) -> Visit:
    text = to_markdown(".pdf", fetched.content)
    heading = re.match(r"# (.+)\n*", text)
    name = re.sub(r"[-_]+", " ", fetched.url.name.rpartition(".")[0]).capitalize()
    body = text[heading.end() :] if heading else text
    page = WebPage(heading[1] if heading else " ".join(name.split()), body)
    return Visit(fetched.url, page, is_unlisted=_is_unlisted(fetched.robots))


def _is_unlisted(robots: str) -> bool:
    return bool(re.search(r"(?i)noindex|(?:^|,) ?none\b", robots))


def parse_sitemap(content: bytes) -> tuple[bool, list[str]]:
    """Whether it lists further sitemaps, and the addresses in it."""
    if content.startswith(b"\x1f\x8b"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_LIST_BYTES)
    text = content.decode("utf-8", "replace")
    is_index = "<sitemapindex" in text
    if (is_index or "<urlset" in text) and not re.search(
        r"</(?:urlset|sitemapindex)>|<urlset[^>]*/>", text
    ):
        raise KnowledgeError("the sitemap breaks off")
    return is_index, [unescape(address).strip() for address in _LOCATION.findall(text)]
