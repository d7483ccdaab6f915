"""A turn's outcome as Slack messages: one for the thread, and perhaps one for its owner alone."""

import orjson

from agent.state import Button, Outcome
from agent.wording import Voice
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.intake import Job
from bot.slack.posts import Post, post
from kb.library import Library

CUSTOMER_ACTION = "talk"
VOTE_ACTION = "vote"
_ANYONES = ("ask", "section", "person")


class ReplyBlocks:
    def __init__(
        self,
        outcome: Outcome,
        voice: Voice,
        conversation: str,
        job: Job,
        reply_id: str,
        library: Library,
    ) -> None:
        self._links = library.links(outcome["sources"])
        self._outcome = outcome
        self._voice = voice
        self._conversation = conversation
        self._job = job
        self._reply_id = reply_id

    def public(self) -> Post:
        text = self._outcome["text"]
        return self._post(text, [*blocks.prose(text)[:40], *self.footer()])

    def private(self) -> Post | None:
        if not (text := self._outcome["private"]):
            return None
        body = [
            *blocks.prose(text)[:40],
            *self._sources(),
            *self._buttons(self._outcome["buttons"]),
            *([] if self._outcome["question"] else self._thumbs()),
        ]
        return {**self._post(text, body), "only_for": self._job["user"]}

    def footer(self) -> list[Json]:
        """Sources, votes and buttons: all that follows the words."""
        outcome = self._outcome
        footer = self._sources() if outcome["question"] or not outcome["private"] else []
        footer += self._thumbs() if outcome["question"] or not outcome["private"] else []
        follow_ups = [Button(label=q, action="ask", value=q) for q in outcome["suggestions"]]
        return footer + self._buttons(
            ([] if outcome["private"] else outcome["buttons"]) + follow_ups
        )

    def _thumbs(self) -> list[Json]:
        outcome = self._outcome
        asks = [blocks.context(escape(self._voice("did_it_help")))] if outcome.get("rate") else []
        if "draft" in outcome or not (asks or (outcome["question"] and outcome["answered"])):
            return []
        value = f"{outcome['language']} {self._reply_id} {self._conversation}"
        thumbs = (("👍", "up"), ("👎", "down"))
        return asks + blocks.actions(
            [blocks.button(label, f"{VOTE_ACTION}:{thumb}", value) for label, thumb in thumbs]
        )

    def _sources(self) -> list[Json]:
        links = {
            p: f"<{escape(url)}|{escape(name[:150])}>" for p, (name, url) in self._links.items()
        }
        sources = ", ".join(links.get(path) or escape(path) for path in self._outcome["sources"])
        said = escape(self._voice("source", sources="\0")).replace("\0", sources)
        return [blocks.context(said)] if sources else []

    def _post(self, text: str, body: list[Json]) -> Post:
        job = self._job
        message = post(job["channel"], text.replace("**", ""), body, job["thread_ts"])
        message["answers"] = " ".join(self._outcome["handled"])
        return message

    def _buttons(self, buttons: list[Button]) -> list[Json]:
        return blocks.actions([self._button(n, button) for n, button in enumerate(buttons)])

    def _button(self, number: int, button: Button) -> Json:
        # A click on an ephemeral message does not say which thread it was in, and one that
        # could not be shown there is sent directly.
        value = {
            "conversation": self._conversation,
            "channel": self._job["channel"],
            "thread_ts": self._job["thread_ts"],
            "owner": "" if button["action"] in _ANYONES else self._job["user"],
            "language": self._outcome["language"],
            "value": button["value"],
        }
        action_id = f"{CUSTOMER_ACTION}:{button['action']}:{number}"
        style = "primary" if button["action"] in ("confirm", "tool_confirm") else ""
        return blocks.button(button["label"], action_id, orjson.dumps(value).decode(), style)
