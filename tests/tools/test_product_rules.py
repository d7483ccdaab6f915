"""Rules for some products, and the policy's words that go to the manager."""

import pytest

from kb.return_rules import Goods, Rules
from tests.tools.desk import FakeKnowledge, an_order, days_ago
from tools.ledger.policy import MAX_CONDITIONS, read_policy
from tools.orders.model import Item

BED = Item(id="bed", name="Cloud Mattress", variant="Queen", sku="CM-Q", quantity=1, price=90000)
LAMP = Item(id="lamp", name="Lamp", sku="LMP", quantity=1, price=4000, tags=("Electronics",))
SHEET = Item(id="sheet", name="Sheet", quantity=1, price=3000)


def shop_with(desk, age, **products):
    desk.knowledge.returns["products"] = products
    desk.store.put(an_order(items=[BED, LAMP, SHEET], placed_at=days_ago(age)))


@pytest.mark.parametrize(
    ("age", "taken"),
    [(14, "bed lamp sheet"), (15, "bed sheet"), (30, "bed sheet"), (31, "bed"), (100, "bed")],
)
async def test_each_item_is_judged_by_its_own_window(desk, age, taken):
    shop_with(desk, age, mattresses={"window_days": 100}, electronics=14)
    quote = await desk.quote()
    assert [line.id for line in quote.lines] == taken.split()
    applied = {rule.items: rule.window_days for rule in quote.rules}
    assert applied == {(BED.label,): 100, ("Lamp",): 14, ("Sheet",): 30}
    for key in {"bed", "lamp", "sheet"} - set(taken.split()):
        for kind in ("return", "exchange"):
            refusal = await desk.quote({"bed": 1, key: 1}, kind)
            assert (refusal.reason, refusal.rule.items) == ("too_old", (key.title(),))


async def test_a_refusal_gives_every_window_that_has_ended(desk):
    shop_with(desk, 101, mattress=100)
    refusal = await desk.quote()
    assert [rule.window_days for rule in (refusal.rule, *refusal.other_rules)] == [100, 30]
    assert (refusal.rule.passage, "30 days" in refusal.other_rules[0].passage) == ("", True)


async def test_only_the_rule_that_lacks_a_delivery_date_is_unchecked(desk):
    shop_with(desk, 5, mattress={"window_from": "delivery"})
    assert (await desk.quote({"sheet": 1})).unchecked is None
    assert (await desk.quote()).unchecked == "no_delivery_date"


async def test_final_sale_wins_over_a_products_window(desk):
    shop_with(desk, 50, mattress=100)
    desk.knowledge.returns["final_sale"] = ["CM-Q"]
    assert (await desk.quote({"bed": 1})).reason == "final_sale"


async def test_each_item_goes_back_in_its_own_way(desk):
    shop_with(desk, 5, mattress={"send_back": "We collect it."}, sheets={"send_back": False})
    desk.knowledge.returns["send_back"] = "Post it."
    assert (await desk.approved({"sheet": 1})).waiting_for == "staff_payment"
    both = await desk.approved()
    assert both.waiting_for == "goods"
    assert both.send_back == "\n• Cloud Mattress (Queen): We collect it.\n• Lamp: Post it."


@pytest.mark.parametrize(
    ("name", "sku", "tags", "rule"),
    [
        ("Cloud Mattress", "", (), "mattresses"),
        ("The Cloud", "", ("Mattress",), "mattresses"),
        ("Mattress Cover", "", ("Bedding",), ""),
        ("Mattress Protector", "", (), "mattress protector"),
        ("Mattress Protector", "mp-1", (), "MP-1"),
        ("Zip Hoodie", "", ("Tops",), "hoodies"),
        ("Clip", "", ("Accessory",), "accessories"),
        ("Capers", "", (), ""),
    ],
)
def test_the_closest_rule_applies(name, sku, tags, rule):
    terms = ["mattresses", "mattress protector", "MP-1", "hoodies", "accessories", "cap", "-"]
    rules = Rules.read({"products": dict.fromkeys(terms, 7)})
    assert rules.product_rule(Goods(name, (sku,), tags), "mattresses".__eq__) == rule


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"products": {"bed": {"days": 9}}}, "products.bed.days: there is no such key, only w"),
        ({"products": ["bed"]}, "products: write a line for each"),
        ({"products": {"bed": "long"}}, "products.bed.window_days"),
        ({"products": {"bed": True}}, "expected a number of days"),
        ({"send_back": True}, "what to tell the customer"),
    ],
)
def test_a_slip_is_named(keys, problem):
    policy = read_policy(FakeKnowledge(returns={"window_days": 30} | keys).policy())
    assert policy.unchecked == "invalid_rules" and problem in policy.problem


async def test_no_condition_is_lost_however_it_is_worded(desk):
    conditions = [
        "One trial per household.",
        "Anything that smells of smoke stays yours.",
        "Nur mit Siegel.",
        f"Keep {'the box and ' * 60}the key.",
        *(f"Item {n} must be unused." for n in range(6)),
    ]
    desk.knowledge.text += "\n".join(f"- {each}" for each in conditions)
    desk.knowledge.text += "\n\n## Can I return a cut cable?\n\nNo."
    for kind in ("return", "replacement", "adjustment"):
        quote = await desk.quote(None, kind, form={"amount": "5"})
        assert all(each in quote.conditions[0] for each in conditions)
        assert quote.conditions[1:] == ("Can I return a cut cable? — No.",)
        assert not quote.conditions_cut


async def test_long_terms_are_quoted_from_the_part_on_returns(desk):
    other = "".join(f"# Clause {n}\n\n{'We own this site. ' * 30}\n\n" for n in range(40))
    desk.knowledge.text = other + desk.knowledge.text + other
    quote = await desk.quote()
    assert "must be unopened" in quote.conditions[0] and quote.conditions_cut
    assert len("\n".join(quote.conditions)) == MAX_CONDITIONS


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("contact lens", "contact lenses"),
        ("quiche", "quiches"),
        ("scarf", "scarves"),
        ("knife", "knives"),
        ("hoodie", "hoodies"),
        ("battery", "batteries"),
        ("tomato", "tomatoes"),
        ("shoe", "shoes"),
        ("dress", "dresses"),
        ("gift box", "gift boxes"),
    ],
)
def test_a_rule_fits_in_the_singular_and_the_plural(one, many):
    for term, name in ((one, many), (many, one)):
        assert Rules(final_sale=[term]).final_sale_terms(Goods(f"Red {name.title()}", (), ()))
        assert Goods("Aria", (), (name,)).is_tagged(term)


@pytest.mark.parametrize(
    ("one", "other"), [("bras", "brass"), ("beds", "bedding"), ("cap", "capes"), ("hoes", "hose")]
)
def test_a_rule_fits_no_word_that_only_starts_alike(one, other):
    assert not Goods(other, (), ()).is_called(one) and not Goods(one, (), ()).is_called(other)
