import asyncio
import csv
import io
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.tools.desk import COMB, an_order
from tools.ledger.export import as_dict, csv_file
from tools.ledger.quote import Ask


async def age(desk, refund, by):
    def edit(current, *_):
        return replace(current, steps=tuple(replace(s, at=s.at - by) for s in current.steps))

    return await desk.ledger.update(refund, edit)


async def test_an_entry_is_due_for_one_sweeper_until_its_steps_are_told(desk, redis, namespace):
    refund = await desk.request()
    assert sorted(await asyncio.gather(desk.ledger.due(), desk.ledger.due())) == [[], [refund.id]]
    await desk.requests.approve("maria", refund.id, 1)
    await desk.ledger.mark_told(refund.id, 1)
    assert await desk.ledger.due() == [refund.id]
    for count in (2, 1):
        await desk.ledger.mark_told(refund.id, count)
    assert (await desk.ledger.get(refund.id)).told == 2
    assert await redis.zcard(f"{namespace}:ledger:due") == 0


async def test_a_slow_service_is_asked_less_and_less_often(banked, redis, namespace):
    banked.bank.script = ["pending"]
    refund = await age(banked, await banked.paid(), timedelta(hours=1))
    await banked.ledger.mark_told(refund.id, len(refund.steps))
    await banked.requests.settle(refund.id)
    next_look = await redis.zscore(f"{namespace}:ledger:due", refund.id)
    assert next_look - refund.steps[-1].at.timestamp() >= 3600 + 900
    assert await banked.ledger.due() == await banked.ledger.open() == []


async def test_what_stands_still_is_chased_once_and_then_daily(desk):
    await age(desk, await desk.paid({"comb": 1}), timedelta(days=9))
    refund, after = await desk.request(), timedelta(hours=4)
    assert await desk.ledger.overdue(after) == []
    for hours in (5, 24):
        await age(desk, refund, timedelta(hours=hours))
        (reminder,) = await desk.ledger.overdue(after)
        await desk.ledger.mark_reminded(reminder)
        assert await desk.ledger.overdue(after) == []
    assert [(r.id, r.status) for r in await desk.ledger.open()] == [(refund.id, "pending")]


async def test_totals_count_what_happened_in_the_period(desk):
    first = await age(desk, await desk.request({"comb": 1}), timedelta(minutes=10))
    await desk.requests.deny("maria", first.id, "No")
    await desk.paid({"mask": 1})
    await desk.approved()
    totals = await desk.ledger.totals(first.created_at)
    assert totals.steps == {"requested": 3, "denied": 1, "approved": 2, "paid": 1}
    assert (totals.approved, totals.paid) == ({"USD": 7300}, {"USD": 3200})
    assert totals.seconds_to_decide >= 200
    before = first.created_at - timedelta(hours=2)
    assert not (await desk.ledger.totals(before - timedelta(days=3), before)).steps


async def test_forgetting_keeps_the_money_facts_and_what_is_still_owed(desk, redis, namespace):
    done, owed = await desk.paid({"comb": 1}), await desk.approved(amount=1, note="Jordan used it")
    await desk.ledger.mark_told(done.id, 3)
    await desk.ledger.forget("jordan")
    assert [(r.id, r.reason) for r in await desk.requests.of_user("jordan")] == [(owed.id, "")]
    await desk.requests.mark_paid("mo", owed.id)
    await desk.ledger.mark_told(owed.id, 3)
    entries = [refund async for refund in desk.ledger.all()]
    assert [(r.amount, r.decided_by, r.origin) for r in entries] == [
        (900, "maria", {}),
        (1, "maria", {}),
    ]
    assert "jordan" not in repr([entries, await redis.keys(f"{namespace}:ledger:*")]).lower()
    assert (await desk.quote()).reason == "already_refunded"


async def rows(desk):
    content, totals = await csv_file(desk.ledger.all())
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig")))), totals


async def test_finance_gets_what_is_owed_and_totals_by_currency_and_status(desk):
    await desk.paid({"comb": 1})
    await desk.approved({"mask": 1})
    await desk.approved()
    for currency in ("JPY", "KWD"):
        desk.store.put(an_order(number=currency, currency=currency, items=[COMB]))
        await desk.request(number=currency)
    table, totals = await rows(desk)
    assert [row["owed"] for row in table] == ["0.00", "32.00", "32.00", "0", "0.000"]
    assert [tuple(total.values()) for total in totals] == [
        ("JPY", "pending", 1, "900"),
        ("KWD", "pending", 1, "0.900"),
        ("USD", "approved", 2, "64.00"),
        ("USD", "paid", 1, "9.00"),
    ]
    middle = (await desk.ledger.get("r2")).created_at
    assert [refund.id async for refund in desk.ledger.all(until=middle)] == ["r1"]


@pytest.mark.parametrize(
    ("typed", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("ok;-2+3", "ok;'-2+3"),
        ("00123", "'00123"),
        ("\x00=1 \x1b[2J\u202ebad", "'=1 [2Jbad"),
        ('dañado, "roto"\n=1', 'dañado, "roto" =1'),
    ],
)
async def test_a_customers_text_stays_text_in_a_spreadsheet(desk, typed, cell):
    await desk.requests.submit("r", "jordan", "1001", Ask("return"), reason=typed, origin={})
    assert (await rows(desk))[0][0]["reason"] == cell


async def test_the_json_form_has_decimal_amounts(desk):
    entry = json.loads(json.dumps(as_dict(await desk.approved({"comb": 1}))))
    facts = [entry[key] for key in ("id", "order", "amount", "currency", "status", "decided_by")]
    assert facts == ["r1", "LLM-1001", "9.00", "USD", "approved", "maria"]
