"""The general node, for small talk, and the hand-off node. Neither calls a model."""

from langgraph.runtime import Runtime
from langgraph.types import Command

from agent.advisor.quoting import quote
from agent.context import Context
from agent.returns.flows import remind
from agent.state import State
from agent.turn import Turn
from kb.sentences import split_sentences

_REPLIES = ("greeting", "about_bot", "thanks", "goodbye")
_MOST_QUESTIONS = 3


async def general(state: State, runtime: Runtime[Context]) -> Command[str]:
    turn = Turn(state, runtime.context)
    await make_small_talk(turn)
    return turn.finish()


async def hand_off(state: State, runtime: Runtime[Context]) -> Command[str]:
    turn = Turn(state, runtime.context)
    await fetch_a_person(turn)
    if turn.urgent:
        remind(turn)
    return turn.finish()


async def make_small_talk(turn: Turn) -> None:
    topic, turn.intent = turn.reading.guess.topic, "smalltalk"
    if turn.reading.pressed:
        turn.say("okay")
    elif topic == "emoji" or turn.caller.bystander:
        return
    elif topic == "unhelpful":
        turn.say("unhelpful")
        if turn.customer["asking"] == "offer":  # the same offer again would not help either
            turn.hand_off("unanswered")
        turn.offer_person("unanswered", ask=True)
    elif turn.caller.handed_off and topic in ("greeting", "chatter"):
        turn.say("already_handed_off")
    else:
        turn.say(topic if topic in _REPLIES else "chatter")
        if topic in ("greeting", "about_bot"):
            await turn.suggest()
            turn.offer_tools(every=topic == "about_bot")
            turn.asking = "problem"


async def fetch_a_person(turn: Turn) -> None:
    turn.intent = "human"
    if turn.reading.pressed:
        turn.hand_off(turn.customer["offered"] or "asked")
        return
    # What the shop has written for such a request, such as how it calls back, comes first.
    # Someone who turns to a person after asking the bot does not want to hear more of it.
    if turn.urgent:
        await _answer_the_rest(turn)
    elif not (turn.caller.handed_off or turn.asked):
        found = await turn.library.find(turn.text)
        if found.answerable:
            quote(turn, found)
    turn.hand_off("asked")


async def _answer_the_rest(turn: Turn) -> None:
    """An everyday question beside the urgent matter, if the documents answer it."""
    questions = [sentence for sentence in split_sentences(turn.text) if "?" in sentence]
    for question in questions[:_MOST_QUESTIONS]:
        if turn.services.router.guess(question).is_question and not (
            await turn.services.concern(question)
        ):
            found = await turn.library.find(question, turn.focus)
            if found.answerable:
                quote(turn, found)
