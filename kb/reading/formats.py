"""Each file format as Markdown. Their libraries are imported when a file needs them."""

import codecs
import re
from collections.abc import Callable

from kb.encoding import ENGLISH, encoding_of
from kb.errors import KnowledgeError

MAX_FILE_BYTES = 20 * 1024**2
MAX_CHARACTERS = 1_000_000

_PLAIN = re.compile(rb"[ -~\t\r\n]+")
_INVISIBLE = re.compile("[\0\ufeff\u200b\xad]")


def to_markdown(suffix: str, content: bytes) -> str:
    reader = _READERS.get(suffix)
    if reader is None:
        raise KnowledgeError(
            f"{suffix or 'a file without an extension'} is not a format that Deskhand reads; "
            "save it as Markdown, text, HTML, PDF, .docx, CSV or .xlsx"
        )
    try:
        text = reader(content)
    except KnowledgeError:
        raise
    except Exception as error:  # the libraries let the errors of zip, zlib and XML through
        raise KnowledgeError(f"the file is damaged or is not a {suffix} file ({error})") from error
    limit_length(text)
    return "\n".join(_tidy(text).splitlines())


def limit_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise KnowledgeError(f"it has more than {MAX_CHARACTERS:,} characters; split it up")


def decode(content: bytes, declared: str = "") -> str:
    """`declared`: the encoding that a web server gives."""
    declared = _codec(declared)
    if not declared and _PLAIN.fullmatch(content):  # a guess costs more than reading a small file
        return content.decode()
    if (encoding := declared or encoding_of(content, ENGLISH)) is None:
        raise KnowledgeError("it is not text; save it as UTF-8")
    return _tidy(content.decode(encoding, "replace" if declared else "strict"))


def _codec(label: str) -> str:
    """As in a browser, an unknown label is passed over and Latin-1 means Windows-1252."""
    try:
        name = codecs.lookup(label).name
    except LookupError:
        return ""
    return "cp1252" if name in ("iso8859-1", "ascii") else name


def _tidy(text: str) -> str:
    return _INVISIBLE.sub("", text).replace("\xa0", " ").replace("\u202f", " ")


def _html(content: bytes) -> str:
    from kb.reading.pages import read_page

    return read_page(decode(content)).markdown()


def _word(content: bytes) -> str:
    from kb.reading.word import word_to_markdown

    return word_to_markdown(content)


def _pdf(content: bytes) -> str:
    from kb.reading.pdf import pdf_to_markdown

    return pdf_to_markdown(content)


_READERS: dict[str, Callable[[bytes], str]] = {
    ".md": decode,
    ".markdown": decode,
    ".txt": decode,
    ".html": _html,
    ".htm": _html,
    ".docx": _word,
    ".pdf": _pdf,
}
