"""Searches a Bedrock Knowledge Base, within a deadline."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any

import structlog
from botocore.exceptions import ClientError
from langchain_aws.retrievers import AmazonKnowledgeBasesRetriever
from langchain_core.documents import Document

from kb.bedrock.aws import aws_client, aws_errors, checked_id
from kb.bedrock.bucket import SOURCE, TITLE, VERSION
from kb.breaker import Breaker
from kb.errors import error_code
from kb.findings import Passage

LONGEST_QUERY = 1000  # The service's quota. Its API model allows more.
MOST_RESULTS = 100
SIMULTANEOUS_SEARCHES = 64
COOLDOWN_SECONDS = 30
VECTOR_SEARCH = "vectorSearchConfiguration"
MANAGED_SEARCH = "managedSearchConfiguration"


class BedrockRetriever:
    """Raises KnowledgeError, on creation only, for a malformed id or a missing region."""

    def __init__(self, knowledge_base_id: str, deadline: float) -> None:
        checked_id(knowledge_base_id)
        self.breaker = Breaker(COOLDOWN_SECONDS)
        self._deadline = deadline
        self._search_kind = VECTOR_SEARCH
        # boto3 blocks, and the event loop's own few threads would make customers queue.
        self._threads = ThreadPoolExecutor(SIMULTANEOUS_SEARCHES, "knowledge-base")
        with aws_errors("reach the Knowledge Base"):
            client = aws_client(
                "bedrock-agent-runtime",
                timeout=deadline,
                attempts=1,
                connections=SIMULTANEOUS_SEARCHES,
            )
        self._retriever = AmazonKnowledgeBasesRetriever(
            knowledge_base_id=knowledge_base_id, client=client, min_score_confidence=None
        )

    async def retrieve(self, question: str, limit: int) -> list[Passage] | None:
        """Passages in Bedrock's order, or None while it is slow or failing."""
        query = question.strip()[:LONGEST_QUERY]
        if not query:
            return []
        if not self.breaker.allows():
            return None
        search = self._threads.submit(self.search_now, query, min(limit, MOST_RESULTS))
        try:
            passages = await asyncio.wait_for(asyncio.wrap_future(search), self._deadline)
        except Exception as error:  # Whatever it is, the in-process search can still answer.
            self.breaker.failed()
            structlog.get_logger().warning("knowledge_base_failed", cause=error_code(error))
            return None
        self.breaker.succeeded()
        return passages

    def search_now(self, query: str, limit: int) -> list[Passage]:
        kind = self._search_kind
        settings = {"retrieval_config": {kind: {"numberOfResults": limit}}}
        try:
            found = self._retriever.model_copy(update=settings).invoke(query)
        except ClientError as error:
            # A managed Knowledge Base reveals itself only by refusing the other kind of search.
            if kind == MANAGED_SEARCH or MANAGED_SEARCH not in str(error):
                raise
            self._search_kind = MANAGED_SEARCH
            return self.search_now(query, limit)
        return [
            _passage(result)
            for result in found
            if result.metadata["type"] in ("TEXT", "ROW") and result.page_content.strip()
        ]


def _passage(result: Document) -> Passage:
    ours = result.metadata.get("source_metadata", {})
    source = ours.get(SOURCE) or _place(result.metadata.get("location", {}))
    return Passage(
        source=source,
        title=ours.get(TITLE) or PurePosixPath(source).stem,
        text=result.page_content.strip(),
        score=float(result.metadata["score"]),
        version=ours.get(VERSION, ""),
    )


def _place(location: dict[str, Any]) -> str:
    """What customers are told about a document that someone else put there."""
    if uri := location.get("s3Location", {}).get("uri"):
        return str(uri).split("/", 3)[-1]  # Without the bucket's name.
    # The addresses of other sources, such as Confluence, are internal to the shop.
    return str(location.get("webLocation", {}).get("url", "Knowledge Base"))
