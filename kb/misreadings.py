"""Features that a file was not read as its author meant it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from kb.reading.documents import Document
from kb.reading.outline import Section

_MANY_PAGES = 4
_MOST_ROWS = 5


def misreadings(documents: Sequence[Document]) -> Iterator[tuple[str, str]]:
    """Each with the path of the document that shows it."""
    for document in documents:
        yield from ((document.path, message) for message in _unanswered(document))
    yield from _without_price(documents)
    yield from _repeated(documents)


def _unanswered(document: Document) -> Iterator[str]:
    asked = sum("".join(each.headings[-1:]).endswith("?") for each in document.sections)
    if document.kind != "faq" and asked < 2:  # on other pages a lone question is a slogan
        return
    for section, following in pairwise((*document.sections, Section((), ()))):
        heads_more = following.headings[:-1] == section.headings
        last = section.lines[-1].text if section.lines else "".join(section.headings[-1:])
        # Under an answer, a question on a line of its own has lost its answer too.
        is_bare = not section.lines or (document.kind == "faq" and ". " not in last)
        if is_bare and not heads_more and last.endswith("?"):
            yield f"The question “{last[:120]}” has no answer."


def _without_price(documents: Sequence[Document]) -> Iterator[tuple[str, str]]:
    """One finding for many, since a theme that hides one price hides them all."""
    priced = {each.name for d in documents for each in d.listings if each.variants}
    unpriced = []
    for document in documents:
        if rows := document.unpriced:
            more = f"; and {len(rows) - _MOST_ROWS:,} more" * (len(rows) > _MOST_ROWS)
            yield document.path, f"It gives no price in {'; '.join(rows[:_MOST_ROWS])}{more}."
        for listing in document.listings:
            if any(variant.price == 0 for variant in listing.variants):
                yield document.path, f"It says that {listing.name} costs nothing."
            elif listing.name not in priced and document.kind == "product" and document.is_listed:
                unpriced.append(listing)
    if unpriced:
        others = f", nor for {len(unpriced) - 1:,} other products" * (len(unpriced) > 1)
        yield unpriced[0].source, f"No certain price was found for {unpriced[0].name}{others}."


def _repeated(documents: Sequence[Document]) -> Iterator[tuple[str, str]]:
    """Products may share a care note. Text that is on other pages as well is a menu or a banner."""
    places: dict[str, list[Document]] = defaultdict(list)
    for document in documents:
        headings = {h for s in document.sections for h in s.headings if len(h.split()) > 3}
        for text in headings | {line.text for s in document.sections for line in s.lines}:
            places[text].append(document)
    pages = sum(document.kind != "product" for document in documents)
    told = set()
    for text, found in sorted(places.items(), key=lambda item: (-len(item[0]), item[0])):
        others = sum(document.kind != "product" for document in found)
        is_common = len(found) >= _MANY_PAGES and others > 1 and 2 * others > pages
        if is_common and found[0].path not in told:
            told.add(found[0].path)
            yield (
                found[0].path,
                (f"“{text[:80]}” is on {len(found):,} pages, so it may be a menu or a banner."),
            )
