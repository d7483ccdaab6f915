"""How English speakers ask about goods, whatever the shop sells."""

import re


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP = _set("""
    a an the this that these those it its itself they them their there here i im ive id me my mine
    we us our you your yours u ur he she him his her is are am was were be been being do does did
    doing done have has had having can could will would shall should may might must cant cannot
    dont doesnt didnt isnt arent wont wouldnt not no yes and or but if so as than then of to in on
    at by for from with about into onto up out off per via what whats which who whom whose when
    where why how hows any some all each both either other another such very really just also too
    only even still ever much many more most please pls plz thanks thank hi hello hey ok okay oh
    um hmm well tell know let wondering wonder wanted want wanna like question ask asking curious
    anyone someone anything something one ones thing things stuff guys exactly actually currently
    now today again get got while during because whether though already sorry quick yet s t myself
    yourself before after away
""")

# They shape a question without saying what it is about: "is it safe to use when pregnant?"
VAGUE = _set("""
    use used using work works working good great best better fine alright safe suitable suit suits
    suited right contain contains include includes included come comes coming make makes made need
    needs needed take takes go goes going put give gives offer offers provide sell sells carry buy
    buying bought purchase available possible able allowed accept accepted product products item
    items kind kinds type types sort way help helps helpful friendly free look looking see find
    try say mean happen happens recommend recommended option options order orders shop store info
    information details detail explain describe think sure usually normally typically long first
    new old people person lot bit day time keep handle run support someone policy compatible fit
    interested last method methods program programme scheme version
""")

SYNONYMS = (
    "price cost fee pricing expensive pricey",
    "shipping ship deliver delivery postage",
    "return returnable",
    "refund refundable reimburse",
    "kg kilo kilogram",
    "oz ounce",
    "exchange swap",
    "repair fix mend",
    "zip zipper",
    "assemble assembly setup",
    "scent smell fragrance aroma scented unscented perfume",
    "ingredient ingredients",
    "material fabric",
    "size dimensions measurements",
    "weight weigh",
    "hold capacity",
    "warranty guarantee",
    "discount sale promotion promo deal coupon voucher",
    "international abroad overseas worldwide",
    "payment pay paid",
    "child children kid toddler",
    "parcel package",
    "color dye dyed",
    "damaged broke broken smashed",
    "faulty defective",
    "phone telephone call",
    "taste flavor",
    "toxic poisonous",
    "fridge refrigerate refrigerator",
    "collect pickup collection",
    "subscription subscribe",
    "expire expiry expiration",
    "allergy allergic allergen",
    "recycle recyclable",
    "frizz frizzy",
    "curl curly",
    "wavy waves",
    "oily greasy",
    "dispatch despatch",
    "tax vat gst",
    "loyalty rewards",
    "noise noisy loud quiet silent",
    "personalise customise engrave monogram embroider embroidery initials",
)

# Slips and shorthand that are too short, or too like other words, to be mended by spelling.
SHORTHAND = {
    "hw": "how",
    "whats": "what",
    "personalize": "personalise",
    "customize": "customise",
    "wat": "what",
    "wht": "what",
    "dose": "does",
    "r": "are",
    "ground": "grind",
}

# A word, and others that usually answer a question about it.
NEARLY = {
    "refund": "return",
    "return": "refund",
    "material": "ingredient",
    "arrive": "shipping",
    "expire": "keep",
    "weekend": "hours",
    "waterproof": "rain",
}

_NUMBER = r"(?:\d+|an?|one|two|three|four|five|six|seven|eight|ten|twelve|few|same|next)"
_PERIOD = r"(?:second|minute|min|hour|hr|day|night|week|month|year)s?"
_WOOD = "oak|walnut|maple|beech|birch|teak|spruce|mahogany|rosewood"

# A kind of fact, and how a sentence gives it.
GIVES = {
    kind: re.compile(pattern, re.IGNORECASE)
    for kind, pattern in {
        "duration": rf"(?<!once )(?<!times )\b{_NUMBER}[ -](?:\w+ )?{_PERIOD}\b|lifetime|overnight",
        "frequency": rf"\b(?:once|twice|times|every|each) (?:\w+ ){{0,2}}(?:{_PERIOD}|wash)|daily",
        "price": r"(?<![-\w])free\b(?! (?:of|from))|free of charge|no charge|\bwaive|"
        r"\b(?:is|are) on us\b|\bno\b[^.]{0,30} to pay",
        "payment": r"\b(?:prepaid|visa|mastercard|amex|american express|paypal|bank transfer)\b",
        "shipping": r"\b(?:prepaid|returns?) label|"
        r"\b(?:take to|will \w+ \w+) (?:arrive|come|get (?:here|to))|\barrives? (?:with)?in\b",
        "loyalty": r"\bearn (?:\w+ ){0,2}points?\b",
        "weight": r"\d ?(?:g|grams?|kg|lbs?|pounds?)\b",
        "ingredient": r"\bmade (?:with|of|from)\b",
        "material": r"\bmade (?:of|from)\b|\d% (?!off)\w|\b(?:cotton|wool|leather|steel|wood|"
        rf"{_WOOD}|alumini?um|nylon|polyester|plastic|ceramic|linen|brass|rubber)\b",
        "wood": rf"\b(?:{_WOOD})\b",
        "age": r"\b(?:ages?|aged|from) \d+(?! ?[ap]m)\b(?:\+| (?:and|to|months|years))|\bages \d",
        "temperature": r"°|\bdegrees\b",
        "hue": r"\b(?:black|white|gr[ae]y|red|blue|green|yellow|pink|purple|brown|beige|navy)\b"
        r"|\bcolou?rs?:",
        "discount": r"% off\b|\bhalf[ -]price",
        "taste": r"\bnotes of\b",
        "return": r"final[ -]sale|\b(?:send|take|bring) (?:\w+ ){1,2}back\b|money back",
        "destination": r"\b(?:only|not|n['’]t) (?:\w+ )?(?:ship|deliver|post)\w* "
        r"(?:to|with?in|outside|abroad|over|inter)|"
        r"\b(?:ship|deliver|post)\w* (?:only|worldwide|internationally|anywhere)",
        "quantity": r"(?<![$£€\d.])\d|\b(?:two|three|four|five|six|dozen|amount|sized)\b",
        "hours": r"\d ?[ap]\.?m\b|\d:\d\d",
        "email": r"\w@\w",
        "phone": r"\d{3}[ .-]\d{3,4}[ .-]?\d{3,4}|\+\d\d",
        "contact": r"\w@\w|\d{3}[ .-]\d{3,4}[ .-]?\d{3,4}",
        "address": r"\b\d+ (?:\w+ ){1,3}(?:street|st|road|rd|avenue|ave|lane|way)\b|\bbased in\b",
        "origin": r"\b(?:\w*made|grown|manufactured|produced|sourced|built)\b"
        r"[^.]{0,30}\b(?:in|from)\b|\bfrom (?-i:[A-Z][a-z]+)(?<!day)\b|"
        r"\b(?:cast|poured|forged|woven|sewn|knitted|\w*crafted|roasted) in (?-i:[A-Z])",
        "limit": r"\b(?:up to|max\w*|no more than) \d",
        "battery": r"\b(?:run ?time|between charges|(?:on an?|per) (?:\w+ )?charge)\b",
        "directions": r"^(?:how to|directions|instructions|usage|apply|dilute|mix|massage|rub|"
        r"steep|stir|dissolve|sprinkle)\b",
        "audience": r"\b(?:suits|suitable for|ideal for|best for|designed for|good for)\b",
    }.items()
}

# How a question asks for one. The matched words give way to the kind.
ASKS = tuple(
    (re.compile(rf"\b(?:{pattern})\b"), kind)
    for pattern, kind in (
        (r"how (?:often|frequently)|how many times(?: a \w+| per \w+)?", "frequency"),
        (rf"how (?:long|soon|fast|quickly|quick)(?! (?:is|are) )|how many {_PERIOD}", "duration"),
        (r"(?<=shipping )times?|(?<=delivery )times?|(?<=return )(?:window|period)", "duration"),
        (r"how heavy|how much(?=.* weigh)", "weight"),
        (r"how (?:big|large|small|tall|wide|deep)|how many (?:ounces|oz|ml|grams)", "size"),
        (r"how much(?=.* (?:hold|in (?:a|the|each|one) (?:bottle|jar|bag|tube)))", "size"),
        (
            r"how much(?= (?:is|are|for|to)\b|.* (?:cost|charge|pay|be)\b|$)"
            r"|(?<=you )charge(?! (?:it|them|the|my)\b)",
            "price",
        ),
        (r"how (?:much|many)", "quantity"),
        (r"what(?: is)? (?:in|inside)|what(?= does .* contain$)", "ingredient"),
        (r"made (?:out )?(?:of|from|with)$", "material"),
        (r"where(?=.* (?:made|from|grown|manufactured|produced|sourced)$)", "origin"),
        (r"(?:made|grown|manufactured)(?= in )", "origin"),
        (r"where (?:are you|is your \w+)(?: located| based)?$|located|location", "address"),
        (r"how (?:(?:do|should|can) (?:i|you) |to )(?:use|apply)|directions", "directions"),
        (r"opening (?:hours|times)|what time|(?:when )?are you (?:open|available)", "hours"),
        (r"(?:what|which) colou?rs?(?= (?:is|are|does|do)\b)", "hue"),
        (r"\d+ (?:year|yr|month)s? old", "age"),
        (r"get in touch|reach you", "contact"),
        (r"who(?= is .* for$)|(?<=what )\w+ types?(?= .* for$)", "audience"),
    )
)

# Phrases that mean one word.
PHRASES = tuple(
    (re.compile(rf"\b(?:{pattern})\b"), word)
    for pattern, word in (
        (r"when (?:will|do|would|can)(?= .*\b(?:get|arrive|receive|expect)\b)", "how long take"),
        (r"refunds? policy", "return policy"),
        (r"(?<=how much )\w+ (?=(?:does|can|will) it hold)", ""),
        (r"(?:(?<=returns )|(?<=shipping )|(?<=delivery ))free", "free cost"),
        (r"(?<=keep )(?:\w+ ){1,2}(?=hot|cold|warm|fresh)", ""),
        (r"(?<=to the )us", "usa"),
        (r"money back", "refund"),
        (r"(?:have|need) to pay(?= (?:to|for) )", "cost"),
        (r"(?<=weight )(?:max\w*|capacity)|max\w*(?= weight| load)", "limit"),
        (r"(?:send|take|give|bring)(?= (?:\w+ ){0,2}back)|change my mind", "return"),
        (r"(?:tele)?phone (?:number|no)", "phone"),
        (r"email address", "email"),
        (r"set (?:\w+ )?up|put (?:\w+ )?together", "assemble"),
        (r"pick (?:\w+ ){0,2}up", "collect"),
        (r"go (?:bad|off)|shelf life", "expire"),
        (r"other countries|another country", "international"),
        (r"(?:send|post|mail)(?= (?:\w+ )?to (?!me|you))", "ship"),
    )
)

NEGATION = re.compile(
    r"(?i)\b(?:not|no|never|avoid|except|without|free (?:of|from)|unsuitable|"
    r"too|(?<!non-)toxic|harmful|unsafe)\b|n['’]t"
)
COUNTRIES = {
    re.compile(
        r"\b(?:(?i:united states(?: of america)?)\b|U\.S\.(?:A\.?)?|(?<=the )US\b(?!\$))"
    ): "USA",
    re.compile(r"(?i)\b(?:united kingdom\b|(?:great )?britain\b|U\.K\.)"): "UK",
    re.compile(r"(?i)\bnew zealand\b"): "NZ",
}
DISCOUNT = re.compile(r"(?i)(?:%|percent|[$£€]\d+) off\b|\bhalf[ -]price|\bon sale\b|\bsale price")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
END_DATE = re.compile(
    rf"(?i)(?:\b(?:until|till|through|thru|ends?|ending|expires?|to|by|before)\b|[–-])[^.\n]{{0,25}}?"
    rf"(?:\b{_MONTH}\.? \d|\d(?:st|nd|rd|th)? (?:of )?{_MONTH}\b|\d[/.-]\d\d?[/.-]\d|\d/\d)"
    rf"|\b(?:until|till|ends?|expires?)\b[^.\n]{{0,15}}?"
    rf"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|end of {_MONTH})\b"
)
POINTS_BACK = re.compile(r"\b(?:it|its|this|these|they|them|those|that one|is that|does that)\b")
