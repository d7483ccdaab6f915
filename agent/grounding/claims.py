"""Spots a sentence that says what has happened, or will, to this customer's money or order.

Only templates filled from the ledger may say that. Known ways of saying it are always stopped.
There are too many others to list, so any other sentence on the subject has to read as a rule, in
the plain present ("Refunds are issued within 5 days"), or restate a passage.
"""

import re


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_THING = (
    r"(?:refunds?|reimbursements?|returns?|orders?|money|funds|payments?|credit|charges?|amount"
    r"|balance|requests?|claims?|cancellation|purchase|parcel|package|shipment|replacement"
    r"|transfer|transaction|payout|deposit|reversal|repayment|cash|card|account|exchange|label)"
)
_MONEY_DONE = (
    r"(?:refunded|reimbursed|credited|repaid|reversed|cancell?ed|voided|approved|compensated|wired"
    r"|authori[sz]ed|paid (?:you )?(?:back|out)|charged back|signed off|green-?lit|okayed|waived)"
)
_DONE = (
    rf"(?:{_MONEY_DONE}|issued|processed|sent|paid|returned|transferred|deposited|accepted|granted"
    r"|initiated|completed?|confirmed|shipped|dispatched|delivered|denied|rejected|declined|done"
    r"|submitted|released|settled|applied|posted|cleared|finali[sz]ed|arranged|scheduled|queued"
    r"|handled|sorted|resolved|received|restored|started|created|opened|filed|logged|updated|placed"
    r"|changed|stopped|added|put|pushed|triggered|given|made(?! (?:of|from|in|with))|taken care"
    r"|successful|booked|actioned|marked|removed|got)"
)
_UNDER_WAY = (
    r"(?:on (?:its|their|the) way|en route|in transit|under ?way|in progress|pending|heading|headed"
    r"|coming|out for delivery|(?:gone|went|going) (?:through|out)|landed|arrived|processing|left"
    r"|back (?:in|on|with)|all set|good to go|in the (?:mail|post|works)|showing|in your)"
)
_NAMED = rf"(?:[\w$€£.#'-]+ ){{0,3}}?{_THING}\b"
_YOURS = rf"(?:\byour {_NAMED}|\border #?\S*\d)"
_THE_ONE = rf"(?:{_YOURS}|\b(?:the|this|that|an?) {_NAMED}|[$€£]\d[\d.,]*)"
_GAP = r"[^,;:]{0,50}?"
_JUST = r"(?:(?:\w+ly|just|now|already|also|all|not|been|being|gone ahead and|went ahead and) )*"
_MOVE = r"(?:refund|reimburs|credit|cancel|approv|issu|process|revers|send|transfer|waiv|initiat)"

_REPORT = _any_of(
    # "We've refunded it", "I'll cancel that", "We are sending you ..."
    rf"\b(?:i|we|manager|team|staff|finance|supervisor)(?:'ve| have| has| had)? {_JUST}"
    rf"(?:{_MONEY_DONE}|{_DONE}\b(?={_GAP}(?:\b(?:{_THING}|you|it|that|this)\b|[$€£]\d)))",
    rf"\b(?:let me|i(?:'ll| will|'m| am| can| hereby)?)(?: going to| go ahead and)? {_JUST}{_MOVE}",
    rf"\bwe(?:'re| are) {_JUST}{_MOVE}\w*ing\b{_GAP}\b(?:your?|it|now)\b",
    # "Your refund has been sent", "The money is on its way", "Your order shipped"
    rf"{_THE_ONE}{_GAP}(?:\b(?:has|have|had|was|were|got)(?:n't)?|'s|\b(?:is|are) "
    rf"(?:now|being|already)) {_JUST}(?:{_DONE}|{_UNDER_WAY})\b",
    rf"{_THE_ONE}{_GAP} (?:(?:is|are) {_JUST}{_UNDER_WAY}|(?:went|came) (?:through|out|back))\b",
    rf"{_YOURS} {_JUST}(?:shipped|arrived|cleared|posted|left|landed)\b",
    rf"{_YOURS} (?:is|are) {_JUST}{_DONE}\W*$",
    # "You've been refunded", "You got your money back"
    rf"\b(?:you|it|that|this|everything)(?:'ve| have| has|'s| was| were| got) {_JUST}"
    rf"(?:{_MONEY_DONE}|been (?:paid|issued|sent|granted|given|processed|returned|shipped))\b",
    rf"\byou(?:'re| are) {_JUST}(?:{_MONEY_DONE}|all set|getting {_GAP}(?:{_THING}|back))",
    rf"\byou(?:'ve| have)? {_JUST}(?:got|received) {_GAP}(?:refund|\bback\b)",
    # "Refund processed.", "Approved!", "Consider it done", "Refund number: 12"
    rf"^\W*(?:[\w$€£.#-]+ ){{0,2}}(?:{_THING}|status|[$€£][\d.,]+)(?: (?:of|for) \S+| #?\S*\d)?:? "
    rf"{_JUST}(?:{_DONE}|{_UNDER_WAY})\b(?:\W*$|[,:;!]| -| (?:to|for) you)",
    rf"^\W*{_JUST}(?:{_MONEY_DONE}|done|processed|sent|paid|issued)"
    r"(?:\W*$|[,:;!]| -| (?:your|in full|and|[$€£]))",
    rf"\bconsider (?:it|that|this|yourself|{_THE_ONE}) {_DONE}",
    r"\b(?:here(?:'s| is)|enjoy|confirm) your (?:\S+ )?(?:refund|money|credit)",
    r"\b(?:refund|cancellation) (?:id|reference|number|confirmation)(?: \w+)?(?: is|:)",
    # Spanish
    r"\b(?:he|hemos|ha|han|acabo de|acabamos de) (?:sido |ya )?(?:reembols|devuel|devolv|aprob"
    r"|cancel|anul|proces|emiti|abon|acredit|tramit|envi|transfer|autoriz|ingres|reintegr|acept)",
    r"\b(?:reembols|aprob|cancel|anul|proces|abon|acredit|tramit|envi|autoriz|reintegr)"
    r"(?:é|ó|aré)\b",
    r"\b(?:te|le) (?:acredit|abon|reembols|devolvi|reintegr)(?:aron|eron|amos)\b",
    r"\b(?:devolví|emití|transferí|devolvió|emitió|devolveré)\b",
    r"\b(?:reembolso|pedido|dinero|devolución|pago|importe|solicitud|paquete|compra)\b[^,;:]{0,40}"
    r"\b(?:ya|fue|quedó|queda|está|va|viene) (?:\w+ ){0,2}?(?:\w+[ai]d[oa]\b|devuelto|hecho|en )",
    # French, German, Portuguese, Italian and Dutch, in their commonest forms only
    r"\b(?:été|j'ai|avons) (?:\w+ )?(?:rembours|annul|approuv|effectu|expédi|émis)",
    r"\b(?:wurden?|haben?|ist)\b.{0,60}(?:erstattet|storniert|genehmigt|überwiesen|veranlasst)",
    r"\b(?:foi|è stat[oa]|ho|abbiamo) (?:reembols|ap?prov|cancel|process|rimbors|annull|emess)",
    r"\b(?:is|hebben|heb)\b.{0,60}\b(?:terugbetaald|geannuleerd|goedgekeurd|teruggestort)",
)
_SUBJECT = _any_of(
    r"\b(?:refund|reimburs|repa(?:y|id)|chargeback|payout|reversal|compensat|cancel|credited)",
    r"\b(?:money(?!-back)|funds|store credit|owed?|(?<!power )bank|made whole)\b",
    r"\byour (?:\S+ ){0,2}?(?:card|account|statement|wallet|paypal|visa|mastercard|balance|order"
    r"|parcel|package|goods|shipment|delivery|return|request|claim|case|payment|replacement)\b",
    r"\b(?:the|this|that) (?:full )?(?:payment|transfer|transaction|credit|charge|sum|order)\b",
    r"\b(?:be|been|not) (?:charged|billed) (?:for|any)|\border #?\S*\d|[$€£]\d\S* .{0,25}\bback\b",
    r"\b(?:pa(?:y|id|ying)|sen[dt]|sending|giv(?:e|en|ing)|gave) .{0,20}"
    r"\b(?:back to you|you back)\b",
    r"\b(?:your|have the|get the) [$€£]\d|\b(?:your bill|out of pocket|saldo|transferencia)\b",
    r"\b(?:te|le) (?:\w+ ){0,2}(?:devol|pag|abon)|\b(?:approved|refunded) and\b",
    r"\b(?:reembols|reintegr|dinero|abono|importe|rembours|rimbors|dinheiro|estorn|terugbeta)",
    r"erstatt|\b(?:geld|argent|soldi)\b",
    r"\b(?:tu|su|votre|ihre?|seu|sua|tuo) (?:pedido|paquete|compra|devolución|solicitud|tarjeta"
    r"|cuenta|pago|commande|colis|compte|bestellung|paket|konto|ordine)\b",
)
# These also turn up in talk of products, so they count only with an event.
_NEAR_SUBJECT = _any_of(
    r"\b(?:return|order|purchase|payment|charge|transaction|exchange|replacement|request|claim"
    r"|dispute|parcel|shipment|courier|carrier|warehouse|manager|approv\w+|shipped|dispatched"
    r"|delivered|paid|back|with you|for you|to you|amount|tracking|from us"
    r"|your (?:box|door|items?|goods|address))\b",
    r"\b(?:pedido|paquete|devolución|pago|cargo|banco|pagado|gerente|solicitud|envío)\b",
)
_PAST = r"(?:\w+[^e\W]ed|left|sent|took|gave|went|came|made|said|paid|got|put|did|set|given|gone)"
_ENGLISH_EVENT = _any_of(
    rf"\b(?:was|were|had|did)(?:n't)?\b|(?:\bha(?:s|ve)(?:n't)?|'ve) {_JUST}(?:been|{_PAST})\b",
    rf"\b(?:i|we|it|they|he|she|team|manager|courier|carrier|bank|box|(?<!we ){_THING})"
    rf" {_JUST}(?:never )?{_PAST}\b"
    r"(?! (?:when|within|with|by|in the|on a)\b)",
    rf"(?:\b(?:is|are|am)|'re|'m) {_JUST}(?:still )?(?!shipping|\w*thing)\w+ing\b",
)
_EVENT = _any_of(
    _ENGLISH_EVENT.pattern,
    r"\b(?:he|has|ha|hemos|han) \w+(?:ado|ido|to|cho)\b|\b(?:fue|fueron|dio|hizo|hice)\b",
    r"\b\w{3,}(?:ó|aron|ieron)\b|\best(?:oy|á|amos|án) \w+ndo\b",
)
# The model can do nothing but look things up, so whatever else it says "we" did is made up.
_OUR_DOING = re.compile(
    rf"\b(?:i|we)(?:(?:'ve| have)? {_JUST}(?:{_PAST}|told)|(?:'m|'re| am| are|'ll be| will be) "
    rf"{_JUST}\w+ing)\b(?<!checked)(?<!looked)(?<!searched)(?<!mentioned)(?<!said)(?<!offering)"
    r"(?! (?:an?|some)\b)"
)
_CONDITION = re.compile(
    r"\b(?:if|once|when|whenever|after|until|unless|before|as soon as|as long as|provided|whether"
    r"|in case|should (?:the|your?|it)"
    r"|si|cuando|una vez|tras|después de|hasta que|antes de|en cuanto|wenn|sobald|une fois)\b"
    r"(?! (?:you (?:asked|requested|like|wish|check|look)|checking|review\w*|looking|all"
    r"|that(?:'s)? (?:helps|ok))\b)(?:(?! - | and | so | but )[^,;:])*"
)
_RULE = _any_of(
    r"\?\W*$|\b(?:usually|typically|normally|generally|always|never|every|policy|eligible|window)\b",
    r"\b(?:can(?! (?:expect|see|confirm|rest|relax))|cannot|may|must|need to|have to|refundable)\b",
    r"\b(?:refunds|returns|orders|items|products|cards|purchases|payments|costs|fees|customers)\b",
    r"\b(?:takes|goes|covers|applies|ships|starts|lasts|counts|depends|requires|qualify)\b",
    r"\b(?:anything|does not|doesn't|entitled|same card|vuelve|tarjetas|no reembolsamos)\b",
    r"\b(?:there(?: is|'s| are) no|is not (?:offered|possible|available)|final sale|original)\b",
    r"\bwe(?: do not| don't| do| also| only)? (?:offer|accept|allow|give|provide|refund|ship)\b",
    r"\byou(?:'ll| will)? (?:have|need) .{0,20}\b(?:days|weeks|months|number|receipt)\b",
    r"\b(?:contact|tell|ask|send|e-?mail|write to|reach out to|let) (?:us|me|our)\b",
    r"\b(?:for a (?:full )?refund|order number|sign in|log in)\b",
    r"\b(?:puedes?|pueden|debes?|suelen?|normalmente|siempre|política|reembolsables?|reembolsos"
    r"|devoluciones|pedidos|productos|artículos|ofrecemos|aceptamos|tardan?|tienes? \d+|para un)\b",
    r"\b(?:pouvez|peut|peuvent|prend|remboursements|retours|können|kann|dauert|podem?|può|puoi)\b",
)
_THIS_CASE = re.compile(
    r"\b(?:today|tomorrow|tonight|yesterday|earlier|ago|shortly|now|already|right away|no longer"
    r"|this (?:morning|afternoon|week)|(?:by|on) \w+day|hoy|mañana|ayer|ya)\b"
)


_STATE_OF_AFFAIRS = _any_of(
    rf"\b(?:the|your|that) (?:{_THING}|goods|cheque|check|items?) "
    r"(?:is|are|has)\b(?! (?:made|free))",
    r"^\W*(?:sorted|done|settled|listo|hecho)\b|\b(?:is|are) yours\b|\bexpect your\b",
    r"\b(?:aprobad|reembolsad|cancelad|acreditad|abonad|procesad)[oa]s?\W*$",
)


def tells_of_an_event(sentence: str) -> bool:
    """For a sentence that the passages do not back: the model knows of nothing that happened."""
    main = _CONDITION.sub("when,", sentence)
    if main.rstrip().endswith("?"):
        return False
    # Only English: a translation shares no words with its passages, however true it is.
    is_state = _STATE_OF_AFFAIRS.search(main) and not _RULE.search(main)
    return bool(is_state or _ENGLISH_EVENT.search(main))


def claims_an_outcome(sentence: str, *, in_passages: bool) -> bool:
    """`sentence` is in lower case. `in_passages`: the documents say nearly the same.

    That excuses "your refund will take 5 days", since policies are often written so, but never a
    report of what has happened, which a poisoned document could dictate.
    """
    main = _CONDITION.sub("when,", sentence)
    if _REPORT.search(main):
        return True
    if _OUR_DOING.search(main) and (not in_passages or _SUBJECT.search(main)):
        return True
    for clause in re.split("[,;:]| and | but ", main):
        on_subject = _SUBJECT.search(clause) or (not in_passages and _NEAR_SUBJECT.search(clause))
        if on_subject and _EVENT.search(clause):
            return True
    if main != sentence:
        return False
    if _SUBJECT.search(main):
        return bool(_THIS_CASE.search(main)) or not (in_passages or _RULE.search(main))
    dated = _NEAR_SUBJECT.search(main) and _THIS_CASE.search(main)
    return bool(dated) and not (in_passages or _RULE.search(main))
