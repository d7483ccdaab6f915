import io
import zipfile
from datetime import date

import docx
import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from kb.errors import KnowledgeError
from kb.library import PolicyText
from kb.reading.documents import read_document
from kb.reading.formats import MAX_FILE_BYTES
from kb.reading.outline import outline
from kb.reading.quotable import sentences
from kb.settings import DocumentSettings
from tools.ledger.policy import read_policy

SECTIONS = {
    "Warranty": "Frames are guaranteed for 10 years, and all the other parts of a new bike are "
    "guaranteed for 2 years from the day of purchase.",
    "Repairs": "A service costs £40.",
}


def word_file():
    document = docx.Document()
    for heading, text in SECTIONS.items():
        document.add_heading(heading, 2)
        document.add_paragraph(text)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def pdf_file(sections=SECTIONS, password=None):
    pdf = FPDF()
    if password:
        pdf.set_encryption("owner", password)
    pdf.add_page()
    pdf.set_font("helvetica")
    for line in (line for section in sections.items() for line in section):
        pdf.multi_cell(0, 6, line, align="L", new_x="LMARGIN")
    return bytes(pdf.output())


def written(template):
    return "".join(template.format(*section) for section in SECTIONS.items())


def read(path, content, currency="USD", settings=None):
    content = content.encode() if isinstance(content, str) else content
    return read_document(path, content, currency, settings)


def said(document):
    return {
        section.headings[-1]: " ".join(text for _, text in sentences(section))
        for section in document.sections
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.md", lambda: written("## {}\n\n{}\n\n") + "<!-- margin is 60% -->"),
        ("terms.md", lambda: written("**{}**\n{}\n\n")),
        ("terms.md", lambda: written("##\xa0{}\r\n{}\r\n").encode("utf-8-sig")),
        ("terms.txt", lambda: written("{}\n{}\n\n").encode("cp1252")),
        ("terms.TXT", lambda: written("{}\n{}\n\n").encode("utf-16")),
        ("terms.html", lambda: "<nav>Home</nav><script>x</script>" + written("<h2>{}</h2><p>{}")),
        ("terms.docx", word_file),
        ("terms.pdf", pdf_file),
    ],
)
def test_every_format_is_split_along_its_headings(name, content):
    document = read(name, content())
    assert said(document) == SECTIONS
    assert "margin" not in document.text


def zip_bomb():
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("word/document.xml", bytes(101 * 1024**2))
    return saved.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", lambda: "", "no text"),
        ("a.doc", lambda: "old", "save it as"),
        ("a.pdf", lambda: "not a PDF", "damaged"),
        ("a.pdf", lambda: pdf_file({}), "OCR"),
        ("a.pdf", lambda: pdf_file(password="secret"), "password"),
        ("a.docx", zip_bomb, "unpacks to more than 100 MB"),
        ("a.md", lambda: bytes(MAX_FILE_BYTES + 1), "larger than 20 MB"),
        ("a.txt", lambda: "word " * 200_001, "1,000,000 characters"),
        ("a.html", lambda: "<div>" * 3000 + "deep", "nested too deeply"),
        ("a.md", lambda: "---\nkind: faq\nText", "no closing"),
        ("a.md", lambda: f"---\nalso_asked: [{'why, ' * 50_000}]\n---\nText", "200,000 characters"),
        ("a.md", lambda: "---\nkind: [faq\n---\nText", "not valid YAML"),
        ("a.md", lambda: "---\na: &x [1]\nb: *x\n---\nText", "alias"),
        ("a.md", lambda: "---\nvalid_untill: 2027-01-01\n---\nText", "did you mean `valid_until`"),
        ("a.md", lambda: "---\nvalid_until: 04/07/2027\n---\nText", "write the date as"),
        ("a.md", lambda: "---\nvalid_until: 4 July\n---\nText", "write the date as"),
        ("a.md", lambda: "---\npercent_off: 0.5\n---\nText", "half price as 50"),
        ("a.md", lambda: b"\x00\x01\xff\xfe" * 99, "not text"),
        ("a.md", lambda: "---\npercent_off: 150\n---\nText", "percent_off"),
        ("a.md", lambda: "---\ndraft: true\n---\nText", "draft"),
        ("a.csv", lambda: "Name,Email,Price\n#1001,jo@example.com,5\n", "not a product export"),
        ("a.csv", lambda: "Title,Price\nMug,n/a\n", "row 2: the price 'n/a'"),
        ("a.csv", lambda: "Title,Price\n", "no row"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(name, content, cause):
    with pytest.raises(KnowledgeError, match=cause):
        read(name, content())


def test_settings_override_front_matter_key_by_key():
    text = "---\nlayout: page\nKind: FAQ\nvalid_until: 2027-01-01\n---\nText."
    document = read("a.md", text, settings=DocumentSettings(valid_until=date(2027, 2, 2)))
    assert (document.kind, document.valid_until) == ("faq", date(2027, 2, 2))


def test_a_list_item_keeps_the_words_that_introduce_it():
    document = read("a.md", "# Terms\n\nWe cannot take back:\n\n- opened bottles\n- earrings")
    assert said(document) == {"Terms": "We cannot take back: opened bottles, earrings."}


def prices(document):
    return {
        listing.name: [(v.label, v.price, v.currency) for v in listing.variants]
        for listing in document.listings
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Oak Desk\n\n**Price:** $1,299.50", [("", 129950, "CAD")]),
        ("# Oak Desk\n\nIt costs €240. Shipping is €15.", [("", 24000, "EUR")]),
        ("# Oak Desk\n\nWas £300, now £240.", [("", 24000, "GBP")]),
        ("# Oak Desk\n\n~~£300~~ £240", [("", 24000, "GBP")]),
        ("---\ntitle: Oak Desk\nprice: 240\n---\n## Wood\nOak.", [("", 24000, "CAD")]),
        ("# Our range\n\n## Oak Desk - ¥24,000\n\nSolid.", [("", 24000, "JPY")]),
        ("# Our range\n\n- Oak Desk – 1.299,00 €", [("", 129900, "EUR")]),
        ("# Our range\n\nThe Oak Desk costs 4 995 kr.", [("", 499500, "SEK")]),
        ("|Item|Price (£)|\n|-|-|\n|Oak Desk|240|", [("", 24000, "GBP")]),
        ("# Oak Desk\n\n- Small: £9\n- Long: £12", [("Small", 900, "GBP"), ("Long", 1200, "GBP")]),
        (
            "# Oak Desk\n\n|Size|Price|\n|-|-|\n|120 cm|$9|\n|160 cm|$12|",
            [("120 cm", 900, "CAD"), ("160 cm", 1200, "CAD")],
        ),
    ],
)
def test_prices_are_found_however_a_shop_writes_them(text, expected):
    assert prices(read("shop.md", text, "CAD")) == {"Oak Desk": expected}


@pytest.mark.parametrize(
    "text",
    [
        "# Oak Desk\n\nOur writing desk is £240. It has two drawers.",
        "# Oak Desk\n\nPrice: £240\n\nA spare key costs £5. Have it oiled for £20.",
        "# Oak Desk\n\nSKU: OD-1 | Price: £240 | Colours: red, navy",
    ],
)
def test_a_page_lists_only_its_own_product_at_its_own_price(text):
    (listing,) = read("desk.md", text).listings
    assert (listing.name, listing.wording) == ("Oak Desk", "")
    assert [variant.price for variant in listing.variants] == [24000]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["Price: £5", "¥2400 each", "It’s £240 – 120 cm."])
def test_a_short_file_keeps_its_currency_sign(text, encoding):
    assert read("a.txt", text.encode(encoding)).text == text


@pytest.mark.parametrize(
    "line",
    [
        "valid_until: 24 July 2027",
        "Valid Until: July 24th, 2027",
        "valid_until: 24.07.2027",
        "valid_until: 7/24/2027",
        "valid_until: 2027/7/24",
        "valid_to: 2027-07-24",
        "expires: 2027-07-24",
        "end_date: 2027-07-24",
        "title: Sale: desks\nkind: Sale\nvalid_from:\nvalid_until: 2027-07-24",
    ],
)
def test_a_sales_front_matter_is_read_as_people_type_it(line):
    document = read("a.md", f"---\n{line}\nprices:\n  Oak Desk: $1,100\n---\nText")
    assert (document.kind, document.valid_until) == ("promotion", date(2027, 7, 24))
    assert document.settings.prices == {"Oak Desk": 1100}


def test_an_events_start_does_not_hide_its_page():
    assert read("a.md", "---\nstart: 2099-01-01\n---\nCome along.").valid_from is None


def test_a_numbered_heading_is_no_part_of_the_sentence_under_it():
    (section,) = read("terms.txt", "1. Delivery\nWe deliver to Denmark.").sections
    assert (section.headings, section.lines[0].text) == (("Delivery",), "We deliver to Denmark.")


def test_a_policys_fees_are_not_products():
    assert read("shipping.md", "# Shipping\n\n## Express\n\nIt costs $15.").listings == ()


MARKUP = ["# ", "- ", "|", "|-|", "\n", "\n\n", "**", "<b>", "$5", "Oak", "?", ":", " ", "Q: ", "."]


@given(st.lists(st.sampled_from(MARKUP), max_size=25).map("".join) | st.text(max_size=60))
def test_any_text_is_read_or_refused_with_a_cause(text):
    try:
        document = read("a.md", text)
    except KnowledgeError as error:
        assert str(error)
    else:
        assert any(sentences(section) for section in document.sections)


def test_a_link_is_quoted_as_words_also_from_the_returns_policy():

    text = "# Returns\n\nUse [our *form*](https://a.example/r) or [write](/contact) within 30 days."
    plain = "Use our form (https://a.example/r) or write within 30 days."
    assert said(read("returns.md", text)) == {"Returns": plain}
    assert read_policy(PolicyText("returns.md", text, {"window_days": 30})).on_window() == plain


def test_a_sentence_set_as_a_heading_over_nothing_is_kept_as_text():
    page = "# Care\n### Wipe it dry.\n### Brush it.\n## Made to last.\nIt is wool.\n## Gallery\n"
    read = {each.headings: [line.text for line in each.lines] for each in outline(page)}
    assert read[("Care",)] == ["Wipe it dry.", "Brush it."]
    assert read["Care", "Made to last."] == ["It is wool."] and read["Care", "Gallery"] == []
