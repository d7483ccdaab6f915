"""The data source of a Knowledge Base that Deskhand provisioned, and its ingestion jobs."""

import asyncio
from collections.abc import Callable
from typing import Any

from botocore.exceptions import ClientError

from kb.bedrock.aws import aws_client, checked_id, paged
from kb.errors import KnowledgeError, error_code

DATA_SOURCE_NAME = "provisioned-by-deskhand"
POLL_SECONDS = 3.0
RUNNING = ("STARTING", "IN_PROGRESS", "STOPPING")
NOT_SEARCHABLE = (
    "FAILED",
    "IGNORED",
    "PARTIALLY_INDEXED",
    "METADATA_PARTIALLY_INDEXED",
    "METADATA_UPDATE_FAILED",
)
HANDLED = (
    "numberOfNewDocumentsIndexed",
    "numberOfModifiedDocumentsIndexed",
    "numberOfDocumentsDeleted",
    "numberOfDocumentsFailed",
)

Job = dict[str, Any]


class NotProvisioned(KnowledgeError):
    """The Knowledge Base is someone else's to fill."""


class DataSource:
    """Creating one blocks, and raises NotProvisioned for a Knowledge Base that has none of ours."""

    def __init__(self, knowledge_base_id: str) -> None:
        self._client = aws_client("bedrock-agent")
        self._ids = {"knowledgeBaseId": checked_id(knowledge_base_id)}
        sources = paged(self._client, "list_data_sources", "dataSourceSummaries", **self._ids)
        ours = next((source for source in sources if source["name"] == DATA_SOURCE_NAME), None)
        if ours is None:
            raise NotProvisioned(
                f"Knowledge Base {knowledge_base_id} was not made by `deskhand kb provision`, "
                "so Deskhand searches it but never writes to it."
            )
        self._ids["dataSourceId"] = ours["dataSourceId"]
        settings = self._client.get_data_source(**self._ids)["dataSource"]
        bucket_arn = settings["dataSourceConfiguration"]["s3Configuration"]["bucketArn"]
        self.bucket_name: str = bucket_arn.rpartition(":")[2]

    async def latest_job(self) -> Job | None:
        newest_first = {"attribute": "STARTED_AT", "order": "DESCENDING"}
        listed = await self._call("list_ingestion_jobs", sortBy=newest_first, maxResults=1)
        return next(iter(listed["ingestionJobSummaries"]), None)

    async def start(self, description: str, on_queued: Callable[[], None]) -> Job:
        """Starts a job, once Bedrock allows it: a Knowledge Base runs one at a time."""
        while True:
            latest = await self.latest_job()
            if not latest or latest["status"] not in RUNNING:
                try:
                    started = await self._call("start_ingestion_job", description=description)
                    return dict(started["ingestionJob"])
                except ClientError as error:  # Another data source may be the busy one.
                    if error_code(error) != "ConflictException":
                        raise
            on_queued()
            await asyncio.sleep(POLL_SECONDS)

    async def finished(self, job: Job, on_handled: Callable[[int], None]) -> Job:
        while job["status"] in RUNNING:
            on_handled(sum(job.get("statistics", {}).get(count, 0) for count in HANDLED))
            await asyncio.sleep(POLL_SECONDS)
            polled = await self._call("get_ingestion_job", ingestionJobId=job["ingestionJobId"])
            job = polled["ingestionJob"]
        return job

    async def failed_documents(self) -> dict[str, str]:
        """The cause for each object key that is not fully searchable."""
        documents = await asyncio.to_thread(
            paged, self._client, "list_knowledge_base_documents", "documentDetails", **self._ids
        )
        return {
            each["identifier"]["s3"]["uri"].removeprefix(f"s3://{self.bucket_name}/"): (
                each.get("statusReason") or each["status"]
            )
            for each in documents
            if each["status"] in NOT_SEARCHABLE
        }

    async def _call(self, operation: str, **arguments: Any) -> Any:
        return await asyncio.to_thread(getattr(self._client, operation), **self._ids, **arguments)


def failed_count(job: Job) -> int:
    """Even a job that is COMPLETE may have failed documents."""
    return int(job.get("statistics", {}).get("numberOfDocumentsFailed", 0))
