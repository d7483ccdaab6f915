"""Drops what a product's page or the first page repeats of other pages."""

import re
from collections.abc import Collection
from dataclasses import replace

from kb.site.addresses import HELPFUL
from kb.site.parsing import Visit


def without_echoes(pages: dict[str, Visit]) -> dict[str, Visit]:
    # One word, such as "Shipping", may be a product's name and an ordinary heading too.
    products = {v.page.title for v in pages.values() if v.page.product and " " in v.page.title}
    answered = {
        _words(section)
        for key, visit in pages.items()
        if HELPFUL.search(key) and not visit.page.product
        for section in _sections(visit.page.body)
        if _heading(section).endswith("?")
    }
    return {
        key: _trimmed(visit, products, answered) if visit.page.product or not key else visit
        for key, visit in pages.items()
    }


def _trimmed(visit: Visit, products: Collection[str], answered: Collection[str]) -> Visit:
    """Of a row of other products only the names stay, which for a bundle are its contents."""
    sections = [each for each in _sections(visit.page.body) if _words(each) not in answered]
    others = {name for name in map(_heading, sections) if name in products} - {visit.page.title}
    if len(others) > 1:
        sections = [f"- {_heading(s)}\n\n" if _heading(s) in others else s for s in sections]
    return replace(visit, page=replace(visit.page, body="".join(sections).strip()))


def _sections(body: str) -> list[str]:
    return re.split(r"(?m)^(?=#+ )", body)


def _heading(section: str) -> str:
    return section.partition("\n")[0].lstrip("# ") if section.startswith("#") else ""


def _words(section: str) -> str:
    return " ".join(section.lstrip("#").split())
