"""When the order files change, has open requests checked and tells the admins what is unread."""

import hashlib

from bot.slack.blocks import escape
from bot.support.slack_bot import SlackBot
from kb.sentences import clip

_MOST_LISTED = 3


class OrderWatch:
    def __init__(self, bot: SlackBot) -> None:
        self._bot = bot
        self._seen = -1

    async def look(self) -> None:
        desk = self._bot.desk
        files = desk.commerce.files
        if (changes := files.changes) == self._seen:
            return
        await desk.ledger.watch_now()
        # Whoever uploads a file is told of its faults in the reply.
        if problems := [p for p in files.problems if not p.path.startswith("upload ")]:
            lines = [
                f"• `{escape(problem.path)}`: {escape(clip(problem.cause, 900))}"
                for problem in problems[:_MOST_LISTED]
            ]
            more = ["…and more: see `deskhand orders`."] if len(problems) > _MOST_LISTED else []
            words = "\n".join([":warning: Not all orders can be read:", *lines, *more])
            digest = hashlib.sha256(words.encode()).hexdigest()[:12]
            await self._bot.alerts.tell(f"orders:{digest}", words)
        self._seen = changes
