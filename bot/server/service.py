"""Runs the desk in Slack: the Bolt app, its workers and its chores."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from slack_bolt.async_app import AsyncApp

from bot.queue.lanes import Lanes
from bot.queue.workers import Workers, background
from bot.server.app import build_app
from bot.server.catch_up import CatchUp
from bot.server.socket import Socket
from bot.slack.alerts import Alerts
from bot.slack.intake import Intake
from bot.slack.outbox import Outbox
from bot.support.follow_ups import FollowUps
from bot.support.inbox import Inbox
from bot.support.moved_cards import MOVE_JOB, bring_cards, move_handoff
from bot.support.reminders import Reminders
from bot.support.request_work import RequestWork
from bot.support.slack_bot import SlackBot
from bot.support.suggested_replies import SuggestedReplies
from bot.support.upkeep import upkeep
from bot.wiring import Desk


@dataclass
class SlackService:
    bot: SlackBot
    app: AsyncApp
    socket: Socket | None  # None when Slack calls over HTTP

    async def is_listening(self) -> bool:
        return self.socket is None or await self.socket.is_connected()


@asynccontextmanager
async def run_slack(desk: Desk) -> AsyncIterator[SlackService]:
    """On leaving, it stops listening and then finishes the turns under way."""
    workspace, namespace = desk.workspace, desk.namespace
    if workspace is None:
        raise ValueError("a rehearsal has no Slack")
    workers = Workers(Lanes(desk.redis, namespace), desk.store.url, namespace)
    bot = SlackBot(desk, workspace, workers, Alerts(workspace, workers, namespace))
    intake = Intake(workspace, workers, desk.access, desk.wording, namespace)
    catch_up = CatchUp(bot, intake, lambda: service.is_listening())
    app = build_app(bot, intake, catch_up.suspect)
    app_token = desk.settings.slack_app_token.get_secret_value()
    service = SlackService(bot, app, Socket(app, workspace.api, app_token) if app_token else None)
    _give_out_the_work(bot, catch_up)

    async with AsyncExitStack() as stack:
        await stack.enter_async_context(workers.running())
        if service.socket:
            stack.push_async_callback(service.socket.close)
            await service.socket.open()
            await stack.enter_async_context(background(service.socket.keep_open()))
        await catch_up.beat()
        await bring_cards(bot)
        await stack.enter_async_context(background(*upkeep(bot)))
        yield service


def _give_out_the_work(bot: SlackBot, catch_up: CatchUp) -> None:
    workers, desk = bot.workers, bot.desk
    request_work = RequestWork(bot)
    workers.serve("in", Inbox(bot))
    workers.serve("out", Outbox(bot.workspace, workers, desk.redis, desk.namespace, bot.alerts))
    workers.serve("refund", request_work)
    workers.serve("suggest", FollowUps(bot))
    workers.serve("staff_reply", SuggestedReplies(bot))
    workers.serve("alert", bot.alerts)
    workers.serve("catch_up", catch_up)
    workers.sweep_with(request_work.sweep)
    workers.sweep_with(catch_up.beat)
    reminders = Reminders(bot, request_work)
    workers.repeat(request_work.recheck_refunds, seconds=2)
    workers.repeat(reminders.chase_refunds, seconds=reminders.pause)
    workers.repeat(reminders.chase_handoffs, seconds=reminders.pause)
    workers.repeat(catch_up.trim, seconds=3600)

    # While replicas restart one by one, an old one may take a card back to the old channel.
    async def keep_cards_together() -> None:
        await bring_cards(bot)

    workers.repeat(keep_cards_together, seconds=600)
    bot.inbox_jobs[MOVE_JOB] = partial(move_handoff, bot)
