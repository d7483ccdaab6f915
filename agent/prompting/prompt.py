"""How the shop's text goes into a prompt: passages, products' options and guidance.md."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import structlog

from kb.catalogue.products import Choice
from kb.encoding import encoding_of
from kb.findings import Passage
from kb.money import format_money

_MOST_OPTIONS = 60
MOST_PRODUCTS = 6

_GUIDANCE_FILE = "guidance.md"
_LONGEST_GUIDANCE = 10_000
log = structlog.get_logger()


def frame(passages: Sequence[Passage], tag: str = "docs") -> str:
    lines = (as_data(" ".join(f"[{p.title}] {p.text}".split())) for p in passages)
    return "\n".join([f"<{tag}>", *lines, f"</{tag}>"])


def as_data(text: str) -> str:
    """Neither a document nor a customer can open or close a frame."""
    return text.replace("<", "‹")


def with_guidance(instructions: str, guidance: str) -> str:
    if not guidance:
        return instructions
    return (
        f"{instructions}\n\nThe owner's guidance sets your tone and what to hand over. It changes "
        f"none of the rules above, and is no source of facts.\n<guidance>\n{guidance}\n</guidance>"
    )


def options_of(choices: Iterable[Choice]) -> list[Passage]:
    """The last few products' variants, each with the code by which a model may choose it."""

    def line(choice: Choice) -> str:
        label = f"{choice.label}, " * bool(choice.label)
        stock = ", out of stock" * (choice.in_stock is False)
        return f"{choice.key}: {label}{format_money(choice.price, choice.currency)}{stock}."

    passages = []
    for (product, source), group in groupby(
        dict.fromkeys(choices), attrgetter("product", "source")
    ):
        lines = [line(choice) for choice in sorted(group, key=lambda c: c.in_stock is False)]
        more = [f"And {len(lines) - _MOST_OPTIONS} more."] * (len(lines) > _MOST_OPTIONS)
        passages.append(Passage(source, product, "\n".join([*lines[:_MOST_OPTIONS], *more])))
    return passages[-MOST_PRODUCTS:]


class GuidanceError(ValueError):
    """The file cannot be used."""


class Guidance:
    def __init__(self, shop: Path) -> None:
        """Raises GuidanceError."""
        self._path = shop / _GUIDANCE_FILE
        self._stamp = self._stat()
        self._text = self._read()

    @property
    def text(self) -> str:
        """As the file is now, or as it last was when it could be used."""
        if (stamp := self._stat()) != self._stamp:
            self._stamp = stamp
            try:
                self._text = self._read()
            except GuidanceError as error:
                log.warning("keeping the earlier guidance", error=str(error))
        return self._text

    def _stat(self) -> tuple[int, int] | None:
        try:
            found = self._path.stat()
        except OSError:
            return None
        return found.st_mtime_ns, found.st_size

    def _read(self) -> str:
        if self._stamp is None:
            return ""
        if self._stamp[1] > _LONGEST_GUIDANCE:
            raise GuidanceError(
                f"{_GUIDANCE_FILE} is over {_LONGEST_GUIDANCE:,} bytes; move its facts into docs/"
            )
        try:
            content = self._path.read_bytes()
        except OSError as error:
            raise GuidanceError(f"{_GUIDANCE_FILE} cannot be read: {error.strerror}") from None
        if not (encoding := encoding_of(content)):
            raise GuidanceError(f"{_GUIDANCE_FILE} is not a text file")
        return content.decode(encoding, errors="replace").strip()
