"""What a customer wants done with an order, where the words leave no doubt."""

import re

from agent.reading.grounds import claim_in
from agent.reading.patterns import pattern
from agent.reading.phrasing import is_question

_SAME_ORDER = pattern(
    r"\b(?:it|that|this|them|those|the rest|the order|my order|the other|too|also|as well|instead"
    r"|eso|ese|este|el resto|tambi[eé]n|mi pedido|\w+[ae]rl[oa]s?)\b"
    r"|\bcancel(?: please| pls)?\W{0,3}$"
)
_OTHER_ORDER = pattern(r"\b(?:(?:an)?other|different|second|otro) (?:order|pedido)\b")
_NEWS = pattern(
    r"\b(?:any (?:news|update|word|progress|decision|answer)s?|heard (?:back|anything)|approved?"
    r"|decided|still waiting|novedad(?:es)?|noticias|aprobad[oa])\b|"
    r"^\W*(?:status|updates?|why(?: not)?|por qu[eé])\W*$"
)
_REQUEST = pattern(
    r"\b(?:refund|return|cancel|exchange|track|where(?:'s| is)|money back|human|person|agent"
    r"|devolver|devoluci[oó]n|reembolso|cancelar|d[oó]nde|persona)\b"
)
_WISH_TO_RETURN = pattern(
    r"(?<!nt )(?<!n.t )\b(?:(?:like|want|need) to (?:return|send back)\b"
    r"|(?:return|refund|devolver) (?:order |el pedido )?(?:#|[a-z]{1,5}-)?\d{3,}(?! ?[a-z]{2,}s\b))"
)
_HOW_LONG = pattern(r"\bhow (?:long|many days|soon|fast)\b|\bcu[aá]nto tard")
_CONTACT_DETAILS = pattern(r"\b(?:your|a) (?:\w+ ){0,2}(?:phone|number|e-?mail|address|hours)\b")
_NO_CONTACT = pattern(
    r"\b(?:do ?n(?:'|o)t|no|never|stop) (?:want (?:a|to) )?(?:call|ring|phone|e-?mail)"
)
_ORDER_WORD = pattern(r"\b(?:order|pedido|meant)\b|#\w|\b[a-z]{2,}-\d{3}")
_WHERE_IS = pattern(
    r"\b(?:where(?:'s| is)|track|status of|d[oó]nde est[aá]) (?:el )?(?:#|[a-z]{1,5}-)?\d{3}"
)
_ABOUT_THE_REQUEST = pattern(r"\b(?:help|possible|that|this|ok|need|next|do i do|ayudar\w*)\b")


def means_same_order(text: str) -> bool:
    if _OTHER_ORDER.search(text):
        return False
    return _SAME_ORDER.search(text) is not None or claim_in(text) is not None


def asks_for_news(text: str) -> bool:
    return len(text.split()) <= 10 and _NEWS.search(text) is not None


def question_then_request(text: str) -> list[str]:
    """Two parts for "How much is it? And I want to return 1001", in either order; else one."""
    parts = re.split(r"(?<=[.?!])\s+", text)
    asked = [part for part in parts if part.endswith("?") and not is_request(part)]
    rest = " ".join(part for part in parts if not part.endswith("?") or is_request(part))
    question = " ".join(asked)
    is_own_question = len(question.split()) > 3 and not _ABOUT_THE_REQUEST.search(question)
    return [question, rest] if is_own_question and is_request(rest) and has_number(rest) else [text]


def has_number(text: str) -> bool:
    return re.search(r"\d{3}|[#-]\d|^\W*\d+\W*$", text) is not None


def names_an_order(text: str) -> bool:
    """Whether a number in the text is meant as an order's, rather than as a postcode."""
    return is_request(text) or _ORDER_WORD.search(text) is not None


def refuses_contact(text: str) -> bool:
    return _NO_CONTACT.search(text) is not None


def asks_where_number_is(text: str) -> bool:
    return _WHERE_IS.search(text) is not None


def asks_how_long(text: str) -> bool:
    return _HOW_LONG.search(text) is not None


def asks_for_contact_details(text: str) -> bool:
    return _CONTACT_DETAILS.search(text) is not None and is_question(text)


def is_request(text: str) -> bool:
    return _REQUEST.search(text) is not None


def returns_from_an_order(text: str) -> bool:
    """A long list of products can make even this look like a question to the router."""
    return _WISH_TO_RETURN.search(text) is not None and has_number(text) and not is_question(text)
