"""Finds out which order an errand is about, and that it is the customer's."""

from agent.privacy import has_email, only_email
from agent.returns.errands import ask, errand_button
from agent.state import Errand
from agent.turn import Turn
from tools.orders.model import Order

_RECENT_SHOWN = 5


async def identify(turn: Turn, errand: Errand) -> Order | None:
    """The verified order. With None, the errand awaits something, or is over if it does not."""
    if not errand["order"]:
        await _ask_which_order(turn, errand)
        return None
    access, number, details = turn.services.access, errand["order"], errand["proof"]
    told_before = (
        "" if has_email(details) or errand["awaiting"] == "proof" else turn.person["email"]
    )
    proof = await access.prove(turn.user, number, f"{details}\n{told_before}".strip())
    turn.used_tool(f"prove_ownership: {proof.outcome}", number)
    if proof.outcome != "needed":
        errand["proof"] = ""
    if proof.outcome == "proved":
        turn.person["order"] = number
        turn.person["email"] = only_email(details) or turn.person["email"]
        return await access.order(turn.user, number)
    turn.has_effects = turn.has_effects or bool(details)
    if proof.outcome == "locked":
        errand["awaiting"] = ""
        turn.say("proof_locked")
        turn.hand_off("proof_locked")
    else:
        # A stray number in an opening message was not meant as a postcode.
        meant = errand["awaiting"] == "proof" or has_email(details)
        _ask_for_proof(turn, errand, wrong=proof.outcome == "wrong" and meant)
    return None


async def say_not_found(turn: Turn, errand: Errand, typed: str) -> None:
    words = turn.voice("order_not_found", order=typed[:40])
    if turn.services.orders_are_exports:
        words += " " + turn.voice("order_maybe_newer")
    turn.reply.public.append(words)
    turn.reply.answered = False
    ask(turn, errand, "order")
    turn.got_nowhere("order_not_found")


async def _ask_which_order(turn: Turn, errand: Errand) -> None:
    voice = turn.voice
    recent = (await turn.services.access.recent(turn.user))[:_RECENT_SHOWN]
    if recent:
        listed = (
            f"• **{order.number}**, {voice.day(order.placed_at)}: "
            + ", ".join(item.label for item in order.items[:3])
            + ("…" if len(order.items) > 3 else "")
            for order in recent
        )
        turn.confide("\n".join([voice("pick_order"), *listed]), neutral="pick_order_in_private")
        for order in recent:
            errand_button(turn, errand, order.number, "order", order.number)
    else:
        again = "ask_order_again" if errand["awaiting"] == "order" else "ask_order"
        turn.say("ask_order_if_so" if turn.reply.public else again)
    ask(turn, errand, "order")


def _ask_for_proof(turn: Turn, errand: Errand, *, wrong: bool) -> None:
    half = errand["awaiting"] == "proof" and errand["proof"]
    key = "proof_wrong" if wrong else "proof_incomplete" if half else "ask_proof"
    words = turn.voice(key, order=errand["order"])
    if not turn.caller.confidential:
        words += " " + turn.voice("proof_privately")
        errand_button(turn, errand, turn.voice("button_form"), "proof")
    turn.reply.public.append(words)
    if wrong:
        turn.reply.answered = False
        turn.button(turn.voice("button_person"), "person")
    errand_button(turn, errand, turn.voice("button_back_out"), "back_out")
    ask(turn, errand, "proof")
