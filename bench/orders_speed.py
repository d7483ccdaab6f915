"""Time and memory with many orders in one file.

    python -m bench.orders_speed [--orders 100000] [--format csv|json]

The orders are generated: one to three items each, and for CSV, 79 columns as in Shopify's export.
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
from datetime import date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from tools.orders.files.store import FileOrders

COLUMNS = [
    *("Name", "Email", "Created at", "Lineitem quantity", "Lineitem name", "Lineitem price"),
    *("Financial Status", "Fulfillment Status", "Currency", "Subtotal", "Shipping", "Total"),
    *("Billing Name", "Billing Zip"),
    *(f"Unused {n}" for n in range(65)),
]
LOOK_UPS = 5000


def generated(number):
    """The same order every time, so that what is found can be checked."""
    chance = random.Random(number)
    customer, products = number // 3 * 7919 % 999_983, chance.sample(range(500), number % 3 + 1)
    items = [
        {"name": f"Product {n}", "quantity": chance.randint(1, 3), "price": 5 + n % 60}
        for n in products
    ]
    return {
        "number": f"#{number}",
        "name": f"Customer {customer}",
        "email": f"c{customer}@example.com",
        "postcode": f"{customer % 99_999:05}",
        "placed_at": f"{date(2026, 1, 1) + timedelta(number % 365)} 10:{number % 60:02}:00 -0500",
        "status": "shipped",
        "currency": "USD",
        "items": items,
        "shipping": 5,
        "total": sum(item["price"] * item["quantity"] for item in items) + 5,
    }


def rows(order):
    total = order["total"]
    rest = ["paid", "fulfilled", "USD", f"{total - 5}.00", "5.00", f"{total}.00"]
    rest += [order["name"], order["postcode"], *["some text"] * 15]
    for item in order["items"]:
        row = [order["number"], order["email"], order["placed_at"]]
        row += [item["quantity"], item["name"], f"{item['price']}.00", *rest]
        yield row + [""] * (len(COLUMNS) - len(row))
        rest = []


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
        assert order.total == 100 * generated(number)["total"]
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
