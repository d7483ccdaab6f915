"""A search service that stands in for the in-process search."""

from typing import Protocol

from kb.findings import Passage


class Retriever(Protocol):
    async def retrieve(self, question: str, limit: int) -> list[Passage] | None:
        """Passages, best first, or None while the service is unavailable."""
