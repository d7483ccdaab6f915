"""Takes out of a question or a reply whatever ties it to one customer."""

import re
from collections.abc import Iterable, Sequence

from kb.reading.documents import Document
from kb.search.words import STOP
from kb.sentences import split_sentences
from tools.text import mask_cards, without_contact_details, without_other_numbers

_MARK = r"\[(?:e-mail|number|address|card number)\]"
_NAME = r"[^\W\d_][^\W\d]*(?:['’-][^\W\d]+)*"
_CAPITALISED = rf"(?-i:(?=[A-ZÀ-Þ])(?!I\b)){_NAME}"
_INTRODUCTION = re.compile(
    rf"\b(?:my name(?: is|['’]s)|me llamo|mi nombre es) {_NAME}(?: {_CAPITALISED}){{0,2}}"
    rf"|\b(?:i['’]?m|i am|this is|soy) {_CAPITALISED}(?: {_CAPITALISED}){{1,2}}"
    r"(?= ?[,.!]| and | y )",
    re.IGNORECASE,
)
_GREETED = re.compile(rf"^((?:hi|hello|hey|dear|hola)) {_CAPITALISED}(?= ?[,!.])", re.IGNORECASE)
_NAMED_ORDER = re.compile(
    r"\b(order|pedido)(?: (?:number|no\.?|n[uú]mero|id))?(?: is| es)?:? ?"
    r"(?:#[\w-]*\d[\w-]*|(?:[a-z]{1,6}[-_]?|(?-i:[A-Z]{2,6}) )?\d{3,}[\w-]*)",
    re.IGNORECASE,
)
# A long number or a British or Canadian postcode. Prices, sizes and dates are told apart below.
_REFERENCE = re.compile(
    r"(?<![\w#-])(?:#[\w-]{0,8}\d{3,}[\w-]*|(?:[a-z]{1,6}[-_]?)?\d{4,}(?:-\d+)*\b"
    r"|[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}\b|[a-z]\d[a-z] ?\d[a-z]\d\b)",
    re.IGNORECASE,
)


def anonymous_question(
    text: str, names: Iterable[str] = (), documents: Sequence[Document] = ()
) -> str:
    """On one line. Empty if nothing but personal details was said."""
    # Joined first, so that a name on the line above an address goes with it.
    marked = " ".join(_marked(_INTRODUCTION.sub("", text), names, documents).split())
    asked = [part for part in split_sentences(marked) if "?" in part or not _has_mark(part)]
    question = _tidy(re.sub(_MARK, "", " ".join(asked) or marked))
    return question if any(map(str.isalpha, question)) else ""


def anonymous_answer(
    text: str, names: Iterable[str] = (), documents: Sequence[Document] = ()
) -> tuple[str, list[str]]:
    """The text, and the sentences left out of it since they make no sense without a detail."""
    lines, left_out = [], []
    for line in _marked(_GREETED.sub(r"\1", text), names, documents).splitlines():
        sentences = split_sentences(line)
        left_out += [_tidy(sentence) for sentence in sentences if _has_mark(sentence)]
        lines.append(_tidy(" ".join(s for s in sentences if not _has_mark(s))))
    return "\n".join(lines).strip(), left_out


def _marked(text: str, names: Iterable[str], documents: Sequence[Document]) -> str:
    text = without_contact_details(mask_cards(text))
    significant = set(re.findall(r"\d+", without_other_numbers(text)))

    def unless_a_quantity(found: re.Match[str], replacement: str) -> str:
        return replacement if significant & set(re.findall(r"\d+", found[0])) else found[0]

    text = _NAMED_ORDER.sub(lambda found: unless_a_quantity(found, found[1]), text)
    text = _REFERENCE.sub(
        lambda found: unless_a_quantity(
            found, found[0] if _is_published(found[0], documents) else "[number]"
        ),
        text,
    )
    return _without_names(text, names)


def _is_published(reference: str, documents: Sequence[Document]) -> bool:
    """A product's model number looks like an order's, but the shop's documents have it."""
    typed = reference.upper()
    whole = re.compile(rf"(?<![\w#-]){re.escape(typed)}(?![\w-])")
    return any(typed in each.text and whole.search(each.text) for each in documents)


def _without_names(text: str, names: Iterable[str]) -> str:
    whole = {name for name in map(str.strip, names) if name}
    parts = {part for name in whole for part in re.findall(_NAME, name) if len(part) > 1}
    for name in sorted(whole | parts, key=len, reverse=True):
        pattern = rf"(?<![\w\[-]){re.escape(name)}(?:['’]s)?(?![\w\]-])"
        if name.casefold() in STOP:
            # Will and May are names only in the middle of a sentence, with their capital.
            text = re.sub(rf"(?<=[\w,-] ){pattern}", "", text)
        else:
            text = re.sub(pattern, "", text, flags=re.IGNORECASE)
    return text


def _has_mark(text: str) -> bool:
    return re.search(_MARK, text) is not None


def _tidy(text: str) -> str:
    """Close the holes that were left."""
    text = re.sub(r" +(?=[,.!?;:](?: |$))|\( *\)", "", re.sub(r" {2,}", " ", text))
    text = re.sub(r",+(?=[,.!?])|(?<=[.!?])[.,](?= |$)(?<!\.\.)", "", text)
    return re.sub(r"^[ ,.;:!]+|[ ,;–—-]+$", "", text)
