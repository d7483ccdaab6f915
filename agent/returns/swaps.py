"""Choosing the new items of an exchange or a change, by buttons or by a model."""

from collections.abc import Iterable
from itertools import groupby

from agent.history import own_words
from agent.returns.flows import ask_of, flow_button
from agent.state import Flow
from agent.turn import Turn
from agent.wording import Voice
from kb.catalogue.stock import Choice
from kb.findings import Passage
from tools.items import named_in
from tools.orders.model import Item, Order
from tools.refunds.quotes import own_choice

_MOST_BUTTONS = 20
_MOST_LISTED = 60
_MOST_PRODUCTS = 6
_RECENT_WORDS = 8


async def ask_for_new_item(turn: Turn, flow: Flow) -> None:
    """Offer what is in stock of the product that they have named, or else of the same one."""
    voice = turn.voice
    order = await turn.services.access.order(turn.user, flow["order"])
    item = _next_item(flow, order)
    own = turn.library.choices_for(item.name, item.sku)
    named = _named(turn, item, flow["said"])
    choices = [
        choice
        for choice in named or own
        if choice.in_stock is not False and choice.currency == order.currency
    ]
    if flow["kind"] == "change_items" or not flow["claim"]:
        choices = [choice for choice in choices if choice != own_choice(turn.library, item)]
    listed = [
        f"• {choice.name}: {voice.money(choice.price, choice.currency)}"
        for choice in choices[:_MOST_BUTTONS]
    ]
    key = "ask_new_item" if choices else "ask_new_product"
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
    flow["said"] = turn.text
    return True


def choose_new_item(flow: Flow, value: str) -> None:
    line, _, key = value.partition("|")
    if count := ask_of(flow).unswapped.get(line):
        flow["swaps"], flow["said"] = [*flow["swaps"], [line, count, key]], ""


def options_of(voice: Voice, choices: Iterable[Choice]) -> list[Passage]:
    """For a model: each product's variants, with the code by which it may choose one."""

    def line(choice: Choice) -> str:
        price = voice.money(choice.price, choice.currency)
        stock = ", out of stock" * (choice.in_stock is False)
        return f"{choice.key}: {f'{choice.label}, ' * bool(choice.label)}{price}{stock}."

    passages = []
    for product, group in groupby(dict.fromkeys(choices), key=lambda choice: choice.product):
        lines = [line(choice) for choice in sorted(group, key=lambda c: c.in_stock is False)]
        more = [f"And {len(lines) - _MOST_LISTED} more."] * (len(lines) > _MOST_LISTED)
        passages.append(Passage("", product, "\n".join([*lines[:_MOST_LISTED], *more])))
    return passages[-_MOST_PRODUCTS:]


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
