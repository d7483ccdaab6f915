"""A user's errands in one conversation: starting, asking within, and finishing them."""

from agent.router import Guess
from agent.state import Awaiting, Errand, ErrandKind, blank_errand
from agent.turn import Turn

MOST_ERRANDS = 5
_KIND_OF_TOPIC: dict[str, ErrandKind] = {
    "exchange": "exchange",
    "address_change": "address_change",
    "withdraw": "withdraw",
}
_KIND_OF_INTENT: dict[str, ErrandKind] = {
    "refund": "return",
    "cancel": "cancel",
    "order_status": "status",
}
INTENT_OF_KIND: dict[ErrandKind, str] = {
    "return": "refund",
    "withdraw": "refund",
    "cancel": "cancel",
    "status": "order_status",
    "exchange": "human",
    "address_change": "human",
}


def errand_kind(guess: Guess) -> ErrandKind | None:
    return _KIND_OF_TOPIC.get(guess.topic) or _KIND_OF_INTENT.get(guess.intent)


def current(turn: Turn) -> Errand | None:
    errands = turn.person["errands"]
    return errands[-1] if errands else None


def start(turn: Turn, kind: ErrandKind) -> Errand:
    errands = turn.person["errands"]
    errand = blank_errand(f"{turn.message.id}/{len(errands)}", kind)
    for earlier in errands:
        earlier["confirmed"] = False  # when its turn comes again, it must say what it is about
    errands[:] = [*errands, errand][-MOST_ERRANDS:]
    return errand


def finish(turn: Turn, errand: Errand) -> None:
    turn.person["errands"].remove(errand)


def ask(turn: Turn, errand: Errand, awaiting: Awaiting) -> None:
    """Note what the reply asks for. If the next message is here already, it need not be sent."""
    errand["awaiting"] = turn.reply.asking = awaiting
    turn.reply.passing = turn.reply.answered and len(turn.reply.public) <= 1


def errand_button(turn: Turn, errand: Errand, label: str, action: str, value: str = "") -> None:
    """A button that works only during this errand."""
    turn.button(label, action, f"{errand['id']}|{value}")


def remind(turn: Turn) -> None:
    """After a side question, say what the errand still needs."""
    if (errand := current(turn)) and errand["awaiting"] and errand["kind"] != "withdraw":
        awaiting = errand["awaiting"]
        turn.say(
            f"back_to_{'items' if awaiting == 'quantity' else awaiting}", order=errand["order"]
        )
        turn.reply.asking = awaiting
