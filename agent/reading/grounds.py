"""Why a customer wants their money back."""

from agent.reading.patterns import pattern
from tools.refunds.model import Claim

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


def claim_in(text: str) -> Claim | None:
    if _DENIAL.search(text):
        return None
    return "damaged" if _DAMAGED.search(text) else "wrong" if _WRONG.search(text) else None


def gives_reason(text: str) -> bool:
    return _REASON.search(text) is not None or claim_in(text) is not None
