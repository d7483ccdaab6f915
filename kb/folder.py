"""The files under docs/, and a cheap way to tell that they changed."""

import os
import stat
from pathlib import Path

from kb.errors import KnowledgeError
from kb.reading.documents import check_size

MAX_FILES = 20_000
Stamp = tuple[int, ...] | str

_IGNORED_ENDINGS = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js"),
    *("~", ".swp", ".tmp", ".bak", ".part", ".crdownload", "thumbs.db", "desktop.ini"),
)


def scan(directory: Path) -> dict[str, Stamp]:
    """Polled, because file events do not cross Docker's bind mounts or network shares."""
    stamps: dict[str, Stamp] = {}
    pending = [("", str(directory))]
    while pending and len(stamps) <= MAX_FILES:
        prefix, folder = pending.pop()
        try:
            with os.scandir(folder) as listing:
                items = [item for item in listing if not _is_ignored(item.name)]
        except FileNotFoundError:
            continue
        except OSError as error:
            stamps[prefix or "."] = str(error)
            continue
        for item in items:
            if item.is_dir(follow_symlinks=False):
                pending.append((f"{prefix}{item.name}/", item.path))
            else:
                stamps[prefix + item.name] = _stamp(item)
    if len(stamps) > MAX_FILES:
        raise KnowledgeError(f"{directory} holds more than {MAX_FILES:,} files")
    return stamps


def read(directory: Path, path: str) -> bytes:
    file = directory / path
    try:
        if not file.resolve().is_relative_to(directory.resolve()):
            raise KnowledgeError("it is a link to a file outside the documents folder")
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise KnowledgeError("it is neither a file nor a folder that can be opened")
        check_size(status.st_size)
        return file.read_bytes()
    except (OSError, RuntimeError) as error:
        raise KnowledgeError(f"it cannot be opened ({error})") from error


def _stamp(item: os.DirEntry[str]) -> Stamp:
    try:
        status = item.stat()
    except OSError as error:
        return str(error)
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_ignored(name: str) -> bool:
    return name.startswith((".", "~$", "#", "__MACOSX")) or name.lower().endswith(_IGNORED_ENDINGS)
