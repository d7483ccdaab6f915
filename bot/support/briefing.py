"""What a hand-off card tells staff: what the customer wants, and what the bot has tried."""

from agent.state import Outcome
from bot.support.records import ConversationRecord
from tools.text import one_line

_LATEST_UNMET = 3
_MOST_TRIED = 6
_ASKED = {
    "order": "Asked for the order number",
    "proof": "Asked for proof that the order is theirs",
    "items": "Asked which items",
    "reason": "Asked for the reason",
    "confirm": "Showed the summary of a request",
}


def note_message(record: ConversationRecord, user: str, words: str) -> None:
    """Of the messages since a need was last met, the first and the latest say what they want."""
    if words:
        unmet = [*record.get("unmet", []), [user, words]]
        record["unmet"] = unmet[:1] + unmet[1:][-_LATEST_UNMET:]


def note_reply(record: ConversationRecord, outcome: Outcome, messages: int) -> None:
    """`messages` is how many of those noted it replies to."""
    earlier = record.get("tried", [])
    record["tried"] = list(dict.fromkeys([*earlier, *_tried(outcome)]))[-_MOST_TRIED:]
    if outcome["handoff"]:
        return
    if outcome["intent"] == "smalltalk":
        unmet = record.get("unmet", [])
        record["unmet"] = unmet[: max(len(unmet) - messages, 0)]
    elif outcome["answered"] and not (outcome["asking"] or "draft" in outcome):
        record["unmet"] = []


def wants(record: ConversationRecord) -> str:
    said = (
        one_line(words) for user, words in record.get("unmet", []) if user == record["customer"]
    )
    return "\n".join(dict.fromkeys(said))


def _tried(outcome: Outcome) -> list[str]:
    tried, handoff = [], outcome["handoff"]
    if "draft" in outcome:
        tried.append("Drafted an answer for staff")
    elif outcome["question"] and not outcome["answered"]:
        tried.append("Found no answer in the documents")
    elif outcome["sources"]:
        tried.append(f"Answered from {', '.join(outcome['sources'])}")
    if outcome["refunds"]:
        tried.append("Sent or changed a request, which has its own card")
    elif outcome["asking"] in _ASKED:
        tried.append(_ASKED[outcome["asking"]])
    elif outcome["intent"] == "order_status" and outcome["answered"] and not handoff:
        tried.append("Gave the order's status")
    if handoff and handoff["reason"] == "danger":
        tried.append("Told them to call for help if anyone is hurt")
    return tried
