import io
from datetime import date
from decimal import Decimal

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from kb.tables import AmbiguousNumber, TableError, decimal_mark, parse_number, read_rows


def cells(content, **options):
    return [row.cells for row in read_rows(io.BytesIO(content), **options)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_reads_the_same_however_it_was_saved(separator, encoding):
    text = 'Price list\r\n\r\n NAME ~Body (HTML)\r\n~\r\nCrème brûlée~"a, b"\r\nName~Body HTML'
    content = text.replace("~", separator).encode(encoding)
    assert cells(content) == [{"name": "Crème brûlée", "body html": "a, b"}]


def test_the_only_accent_may_come_late_in_a_large_file():
    content = ("name,price\n" + "Comb,1\n" * 50_000 + "磕烂阔咳,2\n").encode()
    assert cells(content)[-1] == {"name": "磕烂阔咳", "price": "2"}


def test_a_workbook_gives_exact_numbers_and_whole_dates():
    book, stream = Workbook(), io.BytesIO()
    book.active.append(["Price", "Day"])
    book.active.append([1.234, date(2026, 1, 2)])
    book.save(stream)
    [row] = cells(stream.getvalue())
    assert (parse_number(row["price"]), row["day"][:10]) == (Decimal("1.234"), "2026-01-02")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 old", "save it as .xlsx"),
        (b"price,Price\n1,2", "two columns"),
        (b'price,name\n1,"Comb\n2,Mask\n3,"Oil"\n', "row 2: a quote is not closed"),
        (b"", "no header|neither text"),
    ],
)
def test_an_unreadable_table_names_its_cause(content, cause):
    with pytest.raises(TableError, match=cause):
        cells(content, wanted={"price"})


@given(st.integers(-(10**11), 10**11), st.sampled_from(["en", "de", "fr", "de_CH", "en_IN"]))
def test_an_amount_is_read_in_any_locale(cents, locale):
    amount = Decimal(cents).scaleb(-2)
    assert parse_number(format_decimal(amount, "#,##0.00", locale=locale) + " €") == amount


def test_a_number_that_reads_both_ways_is_decided_by_its_file_or_not_at_all():
    with pytest.raises(AmbiguousNumber):
        parse_number("1,234")
    assert parse_number("1,234", decimal_mark(["12", "3,50"])) == Decimal("1.234")
    assert decimal_mark(["3,50", "3.50"]) is None


@pytest.mark.parametrize("text", ["NaN", "inf", "about 3", "1,2,3", "12%", "#DIV/0!", "1-2", ""])
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(TableError):
        parse_number(text)
