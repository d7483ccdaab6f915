"""Tells whether a new crawl shows real changes, or only a site that is partly down."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from kb.reading.pages import WebPage
from kb.site.crawl import Crawl
from kb.site.fetcher import Failed, Gone, Refused
from kb.site.manifest import ImportedFile
from kb.site.parsing import Visit
from kb.site.selection import overlap

_LONGEST_NOTICE = 300


def broken_pages(
    folder: Path, known: Mapping[str, ImportedFile], pages: Mapping[str, Visit]
) -> Iterator[tuple[str, Failed]]:
    """A server in trouble may say 200 for half a page, or for an error message."""
    for key in known.keys() & pages.keys():
        page = pages[key].page
        is_short = not page.product and len(page.body) < _LONGEST_NOTICE
        if known[key].has_end and pages[key].has_end is False:
            yield key, Failed("the answer broke off")
        elif is_short and not is_same_page(folder, known[key], page):
            yield key, Failed("a short notice in place of the page")


def is_same_page(folder: Path, record: ImportedFile, page: WebPage) -> bool:
    """It has kept its title, or most of its words."""
    file = folder / record.path
    text = file.read_text("utf-8", "replace") if file.is_file() else ""
    return record.title == page.title or overlap(text.partition("\n---\n")[2], page.body)


def doubt(found: Crawl, known: Mapping[str, ImportedFile], policy: str) -> str:
    """Why the site is not believed when it says that a page is gone. Empty if it is."""
    causes = {key: found.unread[key] for key in known if key in found.unread}
    failed = [key for key, cause in causes.items() if isinstance(cause, Failed | Refused)]
    gone = [key for key, cause in causes.items() if isinstance(cause, Gone)]
    unconfirmed = [key for key in gone if key in found.in_sitemap or not found.in_sitemap]
    if len(failed) > len(known) / 10:
        return f"{len(failed):,} of {len(known):,} known pages failed"
    if len(unconfirmed) > max(2, len(known) / 3) or len(gone) > max(10, len(known) * 2 / 3):
        return f"{len(gone):,} of {len(known):,} known pages went missing at once"
    # The return rules would go with their file.
    lost = (key for key in (*failed, *gone) if known[key].path == policy)
    return next((f"the returns policy was not read ({causes[key]})" for key in lost), "")
