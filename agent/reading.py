"""Reads the short replies that carry a conversation on, in English and Spanish."""

import re

from agent.privacy import has_email
from tools.refunds.model import Claim


def pattern(source: str) -> re.Pattern[str]:
    """Ignores case, and takes an apostrophe in either shape or left out."""
    return re.compile(source.replace("'", "['’]?"), re.IGNORECASE)


_YES = pattern(
    r"\W*?(?:(?:(?:yes+|yeah?|yep|yup|(?:i )?confirm(?:ed)?|go ahead|go for it|please do"
    r"|(?:please )?(?:do it|send it(?! (?:back|to me))|proceed|continue)"
    r"|s[ií] quiero(?=\W*$)|sí|sip|si(?= *(?:[,.!]|por ?fa|claro|gracias|$))"
    r"|confirmo|confirmar|adelante|env[ií]al[ao])\b"
    r"|please\W*$|por favor\W*$|:\+1:(?::skin-tone-\d:)?|:thumbsup:)"
    # These begin all sorts of sentences: "ok, let me see", "absolutely not", "y la taza".
    r"|(?P<loose>(?:y|ya|sure|k|ok(?:ay)?|correct|that's (?:right|correct|fine)|sounds good"
    r"|looks good|absolutely|definitely|of course|claro(?: que(?= s[ií]\b))?|vale|dale|de acuerdo"
    r"|correcto)\b))"
    r"(?:\W+(?:please|pls|plz|thanks|thank you|then|por favor|porfa|gracias)\b)?[^\w:]*"
)
_NO = pattern(
    r"^\W*(?:no|nope|nah|n|not now|not yet|(?:absolutely|definitely|of course) not|claro que no)\b"
    r"(?:\W*(?:thanks|thank you|gracias))?\W*$"
)
_HEDGE = pattern(
    r"^\W*(?:don't(?! like| need)|unless|if)\b|\b(?:but|pero|wrong (?:amount|total|sum))\b"
    r"|\bnot?\W{0,3}$"
)
_NOT_YET = pattern(
    r"\b(?:(?<!n.t )(?<!nt )(?<!to )wait(?! for|ing)|(?:hold|hang) on"
    r"|not (?:yet|now|sure)|let me (?!down)\w+"
    r"|think (?:about it|it over)|(?:one|a) (?:sec|second|moment)|(?:maybe|do it|you) later"
    r"|espera|un momento|(?:todav[ií]a|a[uú]n) no\W*$|pensarlo|lo pienso|m[aá]s tarde)\b"
    r"|^\W*(?:h+m+|u+m+|later|maybe|tomorrow|luego)\W*$"
)
_LET_IT_GO = pattern(
    r"\b(?:never ?mind|nvm|forget (?:about )?(?:it|that|the \w+)|scratch that|don't bother"
    r"|don't send|(?:cancel|stop|drop) that|d[eé]jalo|olv[ií]dalo|no importa|mejor no)"
    r"|^\W*(?:stop|cancel|abort|quit|leave it|cancela|cancelar)\W*$"
)
_CALL_OFF = pattern(
    r"\b(?:(?:i'll|i will|decided to|going to|want to|rather|^just)(?: just)? keep"
    r" (?:it|them|the)"
    r"|(?:cancel|stop|drop|forget|call off|take back) (?:the|this|that|my) "
    r"(?:return|refund|request)"
    r"|(?:don't|do not|no longer) (?:want|need) "
    r"(?:to (?:return|cancel)|(?:a|the) (?:refund|return)\b)"
    r"|withdraw(?:\W{0,3}$| (?:it|that|order|\S*\d|(?:the|my|this) (?:return|refund|request)))"
    r"|(?:retirar?|cancelar?|anular?) (?:la|mi|el) (?:solicitud|devoluci|reembolso)|ret[ií]ral[ao]"
    r"|me l[oa]s? quedo|qued[aá]rmel[oa]"
    r"|ya no quiero (?:devolver|cancelar|el reembolso|la devoluci[oó]n))"
)
_NOT_CALLED_OFF = pattern(
    r"\b(?:don't|not|never|didn't|no) (?:(?:want|mean|going) to |quiero |lo |la )?"
    r"(?:keep|cancel (?:the|this|that|my) re|stop|drop|forget|withdraw|retir|anul|me l[oa]s? quedo)"
    r"|\bkeep the\b.{0,60}\b(?:but|and) (?:return|send|refund)"
    r"|\b(?:return|send|refund) (?:the|my|\w+ of)\b.{0,80}\bkeep the\b"
)
_SECOND_THOUGHTS = pattern(r"\b(?:changed my mind|cambiad[oa] de (?:opini[oó]n|idea))")
_QUESTION = pattern(
    r"[?¿]|^\W*(?:(?:what|how|when|where|which|who|why|is|are|do|does|can|could|will|would|should)\b"
    r"(?! ?(?:n't|not)\b)|(?:tell me|dime|qué|cómo|cuándo|dónde|cuál|cuánt[oa]s?)\b)"
)
_OPENER = pattern(
    r"^\W*(?:(?:hi|hello|hey|hiya|hola|good (?:morning|afternoon|evening)|buen[oa]s \w+)"
    r"(?: there| team| all)?\W*)?"
    r"(?:(?:i have|i've got|got|just|tengo)? ?(?:an?|one|una)? ?(?:quick )?"
    r"(?:question|problem|issue|pregunta|duda)|i need (?:some )?help|sorry|excuse me|so|um+)?\W*$"
)
_TRAILING_OFF = pattern(
    r"(?:[,:…]|\.\.\.|\b(?:the|an|my|and|or|but|about|because|of|how much is|wondering|pero"
    r"|porque|sobre))\s*$"
)
_HARM = (
    r"(?:damaged|broken(?! out)|cracked|smashed|crushed|shattered|leak(?:ed|ing)|defective|faulty"
    r"|torn|ripped|dented|spilled|scratched|mou?ldy|expired|chipped|bent|rust(?:y|ed)|snapped)"
)
_DAMAGED = pattern(
    rf"\b(?:arrived|came|received|delivered|got here|turned up|showed up)\b"
    rf"[^.!?]{{0,30}}\b{_HARM}\b"
    rf"|(?<!hair )(?<!skin )(?<!ends )"
    rf"\b(?:is|was|are|were|has|got|(?:it|one|that)'s) (?:\w+ly |all )?{_HARM}\b"
    rf"|\b{_HARM} (?:item|product|order|package|parcel|box|bottle|goods|on arrival|in (?:the )?"
    rf"(?:transit|post|mail|shipping|box))|^\W*{_HARM}\W*$|\b(?:leaked|defective|faulty)\b"
    r"|\b(?:lleg[oó]|llegaron|vino|vinieron|est[aá]n?|estaban?|recib[ií])\b[^.!?]{0,30}"
    r"\b(?:rot|dañad|defectuos|estropead|derramad)[oa]s?\b"
)
_WRONG = pattern(
    r"\b(?:sent|got|received|delivered|shipped|came|arrived|is|was|it's)\b[^.!?]{0,20}\bwrong "
    r"(?!order number|number|e-?mail|address|for\b)|^\W*(?:the )?wrong (?:item|product)"
    r"|\bnot what i ordered|\b(?:art[ií]culo|producto) (?:equivocado|incorrecto)"
    r"|\bno es lo que ped[ií]"
)
_DENIAL = pattern(
    rf"\b(?:not|isn't|wasn't|nothing(?: is|'s)?|never) (?:\w+ )?(?:{_HARM}|wrong)\b"
    r"|\b(?:if|in case) |\bi (?:ordered|chose|picked|bought) the wrong"
    r"|\bno (?:est[aá]|lleg[oó]) (?:rot|dañad)"
)
_REASON = pattern(
    r"\b(?:because|since it|as it|reason"
    r"|(?:does|did|do)(?:n't| not) (?:fit|work|suit|like|need|match)"
    r"|too (?:small|big|large|tight|loose|heavy|strong|short|long|greasy|late|expensive)"
    r"|allerg\w+|rash|irritat\w+|itch\w*|smells?|(?:made|makes|left|leaves) (?:my|me)|hate"
    r"|by (?:mistake|accident)|no longer need\w*|not (?:happy|satisfied|as described|what i|for me)"
    r"|changed my mind|(?:ordered|chose|picked|bought) the wrong|recall(?:ed)?"
    r"|porque|ya que|motivo|no me (?:gust|qued|sirv|funcion)\w+|por error|alergia"
    r"|cambiad[oa] de opini[oó]n)\b"
)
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
_ORDER_WORD = pattern(r"\b(?:order|pedido|meant)\b|#\w|\b[a-z]{2,}-\d{3}")
_WHERE_IS = pattern(
    r"\b(?:where(?:'s| is)|track|status of|d[oó]nde est[aá]) (?:el )?(?:#|[a-z]{1,5}-)?\d{3}"
)
_ABOUT_THE_REQUEST = pattern(r"\b(?:help|possible|that|this|ok|need|next|do i do|ayudar\w*)\b")
_THANKS = pattern(r"^\W*(?:(?:ok\W*)?(?:thanks?|thank you|thx|cheers|(?:muchas )?gracias))\W*$")
_CANNOT_SAY = pattern(
    r"\b(?:(?:don't|do not|can't|cannot|can not) (?:know|have|remember|recall|find)|no idea|forgot"
    r"|lost (?:it|my|the)|no (?:lo |la )?(?:s[eé]|tengo|recuerdo|encuentro))\b"
)
_ASKS_WHY = pattern(
    r"\bwhy\b.{0,30}\b(?:need|ask|want|have to)|\b(?:por|para) qu[eé]\b|^\W*why\W*$"
)
_NAME = re.compile(
    r"(?i:my name is|i['’]?m|i am|it['’]?s|me llamo|soy) [A-ZÀ-Ý]\w+"
    r"|^\W*(?:[A-ZÀ-Ý][\w'’-]+ ){1,3}[A-ZÀ-Ý][\w'’-]+\W*$"
)


def after_yes(text: str) -> str | None:
    """What follows a plain yes, or None if the text is not one."""
    end, plain = 0, False
    while found := _YES.match(text, end):
        end, plain = found.end(), plain or not found["loose"]
    rest = text[end:].lstrip(": ") if any(map(str.isalnum, text[end:])) else ""
    doubts = _HEDGE.search(rest) or _NOT_YET.search(rest) or backs_out(rest) or says_no(rest)
    if not end or doubts or is_question(rest):
        return None
    return rest if plain or not rest or gives_reason(rest) else None


def says_no(text: str) -> bool:
    return _NO.match(text) is not None


def backs_out(text: str) -> bool:
    return bool(_LET_IT_GO.search(text)) or _calls_off(text)


def withdraws(text: str) -> bool:
    """Plain enough to undo a request already sent, which "never mind" is not."""
    return _calls_off(text) and not is_question(text)


def _calls_off(text: str) -> bool:
    return bool(_CALL_OFF.search(text)) and not _NOT_CALLED_OFF.search(text)


def hesitates(text: str) -> bool:
    return bool(_NOT_YET.search(text)) and not gives_reason(text)


def has_second_thoughts(text: str) -> bool:
    """A reason for a return when one is asked for, and a way of backing out at other times."""
    return _SECOND_THOUGHTS.search(text) is not None and len(text.split()) <= 6


def is_question(text: str) -> bool:
    return _QUESTION.search(text) is not None


def is_opener(text: str) -> bool:
    return any(letter.isalpha() for letter in text) and _OPENER.match(text[:80]) is not None


def trails_off(text: str) -> bool:
    return _TRAILING_OFF.search(text[-40:]) is not None and not re.search(r":\w+:\s*$", text[-40:])


def runs_on(first: str, second: str) -> bool:
    if is_opener(first):
        return False
    unended = not re.search(r"[.!?]\s*$", first[-10:])
    carried = re.match(r"(?:to|for|in|on|with|of|the|about|para|con|de|en)\b", second)
    return not (first and second) or trails_off(first) or (unended and carried is not None)


def looks_unfinished(text: str) -> bool:
    """Whether the writer is likely to be typing more."""
    return is_opener(text) or trails_off(text)


def claim_in(text: str) -> Claim | None:
    if _DENIAL.search(text):
        return None
    return "damaged" if _DAMAGED.search(text) else "wrong" if _WRONG.search(text) else None


def gives_reason(text: str) -> bool:
    return _REASON.search(text) is not None or claim_in(text) is not None


def means_same_order(text: str) -> bool:
    if _OTHER_ORDER.search(text):
        return False
    return _SAME_ORDER.search(text) is not None or claim_in(text) is not None


def asks_for_news(text: str) -> bool:
    return len(text.split()) <= 10 and _NEWS.search(text) is not None


def cannot_say(text: str) -> bool:
    return _CANNOT_SAY.search(text) is not None and not (has_number(text) or has_email(text))


def asks_why(text: str) -> bool:
    return _ASKS_WHY.search(text) is not None


def question_then_request(text: str) -> list[str]:
    """Two parts for "How much is it? And I want to return 1001", in either order; else one."""
    parts = re.split(r"(?<=[.?!])\s+", text)
    asked = [part for part in parts if part.endswith("?") and not is_request(part)]
    rest = " ".join(part for part in parts if not part.endswith("?") or is_request(part))
    question = " ".join(asked)
    is_own_question = len(question.split()) > 3 and not _ABOUT_THE_REQUEST.search(question)
    return [question, rest] if is_own_question and is_request(rest) and has_number(rest) else [text]


def gives_name(text: str) -> bool:
    return _NAME.search(text) is not None


def could_be_a_name(text: str) -> bool:
    """As typed in haste, without capitals."""
    wordy = re.fullmatch(r"[^\W\d]+(?:[ '’-][^\W\d]+){1,3}\.?", text) is not None
    return wordy and not (is_question(text) or is_request(text) or is_courtesy(text))


def has_number(text: str) -> bool:
    return re.search(r"\d{3}|[#-]\d|^\W*\d+\W*$", text) is not None


def names_an_order(text: str) -> bool:
    """Whether a number in the text is meant as an order's, rather than as a postcode."""
    return is_request(text) or _ORDER_WORD.search(text) is not None


def asks_where_number_is(text: str) -> bool:
    return _WHERE_IS.search(text) is not None


def is_request(text: str) -> bool:
    return _REQUEST.search(text) is not None


def returns_from_an_order(text: str) -> bool:
    """A long list of products can make even this look like a question to the router."""
    return _WISH_TO_RETURN.search(text) is not None and has_number(text) and not is_question(text)


def is_thanks(text: str) -> bool:
    return _THANKS.match(text) is not None


def is_courtesy(text: str) -> bool:
    return is_opener(text) or is_thanks(text)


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
