"""Each file format as Markdown."""

import io
import logging
import re
import zipfile
from collections.abc import Callable

from bs4 import BeautifulSoup

from kb.encoding import ENGLISH, encoding_of
from kb.errors import KnowledgeError

MAX_FILE_BYTES = 20 * 1024**2
MAX_UNPACKED_BYTES = 100 * 1024**2
MAX_PAGES = 500
MAX_CHARACTERS = 1_000_000

_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\0\ufeff\u200b\xad")
_NOT_CONTENT = "script, style, nav, template, noscript, svg, iframe, select, [hidden]"
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none")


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
    _limit_length(text)
    return "\n".join(text.translate(_INVISIBLE).splitlines())


def html_to_markdown(html: str) -> str:
    """Only what a visitor of the page would read."""
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    for element in (*page.select(_NOT_CONTENT), *page.find_all(style=_HIDDEN_STYLE)):
        element.extract()
    for element in page.select("summary, dt"):
        element.name = "h6"
    if page.title and page.h1:
        page.title.extract()
    elif page.title:
        page.title.name = "h1"
    converter = MarkdownConverter(heading_style="ATX", strip=["img"], table_infer_header=True)
    try:
        return str(converter.convert_soup(page)).strip()
    except RecursionError as error:
        raise KnowledgeError("its HTML is nested too deeply") from error


def _limit_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise KnowledgeError(f"it has more than {MAX_CHARACTERS:,} characters; split it up")


def _text(content: bytes) -> str:
    if (encoding := encoding_of(content, ENGLISH)) is None:
        raise KnowledgeError("it is not text; save it as UTF-8")
    return content.decode(encoding)


def _html(content: bytes) -> str:
    return html_to_markdown(_text(content))


def _word(content: bytes) -> str:
    import mammoth

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise KnowledgeError("it unpacks to more than 100 MB; split it up")
    converted = mammoth.convert_to_html(
        io.BytesIO(content), style_map="p.Title => h1:fresh", convert_image=lambda _: []
    )
    return html_to_markdown(converted.value)


def _pdf(content: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns of every quirk that it mends
    reader = PdfReader(io.BytesIO(content))
    if reader.is_encrypted and not reader.decrypt(""):
        raise KnowledgeError("it is protected by a password; save a copy without one")
    if len(reader.pages) > MAX_PAGES:
        raise KnowledgeError(f"it has more than {MAX_PAGES} pages; split it up")
    text = ""
    for page in reader.pages:
        # The layout mode keeps the blank lines between paragraphs.
        laid_out = page.extract_text(extraction_mode="layout") if "/Contents" in page else ""
        text += re.sub(r"[ \t]{2,}", " ", laid_out) + "\n\n"
        _limit_length(text)
    if not text.strip():
        raise KnowledgeError("it has no text, only pictures; run it through OCR first")
    return text


_READERS: dict[str, Callable[[bytes], str]] = {
    ".md": _text,
    ".markdown": _text,
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".docx": _word,
    ".pdf": _pdf,
}
