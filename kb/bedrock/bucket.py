"""The shop's documents as objects in the Knowledge Base's S3 bucket."""

import hashlib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

import orjson

from kb.bedrock.aws import aws_client, paged

if TYPE_CHECKING:
    from kb.reading.documents import Document

SOURCE, TITLE, VERSION = "deskhand_source", "deskhand_title", "deskhand_version"
SIDECAR = ".metadata.json"
LARGEST_METADATA = 1000  # Bytes. A Knowledge Base on S3 Vectors skips a document with more.
_OURS = re.compile(r"(deskhand/[a-z0-9-]+\.deskhand-[0-9a-f]{24}\.md)(\.metadata\.json)?")


def object_key(document: "Document") -> str:
    """A new key for each version, so that old text is never ingested with newer metadata."""
    digest = hashlib.sha256(f"{document.version} {document.path}".encode()).hexdigest()
    return f"deskhand/{slug(document.path, 60)}.deskhand-{digest[:24]}.md"


def slug(text: str, length: int) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:length].strip("-") or "x"


def metadata(document: "Document") -> bytes:
    attributes = {
        SOURCE: document.path,
        TITLE: document.title[:80],
        VERSION: document.version,
        "kind": document.kind,
        "valid_from": document.valid_from,
        "valid_until": document.valid_until,
    }
    return orjson.dumps({"metadataAttributes": {k: v for k, v in attributes.items() if v}})


def uploaded_documents(keys: Iterable[str]) -> set[str]:
    """The documents that Deskhand uploaded among `keys`, wholly or in part."""
    return {ours[1] for key in keys if (ours := _OURS.fullmatch(key))}


class Bucket:
    """Every method blocks."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._s3 = aws_client("s3")

    def keys(self) -> set[str]:
        listed = paged(self._s3, "list_objects_v2", "Contents", Bucket=self.name)
        return {entry["Key"] for entry in listed}

    def upload(self, document: "Document") -> None:
        # Metadata first, and last in `remove`: a job must never find the text without it.
        key = object_key(document)
        self._s3.put_object(Bucket=self.name, Key=key + SIDECAR, Body=metadata(document))
        self._s3.put_object(
            Bucket=self.name,
            Key=key,
            Body=document.text.encode(),
            ContentType="text/markdown; charset=utf-8",
        )

    def remove(self, key: str) -> None:
        self._s3.delete_object(Bucket=self.name, Key=key)
        self._s3.delete_object(Bucket=self.name, Key=key + SIDECAR)
