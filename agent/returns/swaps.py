"""Choosing the new items of an exchange or a change, by buttons or by a model."""

from collections.abc import Iterable

from agent.history import own_words
from agent.returns.flows import ask_of, flow_button
from agent.state import Flow
from agent.turn import Turn
from kb.catalogue.stock import Choice
from tools.items import named_in
from tools.orders.model import Item, Order
from tools.refunds.quotes import find_choice, own_choice

_MOST_BUTTONS = 20
_RECENT_WORDS = 8


async def ask_for_new_item(turn: Turn, flow: Flow) -> None:
    """Offer what is in stock of the product that they have named, or else of the same one."""
    voice = turn.voice
    order = await turn.services.access.order(turn.user, flow["order"])
    item = _next_item(flow, order)
    own = turn.library.choices_for(item.name, item.sku)
    same = own_choice(turn.library, item)

    def on_offer(choices: Iterable[Choice | None]) -> list[Choice]:
        return [
            choice
            for choice in dict.fromkeys(choices)
            if choice and choice != same and choice.in_stock is not False
            if choice.currency == order.currency
        ]

    nearest = on_offer(
        find_choice(turn.library, key) for key in flow["shortlists"].get(item.id, ())
    )
    choices = nearest or on_offer(_named(turn, item, flow["said"]) or own)
    listed = [
        f"• {choice.name}: {voice.money(choice.price, choice.currency)}"
        for choice in choices[:_MOST_BUTTONS]
    ]
    key = "ask_nearest" if nearest else "ask_new_item" if choices else "ask_new_product"
    turn.confide("\n".join([voice(key, item=item.label), *listed]))
    is_one_product = len({choice.product for choice in choices}) == 1
    for choice in choices[:_MOST_BUTTONS]:
        label = (is_one_product and choice.label) or choice.name
        flow_button(turn, flow, label, "new_item", f"{item.id}|{choice.key}")
    turn.offer_person("exchange")


async def take_product_name(turn: Turn, flow: Flow) -> bool:
    """Note what they typed, if it names something else to choose from."""
    order = await turn.services.access.order(turn.user, flow["order"])
    item = _next_item(flow, order)
    if not (_named(turn, item, turn.text) or turn.library.choices_in(turn.text)):
        return False
    flow["said"], flow["shortlists"] = turn.text, {}
    return True


def choose_new_item(flow: Flow, value: str) -> None:
    line, _, key = value.partition("|")
    if count := ask_of(flow).unswapped.get(line):
        flow["swaps"], flow["said"] = [*flow["swaps"], [line, count, key]], ""


def likely_choices(turn: Turn, orders: Iterable[Order]) -> list[Choice]:
    """Of the products that they have ordered or named lately, which saves the model a look-up."""
    items = {item.name: item for order in orders for item in order.items}
    names, choices = list(items), []
    for text in [*own_words(turn.state["messages"], turn.user), turn.text][-_RECENT_WORDS:]:
        for at in named_in(text, names):
            choices += turn.library.choices_for(names[at], items[names[at]].sku)
        choices += turn.library.choices_in(text)
    return choices


def _next_item(flow: Flow, order: Order) -> Item:
    waiting = ask_of(flow).unswapped
    return next(item for item in order.items if item.id in waiting)


def _named(turn: Turn, item: Item, text: str) -> list[Choice]:
    """Other products that the text names, or else the options of this one that it names."""
    own = turn.library.choices_for(item.name, item.sku)
    others = [choice for choice in turn.library.choices_in(text) if choice not in own]
    return others or [own[at] for at in named_in(text, [choice.label for choice in own])]
