import io
from dataclasses import asdict, replace
from zoneinfo import ZoneInfo

import pytest
from openpyxl import Workbook

from kb.tables import TableError
from tests.orders.forms import EXPORT, form
from tests.orders.test_exactness import COLUMNS, ORDER, WOO
from tests.orders.test_files import save
from tests.orders.test_reading import SHEET, orders_in, read, read_forms
from tools.orders.files import cache
from tools.orders.files.json_form import as_json
from tools.orders.files.sheets import read_sheet
from tools.orders.files.values import Conventions
from tools.orders.model import Address
from tools.orders.settings import OrderSettings

HOME = Address(
    name="Ann Roy",
    line1="12 Pine St",
    line2="Apt 4",
    city="Boston",
    region="MA",
    postcode="02134",
    country="US",
)
CELLS = "12 Pine St,Apt 4,Boston,MA,'02134,US"


def sheet(headings, *rows):
    lines = (f"1,2026-03-04,Item {n},1,9,{row}\n" for n, row in enumerate(rows))
    return f"{SHEET.strip()},{headings}\n{''.join(lines)}"


def shopify(cells):
    header, first, *rest = EXPORT.splitlines()
    header += ",Billing Address1,Billing City,Tags,Shipping Street,Shipping Name,Shipping Address1"
    header += ",Shipping Address2,Shipping City,Shipping Province,Shipping Zip,Shipping Country"
    rows = [f"{first},1 Bank Rd,Salem,vip,{cells}", *(row + "," * 11 for row in rest)]
    return "\n".join([header, *rows, ""])


def test_a_shopify_export_gives_the_shipping_address_and_never_the_billing_one():
    order, without = read(shopify(f'"12 Pine St, Apt 4",Ann Roy,{CELLS}'))
    assert (order.address, order.items[0].tags, without.address) == (HOME, (), None)
    assert read(shopify("," * 7))[0].address is None


@pytest.mark.parametrize(
    "heading",
    ["shipping_{}", "{} (Shipping)", "Delivery {}", "Ship-to {}", "Recipient {}"],
)
def test_the_usual_headings_need_no_mapping(heading):
    parts = "first_name last_name address_1 address_2 city state postcode country"
    headings = ",".join(map(heading.format, parts.split()))
    woo = f"{WOO}{COLUMNS},{headings}\n{ORDER}Mug,2,36.00,40.00,Jug,1,27.00,30.00,,,,,"
    for text in (sheet(headings, f"Ann,Roy,{CELLS}"), f"{woo}Ann,Roy,{CELLS}\n"):
        assert read(text)[0].address == HOME


@pytest.mark.parametrize("street", ["Address", "Street", "Shipping address", "Address line 1"])
def test_plain_headings_count_where_there_is_one_street(street):
    [order] = read(sheet(f"{street},Address 2,City,State,ZIP code,Country", CELLS))
    assert (order.address, order.postcode) == (replace(HOME, name=""), "02134")


@pytest.mark.parametrize("other", ["Address", "Billing address"])
def test_parts_of_two_addresses_are_not_mixed(other):
    [order] = read(sheet(f"{other},City,Shipping address", "1 Bank Rd,Salem,12 Pine St"))
    assert (order.address.line1, order.address.city) == ("12 Pine St", "")
    assert read(sheet("Billing address,City", "1 Bank Rd,Salem"))[0].address is None


def test_two_columns_with_one_heading_give_no_address():
    assert read(sheet("Address,Address", "1 Bank Rd,12 Pine St"))[0].address is None


def test_other_headings_can_be_mapped_and_a_plain_one_declined():
    text = sheet("Address,Straße,Ort", "1 Bank Rd,Am Hof 3,Köln")
    [order] = read(text, columns={"address_line1": "Straße", "address_city": "Ort"})
    assert (order.address.line1, order.address.city) == ("Am Hof 3", "Köln")
    assert read(text, columns={"address_line1": ""})[0].address is None


def test_an_order_that_goes_to_two_places_is_read_without_an_address():
    [order] = read(sheet("Address", "12 Pine St", "1 Bank Rd"))
    assert (order.total, order.address) == (1800, None)
    assert read(sheet("Address", "12 Pine St", "12 PINE ST", ""))[0].address.line1 == "12 Pine St"


def test_a_state_that_says_refunded_still_stops_the_file():
    with pytest.raises(TableError, match="State"):
        read(sheet("Address,State", "12 Pine St,refunded"))


def test_a_workbook_that_dropped_a_zips_zero_gets_it_back():
    book, stream = Workbook(), io.BytesIO()
    book.active.append([*SHEET.strip().split(","), "Address", "Zip", "Country"])
    book.active.append([1, "2026-03-04", "Lamp", 1, 9.5, "12 Pine St", 2134, "US"])
    book.save(stream)
    stream.seek(0)
    [order] = orders_in(read_sheet(stream, Conventions(OrderSettings(), ZoneInfo("UTC"), "USD")))
    assert order.address.postcode == "02134"


def test_json_has_the_address_as_an_object_and_prints_it_so():
    theirs = {"first_name": "Ann", "last_name": "Roy", "address1": "12 Pine St", "zip": "02134"}
    theirs |= {"address2": "Apt 4", "city": "Boston", "province": "MA", "country_code": "US"}
    billing = {"line1": "1 Bank Rd", "city": "Salem"}
    ours, other, billed = read_forms(
        form(address=asdict(HOME)),
        form(address=billing, shippingAddress=theirs),
        form(billing_address=billing),
    )
    assert (ours.address, other.address, billed.address) == (HOME, HOME, None)
    assert (ours.postcode, as_json(ours)["address"]) == ("94107", asdict(HOME))


def test_an_item_has_its_type_and_tags_where_the_file_does():
    item = {"name": "Comb", "quantity": 1, "price": 9, "product_type": "Tools", "tags": ["a", "b"]}
    [order] = read_forms(form(items=[item]))
    for each in (order, *read_forms(as_json(order)), *read(sheet("Category,Tags", 'Tools,"a, b"'))):
        assert each.items[0].tags == ("a", "b", "Tools")


async def test_the_index_of_an_earlier_reader_is_not_used(start, folder, tmp_path, monkeypatch):
    save(folder / "orders.json", [form(address=asdict(HOME))])
    with monkeypatch.context() as earlier:
        earlier.setattr(cache, "_READER_VERSION", 3)
        await start()
    assert (await (await start()).source.find("1001")).address == HOME
    assert len(list(tmp_path.glob("cache/orders/*.sqlite"))) == 2
