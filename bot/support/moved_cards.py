"""Brings open cards to the managers channel, when that has changed or never got them."""

from bot.queue.lanes import Batch, Lease
from bot.slack.intake import Job
from bot.slack.posts import card_key
from bot.support import drafts, handoffs
from bot.support.draft_card import draft_name
from bot.support.handoff_card import card_name
from bot.support.office import Office
from bot.support.talk import Sitting, is_open, read_talks, waiting_drafts

MOVE_JOB = "move"


async def bring_cards(office: Office) -> None:
    """Each card is drawn again in its own lane, so that it cannot overtake a decision."""
    desk, channel, batch = office.desk, office.workspace.managers_channel, Batch()
    lanes = {f"refund:{refund.id}": f"refund:{refund.id}" for refund in await desk.ledger.open()}
    waiting = await desk.redis.zunion([office.key("handoffs"), office.key("drafts")])
    conversations = list(map(str, waiting))
    for conversation, talk in (await read_talks(office, conversations)).items():
        if (handoff := talk["handoff"]) and is_open(handoff):
            lanes[card_name(handoff)] = f"in:{conversation}"
        lanes |= {draft_name(draft): f"in:{conversation}" for draft in waiting_drafts(talk)}
    if not lanes:
        return
    places = await desk.redis.mget([card_key(desk.namespace, card) for card in lanes])
    job = Job(kind=MOVE_JOB, user="", channel="", thread_ts="", ts="")
    for (card, lane), place in zip(lanes.items(), map(str, places), strict=True):
        if not place.startswith(f"{channel} "):
            batch.append(lane, f"{MOVE_JOB}:{card}:{place}:{channel}", job)
    if batch.entries:
        await office.workers.push(batch)


async def move_handoff(office: Office, lease: Lease) -> None:
    sitting = await Sitting.begin(office, lease)
    handoffs.show_again(sitting)
    drafts.show_again(sitting)
    await sitting.commit()
