"""Has the model suggest a reply for a hand-off, in a lane of its own so that no card waits."""

from contextlib import suppress

from agent.models.meter import Meter
from agent.suggested_reply import suggest_reply
from bot.queue.lanes import Batch, Lease
from bot.slack.intake import Job, is_direct
from bot.support.records import ConversationRecord, HandoffRecord, is_open
from bot.support.slack_bot import SlackBot, read_records
from tools.access import NotProved
from tools.orders.model import Order, OrderSourceError


class SuggestedReplies:
    patience = 2

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot

    async def handle(self, lease: Lease) -> None:
        entry, batch, desk = lease.entries[0], Batch(), self._bot.desk
        conversation, meter = entry.payload["conversation"], Meter()
        record = (await read_records(self._bot, [conversation])).get(conversation)
        if desk.models.answer and record and (handoff := record["handoff"]) and is_open(handoff):
            speakers = {"": "Assistant", record["customer"]: "Customer"}
            said = [f"{speakers[w]}: {text}" for w, text in handoff["transcript"] if w in speakers]
            text = await suggest_reply(
                desk.conversations.services,
                desk.models.answer,
                meter,
                wants=handoff.get("wants") or handoff["question"],
                transcript=said,
                order=await self._order(record, handoff),
            )
            job = Job(kind="suggested", user="", channel="", thread_ts="", ts="")
            job |= {"value": handoff["id"], "text": text, "calls": meter.to_dict()["calls"]}
            batch.append(f"in:{conversation}", f"{entry.id}:written", job)
        await self._bot.workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        """The card does without."""
        await self._bot.workers.commit(lease, Batch())

    async def _order(self, record: ConversationRecord, handoff: HandoffRecord) -> Order | None:
        """Others may read a reply in a channel, so there the model never sees the order."""
        if handoff["order"] and is_direct(record["channel"]):
            with suppress(NotProved, OrderSourceError):
                return await self._bot.desk.access.order(record["customer"], handoff["order"])
        return None
