"""Joins a turn's replies into the one message that the customer gets."""

from collections.abc import Iterable

from agent.state import Outcome, blank_person
from agent.turn import Turn


def compose(turn: Turn) -> Outcome:
    spoken = [reply for reply in turn.replies if reply.public] or turn.replies
    # "Thanks" after a question must not push out the answer, or its buttons.
    main = next((reply for reply in reversed(spoken) if reply.intent != "smalltalk"), spoken[-1])
    kept = [reply for reply in spoken if reply is main or not reply.passing]
    people = turn.memory["people"]
    if people.get(turn.user) == blank_person():
        del people[turn.user]
    return Outcome(
        handled=turn.handled,
        intent=main.intent,
        language=turn.memory["language"],
        text="\n\n".join(_once(part for reply in kept for part in reply.public)),
        private="\n\n".join(_once(part for reply in kept for part in reply.private)),
        buttons=main.buttons,
        sources=_once(source for reply in kept for source in reply.sources),
        suggestions=main.suggestions,
        answered=main.answered,
        question=main.question,
        asking=main.asking,
        handoff=turn.handoff,
        refunds=_once(turn.refunds),
    )


def _once(parts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(parts))
