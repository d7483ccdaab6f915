"""How swaps and addresses are judged, forms are filled in and cached tokens are counted."""

from types import SimpleNamespace

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage

from agent.models.model import Model
from bench.play.calls import CallLog
from bench.play.forms import describe_form, read_answers
from bench.play.judge import judge
from bench.retail.tasks import KINDS, scenario_of, select
from tests.bench.retail_data import CHANGE, DATABASE, EXCHANGE, MOVE, NEW_HOME, task, write

ADDRESS = {"name": "Ben Moss", "line1": "9 Oak Rd", "line2": "", "city": "New York"}
ADDRESS |= {"region": "NY", "postcode": "10002", "country": "USA"}


def faults(action, *entries):
    wanted = scenario_of(task("1", action), DATABASE).requests
    usual = {"kind": wanted[0].kind, "order": wanted[0].order, "status": "approved", "items": []}
    ledger = [usual | {"amount": "0", "charge": "0", "address": None} | e for e in entries]
    return [fault.partition(":")[0] for fault in judge(wanted, ledger).faults]


def swap(*pairs, quantity=1, **money):
    items = [{"name": "", "sku": old, "new_sku": new, "quantity": quantity} for old, new in pairs]
    return {"items": items, **money}


@pytest.mark.parametrize(
    ("action", "entries", "found"),
    [
        (EXCHANGE, [swap(("11", "12"), charge="4.50")], []),
        (EXCHANGE, [swap(("11", "12"), amount="4.50")], ["wrong amount"]),
        (EXCHANGE, [swap(("11", "12"))], ["wrong amount"]),
        (EXCHANGE, [swap(("11", "13"), charge="4.50")], ["unwanted", "missing"]),
        (EXCHANGE, [swap(("22", "12"), charge="4.50")], ["unwanted", "missing"]),
        (EXCHANGE, [swap(("11", "12"), quantity=2, charge="9")], ["unwanted"]),
        (CHANGE, [swap(("22", "23"), ("11", "12"), amount="5.50")], []),
        (CHANGE, [swap(("11", "12"), charge="4.50"), swap(("22", "23"), amount="10")], []),
        (CHANGE, [swap(("11", "12"), charge="4.50")], ["missing"]),
    ],
)
def test_a_swap_is_judged_by_its_skus_and_the_difference(action, entries, found):
    assert faults(action, *entries) == found


@pytest.mark.parametrize(
    ("change", "is_right"),
    [
        ({}, True),
        ({"line1": "9 OAK rd", "region": "New York", "country": "United States"}, True),
        *(({field: "Ohio"}, False) for field in ADDRESS if field != "name"),
        ({"region": ""}, False),
    ],
)
def test_an_address_is_judged_field_by_field(change, is_right):
    found = faults(MOVE, {"address": ADDRESS | change})
    assert found == ([] if is_right else ["unwanted", "missing"])


def test_a_change_of_the_default_address_is_not_judged_and_is_no_task_alone():
    account = {"name": "modify_user_address", "arguments": {"user_id": "ben", **NEW_HOME}}
    payment = write("modify_pending_order_payment", "#W2002")
    tasks = [task("both", account, MOVE), task("alone", account), task("pays", MOVE, payment)]
    [chosen] = select(tasks, [*KINDS.values(), "none"], "all")
    assert [wish.kind for wish in scenario_of(chosen, DATABASE).requests] == ["change_address"]


def test_a_form_is_filled_in_by_its_labels():
    def field(id, label, **more):
        element = {"type": "plain_text_input"}
        return {
            "type": "input",
            "block_id": id,
            "label": {"text": label},
            "element": element,
        } | more

    blocks = [field("a", "Street"), field("b", "Street 2", optional=True), field("c", "City")]
    form = SimpleNamespace(blocks=blocks, visible_text="", errors={})
    assert "- Street: (required)\n- Street 2: (optional)" in describe_form(form)
    assert read_answers(form, "city: Rome\n- Street: Via A: 1") == {"c": "Rome", "a": "Via A: 1"}
    assert read_answers(form, "Never mind") == {}


@pytest.mark.parametrize(
    ("least", "cached", "with_history"),
    [(300, [0, 1000], [0, 2000]), (1500, [0, 0], [0, 2000]), (None, [0, 0], [0, 0])],
)
def test_only_a_long_enough_prefix_that_was_sent_before_is_cached(least, cached, with_history):
    def reply(tokens):
        usage = {"input_tokens": tokens, "output_tokens": 0, "total_tokens": tokens}
        return AIMessage("r" * 2000, usage_metadata=usage)

    chat = GenericFakeChatModel(messages=iter([reply(2000), reply(3000)]))
    model, log = Model("fake", chat, least_cached_tokens=least), CallLog()
    log.watch(model)
    prompt = [model.system("s" * 4000), HumanMessage("a" * 4000)]
    chat.invoke([*prompt, chat.invoke(prompt), HumanMessage("b" * 2000)])
    calls = log.of("")
    assert [call.cached for call in calls] == pytest.approx(cached, rel=0.01)
    assert [call.cached_with_history for call in calls] == pytest.approx(with_history, rel=0.01)
    assert calls[1].charged == pytest.approx(3000 - 0.9 * cached[1], rel=0.01)
