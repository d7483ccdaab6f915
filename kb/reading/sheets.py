"""A CSV file or workbook: products, or questions with their answers."""

import io

from kb import tables
from kb.catalogue.products import Listing
from kb.errors import KnowledgeError
from kb.reading.exports import PRODUCT_COLUMNS, is_product_header, read_export
from kb.reading.outline import Section, outline
from kb.reading.question_sheets import QUESTION_COLUMNS, is_question_header, read_questions
from kb.settings import Kind

_PERSONAL = {"email", "e mail", "customer email", "lineitem name", "billing name", "order number"}


def read_sheet(
    path: str, content: bytes, currency: str
) -> tuple[Kind, str, tuple[Section, ...], tuple[Listing, ...], tuple[str, ...]]:
    """Its kind, its text as Markdown, its sections, its products and its rows without a price."""
    if (rows := _rows(content, is_product_header, PRODUCT_COLUMNS)) is not None:
        exported, unpriced = read_export(path, rows, currency)
        entries = [(e.listing.name, e.listing.summary(), e.description) for e in exported]
        listings = tuple(each.listing for each in exported)
        kind: Kind = "product"
    elif (rows := _rows(content, is_question_header, QUESTION_COLUMNS)) is not None:
        entries = [(question, "", answer) for question, answer in read_questions(rows)]
        kind, listings, unpriced = "faq", (), ()
    else:
        raise KnowledgeError(
            "it is not a product export: it needs a Title and a Price column, or else a Question "
            "and an Answer column, and no customers"
        )
    text = "\n\n".join(f"# {name}\n\n{facts}\n\n{body}".strip() for name, facts, body in entries)
    sections = tuple(
        Section((name, *section.headings), section.lines)
        for name, _, body in entries
        # A question without an answer is kept, for `kb check` to name.
        for section in outline(body, typed_headings=kind != "faq")
        or [Section((), ())] * (kind == "faq")
    )
    return kind, text, sections, listings, unpriced


def _rows(content: bytes, fits: tables.IsHeader, wanted: set[str]) -> list[tables.Row] | None:
    """None if the sheet has no such columns."""
    try:
        rows = list(
            tables.read_rows(
                io.BytesIO(content), lambda names: fits(names) and not names & _PERSONAL, wanted
            )
        )
    except tables.HeaderNotFound:
        return None
    except tables.TableError as error:
        raise KnowledgeError(str(error)) from error
    if row := next((row for row in rows if row.overflows), None):
        raise KnowledgeError(f"row {row.number} has more cells than the header; check its quotes")
    return rows
