"""The general node, for small talk, and the hand-off node."""

from agent.reading.wishes import refuses_contact
from agent.returns.errands import remind
from agent.turn import Turn

_REPLIES = ("greeting", "about_bot", "thanks", "goodbye", "okay")


async def make_small_talk(turn: Turn) -> None:
    topic = turn.guess.topic if turn.guess else ""
    turn.reply.passing = True
    if topic == "emoji" or turn.caller.bystander:
        return
    if turn.caller.handed_off and topic in ("greeting", "chatter"):
        turn.say("already_handed_off")
        return
    turn.say(topic if topic in _REPLIES else "chatter")
    if topic in ("greeting", "about_bot"):
        library = turn.services.knowledge.library
        turn.reply.suggestions = library.suggest((), (), turn.memory["asked"])
        turn.reply.asking = "problem"
    if topic != "goodbye":
        remind(turn)


async def fetch_a_person(turn: Turn) -> None:
    turn.reply.intent = "human"
    offered, turn.person["offered"] = turn.person["offered"], ""
    # Someone who turns to a person after asking the bot does not want to hear more of it.
    opens_with_it = turn.guess and not (turn.caller.handed_off or turn.memory["asked"])
    if opens_with_it and not refuses_contact(turn.message.text):
        _quote_the_faq(turn)
    turn.hand_off(offered or "asked")


def _quote_the_faq(turn: Turn) -> None:
    """What the shop has written for such a request, such as how it calls back, comes first."""
    found = turn.services.knowledge.library.taught_answer(turn.message.text)
    if found and not found.recalls:
        turn.reply.public.append(found.quote)
        turn.reply.sources += found.sources
