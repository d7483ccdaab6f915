import csv
import io
import json
import re
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.sample.orders import sample_orders
from kb.tables import TableError
from tests.orders.forms import EXPORT, form
from tools.orders.files.json_form import as_json, read_json
from tools.orders.files.records import Record, Unreadable, order_of
from tools.orders.files.sheets import read_sheet
from tools.orders.files.values import Conventions
from tools.orders.model import Order
from tools.orders.settings import OrderSettings

SHEET = "number,placed_at,item,quantity,price\n"


def read(text, reader=read_sheet, **settings):
    conventions = Conventions(OrderSettings(**settings), ZoneInfo("America/New_York"), "USD")
    return orders_in(reader(io.BytesIO(text.encode()), conventions))


def orders_in(entries):
    return [order_of(entry.body) if isinstance(entry, Record) else entry for entry in entries]


def read_forms(*forms):
    return read(json.dumps(forms), read_json)


def resaved(change=str, separator=",", arrange=list):
    header, *rows = csv.reader(io.StringIO(EXPORT))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [header, *(map(change, r) for r in arrange(rows))]
    )
    return text.getvalue()


def test_a_shopify_export_gives_whole_orders():
    paid, unpaid = read(EXPORT)
    assert (paid.number, paid.name, paid.postcode) == ("#1001", "Zoë Muñoz", "02134")
    assert [(i.id, i.quantity, i.price) for i in paid.items] == [("m1", 2, 3200), ("c1", 1, 120050)]
    assert (paid.total, paid.discount, paid.tax, paid.shipping) == (126950, 1000, 1000, 500)
    assert (paid.fulfilment, paid.received) == ("shipped", 126950)
    assert (unpaid.fulfilment, unpaid.received) == ("unshipped", 0)


@pytest.mark.parametrize(
    "text",
    [
        resaved(lambda c: re.sub(r"^(\d+)\.(\d\d)$", r"\1,\2", c), ";"),
        resaved(lambda c: re.sub(r"^(\d)(\d{3}\.\d\d)$", r"$\1,\2", c)),
        resaved(lambda c: re.sub(r"^2026-03-(\d\d) (.{5}).*", r"\1/03/2026 \2", c)),
        resaved(lambda c: re.sub(r"^2026-03-0?(\d+) (.{5}).*", r"3/\1/26 \2", c)),
        resaved(lambda c: re.sub(r"^2026-03-(\d\d) ", r"March \1, 2026 ", c)),
        resaved(lambda c: c.replace("'0", "").replace(".00", ""), "\t"),
        resaved(arrange=lambda rows: [rows[0], rows[2], rows[1]]),
        "Orders, March\n\n" + EXPORT + "\nTotal,,,,,1263.50\n",
    ],
    ids=["comma", "grouped", "dmy", "mdy", "words", "zeros", "sorted", "title"],
)
def test_a_file_saved_again_by_a_spreadsheet_reads_the_same(text):
    assert sorted(read(text), key=lambda order: order.number) == read(EXPORT)


@pytest.mark.parametrize("rows_at_once", [1, 2, 3, 4])
def test_it_does_not_matter_where_one_block_of_rows_ends(rows_at_once, monkeypatch):
    rows = ["1,13/03/2026,Comb,1,9", ",,Oil,1,5", "2,04/03/2026,Jug,1,4", ",04/03/2026,Mug,1,2"]
    rows += ["3,05/03/2026,Comb,1,9", "", "4,06/03/2026,Comb,1,9", "3,05/03/2026,Oil,2,5"]
    monkeypatch.setattr("kb.tables._ROWS_AT_ONCE", rows_at_once)
    one, two, four, three = read(SHEET + "\n".join(rows) + "\n")
    assert two == ("2", "row 5: it has no order number")
    assert [(o.number, o.total) for o in (one, three, four)] == [
        ("1", 1400),
        ("3", 1900),
        ("4", 900),
    ]


def test_a_stray_nul_or_padding_in_one_cell_moves_no_other():
    rows = ["1,2026-03-04,Co\0mb,1,9", "2,2026-03-04,Oil\t,1,5 ", "3,2026-03-04,Jug,1,4"]
    orders = read(SHEET + "\n".join(rows) + "\n" + "4,2026-03-04,Mug,1,2\n" * 200)
    assert [order.total for order in orders] == [900, 500, 400, 40000]
    assert [order.items[0].name for order in orders[1:]] == ["Oil", "Jug", "Mug"]


def test_orders_that_differ_in_one_cell_do_not_share_a_reading():
    top = f"{SHEET.strip()},currency,total,tracking\n"
    rows = ["1,9,USD,9,", "1,9,JPY,9,", "1,9,USD,9,1Z", "2,9,USD,9,", "1,9,USD,9,"]
    lines = [f"{n},2026-03-04,Comb,{row}\n" for n, row in enumerate(rows)]
    alone = [read(top + "\n" * n + line)[0] for n, line in enumerate(lines)]
    assert read(top + "".join(lines)) == alone


def test_exports_pasted_together_do_not_double_the_items():
    assert set(read(EXPORT + EXPORT)) == set(read(EXPORT))


@pytest.mark.parametrize(
    ("spelled", "day"),
    [
        ("46085", "2026-03-04"),
        ("20260304", "2026-03-04"),
        ("04.03.2026", "2026-03-04"),
        ("2026/3/4", "2026-03-04"),
        ("4-Mar-26", "2026-03-04"),
        ("2026年3月4日", "2026-03-04"),
        ("2026-03-05T02:00:00Z", "2026-03-04"),
        ("Mar 5 2026 03:00 GMT+0200", "2026-03-04"),
        ("March 2026", None),
        ("31/31/2026", None),
        ("12", None),
    ],
)
def test_a_date_is_the_shops_own_day_and_is_never_completed_by_guessing(spelled, day):
    [order] = read(f"{SHEET}1,{spelled},Comb,1,9\n")
    assert as_json(order)["placed_at"] == day if day else "row 2, placed_at" in order.cause


def test_an_ambiguous_date_names_its_row_and_the_setting():
    text = SHEET + "1,03/04/2026,Comb,1,9\n"
    assert re.search(r"row 2.*03/04/2026.*date_order", read(text)[0].cause)
    assert read(text, date_order="day_first")[0].placed_at == date(2026, 4, 3)
    assert read(text, date_order="month_first")[0].placed_at == date(2026, 3, 4)


def test_an_ambiguous_amount_names_its_row_and_the_setting():
    text = SHEET + "1,2026-03-04,Chair,1,1.250\n"
    assert re.search(r"row 2.*1\.250.*decimal_mark", read(text)[0].cause)
    assert read(text, decimal_mark=",")[0].total == 125000


@pytest.mark.parametrize(
    ("currency", "price", "minor"), [("JPY", "1,200", 1200), ("KWD", 1.25, 1250), ("eur", 2.1, 210)]
)
def test_amounts_are_in_the_minor_unit_of_their_currency(currency, price, minor):
    items = [{"name": "Comb", "quantity": 1, "price": price}]
    [order] = read_forms(form(currency=currency, items=items, shipping=None))
    assert (order.total, order.currency) == (minor, currency.upper())


def test_a_price_marked_in_another_currency_is_not_taken_for_the_shops():
    assert read(SHEET + "1,2026-03-04,Comb,1,9.00 €\n")[0].currency == "EUR"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1200.50,C1", "#REF!,C1", "row 3, Lineitem price"),
        ("1,Salon Chair", "1.5,Salon Chair", "row 3, Lineitem quantity"),
        ("1,Salon Chair", "1,", "row 3: there is no item"),
        ("1200.50,C1", "-1200.50,C1", "negative"),
        ("C1,,,,,", "C1,,,,,,x", "more cells"),
        ("#1001,zoe@example.com,,", "#1001,eve@example.com,,", "differs from row 2"),
        (",paid,", ",disputed,", "[orders.statuses]"),
        (",paid,", ",,", "no payment_status"),
        (",paid,", ",partially_refunded,", "how much"),
        (EXPORT.splitlines()[2], "", "a row is missing"),
    ],
)
def test_a_bad_row_is_reported_and_takes_its_whole_order_with_it(old, new, cause):
    bad, good = read(EXPORT.replace(old, new))
    assert (bad.number, good) == ("#1001", read(EXPORT)[1])
    assert cause in bad.cause


@pytest.mark.parametrize(
    ("sums", "expected"),
    [
        ("1264.50,5.00,10.00,1274.50,5.00", (0, 0, False)),
        ("1254.50,5.00,10.00,1259.50,10.00", (1000, 500, True)),
        ("1264.50,5.00,10.00,1269.50,10.00", (1000, 500, False)),
    ],
    ids=["free shipping code", "tax in the prices", "subtotal before discount"],
)
def test_the_total_tells_what_the_discount_and_tax_columns_mean(sums, expected):
    order = read(EXPORT.replace("1254.50,5.00,10.00,1269.50,10.00", sums))[0]
    assert (order.discount, order.shipping, order.taxes_included) == expected


@pytest.mark.parametrize(
    ("stray", "spoiled"),
    [(",2026-03-04,Oil,1,5", "1"), (",2026-03-05,Oil,1,5", "2"), (",2026-03-09,Oil,1,5", "")],
)
def test_a_row_without_a_number_spoils_the_order_that_it_may_be_of(stray, spoiled):
    entries = read(f"{SHEET}1,2026-03-04,Comb,1,9\n{stray}\n2,2026-03-05,Mask,1,9\n,,,3,23\n")
    [bad] = [entry for entry in entries if isinstance(entry, Unreadable)]
    assert bad == (spoiled, "row 3: it has no order number")
    assert {entry.number for entry in entries if entry != bad} == {"1", "2"} - {spoiled}


def test_any_sheet_is_read_through_a_column_mapping():
    text = "Nr;Datum;Artikel;Menge;Summe;Stand\n7;4.3.2026;Kamm;3;10,00;storniert\n;;Öl;1;5,00;\n"
    columns = {"number": "nr", "placed_at": "Datum", "item": "Artikel", "quantity": "Menge"}
    columns |= {"item_total": "Summe", "status": "Stand"}
    [order] = read(text, columns=columns, statuses={"Storniert": "cancelled"})
    assert (order.total, len(order.items), order.cancelled) == (1500, 2, True)
    with pytest.raises(TableError, match=r"'Stand'.*\[orders.columns\]"):
        read(text.replace("Stand", "Lage"), columns=columns)


def test_a_refund_column_is_read_even_if_the_mapping_forgets_it():
    text = f"{SHEET.strip()},Refunded Amount,Shipping\n1,2026-03-04,Comb,1,9,9,Express\n"
    assert "row 2, shipping" in read(text)[0].cause
    assert read(text, columns={"shipping": ""})[0].refunded == 900


def test_a_column_of_line_totals_is_not_taken_for_the_orders_total():
    text = f"{SHEET.strip()},Total\n1,2026-03-04,Comb,1,9,9\n1,2026-03-04,Oil,1,9,9\n"
    assert "item_total" in read(text)[0].cause
    assert read(text, columns={"item_total": "Total"})[0].total == 1800


def test_json_may_be_wrapped_or_one_order_a_line():
    one, two = form(), form(number="#1002")
    lines = json.dumps(one) + "\n" + json.dumps(two)
    wrapped = json.dumps({"orders": [one, two]})
    assert read(lines, read_json) == read("\ufeff" + wrapped, read_json) == read_forms(one, two)


@pytest.mark.parametrize("text", ["[" * 50_000, json.dumps([form()])[:-1], "[{]", " "])
def test_broken_json_is_refused_whole(text):
    with pytest.raises(TableError):
        read(text, read_json)


def test_orders_as_printed_read_back_the_same():
    orders = read_forms(*sample_orders(date(2027, 3, 1)))
    assert [type(order) for order in orders] == [Order] * 13
    assert read_forms(*map(as_json, orders)) == orders
    assert (orders[0].items[0].name, orders[0].total) == ("Weekly Repair Mask", 3200)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)


@given(st.sampled_from([*form(), "tracking", "total", "tax", "price", "quantity"]), JSON)
def test_any_value_gives_an_order_or_a_cause_and_spares_the_next_order(key, value):
    odd = form(items=[form()["items"][0] | {key: value}]) | {key: value}
    try:
        first, second = read_forms(odd, form())
    except TableError as error:  # an item's `shipping`, say, is money that nothing reads
        first, second = Unreadable("", str(error)), *read_forms(form())
        assert f'ignore_columns = ["{key}"' in first.cause
    assert isinstance(first, Unreadable) or first.total >= 0
    assert second.total == 7800
