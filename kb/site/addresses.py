"""Which addresses belong to a site, which are the same page, and which are worth reading."""

import re
from dataclasses import dataclass

from yarl import URL

from kb.errors import KnowledgeError

HELPFUL = re.compile(
    r"(?i)polic|return|refund|shipping|deliver|faq|help|support|warrant|terms|contact|about"
    r"|how-to|guide|\bcare\b|sizing|recall"
)
_NOISE = re.compile(
    r"(?i)utm_.*|_.*|pr_.*|fbclid|gclid|srsltid|ref|variant|attribute_.*|sid|.*sessid"
)
_ACTIONS = re.compile(
    r"(?i)add.to.*|remove.*|s|q|query|search.*|filter.*|sort.*|order(?:by)?|m(?:in|ax)_price"
    r"|replytocom|share|action|currency|view|redirect.*|return_?(?:to|url)"
)
# Only at the top of a site: /help/account is an article.
_PRIVATE = re.compile(
    r"(?i)(?:/[a-z]{2}(?:-[a-z]{2})?)?/(?:(?:shopping-)?(?:carts?|basket|bag)|checkouts?|(?:my-?)?accounts?"
    r"|customer(?:_authentication)?|(?:wp-)?log-?(?:in|out)|sign-?(?:in|up|out)|register|wishlist"
    r"|compare|(?:reset-)?password|(?:wp-)?admin|wp-json|xmlrpc|cdn-cgi|(?:catalog)?search(?:-results)?)(?:-\d)?(?:[/.].*)?"
    r"|.*/(?:search|signin|feed|requests/new)/?"
)
_FILE = re.compile(
    r"(?i)\.(?:jpe?g|png|gif|webp|avif|svg|ico|css|js|json|xml|atom|rss|oembed|txt|zip|gz|mp[34]"
    r"|mov|webm|woff2?|ttf|docx?|xlsx?|csv|exe|dmg)$"
)
_BLOG = re.compile(r"(?i)/(?:blogs?|news|journal|author|20\d\d/\d\d)(?:/|$)")
_LISTING = re.compile(
    r"(?i)(?:/(?:collections|product-category|product-tag|tags?|page/\d+)"
    # Only at the top of a site: /help/categories leads to articles.
    r"|^(?:/[a-z]{2}(?:-[a-z]{2})?)?/categor(?:y|ies))(?:/|$)"
)


@dataclass(frozen=True)
class Site:
    start: URL

    @classmethod
    def at(cls, address: str) -> "Site":
        typed = address.strip()
        url = joined(URL(), typed if "://" in typed else f"https://{typed}")
        if url is None or re.search(r"\s", typed) or url.user or url.password:
            raise KnowledgeError("Give a web address such as https://my-shop.example.")
        return cls(url)

    @property
    def folder(self) -> str:
        """Its folder under docs/."""
        port = "" if self.start.is_default_port() else f"-{self.start.port}"
        return re.sub(r"[^\w.-]", "-", _host(self.start)).strip(".") + port

    def rehomed(self, url: URL, usual: URL | None) -> URL:
        """A preview or a copy of a site still links to the site's usual address."""
        is_usual = usual and not self.owns(url) and Site(usual).owns(url)
        return self.start.join(url.relative()) if is_usual else url

    def owns(self, url: URL) -> bool:
        """With or without www, and over HTTP or HTTPS."""
        ports = url.port == self.start.port or (
            url.is_default_port() and self.start.is_default_port()
        )
        return _host(url) == _host(self.start) and ports


def joined(base: URL, link: str) -> URL | None:
    """None for what is no web address."""
    try:
        url = base.join(URL(link.strip())).with_fragment(None)
        if url.scheme not in ("http", "https") or not url.host or len(str(url)) > 1000:
            return None
        kept = [(name, value) for name, value in url.query.items() if not _NOISE.fullmatch(name)]
        return url if len(kept) == len(url.query) else url.with_query(kept)
    except ValueError:
        return None


def page_key(url: URL) -> str:
    """The same for each spelling of one page's address."""
    path = re.sub(r"(?:/index)?\.(?:html?|php)$", "", re.sub("/+", "/", url.path)).rstrip("/")
    path = re.sub(r"/collections/[^/]+(?=/products/)", "", path)
    query = "&".join(sorted(f"{name}={value}" for name, value in url.query.items()))
    return f"{path}?{query}" if query else path


def is_under(key: str, scope: str) -> bool:
    return key == scope or key.startswith((f"{scope}/", f"{scope}?"))


def is_listing(key: str) -> bool:
    return bool(_LISTING.search(key))


def is_private(url: URL) -> bool:
    return any(map(_ACTIONS.fullmatch, url.query)) or bool(_PRIVATE.fullmatch(url.path))


def reason_to_skip(url: URL, scope: str) -> str:
    key = page_key(url)
    if _FILE.search(url.path):
        return "pictures and other files"
    if is_private(url):
        return "carts, accounts and searches"
    # Old posts announce sales and delays that are long over.
    if _BLOG.search(key.removeprefix(scope)) and not HELPFUL.search(key):
        return "news and blog posts"
    return ""


def _host(url: URL) -> str:
    return (url.raw_host or "").removeprefix("www.")
