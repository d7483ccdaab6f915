"""The slash command, the admins' buttons and forms, votes, and the opening of the App Home."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from slack_bolt.async_app import AsyncAck, AsyncApp

from bot.admin import documents, faqs, gaps
from bot.admin.commands import COMMANDS, lane_for, parse
from bot.admin.forms import FORM, read_form
from bot.admin.request import ADMINS_ONLY, CommandError
from bot.insights.learning import LEARNING_LANE, Insights
from bot.insights.votes import Vote
from bot.listeners.clicks import STORE_ERRORS, Click, Clicks
from bot.queue.lanes import Batch
from bot.slack.api import SLACK_ERRORS, Json
from bot.slack.replies import VOTE_ACTION
from bot.support.handoff_card import SAVE_FAQ_ACTION
from bot.support.home_refresh import refresh_home

SLASH_COMMAND = "/deskhand"
_TRY_AGAIN = "That didn't go through, and nothing has changed. Please try again in a moment."
# Slack allows three seconds for the ack, and as long for opening a form.
_FORM_SECONDS = 2.5
_FORM_CHECKS = {"kb add": documents.form_errors, "save faq": faqs.form_errors}


def listen_to_commands(app: AsyncApp, clicks: Clicks) -> None:
    @app.command(SLASH_COMMAND)
    async def slash_command(ack: AsyncAck, body: Json) -> None:
        user, channel, trigger = body["user_id"], body["channel_id"], body["trigger_id"]
        name, text = parse(body.get("text", ""))
        if name and (form := COMMANDS[name].form):

            async def build() -> Json:
                return form(channel)

            await ack(await _open_form(clicks, user, trigger, build))
            return
        job = {"name": name, "user": user, "channel": channel, "text": text}
        (batch := Batch()).append(lane_for(user, name), f"command:{trigger}", job)
        await ack("" if await clicks.store(batch) else _TRY_AGAIN)

    @app.view(re.compile(f"^{FORM}:"))
    async def submitted_form(ack: AsyncAck, body: Json, view: Json) -> None:
        name, user = view["callback_id"].removeprefix(f"{FORM}:"), body["user"]["id"]
        channel, values = read_form(view)
        if name in _FORM_CHECKS and (errors := _FORM_CHECKS[name](values)):
            await ack(response_action="errors", errors=errors)
            return
        job = {"name": name, "user": user, "channel": channel, "form": values}
        await clicks.queue_form(ack, view, lane_for(user, name), job)


def listen_to_faq_buttons(app: AsyncApp, clicks: Clicks, insights: Insights) -> None:
    bot = clicks.bot

    async def offer(ack: AsyncAck, click: Click, build: Callable[[], Awaitable[Json]]) -> None:
        await ack()
        if refusal := await _open_form(clicks, click.user, click.body["trigger_id"], build):
            await clicks.tell(click, refusal)

    @app.action(gaps.ANSWER_ACTION)
    async def answer_gap(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        await offer(ack, click, lambda: faqs.gap_form(bot, insights.gaps, click))

    @app.action(SAVE_FAQ_ACTION)
    async def save_reply(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        await offer(ack, click, lambda: faqs.handoff_form(bot, click))

    @app.action(gaps.DISMISS_ACTION)
    async def dismiss_gap(ack: AsyncAck, body: Json) -> None:
        click, name = Click.of(body), "dismiss gap"
        job = {"name": name, "user": click.user, "channel": click.channel}
        job_and_gap = {**job, "form": {"about": click.value}}
        await clicks.queue(ack, click, lane_for(click.user, name), job_and_gap)


def listen_to_everyone(app: AsyncApp, clicks: Clicks) -> None:
    @app.action(re.compile(f"^{VOTE_ACTION}:"))
    async def vote_button(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        # A button from before 0.4 names no conversation.
        language, reply, conversation, *_ = (*click.value.split(" "), "")
        vote = Vote(
            user=click.user,
            thumb=click.action,
            reply=reply,
            channel=click.channel,
            thread_ts=body.get("message", {}).get("thread_ts") or conversation.partition(":")[2],
            conversation=conversation,
            language=language,
        )
        await clicks.queue(ack, click, LEARNING_LANE, {"kind": "vote", **vote}, language)

    @app.event("app_home_opened")
    async def home_opened(event: Json) -> None:
        if event.get("tab") == "home":
            user = event["user"]
            refresh_home(batch := Batch(), f"{user}:{event['event_ts']}", user, "home")
            await clicks.store(batch)


async def _open_form(
    clicks: Clicks, user: str, trigger: str, build: Callable[[], Awaitable[Json]]
) -> str:
    """Gives why it did not open, or "". Its submission is checked again."""
    workspace = clicks.bot.workspace
    try:
        async with asyncio.timeout(_FORM_SECONDS):
            if not await workspace.is_admin(user):
                return ADMINS_ONLY
            await workspace.api.call_once("views.open", trigger_id=trigger, view=await build())
    except CommandError as refusal:
        return str(refusal)
    except (*STORE_ERRORS, *SLACK_ERRORS):
        return _TRY_AGAIN
    return ""
