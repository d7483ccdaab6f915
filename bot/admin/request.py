"""One thing that an admin has asked for, and the private reply to it."""

from dataclasses import dataclass, field
from typing import Any

from bot.insights.learning import LEARNING_LANE, Insights
from bot.queue.lanes import Batch
from bot.slack import blocks
from bot.slack.api import Json, SlackRefused
from bot.slack.posts import Post, post, send
from bot.support.slack_bot import SlackBot
from kb.sentences import clip

ADMINS_ONLY = "Only Deskhand's admins can do that, so nothing was done."


class CommandError(Exception):
    """The request cannot be met. The message, in mrkdwn, says why and what to do."""


@dataclass
class AdminRequest:
    bot: SlackBot
    insights: Insights
    id: str
    user: str
    channel: str  # where they asked; "" on the App Home
    text: str = ""  # what followed the command's name, in Slack's markup
    form: dict[str, Any] = field(default_factory=dict)
    batch: Batch = field(default_factory=Batch)  # commits when the request is done

    def reply(self, title: str, body: list[Json]) -> None:
        send(self.batch, self.user, self.id, self._private(title, body))

    def say(self, words: str) -> None:
        """`words` is mrkdwn."""
        send(self.batch, self.user, self.id, self._saying(words))

    def say_after(self, work: dict[str, Any], words: str) -> None:
        """Reply once the learning lane has done this work."""
        self.batch.append(LEARNING_LANE, f"{self.id}:then", {**work, "then": self._saying(words)})

    async def uploaded_file(self) -> tuple[str, bytes]:
        """The name and content of the form's file."""
        try:
            file, content = await self.bot.workspace.api.download(self.form["file"])
        except SlackRefused as refusal:
            raise CommandError(
                f"Slack would not give me that file (`{refusal.error}`), so nothing was added. "
                "It must be an upload of at most 10 MB, and the app needs the `files:read` scope."
            ) from None
        return file.get("name", "upload"), content

    def _saying(self, words: str) -> Post:
        body = blocks.mrkdwn_sections(words)
        return {**self._private("", body), "text": clip(words.partition("\n")[0], 750)}

    def _private(self, title: str, body: list[Json]) -> Post:
        message = post(self.channel or self.user, title, body)
        return {**message, "only_for": self.user} if self.channel else message
