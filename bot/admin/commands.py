"""The commands of `/deskhand`, and the lane in which they and their forms are carried out."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches

from bot.admin import documents, faqs, forget, gaps, mode, orders, pending, stats, status, why
from bot.admin.formatting import code
from bot.admin.request import ADMINS_ONLY, AdminRequest, CommandError
from bot.insights.learning import Insights
from bot.queue.lanes import Lease
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import without_markup
from bot.support.slack_bot import SlackBot

Action = Callable[[AdminRequest], Awaitable[None]]


@dataclass(frozen=True)
class Command:
    summary: str  # "" for what only a button does
    run: Action
    takes: str = ""
    form: Callable[[str], Json] | None = None  # opened first, given the channel; `run` gets it
    slow: bool = False


async def _help(request: AdminRequest) -> None:
    lines = [
        f"`/deskhand {f'{name} {command.takes}'.strip()}`  {command.summary}"
        for name, command in COMMANDS.items()
        if command.summary
    ]
    request.reply(
        "Deskhand's commands",
        [
            blocks.header("Deskhand's commands"),
            *blocks.mrkdwn_sections("\n".join(lines)),
            blocks.context("For admins only. Nobody else sees the replies."),
        ],
    )


COMMANDS = {
    "help": Command("This list", _help),
    "status": Command("The health of Slack, Redis, models, knowledge and queue", status.show),
    "pending": Command("Open refunds, hand-offs and drafts, with their buttons", pending.show),
    "order": Command("One order, with its history", orders.show, "NUMBER"),
    "refunds": Command("A month's refunds as a CSV file", orders.export, "[month]", slow=True),
    "orders add": Command(
        "Upload a fresh order export", orders.add, form=orders.upload_form, slow=True
    ),
    "orders list": Command("The uploaded exports", orders.list_uploads),
    "orders remove": Command("Take back an uploaded export", orders.remove, "CODE", slow=True),
    "try": Command("A practice order, to try a refund from end to end", orders.practise),
    "stats": Command(
        "How conversations turned out, subjects, money and tokens", stats.show, "[days]"
    ),
    "gaps": Command("Unanswered questions and failed conversations", gaps.show),
    "kb list": Command("The documents that I answer from", documents.show, "[word]"),
    "kb add": Command("Add a file or text", documents.add, form=documents.add_form, slow=True),
    "kb remove": Command("Remove a document added from Slack", documents.remove, "NAME"),
    "kb check": Command("What in the documents could mislead customers", documents.check),
    "kb sync": Command("Read the documents again now", documents.sync, slow=True),
    "why": Command("How a reply came about", why.show, "LINK"),
    "mode": Command("Whether staff see each answer first", mode.switch, "draft|live"),
    "pause": Command("Stop answering, and pass messages to people", status.pause),
    "resume": Command("Answer again", status.resume),
    "forget": Command("Erase a person's conversations", forget.forget, "@user", slow=True),
    "save faq": Command("", faqs.save),
    "dismiss gap": Command("", gaps.dismiss),
}
_TYPED = [name for name, command in COMMANDS.items() if command.summary]


def parse(text: str) -> tuple[str, str]:
    """A command's name and the rest. The name is "" if there is no such command."""
    text = " ".join(text.split()) or "help"
    text = {"kb": "kb list"}.get(text.lower(), text)
    for name in _TYPED:
        if found := re.fullmatch(rf"{name}(?: (.*))?", text, re.IGNORECASE):
            return name, found[1] or ""
    return "", text


def lane_for(user: str, name: str) -> str:
    """Quick commands keep their order. A slow one has its own lane, so as not to delay `pause`."""
    return f"admin:{user}:{name}" if name and COMMANDS[name].slow else f"admin:{user}"


class AdminWork:
    patience = 5

    def __init__(self, bot: SlackBot, insights: Insights) -> None:
        self._bot = bot
        self._insights = insights

    async def handle(self, lease: Lease) -> None:
        name, request = lease.entries[0].payload["name"], self._request(lease)
        try:
            if not await self._bot.workspace.is_admin(request.user):
                raise CommandError(ADMINS_ONLY)
            await _action(name, request.text)(request)
        except CommandError as refusal:
            request = self._request(lease)
            request.say(str(refusal))
        await self._bot.workers.commit(lease, request.batch)

    async def give_up(self, lease: Lease, reference: str, cause: str) -> None:
        request = self._request(lease)
        self._bot.alerts.set_aside(request.batch, lease, reference, cause, quietly=True)
        request.say(
            f":warning: That did not finish ({code(cause)}). Please try again. "
            f"The log has more under reference *{reference}*."
        )
        await self._bot.workers.commit(lease, request.batch)

    def _request(self, lease: Lease) -> AdminRequest:
        entry = lease.entries[0]
        asked = {key: value for key, value in entry.payload.items() if key != "name"}
        return AdminRequest(self._bot, self._insights, entry.id, **asked)


def _action(name: str, text: str) -> Action:
    if not name:
        typed = without_markup(text).lower()
        starts = (" ".join(typed.split()[:length]) for length in (2, 1))
        close = [name for start in starts for name in get_close_matches(start, _TYPED, 1)]
        hint = f" Did you mean `/deskhand {close[0]}`?" if close else ""
        raise CommandError(
            f"There is no command {code(typed or text)}.{hint} `/deskhand help` lists them all."
        )
    if text and not COMMANDS[name].takes and name != "help":
        raise CommandError(f"`/deskhand {name}` takes nothing after it, so nothing was done.")
    return COMMANDS[name].run
