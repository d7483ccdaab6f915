"""Choosing the new items of an exchange or a change, by buttons or by a model."""

from collections import defaultdict
from collections.abc import Iterable

from agent.prompting.prompt import MOST_PRODUCTS, options_of
from agent.returns.flows import ask_of, offer_choices
from agent.state import Flow
from agent.turn import Turn
from kb.catalogue.products import Choice
from kb.findings import Passage
from tools.ledger.checks import find_choice, own_choice
from tools.orders.model import Order
from tools.text import words

_MOST_BUTTONS = 20
_RECENT_MESSAGES = 12


async def ask_for_new_item(turn: Turn, flow: Flow) -> None:
    """Offer what is in stock of the products that they have named, and of the same one.

    Their words only sort the options, since "too small" names the very size that they have.
    """
    voice, said = turn.voice, flow["said"]
    order = await turn.services.access.order(turn.user, flow["order"])
    waiting = ask_of(flow).unswapped
    item = next(item for item in order.items if item.id in waiting)
    own = dict.fromkeys(turn.library.choices_for(item.name, item.sku))
    same = own_choice(turn.library, item)
    others = [choice for choice in await _named(turn, said) if choice not in own]

    def on_offer(choices: Iterable[Choice]) -> list[Choice]:
        return [
            choice
            for choice in dict.fromkeys(choices)
            if choice != same and choice.in_stock is not False
            if choice.currency == order.currency
        ]

    shortlist = flow["shortlists"].get(item.id, ())
    listed = [choice for key in shortlist if (choice := find_choice(turn.library, key))]
    nearest = on_offer(listed)
    choices = nearest or on_offer([*others, *own])
    wanted = listed[:1] or others or [choice for choice in own if _options_named(choice, said)]
    if wanted and all(choice != same and choice.in_stock is False for choice in wanted):
        turn.say_privately(
            voice("out_of_stock", items=", ".join(c.name for c in wanted[:_MOST_BUTTONS]))
        )
    if len(choices) > _MOST_BUTTONS:
        choices.sort(key=lambda choice: (choice in own, -_options_named(choice, said)))
    shown, is_one_product = choices[:_MOST_BUTTONS], len({c.product for c in choices}) == 1
    rows = [
        (
            (is_one_product and choice.label) or choice.name,
            f"{choice.name}: {voice.money(choice.price, choice.currency)}",
        )
        for choice in shown
    ]
    values = {at: f"{item.id}\n{choice.key}" for at, choice in enumerate(shown)}
    key = "ask_nearest" if nearest else "ask_new_item" if choices else "ask_new_product"
    lines = [voice(key, item=item.label), *offer_choices(turn, flow, "new_item", rows, values)]
    if len(choices) > len(shown):
        lines.append(voice("more_options", count=len(choices) - len(shown)))
    turn.say_privately("\n".join(lines))
    turn.offer_person("exchange")


async def take_product_name(turn: Turn, flow: Flow) -> bool:
    """Note what they typed, if it names another product, or an option of one on offer."""
    order = await turn.services.access.order(turn.user, flow["order"])
    waiting, library = ask_of(flow).unswapped, turn.library
    own = {c for i in order.items if i.id in waiting for c in library.choices_for(i.name, i.sku)}
    others = [choice for choice in await _named(turn, flow["said"]) if choice not in own]
    if await _named(turn, turn.text):
        flow["said"] = turn.text
    elif any(_options_named(choice, turn.text) for choice in (*own, *others)):
        flow["said"] = ", ".join([*dict.fromkeys(each.product for each in others), turn.text])
    else:
        return False
    flow["shortlists"] = {}
    return True


def choose_new_item(flow: Flow, value: str) -> None:
    """A second click on the same list is a change of mind."""
    line, _, key = value.partition("\n")
    if line not in ask_of(flow).unswapped:
        flow["swaps"] = [swap for swap in flow["swaps"] if swap[0] != line]
    if count := ask_of(flow).unswapped.get(line):
        flow["swaps"], flow["said"] = [*flow["swaps"], [line, count, key]], ""


def likely_options(
    turn: Turn, orders: Iterable[Order], messages: dict[int, str]
) -> dict[int, list[Passage]]:
    """Of the products that they have named lately, by the message that first did.

    They save the model a look-up.
    """
    items = {item.name: item for order in orders for item in order.items}
    names, first_named = list(items), dict[Passage, int]()
    picked = turn.library.picker(names)
    for place, text in list(messages.items())[-_RECENT_MESSAGES:]:
        ordered = (items[names[at]] for at in picked(text))
        choices = [c for item in ordered for c in turn.library.choices_for(item.name, item.sku)]
        owned = {choice.product for choice in choices}
        for passage in options_of([*choices, *turn.library.choices_in(text, owned)]):
            first_named.setdefault(passage, place)
    options = defaultdict(list)
    for passage, place in list(first_named.items())[-MOST_PRODUCTS:]:
        options[place].append(passage)
    return options


async def _named(turn: Turn, text: str) -> list[Choice]:
    return await turn.library.run(turn.library.choices_in, text)


def _options_named(choice: Choice, text: str) -> int:
    return len(set(words(choice.label)) & set(words(text)))
