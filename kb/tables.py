"""Rows of CSV, TSV and Excel files as people save them, and numbers as they type them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import chain, islice, repeat, tee
from operator import itemgetter
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple

from kb.encoding import encoding_of

if TYPE_CHECKING:
    from _csv import Reader

DecimalMark = Literal[".", ","]
IsHeader = Callable[[set[str]], bool]
_Lines = Iterator[tuple[int, list[str]]]

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".xlsx", ".xlsm"})
MAX_WORKBOOK_BYTES = 1024**3
_MAX_CELL = 1024**2
_HEADER_ROWS = 50
_ROWS_AT_ONCE = 200  # few enough to stay in a processor's cache
_PADDING = " \t\r\n\0"
_BLOCK = 256 * 1024
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f")) | {0xA0: " ", 0x202F: " "}
_SIGN = r"(?:[A-Za-z]{0,3}[^\w\s.,+\-()%#]|[A-Z]{3}|eur|usd|gbp|kr\.?|zł|Kč|Ft|Rs\.?|円|pcs|x)"
_NUMBER = re.compile(
    rf"'?([-+]?) ?{_SIGN}? ?(-?)([.,]?\d[\d.,' ]{{0,30}}?)([eE][-+]?\d\d?)? ?{_SIGN}?"
)
# As nearly every amount in an export is written. It is told far sooner than other numbers are.
is_plain_amount = re.compile(r"[0-9]{1,15}\.[0-9][0-9]").fullmatch
_SPELLING = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})(?:[{mark}]\d*)?"
    )
    for mark, group in (".,", ",.")
}


class TableError(ValueError):
    """A file or a value that cannot be read; the message names the cause."""


class HeaderNotFound(TableError):
    """No row near the top has the headings that the caller needs."""


class AmbiguousNumber(TableError):
    """A number such as 1,234 whose value depends on the decimal mark."""


class Exact(str):
    """A number that its file stored as a number, so its point is a decimal point."""

    mark = ""  # the currency sign or other text that its cell's format shows beside it


class _Unended(list[str]):
    """The cells of a last row that has no line break, as in a file that was cut short."""


class Row(NamedTuple):
    """`cells` holds the filled cells by `heading`; `overflows` means cells beyond the header."""

    number: int
    cells: dict[str, str]
    overflows: bool
    titles: Mapping[str, str] = {}  # each heading as the file spells it, in order


class Flaw(NamedTuple):
    overflows: bool  # it has cells beyond the header
    lacks: Collection[str]  # the headings past the end of a short row of text
    unended: bool


class Block(NamedTuple):
    """Some filled rows of one sheet, by column."""

    numbers: list[int]
    columns: dict[str, list[str]]  # by `heading`
    beside: list[tuple[str, str, list[str]]]  # heading, title and cells; a heading may repeat
    flaws: dict[int, Flaw]  # by the row's place in the block
    titles: Mapping[str, str]
    is_text: bool


def heading(text: str) -> str:
    """The key of a column, whatever its case and punctuation: "Body (HTML)" is "body html"."""
    return " ".join(re.findall(r"[^\W_]+|#", unicodedata.normalize("NFKC", text).casefold()))


def read_rows(
    stream: BinaryIO, is_header: IsHeader | None = None, wanted: Collection[str] | None = None
) -> Iterator[Row]:
    """Stream the filled rows under the header of a delimited text or an Excel workbook.

    The header is the first row whose headings satisfy `is_header` (by default, the first that is
    more than half as wide as the widest). Only the `wanted` headings are kept, if given.
    """
    for block in read_blocks(stream, is_header, wanted):
        for at, number in enumerate(block.numbers):
            cells = {key: column[at] for key, column in block.columns.items() if column[at]}
            yield Row(number, cells, at in block.flaws and block.flaws[at].overflows, block.titles)


def read_blocks(
    stream: BinaryIO,
    is_header: IsHeader | None = None,
    wanted: Collection[str] | None = None,
    watched: Collection[str] = (),
) -> Iterator[Block]:
    """`read_rows` for large files. The `watched` columns come too, but make no row a filled one."""
    magic = stream.read(4)
    stream.seek(0)
    if magic == b"\xd0\xcf\x11\xe0":
        raise TableError("this is an old or password-protected workbook; save it as .xlsx or CSV")
    reader = _workbook_blocks if magic == b"PK\x03\x04" else _text_blocks
    return reader(stream, is_header, wanted, watched)


def parse_number(text: str, mark: DecimalMark | None = None) -> Decimal:
    """Read "1,299.00", "1.299,00 €" or "$24". `mark` decides only what could be read both ways."""
    readings = _readings(text)
    if not readings:
        raise TableError(f"{text[:40]!r} is not a number")
    if len(readings) == 1 or len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if mark is None:
        raise AmbiguousNumber(f"{text!r} could be {readings['.']} or {readings[',']}")
    return readings[mark]


def is_number(text: str) -> bool:
    return bool(_readings(text))


def decimal_mark(values: Iterable[str]) -> DecimalMark | None:
    """The mark that a file's unambiguous numbers use, or None if they show neither or both."""
    marks = {mark for value in values if len(found := _readings(value)) == 1 for mark in found}
    return None if len(marks) != 1 else "." if "." in marks else ","


def _readings(text: str) -> dict[str, Decimal]:
    """The value under each decimal mark that fits the spelling."""
    if isinstance(text, Exact):
        return dict.fromkeys(".,", Decimal(text))
    if is_plain_amount(text):
        return {".": Decimal(text)}
    plain = unicodedata.normalize("NFKC", text).strip().replace("−", "-").replace("’", "'")
    bracketed = plain.startswith("(") and plain.endswith(")")
    if not (match := _NUMBER.fullmatch(plain[1:-1] if bracketed else plain)):
        return {}
    sign = "-" if bracketed or "-" in (match[1], match[2]) else ""
    digits, exponent = match[3].strip(), match[4] or ""
    return {
        mark: Decimal(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + exponent)
        for mark, spelling in _SPELLING.items()
        if spelling.fullmatch(digits) and (not exponent or mark in digits or digits.isdigit())
    }


def _text_blocks(
    stream: BinaryIO,
    is_header: IsHeader | None,
    wanted: Collection[str] | None,
    watched: Collection[str],
) -> Iterator[Block]:
    # Exports can be too large to hold, so the encoding is told from one block that can show it.
    sample = next((b for b in iter(lambda: stream.read(_BLOCK), b"") if not b.isascii()), b"")
    if (encoding := encoding_of(sample)) is None:
        raise TableError("this is neither text nor an Excel workbook")
    stream.seek(0)
    csv.field_size_limit(_MAX_CELL)
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        top = text.read(_BLOCK).lstrip("\ufeff") + text.readline()
        lines = io.StringIO(top, newline="").readlines()
        heads = {mark: islice(_split(lines, mark), _HEADER_ROWS) for mark in ",;\t|"}
        headers = {
            m: _find_header(list(enumerate(head, 1)), is_header) for m, head in heads.items()
        }
        separator = max(headers, key=lambda mark: (len(headers[mark][1]), -headers[mark][0]))
        records = _records(chain(lines, text), separator)
        yield from _under(headers[separator], records, wanted, watched, is_text=True)
    except (UnicodeError, csv.Error) as error:
        raise TableError(f"the text is damaged ({error}); save it again as CSV UTF-8") from error
    finally:
        if not stream.closed:
            text.detach()


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(lines: Iterable[str], separator: str) -> _Lines:
    """Stray quotes are let pass, unless one is left open and swallows the rows after it."""
    lines, again = tee(lines)
    reader, number, lines_read = _split(lines, separator), 0, 0
    try:
        for cells, line in zip(reader, again, strict=True):
            lines_read += 1
            if reader.line_num > lines_read:
                raw = [line, *islice(again, reader.line_num - lines_read)]
                line, lines_read = raw[-1], reader.line_num
                next(_split(raw, separator, strict=True))
            elif line[-1] not in "\r\n" and line.count('"') % 2 and _opens_last(line, cells):
                next(_split([line], separator, strict=True))
            number += 1
            yield number, cells if line[-1] in "\r\n" else _Unended(cells)
    except csv.Error:
        raise TableError(
            f"row {number + 1}: a quote is not closed, or a cell is over 1 MB"
        ) from None


def _opens_last(line: str, cells: list[str]) -> bool:
    return line.endswith('"' + cells[-1])


def _workbook_blocks(
    stream: BinaryIO,
    is_header: IsHeader | None,
    wanted: Collection[str] | None,
    watched: Collection[str],
) -> Iterator[Block]:
    from openpyxl import load_workbook

    try:
        if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > MAX_WORKBOOK_BYTES:
            raise TableError("the workbook unpacks to more than 1 GB; save it as CSV")
        with closing(load_workbook(stream, read_only=True, data_only=True)) as book:
            found = False
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state a smaller range than they fill
                lines = enumerate(([_cell_text(cell) for cell in row] for row in sheet.rows), 1)
                head = list(islice(lines, _HEADER_ROWS))
                header = _find_header(head, is_header)
                if header[1] and sheet.sheet_state == "visible":
                    found = True
                    yield from _under(header, chain(head, lines), wanted, watched, is_text=False)
            if not found:
                raise HeaderNotFound("no sheet has a header row with the expected columns")
    except TableError:
        raise
    except Exception as error:  # openpyxl lets the errors of zip, zlib and XML through
        raise TableError(f"the workbook is damaged ({error}); save it again") from error


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        number = Exact(format(Decimal(f"{value:.15g}"), "f"))
        if mark := _mark_in(cell.number_format):
            number.mark = mark
        return number
    return "" if value is None else str(value)


@lru_cache(256)
def _mark_in(number_format: str) -> str:
    """A bare $ is left out: in Excel's built-in formats it stands for the reader's own currency."""
    found = re.search(r'\[\$([^\]-]+)|"\s*([^"$\s-][^"]*)"|([€£¥₹₩])', number_format)
    return found[found.lastindex or 0].strip() if found else ""


def _find_header(
    head: list[tuple[int, list[str]]], is_header: IsHeader | None
) -> tuple[int, list[str]]:
    widest = max((sum(map(bool, cells)) for _, cells in head), default=0)
    for number, cells in head:
        keys = [heading(cell) for cell in cells]
        if is_header(set(keys)) if is_header else 2 * sum(map(bool, keys)) > widest:
            return number, keys
    return 0, []


def _under(
    header: tuple[int, list[str]],
    lines: _Lines,
    wanted: Collection[str] | None,
    watched: Collection[str],
    *,
    is_text: bool,
) -> Iterator[Block]:
    start, keys = header
    if not keys:
        raise HeaderNotFound("no header row with the expected columns was found")
    kept = [(i, key) for i, key in enumerate(keys) if key and (wanted is None or key in wanted)]
    if wanted is not None and (twice := [key for _, key in kept if keys.count(key) > 1]):
        raise TableError(f"two columns are headed {twice[0]!r}; rename or remove one")
    spelled = [_tidy(cell) for cell in next(islice(lines, start - 1, None))[1]]
    titles = {key: title for key, title in zip(keys, spelled, strict=True) if key}

    def block_of(some: list[tuple[int, list[str]]]) -> Block:
        flaws, width = {}, len(keys)
        flat: list[str] = []  # a column is then one slice
        for at, (_, cells) in enumerate(some):
            if len(cells) != width or type(cells) is _Unended:
                lacks = list(filter(None, keys[len(cells) :])) if is_text else []
                overflows = any(cell.strip() for cell in cells[width:])
                flaws[at] = Flaw(overflows, lacks, type(cells) is _Unended)
                cells = cells[:width] + [""] * (width - len(cells))
            flat += cells
        columns: dict[str, list[str]] = {}
        for i, key in kept:
            cells, before = _tidied(flat[i::width], is_text), columns.get(key)
            columns[key] = [a or b for a, b in zip(cells, before, strict=True)] if before else cells
        beside = [
            (key, spelled[i], _tidied(flat[i::width], is_text))
            for i, key in enumerate(keys)
            if key in watched
        ]
        return Block(list(map(itemgetter(0), some)), columns, beside, flaws, titles, is_text)

    while some := list(islice(lines, _ROWS_AT_ONCE)):
        block = block_of(some)
        empty = _empty_rows(block)
        last = block.flaws.get(len(some) - 1)
        if (
            last
            and last.unended
            and last.lacks
            and wanted is not None
            and "".join(some[-1][1]).strip()
        ):
            empty.discard(len(some) - 1)  # it was cut before its first wanted cell
        if len(empty) < len(some):
            yield block_of([r for at, r in enumerate(some) if at not in empty]) if empty else block


def _tidied(cells: list[str], is_text: bool) -> list[str]:
    # What `_tidy` would do, without a call for each.
    if is_text and (whole := f",{','.join(cells)},").isascii():
        for pad in _PADDING:
            if pad in whole and (f",{pad}" in whole or f"{pad}," in whole):
                return list(map(str.strip, cells, repeat(_PADDING)))
        return cells
    return list(map(_tidy, cells))


def _empty_rows(block: Block) -> set[int]:
    """Those with no cells, or with the header again where exports were pasted together."""
    rows: Iterable[int] = range(len(block.numbers))
    for key, cells in block.columns.items():
        digits = set("0123456789") - set(key)  # most cells can be told by their last character
        rows = [at for at in rows if cells[at][-1:] not in digits]
        if not (rows := [at for at in rows if not cells[at] or heading(cells[at]) == key]):
            break
    return set(rows)


def _tidy(text: str) -> str:
    if isinstance(text, Exact):
        return text
    if text.isascii():
        return text.strip(_PADDING)
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()
