from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tools.desk import COMB, MASK, an_order
from tools.ledger.amounts import paid_for, part_of, share_out, typed_amount, without
from tools.orders.model import Item


@st.composite
def orders(draw):
    sizes = draw(
        st.lists(st.tuples(st.integers(1, 5), st.integers(1, 9999)), min_size=1, max_size=4)
    )
    items = [Item(id=f"i{n}", name=f"I{n}", quantity=q, price=p) for n, (q, p) in enumerate(sizes)]
    goods = sum(quantity * price for quantity, price in sizes)
    return an_order(
        items=items,
        discount=draw(st.integers(0, goods - 1)),
        tax=draw(st.integers(0, 999)),
        shipping=draw(st.integers(0, 999)),
    )


@given(st.integers(0, 10**12), st.lists(st.integers(0, 10**9), min_size=1).filter(any))
def test_shares_add_up_and_each_is_within_a_unit_of_fair(amount, weights):
    shares = share_out(amount, weights)
    assert sum(shares) == amount
    for share, weight in zip(shares, weights, strict=True):
        assert abs(share * sum(weights) - amount * weight) < sum(weights)


@given(orders(), st.data())
def test_returning_an_order_in_any_parts_gives_back_exactly_what_was_paid(order, data):
    lines, total = paid_for(order)
    for line in lines.values():
        while line.quantity:
            part = part_of(line, data.draw(st.integers(1, line.quantity)))
            assert part.amount == part.price - part.discount + part.tax >= 0
            assert part.discount >= 0
            total, line = total + part.amount, without(line, part)
    assert total == order.total


@given(orders(), st.integers(0, 50_000))
def test_parts_never_pass_a_total_that_disagrees_with_them(order, total):
    lines, shipping = paid_for(replace(order, total=total))
    assert sum(line.amount for line in lines.values()) + shipping <= total


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        (an_order(discount=730, tax=657, shipping=500), (6336, 891, 500)),
        (an_order(tax=1217, taxes_included=True, total=7300), (6400, 900, 0)),
        (an_order(tax=1217, total=7300), (6400, 900, 0)),
        (an_order(items=[replace(MASK, discount=1000), COMB], discount=1000), (5400, 900, 0)),
        (
            an_order(items=[replace(MASK, tax=640), replace(COMB, tax=0)], tax=690, shipping=500),
            (7040, 900, 550),
        ),
        (an_order(total=3650), (3200, 450, 0)),
        (an_order(total=8000), (6400, 900, 0)),
    ],
    ids=[
        "shared",
        "tax in",
        "tax in, unsaid",
        "line discount",
        "line tax",
        "unsaid discount",
        "tip",
    ],
)
def test_each_line_costs_what_was_paid_for_it(order, expected):
    lines, shipping = paid_for(order)
    assert (lines["mask"].amount, lines["comb"].amount, shipping) == expected


def test_a_share_is_rounded_to_the_nearest_penny():
    assert typed_amount("20%", "GBP", 2499) == 500
