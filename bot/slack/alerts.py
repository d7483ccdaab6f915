"""Tells the admins, by direct message, of what needs them."""

import orjson

from bot.queue.lanes import Batch, Lease
from bot.queue.workers import Later, Workers
from bot.slack.api import SlackUnreachable
from bot.slack.blocks import escape
from bot.slack.posts import whisper
from bot.slack.workspace import Workspace

_ASIDE_SECONDS = 30 * 24 * 3600


class Alerts:
    patience = 1000

    def __init__(self, workspace: Workspace, workers: Workers, namespace: str) -> None:
        self._workspace = workspace
        self._workers = workers
        # A hash from each reference to its lane and cause. It holds nobody's words.
        self.aside_key = f"{namespace}:aside"

    def add(self, batch: Batch, alert_id: str, text: str) -> None:
        """`text` is mrkdwn. An id is told once in three days."""
        batch.append("alert:admins", f"alert:{alert_id}", {"text": text})

    async def tell(self, alert_id: str, text: str) -> None:
        self.add(batch := Batch(), alert_id, text)
        await self._workers.push(batch)

    def set_aside(
        self, batch: Batch, lease: Lease, reference: str, cause: str, *, quietly: bool = False
    ) -> None:
        """Record that a lane's first entry keeps failing and has been given up."""
        record = {"lane": lease.lane, "entry": lease.entries[0].id, "cause": cause}
        batch.run("HSET", self.aside_key, reference, orjson.dumps(record).decode())
        batch.run("EXPIRE", self.aside_key, _ASIDE_SECONDS)
        if not quietly:
            payload = lease.entries[0].payload
            place = lease.lane.partition(":")[2]
            if payload.get("channel") and payload.get("thread_ts"):
                link = self._workspace.link(payload["channel"], payload["thread_ts"])
                place = f"<{link}|this thread>"
            self.add(
                batch,
                f"{lease.lane}:{cause}",
                f":warning: Something kept failing in {place} and was set aside: "
                f"`{escape(cause)}`. The log has more under reference *{reference}*.",
            )

    async def handle(self, lease: Lease) -> None:
        entry, batch = lease.entries[0], Batch()
        try:
            admins = await self._workspace.admins()
        except SlackUnreachable:
            raise Later(10) from None
        for admin in admins or [self._workspace.managers_channel]:
            whisper(batch, f"{entry.id}:{admin}", admin, entry.payload["text"])
        await self._workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        self.set_aside(batch := Batch(), lease, reference, cause, quietly=True)
        await self._workers.commit(lease, batch)
