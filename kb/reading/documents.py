"""One file, read: its settings, its kind, its sections and the products that it lists."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from kb.catalogue.listings import find_listings
from kb.catalogue.prices import DISCOUNT, END_DATE
from kb.catalogue.products import Listing
from kb.errors import KnowledgeError
from kb.reading.formats import MAX_FILE_BYTES, to_markdown
from kb.reading.front_matter import settings_of, split_front_matter
from kb.reading.listed import listed_in
from kb.reading.outline import Section, outline, visible
from kb.reading.sandbox import Sandbox
from kb.settings import DocumentSettings, Kind
from kb.tables import TABLE_SUFFIXES

_PLAIN_SUFFIXES, _SMALL_BYTES = (".md", ".markdown", ".txt"), 50_000
_ADDRESS = re.compile(r"https?://[^\s<>|]{1,1000}")
_KINDS: dict[Kind, str] = {
    "recall": r"recalls?|recalled|safety notice",
    "policy": r"polic(?:y|ies)|terms|returns?|refunds?|shipping|delivery|postage|privacy|warranty",
    "faq": r"faqs?|questions",
    "promotion": r"(?<!for )(?<!final )sale|promos?|promotions?|black friday",
}
_RECALLING = re.compile(
    r"(?i)\b(?:(?:are|['’]re|is) (?:\w+ )?recalling|(?:have|['’]ve|being|been) (?:\w+ )?recalled)\b"
)


@dataclass(frozen=True)
class Problem:
    """A file that could not be read."""

    path: str
    cause: str


@dataclass(frozen=True, eq=False)
class Document:
    path: str
    title: str
    kind: Kind | None
    settings: DocumentSettings
    text: str
    """What customers may see of it, as Markdown."""
    version: str
    sections: tuple[Section, ...]
    listings: tuple[Listing, ...]
    added: bool = False
    url: str = ""
    """The web page that it was imported from."""
    is_listed: bool = False
    """It states its product exactly, in place of leaving that to its sentences."""
    unpriced: tuple[str, ...] = ()
    """A sheet's rows that name a product or a variant and give no price."""

    @property
    def valid_from(self) -> date | None:
        return self.settings.valid_from

    @property
    def valid_until(self) -> date | None:
        return self.settings.valid_until

    def is_valid(self, day: date) -> bool:
        return (self.valid_from or day) <= day <= (self.valid_until or day)


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise KnowledgeError(f"it is larger than {MAX_FILE_BYTES // 1024**2} MB; split it up")


def read_safely(
    sandbox: Sandbox,
    path: str,
    content: bytes,
    currency: str,
    overrides: DocumentSettings | None = None,
    *,
    added: bool = False,
) -> Document:
    """`read_document` in the sandbox, unless the file is too plain and small to do harm."""
    check_size(len(content))
    is_plain = path.lower().endswith(_PLAIN_SUFFIXES) and not re.search(rb"<[A-Za-z]", content)
    if is_plain and len(content) <= _SMALL_BYTES:
        return read_document(path, content, currency, overrides, added=added)
    return sandbox.call(read_document, path, content, currency, overrides, added=added)


def read_document(
    path: str,
    content: bytes,
    currency: str,
    overrides: DocumentSettings | None = None,
    *,
    added: bool = False,
    suffix: str = "",
) -> Document:
    """Raises KnowledgeError, with the cause, for a file that cannot be used."""
    check_size(len(content))
    file = PurePosixPath(path)
    title = re.sub(r"[-_\s]+", " ", file.stem).strip().capitalize()
    suffix = suffix or file.suffix.lower()
    kind: Kind | None
    url, listed, unpriced = "", None, tuple[str, ...]()
    if suffix in TABLE_SUFFIXES:
        from kb.reading.sheets import read_sheet

        settings = overrides or DocumentSettings()
        kind, text, sections, listings, unpriced = read_sheet(path, content, currency)
    else:
        keys, text = split_front_matter(to_markdown(suffix, content))
        settings = settings_of(keys, overrides)
        text = _with_listed_facts(visible(text), keys, currency)
        sections, listed = outline(text), listed_in(keys)
        if not (listed or any(section.lines for section in sections)):
            raise KnowledgeError("it has no text")
        title = settings.title or _title(sections) or title
        url = str(keys.get("url")) if _ADDRESS.fullmatch(str(keys.get("url"))) else ""
        # An imported page's folder is named for its site, which says nothing of the page.
        kind = settings.kind or _kind(settings, urlsplit(url).path if url else path, title)
        is_stated = listed or keys.get("listing") is False
        listings = () if is_stated else find_listings(path, title, kind, sections, currency)
        if listed:
            listings = (listed.listing(title, path, currency),)
            body = re.sub(r"\A# .*\n*", "", text)
            text = f"# {title}\n\n{listings[0].summary()}\n\n{body}".strip()
        elif kind is None and (kind := _announces(settings, sections, listings)):
            listings = ()
        elif url or suffix in (".html", ".htm"):
            # A site's products declare themselves, and its other pages are only pages.
            listings = tuple(x for x in listings if not (_is_doubtful(x) or (url and x.presumed)))
    if added:
        settings = settings.model_copy(update={"returns": None})
    version = hashlib.sha256(
        f"{settings!r}{text}{url}{listed or ''}{unpriced or ''}".encode()
    ).hexdigest()[:16]
    return Document(
        path,
        title,
        kind,
        settings,
        text,
        version,
        sections,
        listings,
        added,
        url,
        bool(listed),
        unpriced,
    )


def _is_doubtful(listing: Listing) -> bool:
    """Several prices with nothing to tell them apart, or a price of nothing."""
    bare = {variant.price for variant in listing.variants if not variant.label}
    return not listing.wording and (len(bare) > 1 or 0 in bare)


def _with_listed_facts(text: str, keys: dict[str, Any], currency: str) -> str:
    """Site generators keep a product's price in its front matter."""
    facts = {"Price": keys.get("price"), "SKU": keys.get("sku")}
    if re.fullmatch(r"[\d.,]+", str(facts["Price"])):
        facts["Price"] = f"{facts['Price']} {currency}"
    lines = "".join(f"{name}: {value}\n\n" for name, value in facts.items() if value)
    return re.sub(r"\A(?:# .*\n+)?", lambda title: title[0] + lines, text)


def _title(sections: tuple[Section, ...]) -> str:
    """The first heading, if all the others are under it."""
    tops = {section.headings[0] for section in sections if section.headings}
    return tops.pop() if len(tops) == 1 and sections[0].headings else ""


def _announces(
    settings: DocumentSettings, sections: tuple[Section, ...], listings: tuple[Listing, ...]
) -> Kind | None:
    """A page whose name does not tell may open by announcing a recall or a sale."""
    lines = [line.text for section in sections for line in section.lines]
    opening = " ".join(lines[:2])[:600]
    if any(listing.variants and not listing.wording for listing in listings) or len(sections) > 4:
        return None
    if _RECALLING.search(opening):
        return "recall"
    ends = settings.valid_until or END_DATE.search(opening)
    return "promotion" if ends and DISCOUNT.search(opening) else None


def _kind(settings: DocumentSettings, path: str, title: str) -> Kind | None:
    if settings.percent_off or settings.prices:
        return "promotion"
    if settings.returns is not None:
        return "policy"
    folders = path.lower().split("/")[:-1]
    if "products" in folders and not re.search(_KINDS["recall"], path.lower()):
        return "product"
    if settings.also_asked:
        return "faq"
    # A long title is a product's, which may well hold "delivery" or "sale".
    words = re.sub(r"[\W_]+", " ", f"{path} {title if len(title.split()) <= 8 else ''}").lower()
    if re.search(r"\brecalls? policy", words):
        return "policy"
    return next(
        (kind for kind, sign in _KINDS.items() if re.search(rf"\b(?:{sign})\b", words)), None
    )
