"""Brings a site's folder in step with the site."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from yarl import URL

from kb.errors import KnowledgeError
from kb.site.addresses import Site, is_under, page_key
from kb.site.crawl import Crawl, Progress, crawl
from kb.site.doubts import broken_pages, doubt, is_same_page
from kb.site.fetcher import BARRED, Fetcher, Gone
from kb.site.manifest import ImportedFile, ImportSource, Manifest, digest, digest_of, write_whole
from kb.site.parsing import Visit
from kb.site.selection import select_pages


@dataclass
class Imported:
    """What an import did. Paths are under the site's folder."""

    home: Visit | None
    pages: dict[str, Visit] = field(default_factory=dict)
    changes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Paths that are "new", "updated", "unchanged", "removed", "edited" or "deleted"."""
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Addresses, by the reason."""
    incomplete: str = ""
    """Why nothing was removed."""
    limit: str = ""


async def import_site(
    site: Site,
    folder: Path,
    *,
    policy: str = "",
    ignore_robots: bool = False,
    restore: bool = False,
    trust_site: bool = False,
    progress: Progress = lambda done, total: None,
) -> Imported:
    """Raises KnowledgeError, and changes nothing, if the site gives no page.

    `policy` is the path of the shop's returns policy under docs/.
    """
    before = Manifest.of(folder)
    source = _source(before, site)
    source.obey_robots &= not ignore_robots
    source.has_feed &= not trust_site
    found = await crawl(site, [URL(each.url) for each in before.files.values()], source, progress)
    furniture = set(source.furniture)
    pages = await asyncio.to_thread(select_pages, found, before.files, furniture)
    if not pages:
        cause = found.unread.get(page_key(site.start)) or "its pages have no text without scripts"
        hint = " If the site is yours, add --ignore-robots." * (str(cause) == BARRED)
        raise KnowledgeError(f"Nothing could be read from {site.start}: {cause}.{hint}")
    source.furniture = sorted(furniture)
    source.has_feed |= bool(found.in_feed)
    source.currency = (found.home and found.home.currency) or source.currency
    policy = policy.removeprefix("docs/").partition(f"{folder.name}/")[2]
    return await asyncio.to_thread(
        _write, site, source, folder, found, pages, policy, restore, trust_site
    )


async def bars_policies(site: Site, folder: Path) -> bool:
    """Whether robots.txt would keep an import from /policies/, as Shopify's usual one does."""
    if not _source(Manifest.of(folder), site).obey_robots:
        return False
    async with Fetcher(site) as fetcher:
        await fetcher.read_robots(obey=True)
        return fetcher.is_barred(site.start.with_path("/policies/refund-policy"))


def _source(manifest: Manifest, site: Site) -> ImportSource:
    return next((manifest.sources[each] for each in _spellings(manifest, site)), ImportSource())


def _spellings(manifest: Manifest, site: Site) -> list[str]:
    """Its earlier addresses, with or without www or a last slash."""
    return [each for each in manifest.sources if page_key(URL(each)) == page_key(site.start)]


def _write(
    site: Site,
    source: ImportSource,
    folder: Path,
    found: Crawl,
    pages: dict[str, Visit],
    policy: str,
    restore: bool,
    trust_site: bool,
) -> Imported:
    with _locked(folder):
        manifest = Manifest.of(folder)
        _follow_moves(manifest, folder, found, pages)
        # The record of a file that the owner edited or deleted stays, in case its page returns.
        known = {
            key: record
            for key, record in manifest.files.items()
            if is_under(key, found.scope) and record.is_untouched(folder)
        }
        done = Imported(found.home, incomplete=found.incomplete, limit=found.limit)
        if not trust_site:
            broken = dict(broken_pages(folder, known, pages))
            found.unread |= broken
            pages = {key: visit for key, visit in pages.items() if key not in broken}
            done.incomplete = done.incomplete or doubt(found, known, policy)
        for key, cause in sorted(found.unread.items()):
            done.skipped[str(cause)] += [key or "/"]
        contents = _plan(manifest, folder, pages, done, restore)
        for address in _spellings(manifest, site):
            del manifest.sources[address]
        manifest.sources[str(site.start)] = source
        manifest.save(folder)
        for key, content in contents.items():
            write_whole(folder / manifest.files[key].path, content)
            manifest.files[key].digests = [digest(content)]
        for key in () if done.incomplete else sorted(known.keys() - pages.keys()):
            if isinstance(found.unread.get(key), Gone) and known[key].is_untouched(folder):
                _remove(folder, manifest.files.pop(key), done)
        manifest.imported_at = datetime.now(UTC)
        manifest.save(folder)
    return done


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".import.lock", timeout=60):
            yield
    except Timeout:
        raise KnowledgeError(f"Another import is writing to {folder}.") from None


def _follow_moves(manifest: Manifest, folder: Path, found: Crawl, pages: dict[str, Visit]) -> None:
    """A page that moved keeps its file, and with it the owner's edits and settings."""
    files = manifest.files
    for old, new in sorted(found.moves.items()):
        is_free = old in files and old not in pages and new in pages and new not in files
        if is_free and is_same_page(folder, files[old], pages[new].page):
            files[new] = files.pop(old)


def _plan(
    manifest: Manifest, folder: Path, pages: dict[str, Visit], done: Imported, restore: bool
) -> dict[str, bytes]:
    """What to write. The manifest is told first."""
    taken = {each.path for each in manifest.files.values()}
    contents = {}
    for key, visit in pages.items():
        content = visit.page.markdown(str(visit.url.with_user(None))).encode(errors="replace")
        record = manifest.files.get(key) or ImportedFile(path=_path(key, taken), url="", digests=[])
        file = folder / record.path
        escapes = not file.parent.resolve().is_relative_to(folder.resolve())
        present = "" if escapes else digest_of(file)
        if present == digest(content):
            change, record.digests = "unchanged", [digest(content)]
        elif present is None:
            change = (
                "deleted" if record.digests and "" not in record.digests and not restore else "new"
            )
        else:
            change = "updated" if present and present in record.digests else "edited"
        if change in ("new", "updated"):
            contents[key] = content
            record.digests = [present or "", digest(content)]
        record.url = str(visit.url.with_user(None))
        record.title, record.has_end = visit.page.title, bool(visit.has_end)
        manifest.files[key] = record
        taken.add(record.path)
        done.changes[change].append(record.path)
        if change != "deleted":
            done.pages[record.path] = visit
    return contents


def _path(key: str, taken: set[str]) -> str:
    names = (re.sub(r"[\W_]+", "-", part).strip("-").lower()[:60] for part in key.split("/"))
    # A file system counts a name's bytes.
    short = [name.encode()[:180].decode(errors="ignore") for name in names if name]
    stem = "/".join(short[-5:]) or "home"
    return f"{stem}.md" if f"{stem}.md" not in taken else f"{stem}-{digest(key.encode())[:8]}.md"


def _remove(folder: Path, record: ImportedFile, done: Imported) -> None:
    file = folder / record.path
    file.unlink()
    done.changes["removed"].append(record.path)
    with suppress(OSError):  # it holds other files
        file.parent.rmdir()
