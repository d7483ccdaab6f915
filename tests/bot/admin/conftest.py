import re

import pytest

from bot.insights.results import RESULTS


def results_in(stats):
    return {r: int(re.search(rf"(?i)\*{r}[^*]*\*\n(\d+)", stats)[1]) for r in RESULTS}


class Admin:
    """Olu, the owner. Each step returns what only they have newly seen, as text."""

    def __init__(self, harness):
        self.harness, self.slack, self.user = harness, harness.slack, harness.olu
        self.new = []

    async def run(self, text, user=None, channel=None):
        user, channel = user or self.user, channel or self.harness.support
        return await self._after(self.slack.command(user, channel, "/deskhand", text), user)

    async def click(self, label, message=None, user=None):
        user = user or self.user
        return await self._after(self.slack.click(user, message or self.new[-1], label), user)

    async def form(self):
        """The fields of the open form, as they are filled in."""
        view = await self.slack.until(lambda: self.slack.modal(self.user))
        fields = (block for block in view.blocks if block["type"] == "input")
        return {f["block_id"]: f["element"].get("initial_value", "") for f in fields}

    async def submit(self, answers=None):
        return await self._after(self.slack.submit(self.user, answers), self.user)

    async def home(self, user=None):
        user, before = user or self.user, len(self.slack.calls_to("views.publish"))
        await self.slack.open_home(user)
        await self.slack.until(lambda: self.slack.calls_to("views.publish")[before:])
        await self.harness.idle()
        return self.slack.home(user)

    async def _after(self, step, user):
        before = len(self.slack.messages)
        assert (await step).acked
        await self.harness.idle()
        direct = self.slack.dm(user)
        self.new = [
            message
            for message in self.slack.messages[before:]
            if message.from_bot and (message.only_for is user or message.channel is direct)
        ]
        return "\n".join(message.visible_text for message in self.new)


@pytest.fixture
def admin(harness):
    yield Admin(harness)
    assert [(c.method, c.detail) for c in harness.slack.refused if "invalid_" in c.error] == []
    assert [ping for ping in harness.slack.pings if ping.target in ("channel", "here")] == []
