"""The shop's guidance.md: its owner's instructions to the model."""

from pathlib import Path

import structlog

from kb.encoding import encoding_of

FILE = "guidance.md"
LONGEST = 10_000
log = structlog.get_logger()


class GuidanceError(ValueError):
    """The file cannot be used."""


class Guidance:
    def __init__(self, shop: Path) -> None:
        """Raises GuidanceError."""
        self._path = shop / FILE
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
        if self._stamp[1] > LONGEST:
            raise GuidanceError(f"{FILE} is over {LONGEST:,} bytes; move its facts into docs/")
        try:
            content = self._path.read_bytes()
        except OSError as error:
            raise GuidanceError(f"{FILE} cannot be read: {error.strerror}") from None
        if not (encoding := encoding_of(content)):
            raise GuidanceError(f"{FILE} is not a text file")
        return content.decode(encoding, errors="replace").strip()
