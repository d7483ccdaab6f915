"""The App Home: the queue and the week's figures for the team, and directions for customers."""

from bot.admin import pending, stats
from bot.admin.mode import draft_notice
from bot.admin.status import pause_notice
from bot.insights.learning import Insights
from bot.queue.lanes import Batch, Lease
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.posts import whisper
from bot.support.slack_bot import SlackBot
from tools.text import counted

# Each takes two blocks, and a view holds a hundred.
_MOST_REFUNDS, _MOST_HANDOFFS = 22, 17


class Home:
    patience = 5

    def __init__(self, bot: SlackBot, insights: Insights) -> None:
        self._bot = bot
        self._insights = insights

    async def handle(self, lease: Lease) -> None:
        user, requests = lease.entries[0].payload["user"], len(lease.entries)
        view = {"type": "home", "blocks": await self.draw(user)}
        await self._bot.workspace.api.call("views.publish", user_id=user, view=view)
        await self._bot.workers.commit(lease, Batch(), requests)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        entry, batch, bot = lease.entries[0], Batch(), self._bot
        bot.alerts.set_aside(batch, lease, reference, cause, quietly=True)
        if await bot.workspace.is_staff(user := entry.payload["user"]):
            words = f"I couldn't draw the Home tab, so it is out of date (reference {reference})."
            whisper(batch, entry.id, user, words)
        await bot.workers.commit(lease, batch)

    async def draw(self, user: str) -> list[Json]:
        bot, workspace = self._bot, self._bot.workspace
        if not await workspace.is_staff(user):
            return self._directions()
        body = blocks.mrkdwn_sections(await pause_notice(bot))
        body += blocks.mrkdwn_sections(await draft_notice(bot))
        urgent, handoffs = await pending.open_handoffs(bot, _MOST_HANDOFFS)
        body += urgent
        handoffs += await pending.open_drafts(bot)
        is_admin = await workspace.is_admin(user)
        if not (is_admin or await workspace.is_manager(user)):
            return body + handoffs
        body += [*await pending.open_requests(bot, _MOST_REFUNDS), *handoffs, {"type": "divider"}]
        body += await stats.report(bot, self._insights.figures, stats.WEEK)
        if is_admin:
            gaps = counted(await self._insights.gaps.count(), "gap")
            body.append(blocks.context(f"`/deskhand gaps` has {gaps}. `/deskhand help` has more."))
        return body

    def _directions(self) -> list[Json]:
        desk, workspace = self._bot.desk, self._bot.workspace
        voice = desk.wording.voice(desk.settings.language)
        # One customer's own channel is nobody else's business.
        shared = sorted(workspace.support_channels - workspace.customer_channels)[:10]
        places = [f"<#{channel}>" for channel in shared] or [f"<@{workspace.bot_user}>"]
        words = escape(voice("home_help", channels="\0")).replace("\0", voice.either(places))
        return [blocks.header(voice("home_title")), *blocks.mrkdwn_sections(words)]
