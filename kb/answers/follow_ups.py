"""Short follow-ups, such as "and the mask?", spelt out as the questions that they stand for."""

import re
from collections.abc import Sequence

from kb.answers.finder import find
from kb.answers.question import COMPARES, Question, read_question
from kb.answers.shelf import Shelf
from kb.catalogue.listings import is_size
from kb.catalogue.products import Product
from kb.search.places import country_in
from kb.search.words import term, terms, tokens

_LONGEST = 200
_FOLLOW_UP = re.compile(
    r"(?i)(?:(?:ok|okay|thanks|thank you|great|cool|oh|so|but)\W+)*"
    r"(?P<lead>(?:and\W+)?(?:(?:what|how|wat|hw) ?(?:about|abt|bout) "
    r"|(?:is it |is that )?(?:the )?same (?:question |thing |true )?(?:for|with|about) )|and |& )?"
    r"(?P<subject>.+?)(?:,? (?:too|as well|also|then|instead|please))*(?P<end>[?!. ]*)"
)
_ONLY_A_NAME = re.compile(
    r"(?:(?:for|of) )?(?:(?:the|your) other )?it(?: ones?)?(?: (?:and|or) it)*"
)
_BEFORE_A_NAME = re.compile(r"(?i)^(?:(?:for|of) )?(?:(?:the|your|an?) )?(?:other )?| ones?$")
_PRONOUN = re.compile(r"(?i)\b(?:(?:this|that) one|it|they|them|these|those|this)\b(?!['’])")
_CHOICE = re.compile(r" \((.+)\)$")
_SHIPS = re.compile(r"(?i)\b(?:ship|deliver|post|send)")
_TO_A_PLACE = re.compile(
    r" to (?!ship|deliver|post|send|arrive|pay|return|exchange)(?i:(?:the )?(?:new |south )?)"
    r"(?:[A-Z]\w*(?: [A-Z]\w*)*|\w+(?=$| (?:takes?|costs?|free)\b))"
)
_FOR_A_USE = re.compile(r"(?i)(?<!much) for(?: [\w-]+){1,3}$")


def spelt_out(shelf: Shelf, text: str, asked: Sequence[str], focus: Sequence[str]) -> str:
    """The text itself, unless it only gives a new subject to the last of the `asked` questions."""
    follow_up = _follow_up(text)
    whole_questions = (each for each in reversed(asked) if not _is_fragment(each))
    if not (follow_up and (earlier := next(whole_questions, ""))):
        return text
    products = shelf.catalogue.named(focus)
    if (choice := _CHOICE.search(earlier)) and shelf.catalogue.named([choice[1]]):
        earlier = earlier[: choice.start()]
    subject = follow_up["subject"]
    # With "about", since a name is recognised more readily where only a name can stand.
    new = read_question(shelf, f"about {subject}", ())
    old = read_question(shelf, earlier, products)
    if new.mentions and _ONLY_A_NAME.fullmatch(new.said.removeprefix("about ")):
        return _of_product(shelf, old, new, _BEFORE_A_NAME.sub("", subject)) or text
    return (follow_up["lead"] and _with_phrase(earlier, subject)) or text


def _follow_up(text: str) -> re.Match[str] | None:
    found = _FOLLOW_UP.fullmatch(" ".join(text.split())) if len(text) <= _LONGEST else None
    bare = found and ("?" in found["end"] or found["subject"].endswith(" one"))
    return found if found and (found["lead"] or bare) else None


def _is_fragment(text: str) -> bool:
    """After "how much is X?" and "and in large?", the question is still the price."""
    found = _follow_up(text)
    subject = _BEFORE_A_NAME.sub("", found["subject"]) if found else ""
    return bool(subject) and (subject.casefold().startswith("in ") or is_size(subject))


def _of_product(shelf: Shelf, old: Question, new: Question, name: str) -> str:
    products = new.named
    if "other" in new.said.split():
        products = [product for product in products if product not in old.products]
        name = products[0].name if len(products) == 1 else name
    if old.asks(COMPARES) and len(old.mentions) > 1:
        return ""
    if not products or set(products) == set(old.products):
        return ""
    # The customer's own word may be a plural, or fit several products, as a name would not.
    for called in (name, *(product.name for product in products if len(products) == 1)):
        question = _renamed(shelf, old, called)
        if question and set(products) <= set(read_question(shelf, question, ()).named):
            return question
    if old.focus and len(products) == 1 and _is_on_its_page(shelf, old):
        return f"{products[0].name}: {old.text}"
    return ""


def _renamed(shelf: Shelf, old: Question, name: str) -> str:
    if not old.mentions:
        renamed, count = _PRONOUN.subn(lambda _: f"the {name}", old.text, count=1)
        return renamed if count and old.focus else ""
    said, start, end = tokens(old.text), old.mentions[0].start, old.mentions[-1].end
    # The size in "the 10 inch skillet" goes with the skillet.
    while start and (is_size(said[start - 1]) or term(said[start - 1]) in _options(old.named)):
        start -= 1
    words = old.text.split()
    ends = [len(tokens(" ".join(words[: at + 1]))) for at in range(len(words))]
    first, last = (next(at for at, n in enumerate(ends) if n >= edge) for edge in (start + 1, end))
    punctuation = re.sub(r".*\w", "", words[last])
    return " ".join([*words[:first], name + punctuation, *words[last + 1 :]])


def _options(products: Sequence[Product]) -> set[str]:
    return terms(" ".join(variant.label for each in products for variant in each.variants))


def _is_on_its_page(shelf: Shelf, old: Question) -> bool:
    """A question may be about the product in focus without pointing to it: "any parabens?"."""
    if old.mentions:
        return False
    sources = find(shelf, old.text, [product.name for product in old.focus]).sources
    return any(product.source in sources for product in old.focus)


def _with_phrase(earlier: str, phrase: str) -> str:
    """For "and to Canada?" and "what about for wavy hair?"."""
    earlier, place = earlier.rstrip("?!. "), re.sub(r"(?i)^(?:to|for) ", "", phrase)
    is_country = country_in(tokens(place)) == " ".join(tokens(place)).removeprefix("the ")
    if _SHIPS.search(earlier) and (is_country or _TO_A_PLACE.fullmatch(f" {phrase}")):
        moved, count = _TO_A_PLACE.subn(lambda _: f" to {place}", earlier, count=1)
        return f"{moved}?" if count else f"{earlier} to {place}?"
    if _FOR_A_USE.fullmatch(f" {phrase}") and (use := _FOR_A_USE.search(earlier)):
        return f"{earlier[: use.start()]} {phrase}?"
    return ""
