"""The recorder of each turn, and the one lane in which votes and gaps change."""

import hashlib
import secrets
from typing import Any, cast

from bot.insights.anonymity import anonymous_question
from bot.insights.figures import Figures, unanswered_in
from bot.insights.gaps import GapQuestion, Gaps
from bot.insights.traces import Traces
from bot.insights.votes import Vote, Votes
from bot.queue.lanes import Batch, Lease
from bot.slack.blocks import escape
from bot.slack.posts import send, whisper
from bot.support.slack_bot import Activity, SlackBot

LEARNING_LANE = "learning:all"


class Insights:
    """An entry of its lane has a `kind`, and may have a `then`: a post to send once it is done."""

    patience = 8

    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot
        self.figures = Figures(bot)
        self.traces = Traces(bot)
        self.gaps = Gaps(bot)
        self.votes = Votes(bot, self.figures, self.traces, self.gaps)

    async def record(self, batch: Batch, activity: Activity) -> None:
        await self.figures.record(batch, activity)
        self.traces.record(batch, activity)
        job, about = activity.job, activity.outcome.get("about", []) if activity.outcome else []
        for number, text in enumerate(unanswered_in(activity)):
            link = self._bot.workspace.link(job["channel"], job["thread_ts"])
            work: dict[str, Any] = {"kind": "unanswered", "text": text, "user": job["user"]}
            work |= {"products": about, "link": link}
            batch.append(LEARNING_LANE, f"gap:{activity.reply_id}:{number}", work)

    async def expire_gaps(self) -> None:
        (batch := Batch()).append(LEARNING_LANE, secrets.token_hex(8), {"kind": "expire"})
        await self._bot.workers.push(batch)

    async def handle(self, lease: Lease) -> None:
        entry, batch = lease.entries[0], Batch()
        await self._apply(batch, entry.id, entry.payload)
        if then := entry.payload.get("then"):
            send(batch, then.get("only_for", then["channel"]), entry.id, then)
        await self._bot.workers.commit(lease, batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        entry, batch = lease.entries[0], Batch()
        self._bot.alerts.set_aside(batch, lease, reference, cause)
        if entry.payload["kind"] == "vote":
            self._answer_voter(batch, entry.id, cast(Vote, entry.payload), "try_again")
        await self._bot.workers.commit(lease, batch)

    async def _apply(self, batch: Batch, entry_id: str, work: dict[str, Any]) -> None:
        now = (await self._bot.desk.ledger.now()).timestamp()
        new_gap_id = hashlib.sha256(entry_id.encode()).hexdigest()[:12]
        match work["kind"]:
            case "unanswered":
                documents = self._bot.desk.knowledge.library.documents
                if text := anonymous_question(work["text"], (), documents):
                    ask = GapQuestion(text, work["user"], link=work.get("link", ""))
                    await self.gaps.file(batch, new_gap_id, ask, now, work.get("products", ()))
            case "vote":
                if await self.votes.cast(batch, cast(Vote, work), new_gap_id, now):
                    self._answer_voter(batch, entry_id, cast(Vote, work), "vote_thanks")
            case "narrow":
                for gap_id, left in work["gaps"].items():
                    await self.gaps.narrow(batch, gap_id, left)
            case "forget":
                await self.votes.forget(batch, work["user"])
                await self.gaps.forget(batch, work["user"])
                await self.figures.failures.forget(batch, self.figures.day_of(now), work["user"])
            case "expire":
                await self.gaps.expire(batch, now)

    def _answer_voter(self, batch: Batch, entry_id: str, vote: Vote, message: str) -> None:
        words = escape(self._bot.desk.wording.voice(vote["language"])(message))
        whisper(batch, entry_id, vote["user"], words, vote["channel"], vote["thread_ts"])
