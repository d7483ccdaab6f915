"""An export is read rightly or not at all."""

import io
import json
import re
import tomllib
from zoneinfo import ZoneInfo

import pytest
from openpyxl import Workbook

from kb.tables import TableError
from tests.orders.forms import EXPORT, form
from tests.orders.test_reading import SHEET, orders_in, read, read_forms
from tools.ledger.balance import Balance
from tools.orders.files.json_form import read_json
from tools.orders.files.sheets import read_sheet
from tools.orders.files.values import Conventions
from tools.orders.model import Order
from tools.orders.settings import OrderSettings


def sheet(column, value, other=""):
    return (
        f"{SHEET.strip()},{column}\n1,2026-03-04,Lamp,2,100,{value}\n2,2026-03-04,Oil,1,5,{other}\n"
    )


def refundable(order):
    balance = Balance(order, [])
    amount = balance.price("return", balance.quantities, shipping=False).amount
    return 0 if order.cancelled else amount


def as_advised(text, reader=read_sheet):
    """Read it with the line that its refusal says to paste."""
    with pytest.raises(TableError) as refusal:
        read(text, reader)
    return read(text, reader, columns=tomllib.loads(re.search("`(.*?)`", str(refusal.value))[1]))


@pytest.mark.parametrize(
    ("column", "value", "left"),
    [
        ("Discount amount", "100", 10000),
        ("Rabatt", "50", 15000),
        ("Total refunded", "200.00", 0),
        ("Erstattet", "200", 0),
        ("Refunded?", "yes", 0),
        ("Cancelled", "TRUE", 0),
        ("Paid", "no", 0),
        ("State", "refunded", 0),
        ("Order total", "200.00", 20000),
        ("Volume discount", "30.00", 17000),
        ("Reimbursed", "200", 0),
        ("Qty returned", "1", 10000),
        ("Settled", "no", 0),
        ("Payment", "COD", 0),
        ("Order state", "on-hold", 0),
    ],
)
def test_an_unread_column_stops_the_file_with_a_line_that_reads_it(column, value, left):
    text = sheet(column, value)
    order = read(text)[0] if column == "Refunded?" else as_advised(text)[0]
    assert refundable(order) == left


@pytest.mark.parametrize(
    ("column", "value", "other"),
    [
        ("Mystery", "12.50", ""),
        ("Kedvezmény", "40", "0"),
        ("Extra", "€5", ""),
        ("Cur", "EUR", ""),
        ("Stand", "storniert", "offen"),
        ("Sleva", "30", ""),
        ("Alennus", "15", "5"),
        ("Voucher code", "HALF50", ""),
        ("Zahlungsstatus", "offen", "bezahlt"),
        ("Date paid", "", "2026-03-05"),
        ("Moneda", "euros", ""),
    ],
)
def test_values_that_look_like_money_stop_it_under_any_heading(column, value, other):
    with pytest.raises(TableError, match=rf'ignore_columns = \["{column}"\]'):
        read(sheet(column, value, other))
    assert read(sheet(column, value, other), ignore_columns=[column])[0].total == 20000


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("Weight (kg)", "0.25"),
        ("Shipping zip", "10001"),
        ("Customer ID", "77"),
        ("Gift", "1"),
        ("Notes", "Leave at the door"),
        ("Total refunded", "0.00"),
        ("Shipping method", "Express"),
        ("Warehouse", "3"),
        ("productId", "4471"),
        ("Payment method", "Card"),
    ],
)
def test_a_column_that_changes_nothing_needs_no_setting(column, value):
    assert read(sheet(column, value, "0"))[0].total == 20000


def test_a_column_added_to_a_shopify_export_is_noticed_too():
    header, first, *rest = EXPORT.splitlines()
    text = "\n".join([f"{header},Refunds", f"{first},50.00", *(f"{row}," for row in rest), ""])
    with pytest.raises(TableError, match="Refunds"):
        read(text)


@pytest.mark.parametrize(
    "extra",
    [
        {"refunded_amount": 78},
        {"paid": False},
        {"cancelled": True},
        {"isPaid": False},
        {"payment": {"status": "refunded"}},
    ],
)
def test_an_unknown_json_key_is_no_different(extra):
    assert refundable(as_advised(json.dumps([form(**extra)]), read_json)[0]) == 0


def test_a_list_of_refunds_stops_a_json_file():
    with pytest.raises(TableError, match="refunds"):
        read_forms(form(refunds=[{"amount": "9.00"}]))


@pytest.mark.parametrize(("total", "field"), [("39.00", "discount"), ("108.00", "fees")])
def test_the_total_must_agree_with_its_parts(total, field):
    [bad] = read_forms(form(total=total))
    assert f"come to 78.00, not {total}" in bad.cause and f"`{field} =" in bad.cause
    assert read_forms(form(total="81.00", fees="3.00"))[0].total == 8100


@pytest.mark.parametrize(
    ("price", "shop", "money"),
    [
        ("12000 Ft", "USD", ("HUF", 1_200_000)),
        ("CA$100.00", "USD", ("CAD", 10000)),
        ("A$100.00", "CAD", ("AUD", 10000)),
        ("$100.00", "CAD", ("CAD", 10000)),
        ("$100.00", "SEK", ("USD", 10000)),
        ("899.00 kr", "NOK", ("NOK", 89900)),
        ("899.00 kr", "USD", None),
        ("ZZ$5", "USD", None),
        ("12.000", "IDR", ("IDR", 1_200_000)),
        ('"49,999.90"', "COP", ("COP", 4_999_990)),
    ],
)
def test_a_currency_mark_is_read_or_refused(price, shop, money):
    text = f"{SHEET}1,2026-03-04,Lamp,1,{price}\n"
    conventions = Conventions(OrderSettings(), ZoneInfo("UTC"), shop)
    [order] = orders_in(read_sheet(io.BytesIO(text.encode()), conventions))
    assert (order.currency, order.total) == money if money else "which currency" in order.cause


def test_a_mark_counts_on_any_amount_and_in_a_heading():
    assert read(sheet("total", "200 €"))[0].currency == "EUR"
    assert read(sheet("total", "200").replace("price", "Price (£)"))[0].currency == "GBP"
    assert "different currencies" in read_forms(form(shipping="€5"))[0].cause


def test_a_workbook_keeps_its_currency_in_the_cells_format():
    book, stream = Workbook(), io.BytesIO()
    book.active.append(SHEET.strip().split(","))
    book.active.append([1, "2026-03-04", "Lamp", 1, 9.5])
    book.active["E2"].number_format = "#,##0.00 [$€-407]"
    book.save(stream)
    stream.seek(0)
    [order] = orders_in(read_sheet(stream, Conventions(OrderSettings(), ZoneInfo("UTC"), "USD")))
    assert (order.currency, order.total) == ("EUR", 950)


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_file_cut_anywhere_in_its_last_row_is_reported(quote):
    top = f"{SHEET.strip()},status,refunded\n1,2026-03-04,Comb,1,9.00,shipped,0.00\n"
    last = f"22,2026-03-04,Mask,1,32.00,shipped,{quote}32.00{quote}"
    assert read(top + last)[1].refunded == 3200
    for length in range(1, len(last)):
        try:
            entries = read(top + last[:length])
        except TableError:
            continue
        assert [isinstance(entry, Order) for entry in entries] == [True, False], last[:length]
    assert "fewer cells" in read(f"{top}{last[:26]}\n")[1].cause


@pytest.mark.parametrize(
    ("column", "above"),
    [("tracking", "1Z99"), ("refunded", "10.00"), ("delivered_at", "2026-03-06")],
)
def test_a_last_cell_may_be_blank_without_a_final_line_break(column, above):
    text = sheet(column, above)
    assert read(text.rstrip()) == read(text) and read(text)[1].total == 500


def test_rows_that_lack_what_every_whole_row_says_are_reported():
    text = f"{sheet('refunded', '0.00', '5.00')}3,2026-03-04,Oil,1,5\n4,2026-03-04,Oil,1,5\n"
    assert [isinstance(entry, Order) for entry in read(text)] == [True, True, False, False]


@pytest.mark.parametrize("column", ["Discount %", "Tax (%)", "Shipping (cents)"])
def test_a_rate_or_a_count_of_cents_is_not_read_as_dollars(column):
    with pytest.raises(TableError, match="not in whole units"):
        read(sheet(column, "10"), columns={column.split()[0].lower(): column})
    assert read(sheet("VAT 20%", "40"), columns={"tax": "VAT 20%"})[0].total == 24000


@pytest.mark.parametrize("word", ["paid", "2026-03-05"])
def test_beside_orders_marked_as_paid_a_blank_is_not_paid(word):
    marked, blank = read(sheet("payment_status", word))
    assert marked.paid and "no payment_status" in blank.cause


def test_a_status_that_waits_for_money_is_not_just_unshipped():
    unpaid, unknown = read(sheet("status", "Awaiting bank transfer", "Pending refund"))
    assert not unpaid.paid and "is unknown" in unknown.cause
    assert read(sheet("status", "Awaiting shipment"))[0].paid


@pytest.mark.parametrize(("status", "paid"), [("processing", False), ("delivered", True)])
def test_cash_on_delivery_is_unpaid_until_the_order_leaves(status, paid):
    assert read(sheet("status,Payment type", f"{status},Cash on Delivery", ","))[0].paid == paid


def test_a_program_may_leave_off_empty_last_cells():
    assert read(re.sub(",+\n", "\n", sheet("refunded", ""))) == read(sheet("refunded", ""))


def test_a_rows_further_items_are_read_too():
    text = f"{SHEET.strip()},Item 2,Quantity 2,Price 2\n1,2026-03-04,Comb,1,9,Oil,2,5\n"
    assert [(i.name, i.quantity) for i in read(text)[0].items] == [("Comb", 1), ("Oil", 2)]


WOO = (
    "order_id,order_number,order_date,paid_date,status,shipping_total,shipping_tax_total,fee_total,"
    "tax_total,cart_discount,discount_total,order_total,order_subtotal,order_currency,"
    "payment_method,billing_email,coupon_items,refund_items,"
)
ORDER = (
    "9,501,2026-03-04 10:00:00,2026-03-04 10:01:00,completed,5.00,0.50,0.00,6.80,7.00,7.00,74.80,"
    "70.00,EUR,stripe,ada@example.com,code:ten|amount:7.00,,"
)
COLUMNS = ",".join(
    f"Product Item {n} {name}"
    for n in (1, 2, 3)
    for name in ("Name", "Quantity", "Total", "Subtotal")
)
PACKED = (
    "name:Mug|product_id:4|sku:|quantity:2|total:36.00|sub_total:40.00|tax:3.60|meta:x:|total:99,"
    "name:Jug|product_id:5|sku:|quantity:1|total:27.00|sub_total:30.00|tax:2.70"
)
WOO_EXPORTS = {
    "columns": f"{WOO}{COLUMNS}\n{ORDER}Mug,2,36.00,40.00,Jug,1,27.00,30.00,,,,\n",
    "packed": f"{WOO}line_item_1,line_item_2\n{ORDER}{PACKED}\n",
    "rows": f"{WOO}item_name,item_quantity,item_subtotal,item_total,item_total_tax\n"
    f"{ORDER}Mug,2,40,36,3.6\n{ORDER}Jug,1,30,27,2.7\n",
}


@pytest.mark.parametrize("text", WOO_EXPORTS.values(), ids=WOO_EXPORTS)
def test_woocommerce_needs_no_mapping(text):
    [order] = read(text)
    assert (order.number, order.currency, order.total) == ("501", "EUR", 7480)
    assert [line.amount for line in Balance(order, []).lines.values()] == [3960, 2970]
    refunds = "amount:7.00,amount:10.00|reason:Late|date:x;amount:2.50|reason:|date:y,"
    assert read(text.replace("amount:7.00,,", refunds))[0].refunded == 1250


@pytest.mark.parametrize(
    ("status", "method", "paid"),
    [
        ("on-hold", "bacs", False),
        ("wc-pending", "stripe", False),
        ("processing", "cod", False),
        ("processing", "stripe", True),
    ],
)
def test_woocommerce_statuses_say_whether_money_came(status, method, paid):
    text = WOO_EXPORTS["columns"].replace("completed", status).replace("stripe", method)
    mapping = {"item": "Product Item 1 Name", "total": "order_total"}
    for columns in ({}, mapping):
        [order] = read(text, columns=columns)
        assert (order.paid, order.fulfilment, len(order.items)) == (paid, "unshipped", 2)


def test_units_that_an_export_has_taken_off_a_line_are_put_back_as_refunded():
    header = (
        "Order Number,Order Status,Order Date,Email (Billing),Cart Discount Amount,"
        "Order Subtotal Amount,Order Shipping Amount,Order Refund Amount,Order Total Amount,"
        "Order Total Tax Amount,Item #,Item Name,Quantity (- Refund),Item Cost,Discount Amount\n"
    )
    row = "7,Completed,2026-03-04 10:00,ada@example.com,7,70,5,18,68,0,"
    [order] = read(f"{header}{row}1,Mug,1,18,7\n{row}2,Jug,1,27,7\n")
    assert [(i.quantity, i.refunded_quantity) for i in order.items] == [(2, 1), (1, 0)]
    assert refundable(order) == 4500
