"""Makes a Knowledge Base that Deskhand provisioned equal to the shop's documents."""

import asyncio
import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from kb.bedrock.aws import aws_errors
from kb.bedrock.bucket import (
    LARGEST_METADATA,
    SIDECAR,
    Bucket,
    metadata,
    object_key,
    uploaded_documents,
)
from kb.bedrock.ingestion import DataSource, Job, failed_count
from kb.errors import KnowledgeError
from kb.reading.documents import Document, Problem

if TYPE_CHECKING:
    from kb.library import Library

LONGEST_INGESTION_SECONDS = 3600
SIMULTANEOUS_UPLOADS = 4

Progress = Callable[[str, int, int], None]
"""Takes the step under way, how much of it is done, and of how much (0 if unknown)."""
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Report:
    uploaded: int
    removed: int
    unchanged: int
    failed: tuple[Problem, ...]


async def sync(
    library: "Library", knowledge_base_id: str, progress: Progress | None = None
) -> Report:
    """Uploads what changed, removes what is gone and waits until Bedrock has ingested it.

    Raises KnowledgeError, and NotProvisioned for a Knowledge Base that is not Deskhand's.
    """
    show = progress or (lambda step, done, total: None)
    wanted, unfit = _uploadable(library)
    with aws_errors("sync the Knowledge Base"):
        source = await asyncio.to_thread(DataSource, knowledge_base_id)
        bucket = await asyncio.to_thread(Bucket, source.bucket_name)
        stored = await asyncio.to_thread(bucket.keys)
        new = [each for key, each in wanted.items() if not {key, key + SIDECAR} <= stored]
        stale = sorted(uploaded_documents(stored) - wanted.keys())
        await _each("Uploading", bucket.upload, new, show)
        await _each("Removing old versions", bucket.remove, stale, show)
        job = await _ingest(source, _fingerprint(wanted), len(new) + len(stale), show)
        failed = await _failures(source, job, wanted)
    return Report(len(new), len(stale), len(wanted) - len(new), (*unfit, *failed))


def _uploadable(library: "Library") -> tuple[dict[str, Document], list[Problem]]:
    wanted, unfit = {}, []
    for document in library.documents:
        if not document.is_valid(library.today):
            continue
        if len(metadata(document)) > LARGEST_METADATA:
            unfit.append(Problem(document.path, "its path is too long for Bedrock; shorten it"))
        elif document.text.strip():
            wanted[object_key(document)] = document
    return wanted, unfit


async def _each(
    step: str, action: Callable[[_Item], None], items: Sequence[_Item], show: Progress
) -> None:
    for start in range(0, len(items), SIMULTANEOUS_UPLOADS):
        batch = items[start : start + SIMULTANEOUS_UPLOADS]
        await asyncio.gather(*(asyncio.to_thread(action, item) for item in batch))
        show(step, start + len(batch), len(items))


async def _ingest(source: DataSource, fingerprint: str, changes: int, show: Progress) -> Job:
    # A job's description says what it ingests, so a sync that died after uploading is finished
    # by the next, and one that finds its own documents being ingested only waits.
    description = f"Deskhand {fingerprint}"
    job = None if changes else await source.latest_job()
    try:
        async with asyncio.timeout(LONGEST_INGESTION_SECONDS):
            if not job or job.get("description") != description or _went_wrong(job):
                job = await source.start(description, lambda: show("Waiting for another job", 0, 0))
            job = await source.finished(job, lambda done: show("Ingesting", done, changes))
    except TimeoutError:
        raise KnowledgeError("Bedrock has not finished ingesting after an hour.") from None
    if job["status"] != "COMPLETE":
        raise KnowledgeError(f"Bedrock's ingestion job ended as {job['status']}. {_reasons(job)}")
    return job


async def _failures(source: DataSource, job: Job, wanted: dict[str, Document]) -> list[Problem]:
    if not failed_count(job):
        return []
    named = [
        Problem(wanted[key].path if key in wanted else key, cause)
        for key, cause in (await source.failed_documents()).items()
    ]
    return named or [Problem(f"{failed_count(job)} unnamed documents", _reasons(job))]


def _went_wrong(job: Job) -> bool:
    return job["status"] in ("FAILED", "STOPPING", "STOPPED") or failed_count(job) > 0


def _reasons(job: Job) -> str:
    return " ".join(job.get("failureReasons", [])[:3]) or "Bedrock gave no reason."


def _fingerprint(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()[:24]
