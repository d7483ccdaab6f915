"""The return rules in the policy document, and the sentences to cite for them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Protocol

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from kb.catalogue.stock import Choice
from kb.reading.outline import outline
from kb.reading.sentences import split
from tools.orders.model import Item
from tools.refunds.model import Unchecked
from tools.wording import plain, words

MAX_CONDITIONS = 4
MAX_SENTENCE = 400

_ABOUT_RETURNS = re.compile(r"return|refund|devol|devuel|reembols")
_FINAL_SALE = re.compile(r"final.sale|non.?(?:returnable|refundable)|venta final")
_CONDITION = re.compile(
    r"\b(?:un)?(?:opened|used|worn|washed|sealed)\b|original (?:packag|condition|box)|\btags\b"
    r"|receipt|proof of purchase|resal|resell|restocking|\bmust\b|as long as|provided that"
    r"|half full|sin (?:abrir|usar)|(?:embalaje|envase|estado) original|etiquetas|\bdeben?\b"
)


class PolicyDocument(Protocol):
    @property
    def source(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def returns(self) -> Mapping[str, Any] | None: ...
    @property
    def problem(self) -> str | None: ...


class ShopKnowledge(Protocol):
    """The part of `kb.library.Library` that refunds depend on."""

    def policy(self) -> PolicyDocument | None: ...
    def recall_for(self, item_name: str, sku: str = "") -> object | None: ...
    def tags_for(self, item_name: str, sku: str = "") -> tuple[str, ...]: ...
    def choices_for(self, item_name: str, sku: str = "") -> list[Choice]: ...


def _not_yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number of days")
    return value


def _as_list(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


class Rules(BaseModel):
    """The `returns` keys. A misspelt key is an error, since ignoring it would be a guess."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    window_days: Annotated[int, Field(ge=0, le=36_500), BeforeValidator(_not_yes_or_no)] | None = (
        None
    )
    window_from: Literal["order", "delivery"] = "order"
    final_sale: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = ()
    send_back: str = ""
    refund_shipping: bool | Literal["faulty"] = False
    store_credit: bool = False

    def final_sale_terms(self, item: Item, catalogue_tags: Iterable[str]) -> list[str]:
        """The entries of `final_sale` that cover this item."""
        labels = {_phrase(label) for label in (item.sku, *item.tags, *catalogue_tags)}
        phrases = {term: _phrase(term) for term in self.final_sale if words(term)}
        return [
            t for t, phrase in phrases.items() if phrase in labels or phrase in _phrase(item.label)
        ]


@dataclass(frozen=True)
class Policy:
    rules: Rules
    source: str = ""
    sentences: Sequence[str] = ()
    unchecked: Unchecked | None = None
    problem: str = ""

    @property
    def conditions(self) -> tuple[str, ...]:
        found = [sentence for sentence in self.sentences if _CONDITION.search(plain(sentence))]
        return tuple(found[:MAX_CONDITIONS])

    def on_window(self) -> str:
        days = r"\d+" if self.rules.window_days is None else self.rules.window_days
        stated = re.compile(rf"\b{days}\W+(?:\w+ )?d[ai][ya]s?\b")
        return self._best(stated, _ABOUT_RETURNS)

    def on_final_sale(self, terms: Sequence[str]) -> str:
        """A sentence on these entries of `final_sale`, or on final sales in general."""

        def names(sentence: str, entries: Iterable[str]) -> bool:
            return any(_phrase(entry) in _phrase(sentence) for entry in entries)

        own = [sentence for sentence in self.sentences if names(sentence, terms)]
        general = [s for s in self.sentences if not names(s, self.rules.final_sale)]
        narrowed = replace(self, sentences=own or general)
        return narrowed._best(_FINAL_SALE) or next(iter(own), "")  # noqa: SLF001

    def on_cancelling(self) -> str:
        return self._best(re.compile("cancel"))

    def _best(self, *patterns: re.Pattern[str]) -> str:
        """The first sentence that matches most, with earlier patterns counting for more."""

        def matches(sentence: str) -> list[bool]:
            return [bool(pattern.search(plain(sentence))) for pattern in patterns]

        best = max(self.sentences, key=matches, default="")
        return best if any(matches(best)) else ""


def read_policy(document: PolicyDocument | None) -> Policy:
    """Rules that are missing or invalid give a policy that checks nothing, and says why."""
    if document is None:
        return Policy(Rules(), unchecked="no_policy")
    source, sentences = document.source, _sentences(document.text)
    if document.problem:
        return Policy(Rules(), source, sentences, "invalid_rules", document.problem)
    if not document.returns:
        return Policy(Rules(), source, sentences, "no_rules")
    try:
        rules = Rules.model_validate({k: v for k, v in document.returns.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"returns.{first['loc'][0]}: {first['msg']}"
        return Policy(Rules(), source, sentences, "invalid_rules", problem)
    return Policy(rules, source, sentences, "no_window" if rules.window_days is None else None)


def _phrase(text: str) -> str:
    return f" {' '.join(word.removesuffix('s') for word in words(text))} "


def _sentences(markdown: str) -> list[str]:
    lines = (line for section in outline(markdown) for line in section.lines)
    pieces = (piece for line in lines for piece in split(line.text))
    return [piece[:MAX_SENTENCE] for piece in pieces if piece and not piece.endswith("?")]
