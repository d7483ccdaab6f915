import pytest

from kb.misreadings import misreadings
from kb.reading.documents import read_document


def found(files):
    documents = [read_document(path, text.encode(), "USD") for path, text in files.items()]
    return list(misreadings(documents))


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("help.html", "<h3>Do you ship to Oslo?</h3><div></div><h3>Is it free?</h3><p>Yes.</p>"),
        ("faq.txt", "Is it free?\nYes.\n\nDo you ship to Oslo?"),
        ("macros.csv", "Question,Answer\nDo you ship to Oslo?,\nIs it free?,Yes."),
    ],
)
def test_a_question_without_an_answer_is_named(path, text):
    assert found({path: text}) == [(path, "The question “Do you ship to Oslo?” has no answer.")]


def test_a_product_that_costs_nothing_or_has_no_certain_price_is_named():
    page = '<h1>Oak Desk</h1><p class="price">$0.00</p>'
    assert found({"list.csv": "Name,Price\nMug,0\nJug,5", "desk.html": page}) == [
        ("list.csv", "It says that Mug costs nothing."),
        ("desk.html", "No certain price was found for Oak Desk."),
    ]


def test_the_same_text_on_many_pages_is_named_unless_products_share_it():
    pages = {f"{n}.md": f"Menu Cancel View cart\n\nPage {n} is here." for n in range(4)}
    ((path, message),) = found(pages)
    assert path == "0.md" and "“Menu Cancel View cart” is on 4 pages" in message
    assert found({f"products/{path}": text for path, text in pages.items()}) == []


@pytest.mark.parametrize(
    ("sheet", "rows"),
    [
        ("Name,Price\nMug,\nJug,5\nPot,", "row 2, Mug; row 4, Pot"),
        ("Handle,Title,Size,Price\nj,Jug,Small,5\nj,,Large,\nj,,,", "row 3, Jug (Large)"),
        ("Name,Published,Price\nMug,ask Jo,\nJug,true,5", "row 2, Mug"),
        ("Name,Status,Price\nMug,draft,\nJug,active,5\nPot,active,", "row 4, Pot"),
        (
            "Type,SKU,Name,Parent,Regular price\nvariable,j,Jug,,\nvariation,s,Jug - Small,j,5\n"
            "variation,l,Jug - Large,j,\nsimple,m,Mug,,",
            "row 4, Jug (Large); row 5, Mug",
        ),
    ],
)
def test_a_sheets_rows_without_a_price_are_named(sheet, rows):
    assert found({"list.csv": sheet}) == [("list.csv", f"It gives no price in {rows}.")]
