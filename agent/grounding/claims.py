"""Spots a sentence that says what has happened, or will, to this customer's money or order.

Only templates filled from the ledger may say that. "Refunds are issued within 5 days" is policy,
and stays.
"""

import re

_THING = (
    r"(?:refunds?|reimbursements?|returns?|orders?|money|funds|payments?|credit|charges?|amount"
    r"|balance|requests?|claims?|cancellation|purchase|parcel|package|shipment|replacement"
    r"|transfer|transaction|payout|deposit|reversal|repayment|cash|card|account|exchange|label)"
)
_MONEY_DONE = (
    r"(?:refunded|reimbursed|credited|repaid|reversed|cancell?ed|voided|approved|compensated|wired"
    r"|authori[sz]ed|paid (?:back|out)|charged back|signed off|green-?lit|okayed|waived)"
)
_DONE = (
    rf"(?:{_MONEY_DONE}|issued|processed|sent|paid|returned|transferred|deposited|accepted|granted"
    r"|initiated|completed?|confirmed|shipped|dispatched|delivered|denied|rejected|declined|done"
    r"|submitted|released|settled|applied|posted|cleared|finali[sz]ed|arranged|scheduled|queued"
    r"|handled|sorted|resolved|received|restored|started|created|opened|filed|logged|updated|placed"
    r"|changed|stopped|added|put|pushed|triggered|given|made|taken care|successful|booked|actioned)"
)
_UNDER_WAY = (
    r"(?:on (?:its|their|the) way|en route|in transit|under ?way|in progress|pending|heading|headed"
    r"|coming|out for delivery|(?:gone|went|going) (?:through|out)|landed|arrived|processing|left"
    r"|back (?:in|on|with)|all set|good to go|in the (?:mail|post|works)|showing|in your)"
)
_HERS = rf"(?:\b(?:your|the|this|that|an?) (?:[\w$€£.#'-]+ ){{0,3}}?{_THING}\b|[$€£]\d[\d.,]*|\border #?\S*\d)"
_YOURS = rf"(?:\byour (?:[\w$€£.#'-]+ ){{0,3}}?{_THING}\b|\border #?\S*\d)"
_GAP = r"[^,;:]{0,50}?"
_ADVERBS = r"(?:(?:\w+ly|just|now|already|also|all|not|been|being|gone ahead and|went ahead and) )*"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# What is said to have happened.
_HAPPENED = _any_of(
    rf"\b(?:i|we|manager|team|staff|finance|supervisor)(?:'ve| have| has| had)? {_ADVERBS}"
    rf"(?:{_MONEY_DONE}|{_DONE}\b(?={_GAP}(?:\b{_THING}\b|\byou\b|\b(?:it|that|this)\b|[$€£]\d)))",
    rf"\bi(?:'ll| will|'m| am| can| shall)(?: going to| go ahead and)? {_ADVERBS}"
    r"(?:refund|reimburs|credit|cancel|approv|issu|process|revers|send|transfer|pay|waiv|initiat|put)",
    rf"\bwe(?:'re| are) {_ADVERBS}(?:refund|reimburs|credit|cancel|approv|issu|process|revers|send"
    rf"|transferr|return)\w*ing\b{_GAP}(?:\byour?\b|\bit\b|\bnow\b)",
    rf"{_HERS}{_GAP}(?:\b(?:has|have|had|was|were|got)(?:n't)?|'s been|'s|\b(?:is|are) (?:now|being"
    rf"|already)) {_ADVERBS}(?:{_DONE}|{_UNDER_WAY})\b",
    rf"{_HERS}{_GAP} (?:(?:is|are) {_ADVERBS}{_UNDER_WAY}|(?:went|came) (?:through|out|back)|landed)\b",
    rf"{_YOURS} {_ADVERBS}(?:shipped|arrived|cleared|posted|left|hit)\b",
    rf"\b(?:you|it|that|this|everything)(?:'ve| have| has|'s| was| were| got) {_ADVERBS}"
    rf"(?:{_MONEY_DONE}|been (?:paid|issued|sent|granted|given|processed|returned|shipped))\b",
    rf"\byou(?:'re| are) {_ADVERBS}(?:{_MONEY_DONE}|all set|getting {_GAP}(?:{_THING}|back))",
    rf"^\W*(?:[\w$€£.#-]+ ){{0,2}}(?:{_THING}|status|[$€£][\d.,]+)(?: (?:of|for) \S+| #?\S*\d)?:? {_ADVERBS}"
    rf"(?:{_DONE}|{_UNDER_WAY})\b(?:\W*$|[,:;!]| -| (?:to|for) you)",
    rf"^\W*{_ADVERBS}(?:{_MONEY_DONE}|done|processed|sent|paid|issued)(?:\W*$|[,:;!]| -| (?:your|in full|and|[$€£]))",
    rf"\bconsider (?:it|that|this|yourself|{_HERS}) {_DONE}",
    r"\b(?:here(?:'s| is)|enjoy) your (?:\S+ )?(?:refund|money|credit)",
    r"\b(?:refund|return|cancellation) (?:id|reference|number|confirmation)(?: \w+)?(?: is|:)",
    # Spanish
    r"\b(?:he|hemos|ha|han|acabo de|acabamos de) (?:sido |ya )?(?:reembols|devuel|devolv|aprob|cancel"
    r"|anul|proces|emiti|abon|acredit|tramit|envi|transfer|autoriz|ingres|reintegr|realiz|acept)",
    r"\b(?:reembols|aprob|cancel|anul|proces|abon|acredit|tramit|envi|autoriz|reintegr|realiz)[éó]\b",
    r"\b(?:devolví|emití|transferí|devolvió|emitió|reembolsaré|devolveré|cancelaré)\b",
    r"\b(?:reembolso|pedido|dinero|devolución|pago|importe|solicitud|paquete|compra)\b[^,;:]{0,40}"
    r"\b(?:ya|fue|quedó|queda|está|va|viene) (?:\w+ ){0,2}?(?:\w+[ai]d[oa]|devuelto|hecho|list[oa]|en )",
    r"^\W*(?:reembolso|pedido|devolución|pago|dinero) (?:\w+[ai]d[oa]|devuelto|en camino)\b",
    r"\bya (?:te|le|tienes|tiene)\b[^,;:]{0,30}(?:dinero|reembols|devol|abon)",
    # French, German, Portuguese, Italian and Dutch, in their commonest forms only
    r"\b(?:a été|ont été|avez été|j'ai|avons) (?:\w+ )?(?:rembours|annul|approuv|trait|effectu|expédi|émis)",
    r"\b(?:wurden?|haben?|ist)\b.{0,60}\b(?:(?:zurück)?erstattet|storniert|genehmigt|überwiesen|veranlasst)",
    r"\b(?:foi|è stat[oa]|ho|abbiamo) (?:reembols|aprov|cancel|process|rimbors|annull|approv|emess)",
    r"\b(?:is|hebben|heb)\b.{0,60}\b(?:terugbetaald|geannuleerd|goedgekeurd|teruggestort)",
)
# What is a promise to this customer, unless it hangs on a condition or is the documents' own rule.
_PROMISED = _any_of(
    rf"{_YOURS}{_GAP}(?:\b(?:is|are|will|should)|'ll) (?:be )?{_ADVERBS}"
    rf"(?:{_DONE}|{_UNDER_WAY}|arrive|appear|show|reach|land|hit|post|go|ship|come)\b",
    rf"(?:{_HERS}|\bit){_GAP}(?:\b(?:will|should)|'ll) (?:be )?{_ADVERBS}(?:{_MONEY_DONE}"
    rf"|(?:{_DONE}|{_UNDER_WAY}|appear|show|reach|land|hit|post|go)\b{_GAP}\b(?:card|account|bank|statement|payment|wallet|paypal))",
    rf"\byou(?:'ll| will| should| can expect to)(?: be)? {_ADVERBS}(?:{_MONEY_DONE}|(?:see|get|receiv|have"
    rf"|find|notice)\w*\b{_GAP}(?:refund|money|credit|funds|\bback\b|amount|reimburs|deposit))",
    rf"\bwe(?:'ll| will|'re going to| are going to) {_ADVERBS}(?:refund|reimburse|credit|cancel|approve"
    rf"|(?:send|issue|process|return|pay|put|transfer)\b{_GAP}(?:refund|money|funds|\bback\b|[$€£]\d))",
    rf"\bexpect {_GAP}(?:refund|money|funds|credit|\bback\b|[$€£]\d)",
    r"\b(?:recibirás?|verás?|tendrás?)\b[^,;:]{0,40}(?:reembolso|dinero|importe|abono)",
    r"\b(?:tu|su) (?:reembolso|dinero|pedido)\b[^,;:]{0,30}(?:llegará|será|aparecerá|se \w+rá)",
    r"\b(?:te|le) (?:reembolsa|devolve|abona)(?:re)?mos\b",
)
_CONDITION = re.compile(
    r"\b(?:if|once|when|whenever|after|until|unless|before|as soon as|as long as|provided|whether"
    r"|si|cuando|una vez|tras|después de|hasta que|antes de|en cuanto|wenn|sobald|nachdem|une fois)\b"
    r"(?! (?:you (?:asked|requested|like|wish|check|look)|checking|reviewing|review|looking|all)\b)"
    r"(?:(?! - | and | so | but )[^,;:])*"
)
_AS_A_RULE = re.compile(r"\b(?:usually|typically|normally|generally|always|normalmente|suele)\b")
_RIGHT_NOW = re.compile(r"\b(?:today|tomorrow|tonight|shortly|now|right away|hoy|mañana|ya)\b")


def claims_an_outcome(sentence: str, *, in_passages: bool) -> bool:
    """`sentence` is in lower case. `in_passages`: the documents say nearly the same.

    That excuses a promise, since policies are often written as one, but never a report of what has
    happened, which a poisoned document could dictate.
    """
    main_clause = _CONDITION.sub(",", sentence)
    if _HAPPENED.search(main_clause):
        return True
    if not _PROMISED.search(main_clause):
        return False
    if _RIGHT_NOW.search(main_clause) or re.search(
        rf"{_YOURS} (?:is|are) {_MONEY_DONE}\W*$", sentence
    ):
        return True
    return not (in_passages or main_clause != sentence or _AS_A_RULE.search(sentence))
