"""Runs the reranker beside the replies, and lets a customer go without it rather than wait."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import structlog

from kb.answers.reranking import ReadPair
from kb.breaker import Breaker
from kb.embedding import Vectors, model_directory
from kb.reranker.model import MODELS, AnswerReader

_Result = TypeVar("_Result")

_LOADING_SECONDS = 2.0
"""Enough to load it from disk. A download goes on behind the replies."""
_MOST_WAITING = 4
_RETRY_SECONDS = 600
log = structlog.get_logger()


class Reranker:
    def __init__(self, *, patient: bool, load: Callable[[], AnswerReader] = AnswerReader) -> None:
        """`patient`: always wait for it, so that a question gets the same answer every time."""
        self._patient, self._load = patient, load
        self._loading: Future[AnswerReader | None] | None = None
        self._waited_for_until = 0.0
        self._retries = Breaker(_RETRY_SECONDS)
        self._thread = ThreadPoolExecutor(1, "reranker")
        self._waiting = 0

    async def run(self, work: Callable[[ReadPair], _Result]) -> _Result | None:
        """None while the model is missing or busy, and if it fails."""
        return await self._with_reader(lambda reader: work(reader.read))

    async def ask(self, prompt: str) -> Vectors | None:
        return await self._with_reader(lambda reader: reader.ask(prompt))

    async def _with_reader(self, work: Callable[[AnswerReader], _Result]) -> _Result | None:
        reader = await self._loaded()
        if reader is None or (self._waiting >= _MOST_WAITING and not self._patient):
            return None
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(work, reader))
        except Exception:  # the message is still answered, or escalated, without it
            log.exception("reranker_failed")
            return None
        finally:
            self._waiting -= 1

    async def _loaded(self) -> AnswerReader | None:
        if self._loading is None or (self._retries.is_open and self._retries.allows()):
            self._retries.succeeded()  # so that a long download is not started twice
            self._loading = Future()
            self._waited_for_until = time.monotonic() + _LOADING_SECONDS
            # A daemon, so that stopping the bot never waits for a download.
            threading.Thread(target=self._fill, args=[self._loading], daemon=True).start()
        loading = self._loading
        left = None if self._patient else self._waited_for_until - time.monotonic()
        if not loading.done() and (left is None or left > 0):
            await asyncio.wait([asyncio.wrap_future(loading)], timeout=left)
        return loading.result() if loading.done() else None

    def _fill(self, loading: "Future[AnswerReader | None]") -> None:
        reader = None
        try:
            if missing := [each for each in MODELS if not each.folder.exists()]:
                names = " and ".join(f"{each.name} ({each.download_gb} GB)" for each in missing)
                log.warning(f"downloading {names} once; DESKHAND_RERANK=false does without")
            reader = self._load()
        except Exception as error:  # no network, no room, a damaged file: the search still answers
            folder = str(model_directory())
            log.warning("answering without the reranker", folder=folder, cause=str(error))
            self._retries.failed()
        loading.set_result(reader)
