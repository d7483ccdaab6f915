"""Which of the bot's questions a message could be the reply to."""

from agent.privacy import has_email
from agent.reading.consent import after_yes, backs_out, says_no
from agent.reading.details import could_be_a_name, gives_name
from agent.reading.phrasing import is_question
from agent.reading.wishes import has_number, is_request


def could_answer(text: str) -> list[str]:
    """The kinds of question (see `Outcome.asking`) to which this text may be the reply."""
    kinds = ["anything"]
    if not is_question(text):
        kinds.append("problem")
    if after_yes(text) is not None or says_no(text) or backs_out(text):
        kinds += ["order", "proof", "confirm", "offer"]
    elif is_request(text):
        return kinds  # a new wish starts its own conversation
    if could_be_a_name(text):
        kinds.append("proof")
    if has_number(text) or has_email(text) or gives_name(text):
        kinds += ["order", "proof"]
    if not is_question(text):
        kinds += ["items", "quantity", "confirm", "reason", "product"]
    return kinds
