"""Connects the admin features to the Bolt app and the workers."""

from functools import partial

from slack_bolt.async_app import AsyncApp

from bot.admin.commands import AdminWork
from bot.admin.forget import FORGET_JOB, erase_conversation
from bot.admin.home import Home
from bot.admin.listeners import listen_to_commands, listen_to_everyone, listen_to_faq_buttons
from bot.insights.learning import Insights
from bot.insights.votes import VOTE_JOB
from bot.listeners.clicks import Clicks
from bot.support.request_work import REQUEST_JOB


def install(app: AsyncApp, clicks: Clicks) -> None:
    """Register the listeners, lane handlers, chores and the recorder."""
    bot = clicks.bot
    insights = Insights(bot)
    bot.recorders.append(insights)
    bot.inbox_jobs[FORGET_JOB] = partial(erase_conversation, bot, insights.traces)
    bot.inbox_jobs[VOTE_JOB] = insights.votes.count_in_conversation
    bot.inbox_jobs[REQUEST_JOB] = insights.figures.follow_request
    bot.workers.serve("admin", AdminWork(bot, insights))
    bot.workers.serve("learning", insights)
    bot.workers.serve("home", Home(bot, insights))
    bot.workers.repeat(insights.expire_gaps, seconds=3600)
    listen_to_commands(app, clicks)
    listen_to_faq_buttons(app, clicks, insights)
    listen_to_everyone(app, clicks)
