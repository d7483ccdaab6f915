"""Proof by a mailed code: asks for the address, sends the code and takes it, with no model."""

from agent.returns.flows import waiting_flow
from agent.state import Flow
from agent.turn import Turn
from tools.mail import MailFailed
from tools.proof.codes import CODE_MINUTES, Codes
from tools.proof.details import emails_in


def gives_address(turn: Turn) -> bool:
    """Whether the message has the address that the waiting flow could use."""
    flow = waiting_flow(turn)
    is_wanted = turn.services.access.codes and flow and flow["step"] in ("order", "proof")
    return bool(is_wanted and emails_in(turn.message.text))


async def ask_by_mail(turn: Turn, flow: Flow) -> bool:
    """Ask for a flow's order or proof. False if that is not done by mail, or needs none."""
    access, needs_proof = turn.services.access, flow["step"] == "proof"
    if access.codes is None or flow["step"] not in ("order", "proof"):
        return False
    typed = emails_in(turn.message.text)
    new = typed - (await access.addresses(turn.user)).keys()
    if len(new) == 1:
        await _send(turn, access.codes, new.pop())
    elif new:
        _ask(turn, "one_address")
    elif turn.customer["asking"] == "code" and await access.codes.awaited_at(turn.user):
        _ask_for_code(turn, "ask_code")
    elif needs_proof and (typed or turn.message.code):
        _ask(turn, "other_address", order=flow["order"])
        turn.offer_person("proof_locked")
    elif needs_proof:
        _ask(turn, "ask_address", order=flow["order"])
    elif turn.reading.located.unknown or await access.recent(turn.user):
        return False
    elif typed or turn.message.code:
        turn.say_privately(turn.voice("no_orders_at_address"))
        turn.offer_person("order_not_found")
    else:
        _ask(turn, "ask_order_or_address")
    return True


async def ask_who_they_are(turn: Turn) -> None:
    """For the shop's own tools, which need an address that the customer controls."""
    codes, typed = turn.services.access.codes, emails_in(turn.message.text)
    if codes is None:
        turn.customer["tool_wish"] = None
        turn.say("tool_needs_proof")
        turn.offer_person("proof_locked", ask=True)
    elif len(typed) == 1:
        turn.asking = "tool_proof"
        await _send(turn, codes, typed.pop())
    else:
        turn.asking = "tool_proof"
        _ask(turn, "tool_ask_address")


async def accept_code(turn: Turn) -> bool:
    """False if the message's code proves nothing, which the customer is told."""
    codes = turn.services.access.codes
    turn.context.has_effects = True
    result = (
        await codes.check(turn.user, turn.message.code, turn.message.id) if codes else "expired"
    )
    turn.used_tool(f"check_code: {result}", "")
    if result != "proved":
        turn.answered = False
        _ask_for_code(turn, f"code_{result}")
        turn.offer_person("proof_locked")
    return result == "proved"


async def send_again(turn: Turn) -> None:
    codes = turn.services.access.codes
    if codes and (address := await codes.awaited_at(turn.user)):
        await _send(turn, codes, address)
    else:
        turn.say("stale_button")


async def _send(turn: Turn, codes: Codes, address: str) -> None:
    def compose(code: str) -> tuple[str, str]:
        return turn.voice("mail_subject"), turn.voice("mail_text", code=code, minutes=CODE_MINUTES)

    turn.context.has_effects = True
    try:
        is_sent = await codes.send(turn.user, address, turn.message.id, compose)
    except MailFailed as error:
        turn.alerts.append(f"A customer's code was not sent. {error} Run `deskhand doctor`.")
        turn.answered = False
        _ask(turn, "mail_failed")
        turn.offer_person("proof_locked")
        return
    if is_sent:
        turn.used_tool("send_code", "")
        _ask_for_code(turn, "code_sent", minutes=CODE_MINUTES)
    else:
        turn.say("too_many_codes")
        turn.hand_off("proof_locked")


def _ask_for_code(turn: Turn, key: str, **facts: object) -> None:
    turn.asking = "code"
    turn.say(key, **facts)
    _offer_form(turn)
    turn.button(turn.voice("button_new_code"), "new_code")


def _ask(turn: Turn, key: str, **facts: object) -> None:
    turn.say(key, **facts)
    if not turn.caller.confidential:
        turn.say("proof_privately")
    _offer_form(turn)


def _offer_form(turn: Turn) -> None:
    if not turn.caller.confidential:
        turn.button(turn.voice("button_form"), "proof")
