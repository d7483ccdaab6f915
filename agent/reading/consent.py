"""Yes, no, not yet and never mind."""

from agent.reading.grounds import gives_reason
from agent.reading.patterns import pattern
from agent.reading.phrasing import is_question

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
