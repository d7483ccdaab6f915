"""What a conversation remembers of its messages, and how much of that each model may see."""

from collections.abc import Sequence

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from agent.prompting.prompt import as_data
from agent.state import Utterance
from kb.sentences import without_middle
from tools.text import without_email

TURNS_KEPT = 20
_LONGEST = 1500


def remember(earlier: Sequence[Utterance], new: Sequence[Utterance]) -> list[Utterance]:
    said = [*earlier, *(each | {"text": without_middle(_masked(each), _LONGEST)} for each in new)]
    for each in said[len(earlier) :]:
        if "in_full" in each:
            each["in_full"] = without_middle(each["in_full"], _LONGEST)
    starts = [at for at, each in enumerate(said) if each["by"] == "customer"]
    return said[starts[-TURNS_KEPT:][0] :] if starts else []


def public_history(said: Sequence[Utterance], user: str) -> list[BaseMessage]:
    """For the advisor, whose replies anyone in the thread may read."""
    return _as_messages([each for each in said if not each["private"]], user)


def own_history(said: Sequence[Utterance], user: str) -> list[BaseMessage]:
    """For the returns agent. Nobody else's words may steer a model that sees this user's orders."""
    own = [each for each in said if each["user"] == user]
    return _as_messages([each | {"text": each.get("in_full", each["text"])} for each in own], user)


def own_words(said: Sequence[Utterance], user: str) -> list[str]:
    """What the user has typed, oldest first."""
    return [
        each["text"]
        for each in said
        if (each["user"], each["by"]) == (user, "customer") and not each["private"]
    ]


def _as_messages(said: Sequence[Utterance], user: str) -> list[BaseMessage]:
    messages: list[BaseMessage] = []
    for each in said:
        text = as_data(each["text"])
        if each["by"] == "customer":
            messages.append(
                HumanMessage(text if each["user"] == user else f"[someone else] {text}")
            )
        elif messages:  # providers refuse a conversation that the assistant opens
            messages.append(AIMessage(text if each["by"] == "model" else f"<desk>{text}</desk>"))
    return messages


def _masked(said: Utterance) -> str:
    """An address in a public reply is the shop's own. A private one may quote a manager's note."""
    return without_email(said["text"]) if said["private"] else said["text"]
