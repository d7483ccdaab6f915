"""Brings open cards to the managers channel, when that has changed or never got them."""

from bot.queue.lanes import Batch, Lease
from bot.slack.intake import Job
from bot.slack.posts import card_key
from bot.support import drafts, handoffs
from bot.support.draft_card import draft_name
from bot.support.handoff_card import card_name
from bot.support.records import is_open, waiting_drafts
from bot.support.slack_bot import SlackBot, read_records
from bot.support.transaction import Transaction

MOVE_JOB = "move"


async def bring_cards(bot: SlackBot) -> None:
    """Each card is drawn again in its own lane, so that it cannot overtake a decision."""
    desk, channel, batch = bot.desk, bot.workspace.managers_channel, Batch()
    lanes = {f"refund:{request.id}": f"refund:{request.id}" for request in await desk.ledger.open()}
    waiting = await desk.redis.zunion([bot.key("handoffs"), bot.key("drafts")])
    conversations = list(map(str, waiting))
    for conversation, record in (await read_records(bot, conversations)).items():
        if (handoff := record["handoff"]) and is_open(handoff):
            lanes[card_name(handoff)] = f"in:{conversation}"
        lanes |= {draft_name(draft): f"in:{conversation}" for draft in waiting_drafts(record)}
    if not lanes:
        return
    places = await desk.redis.mget([card_key(desk.namespace, card) for card in lanes])
    job = Job(kind=MOVE_JOB, user="", channel="", thread_ts="", ts="")
    for (card, lane), place in zip(lanes.items(), map(str, places), strict=True):
        if not place.startswith(f"{channel} "):
            batch.append(lane, f"{MOVE_JOB}:{card}:{place}:{channel}", job)
    if batch.entries:
        await bot.workers.push(batch)


async def move_handoff(bot: SlackBot, lease: Lease) -> None:
    transaction = await Transaction.begin(bot, lease)
    handoffs.show_again(transaction)
    drafts.show_again(transaction)
    await transaction.commit()
