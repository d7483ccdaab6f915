"""Time and memory with many orders in one file.

    python -m bench.orders_speed [--orders 100000] [--format csv|json]

The orders are generated: one to three of 2,000 products each, with an address, a time, tax and a
total of their own. The CSV has the 79 columns of Shopify's export.
"""

import argparse
import asyncio
import csv
import json
import random
import resource
import statistics
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

from tools.orders.files.store import FileOrders

_ADDRESS = "Name,Street,Address1,Address2,Company,City,Zip,Province,Country,Phone".split(",")  # noqa: SIM905
COLUMNS = [
    *("Name", "Email", "Financial Status", "Paid at", "Fulfillment Status", "Fulfilled at"),
    *("Accepts Marketing", "Currency", "Subtotal", "Shipping", "Taxes", "Total", "Discount Code"),
    *("Discount Amount", "Shipping Method", "Created at", "Lineitem quantity", "Lineitem name"),
    *("Lineitem price", "Lineitem compare at price", "Lineitem sku", "Lineitem requires shipping"),
    *("Lineitem taxable", "Lineitem fulfillment status"),
    *(f"{kind} {part}" for kind in ("Billing", "Shipping") for part in _ADDRESS),
    *("Notes", "Note Attributes", "Cancelled at", "Payment Method", "Payment Reference"),
    *("Refunded Amount", "Vendor", "Outstanding Balance", "Employee", "Location", "Device ID"),
    *("Id", "Tags", "Risk Level", "Source", "Lineitem discount"),
    *(f"Tax {n} {part}" for n in range(1, 6) for part in ("Name", "Value")),
    *("Phone", "Receipt Number", "Duties", "Billing Province Name", "Shipping Province Name"),
    *("Payment ID", "Payment Terms Name", "Next Payment Due At", "Payment References"),
]
OPENED = datetime(2025, 1, 1, tzinfo=timezone(timedelta(hours=-5)))
LOOK_UPS = 5000


def dollars(cents):
    return f"{cents / 100:.2f}"


def generated(number):
    """The same order every time, so that what is found can be checked."""
    chance = random.Random(number)
    customer, products = number // 3 * 7919 % 999_983, chance.sample(range(2000), number % 3 + 1)
    lines = [(n, chance.randint(1, 3), 499 + n * 37 % 9000) for n in products]
    gross = sum(quantity * price for _, quantity, price in lines)
    discount, shipping = gross // 10 * (chance.random() < 0.2), chance.choice((0, 595, 1250))
    tax = (gross - discount) * (400 + customer % 600) // 10_000
    return {
        "number": f"#{number}",
        "name": f"Customer {customer}",
        "email": f"c{customer}@example.com",
        "placed_at": f"{OPENED + timedelta(seconds=number * 151):%Y-%m-%d %H:%M:%S %z}",
        "status": "shipped",
        "currency": "USD",
        "address": {
            "line1": f"{customer % 9000 + 1} Orchard Road",
            "city": f"Town {customer % 4000}",
            "region": "OH",
            "postcode": f"{customer % 99_999:05}",
            "country": "US",
        },
        "items": [
            {"name": f"Product {n}", "sku": f"P-{n}", "quantity": quantity, "price": dollars(price)}
            for n, quantity, price in lines
        ],
        "subtotal": dollars(gross - discount),
        "discount": dollars(discount),
        "shipping": dollars(shipping),
        "tax": dollars(tax),
        "total": dollars(gross - discount + shipping + tax),
    }


def rows(order):
    """As Shopify writes them: the order's own cells are filled on its first row only."""
    street, city, region, postcode, country = order["address"].values()
    address = (order["name"], street, street, "", "", city, f"'{postcode}", region, country, "")
    placed, serial = order["placed_at"], int(order["number"][1:]) + 5_000_000_000_000
    own = {
        f"{kind} {part}": cell
        for kind in ("Billing", "Shipping")
        for part, cell in zip(_ADDRESS, address, strict=True)
    }
    own |= {"Financial Status": "paid", "Fulfillment Status": "fulfilled", "Currency": "USD"}
    own |= {"Paid at": placed, "Fulfilled at": placed, "Shipping Method": "Standard", "Id": serial}
    own |= {"Subtotal": order["subtotal"], "Shipping": order["shipping"], "Total": order["total"]}
    own |= {"Taxes": order["tax"], "Tax 1 Name": "State Tax", "Tax 1 Value": order["tax"]}
    own |= {"Discount Amount": order["discount"], "Refunded Amount": "0.00", "Source": "web"}
    own |= {"Payment Method": "Shopify Payments", "Payment Reference": f"c{serial}.1"}
    own |= {"Outstanding Balance": "0.00", "Accepts Marketing": "no", "Risk Level": "Low"}
    for item in order["items"]:
        own |= {"Name": order["number"], "Email": order["email"], "Created at": placed}
        own |= {f"Lineitem {name}": cell for name, cell in item.items()}
        own |= {"Lineitem requires shipping": "true", "Lineitem taxable": "true"}
        own |= {"Lineitem fulfillment status": "fulfilled", "Lineitem discount": "0.00"}
        yield [own.get(column, "") for column in COLUMNS]
        own = {}


def write(path, numbers):
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerow(COLUMNS)
            csv.writer(file).writerows(row for n in numbers for row in rows(generated(n)))
        else:
            file.writelines(
                ("[" if n == numbers[0] else ",\n") + json.dumps(generated(n)) for n in numbers
            )
            file.write("]")


def one_pass(path):
    """Seconds of CPU."""
    started = time.process_time()
    with path.open(newline="") as file:
        for _ in csv.reader(file):
            pass
    return time.process_time() - started


async def timed(awaitable):
    started = time.perf_counter()
    return await awaitable, 1000 * (time.perf_counter() - started)


def spread(milliseconds):
    high = statistics.quantiles(milliseconds, n=100)[-1]
    return f"median {statistics.median(milliseconds):.2f} ms, 99th percentile {high:.2f} ms"


async def measure(root, path, numbers):
    async def start():
        files = FileOrders(path.parent, root / "cache", timezone=ZoneInfo("UTC"), currency="USD")
        await files.refresh()
        assert (files.count, files.problems) == (len(numbers), [])
        return files

    async def look_up(number):
        order, took = await timed(files.find(str(number)))
        assert dollars(order.total) == generated(number)["total"]
        return took

    files, took = await timed(start())
    files.close()
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(f"first start: {took / 1000:.1f} s, of which {cpu:.1f} s on a processor")
    if path.suffix == ".csv":
        bare = statistics.median(one_pass(path) for _ in range(3))
        print(f"that is {cpu / bare:.1f} times one pass of the csv module, {bare:.2f} s")
    files, took = await timed(start())
    print(f"later start: {took:.0f} ms")
    sample = random.Random(0).choices(numbers, k=LOOK_UPS)
    print("by number:", spread([await look_up(number) for number in sample]))
    by_email = [await timed(files.by_email(generated(number)["email"])) for number in sample]
    assert all(orders for orders, _ in by_email)
    print("by e-mail:", spread([took for _, took in by_email]))

    path.touch()
    reload, during, delays = asyncio.create_task(files.refresh()), [], []
    while not reload.done() or len(during) < 2:
        during.append(await look_up(random.choice(numbers)))
        delays.append((await timed(asyncio.sleep(0.01)))[1] - 10)
    assert reload.result()
    print(f"by number, while reloading: {spread(during)}; longest stall {max(delays):.0f} ms")
    files.close()
    own, child = (
        resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"peak memory: {own.ru_maxrss // 1024} MB, reading process {child.ru_maxrss // 1024} MB")
    print(f"index: {sum(f.stat().st_size for f in root.glob('cache/*/*')) // 2**20} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=100_000)
    parser.add_argument("--format", choices=["csv", "json"], default="csv")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "orders", f"orders.{options.format}")
        path.parent.mkdir()
        numbers = range(1001, 1001 + options.orders)
        write(path, numbers)
        print(f"{options.orders:,} orders, {path.stat().st_size // 2**20} MB of {options.format}")
        asyncio.run(measure(Path(scratch), path, numbers))


if __name__ == "__main__":
    main()
