"""Products and prices in ordinary documents: under headings, in tables, lists and sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kb.catalogue.prices import MONEY, price_of
from kb.catalogue.products import Listing, Variant, distinct
from kb.reading.outline import OutlineLine, Section
from kb.reading.quotable import split
from kb.search.words import MEASURE, stem, terms, tokens
from kb.settings import Kind

_PAGE = re.compile(
    r"\b(?:about|contact|guides?|tips|how to|hours|story|info(?:rmation)?|help|prices|pricing|"
    r"price list|catalog(?:ue)?|menu|products|range|our|we|your?|shipping|delivery|postage|returns|"
    r"refunds|payments?|orders|ordering|wholesale|loyalty|rewards|instructions|know|sizing|care$|"
    r"chart)\b|\?",
    re.IGNORECASE,
)
_ASPECT = re.compile(
    r"(?:(?:price|cost|size|option|variant|detail|spec|specification|overview|description|"
    r"availability|feature|ingredient|material|buy|stock|and|product|key|at a glance)s?\W*)+",
    re.IGNORECASE,
)
_NOT_A_PRICE = re.compile(
    r"\b(?:ship\w*|deliver\w*|postage|over|above|under|save|saving|off|was|worth|value|rrp|fees?|"
    r"extra|add|adds|additional|surcharge|deposit|spend|minimum|refills?|replacements?|instead)\b",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"\b(?:prices?d?|costs?|is|are|it|its|it's|this|they|the|our|an?|for|at|in|only|just|now|each|"
    r"sells?|retails?|comes?|available|sizes?|and|or)\b|[:()\[\]–—|]|\s-\s|\.{2,}|\.$",
    re.IGNORECASE,
)
_STRINGS = re.compile(
    r"\b(?:from|start\w*|per|month\w*|week\w*|year\w*|plus|to|if|when|with|\w+cl\w*)\b|/ ?\w|\+",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[,;] |\s[|·•/]\s| or | and ")
_SIZE_WORD = re.compile(
    r"x*[sl]|m|small|medium|x*large|regular|mini|travel|full|standard|single|double|twin|queen|"
    r"king|super|extra|size|bottle|jar|tube|bag|pack|box|tin|pot|tub|set|of|per|each|x|oz|ml|k?g|"
    r"lb|fl|cm|in|inch|litre|liter|\d.*"
)
_NAMED_PRICE = re.compile(
    r"(?:(?:The|Our|An?) )?([A-Z\d][^:–—(|]{1,70}?) ?(?:\(([^)]{1,30})\))?"
    r"(?: (?:costs?|is|are|sells for|retails for|is priced at)(?: only| just)?|[\s:–—.|(,-]*) ?"
)
_WE_DO = re.compile(
    r"(?i)\bwe (?:\w+ )?(?:offer|provide|charge|run|host|can)\b(?! (?:it|this|these|them)\b)"
)
_SOLD_OUT = re.compile(r"(?i)\b(?:sold out|out of stock)\b")
_ALL_SOLD_OUT = re.compile(
    r"(?i)(?:(?:it|this|is|currently|temporarily|sorry|stock|availability|status)\W+)*"
    r"(?:sold out|out of stock)\W*"
)
_OPTION_COLUMN = re.compile(r"(?i)size|variant|option|weight|volume|colou?r|pack|length|quantity")
_PRICE_COLUMN = re.compile(r"(?i)\b(?:price|cost|each|rate)\b")
_NAME_COLUMN = re.compile(r"(?i)^(?:product|item|name|title|model)(?: name)?$")
_CARRIAGE = re.compile(r"(?i)\b(?:shipping|delivery|postage)\b")
_FACT = re.compile(r"(?i)\b(sku|tags)\s*:\s*([^|·;]+)")


def find_listings(
    path: str, title: str, kind: Kind | None, sections: Sequence[Section], currency: str
) -> tuple[Listing, ...]:
    if kind not in (None, "product"):
        return ()
    found: dict[str, list[Listing]] = defaultdict(list)
    priced: set[str] = set()
    is_own_page = kind == "product" or len(title.split()) > 6 or not _PAGE.search(title)
    for section in map(_without_rates, sections):
        headings = [h for h in section.headings if h != title]
        if _CARRIAGE.search(" ".join(headings)):
            continue
        owners = [h for h in headings if not (_ASPECT.fullmatch(h) or _PAGE.search(h))]
        if owners and kind == "product" and title in priced:  # "Subscribe and save", on its page
            continue
        owner = owners[-1] if owners else title if is_own_page else ""
        if kind is None and _is_service(section, currency):
            is_own_page = is_own_page and owner != title
            owner = ""
        for listing in _section_listings(path, owner, section, currency):
            # The heading above a product's own is its category.
            category = owners[-2] if len(owners) > 1 else ""
            found[listing.name].append(replace(listing, type=listing.type or category))
            priced.update([listing.name] if listing.variants else ())
    listings = [_merged(parts) for name, parts in found.items() if name in priced]
    if kind == "product" and title not in priced and _is_one_product(title, sections, listings):
        listings = [_merged([Listing(title, path), *_as_variants(listings), *found[title]])]
    if not listings and is_own_page and (kind or len(tokens(title)) > 1):
        listings = [replace(_merged([Listing(title, path), *found[title]]), presumed=kind is None)]
    return tuple(listings)


def _without_rates(section: Section) -> Section:
    """The amounts that follow "Delivery costs:" are those of places and speeds, not of goods."""
    lines: list[OutlineLine] = []
    lead = rates = ""  # `rates` is the kind of line that they are on
    for line in section.lines:
        # In "Our prices include delivery:", the list is not of delivery.
        if _CARRIAGE.search(" ".join(lead.split()[:2])):
            rates = line.kind
        if line.kind != rates or not MONEY.search(line.text):
            rates = ""
            lines.append(line)
        lead = line.text if line.text.endswith(":") else ""
    return replace(section, lines=tuple(lines))


def _is_one_product(title: str, sections: Sequence[Section], listings: Sequence[Listing]) -> bool:
    """What stands before a price on a product's page is a detail of it: "45 litres, £110"."""
    is_range = len(listings) > 1 and not all(each.name[0].isdigit() for each in listings)
    titled = tokens(title) and any(title in each.headings for each in sections)
    # Under "Kettles", the "Swan Kettle" is a product.
    named = any(stem(tokens(title)[-1]) in terms(each.name) for each in listings if titled)
    return bool(listings and titled) and not (is_range or named or _PAGE.search(title))


def _as_variants(listings: Sequence[Listing]) -> Iterator[Listing]:
    for each in listings:
        label = each.name if len(listings) > 1 else ""
        yield replace(
            each, variants=tuple(replace(v, label=v.label or label) for v in each.variants)
        )


def quoted_prices(
    path: str, sections: Sequence[Section], currency: str
) -> Iterator[tuple[str, Listing]]:
    """Each sentence that gives a price, with a nameless listing of it."""
    for section in sections:
        asked = section.headings[-1] if section.headings else ""
        for line in (line for line in section.lines if MONEY.search(line.text)):
            for text in split(line.text):
                if (listing := _priced(Listing("", path), text, currency)).variants:
                    yield (f"{asked} {text}" if "how much" in asked.lower() else text), listing


def _is_service(section: Section, currency: str) -> bool:
    """What the shop does, as in "we offer gift wrapping for $3", is not one of its goods."""
    priced = [line.text for line in section.lines if MONEY.search(line.text)]
    return bool(priced) and all(
        _WE_DO.search(text)
        and all(
            _priced(Listing("", ""), s, currency).wording for s in split(text) if MONEY.search(s)
        )
        for text in priced
    )


def _merged(parts: Sequence[Listing]) -> Listing:
    """One listing from what a document's several lines say of a product."""
    variants: list[Variant] = []
    prices: set[int] = set()
    wordings = []
    # Beside a plain price, an amount in passing is the price of something else.
    plain = any(part.variants and not part.wording for part in parts)
    for part in parts:
        if plain and part.wording and not any(variant.label for variant in part.variants):
            continue
        # A price that the prose repeats is no second variant.
        new = [v for v in part.variants if v.price not in prices or (v.label and not part.wording)]
        prices.update(variant.price for variant in new)
        variants += new
        wordings += [part.wording] if new else []
    if any(part.sold_out for part in parts):
        variants = [replace(variant, in_stock=False) for variant in variants]
    return replace(
        parts[0],
        variants=tuple(dict.fromkeys(variants)),
        tags=distinct(tag for part in parts for tag in part.tags),
        sku=next((part.sku for part in parts if part.sku), ""),
        wording=" ".join(distinct(wordings)),
    )


def _section_listings(path: str, owner: str, section: Section, currency: str) -> Iterator[Listing]:
    heading = section.headings[-1] if section.headings else ""
    if titled := _named_listing(path, heading, currency):  # "## Oak Desk, £240"
        owner = titled.name
        yield titled
    first_cells = Counter(line.cells[0] for line in section.lines if line.cells)
    for line in section.lines:
        if line.kind == "row" and line.cells:
            repeated = first_cells[line.cells[0]] > 1
            yield from _row_listings(path, owner, line, currency, repeated=repeated)
        for text in split(line.text) if line.kind != "row" and MONEY.search(line.text) else ():
            named = _named_listing(path, text, currency)
            if named and owner and named.name[0].islower():
                # "Our pouring kettle" is the page's kettle, and "a spare lid" is not.
                if tokens(named.name)[-1] in tokens(owner):
                    yield replace(named, name=owner)
            elif named and " " not in named.name and " " in owner and not owner.endswith("s"):
                # Under "Drift Sleeping Bag", "Long: $269" is a variant.
                variants = tuple(replace(v, label=named.name) for v in named.variants)
                yield replace(named, name=owner, variants=variants)
            elif named and not (owner and set(tokens(named.name)) <= set(tokens(owner))):
                sold_out = False if _SOLD_OUT.search(line.text) else None
                variants = tuple(replace(v, in_stock=sold_out) for v in named.variants)
                yield replace(named, variants=variants, type=owner)
            elif owner:
                yield _priced(Listing(owner, path), text, currency)
        if owner:
            yield from _facts(path, owner, line.text)


def _facts(path: str, owner: str, text: str) -> Iterator[Listing]:
    if "out" in text.lower() and any(map(_ALL_SOLD_OUT.fullmatch, split(text))):
        yield Listing(owner, path, sold_out=True)
    for key, value in _FACT.findall(text) if ":" in text else ():
        if key.lower() == "sku":
            yield Listing(owner, path, sku=value.strip().split(" ")[0].rstrip(".,"))
        else:
            yield Listing(owner, path, tags=tuple(tag.strip(" .") for tag in value.split(",")))


def _named_listing(path: str, text: str, currency: str) -> Listing | None:
    """From "Oak Desk: £240" or "The Oak Desk costs £240"."""
    money = MONEY.search(text)
    named = money and _NAMED_PRICE.fullmatch(text[: money.start()].removesuffix("from "))
    if not money or not named:
        return None
    name = re.sub(rf",? (?:{MEASURE.pattern})$", "", named[1].strip(" ,.-"))
    name = re.sub(r"^(?:The|Our|An?) (?=[a-z])", "", name)
    prose = re.search(r"(?i)\b(?:it|this|they|these|we|you|is|are|for|at|costs?|each|from)\b", name)
    if prose or is_size(name) or _NOT_A_PRICE.search(name) or len(name.split()) > 7:
        return None
    if _ASPECT.match(name + " ") and is_size(_ASPECT.sub("", name + " ")):
        return None
    after = re.split(r"\s[–—-]\s|\)", text[money.end() :], maxsplit=1)[0]
    if (
        not MONEY.search(after)
        and not MEASURE.search(after[:20])
        and not _STRINGS.search(after[:8])
    ):
        after = " sold out" if _SOLD_OUT.search(text[money.end() :][:24]) else ""
    listing = _priced(Listing(name, path), text[: money.end()] + after, currency)
    return listing if listing.variants else None


def _priced(listing: Listing, sentence: str, currency: str) -> Listing:
    """The listing with the prices that one of its sentences gives."""
    variants, plain = [], True
    for clause in _clauses(sentence):
        money = MONEY.search(clause)
        if not money or not (price := price_of(money, currency)):
            continue
        rest = MONEY.sub(" ", clause)
        if listing.name.casefold() in rest.casefold():  # a pattern for each product is slow
            rest = re.sub(re.escape(listing.name), "", rest, flags=re.IGNORECASE)
        if _NOT_A_PRICE.search(rest):
            continue
        label = " ".join(_FILLER.sub(" ", _SOLD_OUT.sub("", rest)).split()).strip(" ,.-")
        if _STRINGS.search(label) or not is_size(label):
            plain = False
            label = size[0] if (size := MEASURE.search(label)) else ""
        variants.append(Variant(label, *price, in_stock=False if _SOLD_OUT.search(rest) else None))
    return replace(listing, variants=tuple(variants), wording="" if plain else sentence)


def _clauses(sentence: str) -> Iterator[str]:
    """The sentence cut so that each piece has one price."""
    start = 0
    prices = list(MONEY.finditer(sentence))
    for money, following in zip(prices, prices[1:], strict=False):  # noqa: RUF007
        cut = _CLAUSE.search(sentence, money.end(), following.start())
        yield sentence[start : cut.start() if cut else money.end()]
        start = cut.end() if cut else money.end()
    yield sentence[start:]


def is_size(text: str) -> bool:
    return all(_SIZE_WORD.fullmatch(word) for word in tokens(text))


def _row_listings(
    path: str, owner: str, row: OutlineLine, currency: str, *, repeated: bool
) -> Iterator[Listing]:
    """`repeated`: other rows start with the same name, so this one is a variant."""
    prices, details = [], []
    for column, cell in row.cells:
        # A column headed "Price (€)" holds bare numbers.
        unit = re.search(r"[$£€¥₹]|\b[A-Z]{3}\b", column)
        bare = _PRICE_COLUMN.search(column) and re.fullmatch(r"[\d., ]+", cell)
        money = MONEY.search(f"{cell} {unit[0] if unit else currency}" if bare else cell)
        if not money:
            details.append((column, cell))
        elif not _NOT_A_PRICE.search(column) and (price := price_of(money, currency)):
            prices.append(("" if _PRICE_COLUMN.search(column) else column, price))
    if not prices or not details:
        return
    first = next((each for each in details if _NAME_COLUMN.match(each[0])), details[0])
    if _ASPECT.fullmatch(first[1]):  # a table of properties, with a row for the price
        yield from [_priced(Listing(owner, path), row.text, currency)] if owner else []
        return
    is_option = bool(_OPTION_COLUMN.search(first[0])) or is_size(first[1])
    name = owner if is_option else first[1]
    options = [c for h, c in details if _OPTION_COLUMN.search(h) or (is_option and c == first[1])]
    options = options if repeated or is_option else []
    kind = next((c for h, c in details if h.lower() in ("type", "category")), owner)
    sku = next((cell for column, cell in details if column.lower() == "sku"), "")
    stock = _row_stock(details)
    if name and not _NOT_A_PRICE.search(first[1]):
        labels = ((" / ".join(filter(None, (*options, column))), price) for column, price in prices)
        variants = tuple(Variant(label, *price, sku, stock) for label, price in labels)
        yield Listing(name, path, variants, type="" if is_option else kind)


def _row_stock(details: list[tuple[str, str]]) -> bool | None:
    for column, cell in details:
        counted = re.search(r"(?i)stock|availab", column)
        if _SOLD_OUT.search(cell) or (counted and cell.lower() in ("no", "0")):
            return False
        if counted and re.fullmatch(r"(?i)yes|in stock|available|\d+", cell):
            return True
    return None
