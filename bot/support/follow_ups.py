"""Lets the suggestion model, if there is one, improve an answer's buttons once it is out."""

from typing import cast

from agent.advisor.suggestions import refine
from agent.graph import Response
from agent.state import Outcome
from bot.queue.lanes import Batch, Lease
from bot.slack.intake import Job
from bot.slack.posts import Post, send
from bot.slack.replies import ReplyBlocks
from bot.support.slack_bot import SlackBot
from bot.support.transaction import Transaction

_EDITABLE_SECONDS = 3600


def plan_better_follow_ups(
    transaction: Transaction, answer: Post, response: Response, job: Job, reply_id: str
) -> None:
    outcome = response.outcome
    is_answer = outcome["question"] and outcome["answered"] and "draft" not in outcome
    if is_answer and not transaction.draft_mode:
        answer["card"], answer["keep"] = reply_id, _EDITABLE_SECONDS
        work = {
            "conversation": transaction.conversation,
            "job": job,
            "outcome": outcome,
            "focus": response.focus,
            "hush": answer["hush"],
        }
        transaction.batch.append(f"suggest:{reply_id}", f"suggest:{reply_id}", work)


class FollowUps:
    patience = 1

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot

    async def handle(self, lease: Lease) -> None:
        desk, work, batch = self._bot.desk, lease.entries[0].payload, Batch()
        outcome, reply_id = cast(Outcome, work["outcome"]), lease.lane.removeprefix("suggest:")
        better = desk.models.suggestion and await refine(
            desk.models.suggestion,
            desk.conversations.services,
            outcome["question"],
            outcome["text"],
            work["focus"],
        )
        if better and better != outcome["suggestions"]:
            outcome["suggestions"] = list(dict.fromkeys([*better, *outcome["suggestions"]]))[:3]
            voice = desk.wording.voice(outcome["language"])
            reply = ReplyBlocks(
                outcome, voice, work["conversation"], work["job"], reply_id, desk.knowledge.library
            )
            edit = reply.public()
            edit |= {"card": reply_id, "keep": 1, "hush": work["hush"], "edit_only": True}
            send(batch, work["conversation"], f"{reply_id}:buttons", edit)
        await self._bot.workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        """The answer keeps the buttons that it has."""
        await self._bot.workers.commit(lease, Batch())
