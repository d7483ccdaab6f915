"""Has the model suggest a reply for a hand-off, in a lane of its own so that no card waits."""

from contextlib import suppress

from agent.models.meter import Meter
from agent.suggested_reply import suggest_reply
from bot.queue.lanes import Batch, Lease
from bot.slack.intake import Job, is_direct
from bot.support.office import Office
from bot.support.talk import HandoffRecord, Talk, is_open, read_talks
from tools.access import NotProved
from tools.orders.model import Order, OrderSourceError


class SuggestedReplies:
    patience = 2

    def __init__(self, office: Office) -> None:
        self._office = office

    async def handle(self, lease: Lease) -> None:
        entry, batch, desk = lease.entries[0], Batch(), self._office.desk
        conversation, meter = entry.payload["conversation"], Meter()
        talk = (await read_talks(self._office, [conversation])).get(conversation)
        if desk.models.answer and talk and (handoff := talk["handoff"]) and is_open(handoff):
            speakers = {"": "Assistant", talk["customer"]: "Customer"}
            said = [f"{speakers[w]}: {text}" for w, text in handoff["transcript"] if w in speakers]
            text = await suggest_reply(
                desk.conversations.services,
                desk.models.answer,
                meter,
                wants=handoff.get("wants") or handoff["question"],
                transcript=said,
                order=await self._order(talk, handoff),
            )
            job = Job(kind="suggested", user="", channel="", thread_ts="", ts="")
            job |= {"value": handoff["id"], "text": text, "calls": meter.to_dict()["calls"]}
            batch.append(f"in:{conversation}", f"{entry.id}:written", job)
        await self._office.workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        """The card does without."""
        await self._office.workers.commit(lease, Batch())

    async def _order(self, talk: Talk, handoff: HandoffRecord) -> Order | None:
        """Others may read a reply in a channel, so there the model never sees the order."""
        if handoff["order"] and is_direct(talk["channel"]):
            with suppress(NotProved, OrderSourceError):
                return await self._office.desk.access.order(talk["customer"], handoff["order"])
        return None
