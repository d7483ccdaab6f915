"""Buttons and forms. Each is stored in its lane before Slack gets the ack."""

import asyncio
import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
from pydantic import BaseModel
from redis.exceptions import RedisError
from slack_bolt.async_app import AsyncAck, AsyncApp

from agent.wording import Voice
from bot.queue.lanes import Batch
from bot.slack import blocks
from bot.slack.api import SLACK_ERRORS, Json
from bot.slack.blocks import escape
from bot.slack.forms import form_fields, read_form
from bot.slack.intake import Job
from bot.slack.posts import whisper
from bot.slack.replies import CUSTOMER_ACTION
from bot.slack.tool_form import tool_arguments, tool_inputs
from bot.support.handoff_card import HANDOFF_ACTION
from bot.support.slack_bot import SlackBot
from kb.sentences import clip
from tools.actions.registry import ACTIONS
from tools.text import mask_cards

STORE_SECONDS = 2.0
STORE_ERRORS = (RedisError, TimeoutError, OSError)


@dataclass(frozen=True)
class Click:
    id: str
    user: str
    team: str
    channel: str  # "" on the App Home
    surface: str  # "card", "list" (an ephemeral message) or "home"
    ts: str
    action: str
    value: str
    body: Json

    @classmethod
    def of(cls, body: Json) -> "Click":
        action, user, container = body["actions"][0], body["user"], body.get("container", {})
        channel = (body.get("channel") or {}).get("id", "")
        surface = "list" if container.get("is_ephemeral") else "card" if channel else "home"
        name, value = (
            action["action_id"].partition(":")[2].partition(":")[0],
            action.get("value", ""),
        )
        return cls(
            id=f"click:{user['id']}:{action['action_ts']}:{name}",
            user=user["id"],
            team=user.get("team_id") or body["team"]["id"],
            channel=channel,
            surface=surface,
            ts=action["action_ts"],
            action=name,
            value=value,
            body=body,
        )


class Clicks:
    """What listeners share: storing a click, and telling its author when that fails."""

    def __init__(self, bot: SlackBot) -> None:
        self.bot = bot

    async def store(self, batch: Batch) -> bool:
        try:
            async with asyncio.timeout(STORE_SECONDS):
                await self.bot.workers.push(batch)
        except STORE_ERRORS:
            return False
        return True

    async def queue(
        self, ack: AsyncAck, click: Click, lane: str, job: Mapping[str, Any], language: str = "en"
    ) -> None:
        (batch := Batch()).append(lane, click.id, job)
        # Without an ack, Slack itself shows that the click did not go through.
        if await self.store(batch) or await self.ask_to_try_again(click, language):
            await ack()

    async def queue_form(
        self, ack: AsyncAck, view: Json, lane: str, job: Mapping[str, Any], language: str = "en"
    ) -> None:
        (batch := Batch()).append(lane, f"form:{view['id']}", job)
        if await self.store(batch):
            await ack()
        else:
            field = next(block["block_id"] for block in view["blocks"] if block["type"] == "input")
            words = self.bot.desk.wording.voice(language)("try_again")
            await ack(response_action="errors", errors={field: words})

    async def tell(self, click: Click, words: str, thread_ts: str = "") -> None:
        """Answer a click in mrkdwn, to its author alone."""
        whisper(batch := Batch(), click.id, click.user, words, click.channel, thread_ts)
        if not await self.store(batch):
            await self._tell_without_redis(click, words)

    async def open_form(self, click: Click, view: Json, language: str = "en") -> None:
        try:
            await self.bot.workspace.api.call_briefly(
                "views.open", trigger_id=click.body["trigger_id"], view=view
            )
        except SLACK_ERRORS:
            await self.ask_to_try_again(click, language)

    async def ask_to_try_again(self, click: Click, language: str = "en") -> bool:
        words = self.bot.desk.wording.voice(language)("try_again")
        return await self._tell_without_redis(click, escape(words))

    async def _tell_without_redis(self, click: Click, words: str) -> bool:
        """Whether Slack took it."""
        api = self.bot.workspace.api
        with contextlib.suppress(aiohttp.ClientError, TimeoutError, *SLACK_ERRORS):
            if url := click.body.get("response_url"):
                answer = {"text": words, "response_type": "ephemeral", "replace_original": False}
                (await api.session.post(url, json=answer, raise_for_status=True)).release()
            else:
                await api.call("chat.postMessage", channel=click.user, text=words)
            return True
        return False


def _form_of(job: Job) -> type[BaseModel]:
    """A form's button holds its flow and the flow's kind."""
    return ACTIONS[job["value"].partition("|")[2]].form or BaseModel


def _form_behind(clicks: Clicks, job: Job, lane: str, voice: Voice) -> Json | None:
    """The form that a button opens, if any. Its value may end with the answers given before."""
    desk, (value, _, rest) = clicks.bot.desk, job["value"].partition("|{")
    job = job | {"value": value}

    def modal(name: str, title: str, submit: str, inputs: list[Json]) -> Json:
        kept = orjson.dumps([lane, job, voice.language]).decode()
        return blocks.modal(name, title, voice(submit), kept, inputs)

    if job["action"] == "proof":
        label = voice("form_label_code" if desk.access.codes else "form_label")
        field = blocks.text_input("details", label, hint=voice("form_hint"), max_length=300)
        return modal("proof", voice("form_title"), "form_submit", [field])
    if job["action"] not in ("form", "tool_form"):
        return None
    answers = json.loads("{" + rest) if rest else {}
    if job["action"] == "form":
        title = voice(f"form_title_{value.partition('|')[2]}")
        return modal("slots", title, "form_next", form_fields(_form_of(job), voice, answers))
    if (tool := desk.toolbox.tools.get(value)) is None:
        return None
    return modal("tool", tool.title, "form_next", tool_inputs(tool, voice, answers))


def listen_to_conversations(app: AsyncApp, clicks: Clicks) -> None:
    wording, access = clicks.bot.desk.wording, clicks.bot.desk.access
    _listen_to_tool_forms(app, clicks)

    @app.action(re.compile(f"^{CUSTOMER_ACTION}:"))
    async def customer_button(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        button = orjson.loads(click.value)
        voice, lane = wording.voice(button["language"]), f"in:{button['conversation']}"
        job = Job(
            kind="click",
            user=click.user,
            team=click.team,
            channel=button["channel"],
            thread_ts=button["thread_ts"],
            ts=click.ts,
            text="",
            action=click.action,
            value=button["value"],
        )
        if button["owner"] not in ("", click.user):
            await clicks.tell(click, escape(voice("not_your_button")), button["thread_ts"])
            await ack()
        elif form := _form_behind(clicks, job, lane, voice):
            await ack()
            await clicks.open_form(click, form, voice.language)
        else:
            message = body.get("container", {}).get("message_ts")
            job["button"] = f"{message} {body['actions'][0]['action_id']}"
            await clicks.queue(ack, click, lane, job, voice.language)

    @app.view("proof")
    async def proof_form(ack: AsyncAck, body: Json, view: Json) -> None:
        lane, job, language = orjson.loads(view["private_metadata"])
        user, typed = body["user"]["id"], mask_cards(blocks.typed(view, "details"))
        try:
            async with asyncio.timeout(STORE_SECONDS):
                text, code = await access.take_code(user, typed)
        except STORE_ERRORS:
            words = wording.voice(language)("try_again")
            await ack(response_action="errors", errors={"details": words})
        else:
            job |= {"user": user, "text": text, "code": code}
            await clicks.queue_form(ack, view, lane, job, language)

    @app.view("slots")
    async def slots_form(ack: AsyncAck, body: Json, view: Json) -> None:
        lane, job, language = orjson.loads(view["private_metadata"])
        answers, errors = read_form(_form_of(job), view, wording.voice(language))
        if errors:
            await ack(response_action="errors", errors=errors)
            return
        value = f"{job['value'].partition('|')[0]}|{orjson.dumps(answers).decode()}"
        job |= {"user": body["user"]["id"], "value": value}
        await clicks.queue_form(ack, view, lane, job, language)

    @app.action(re.compile(f"^{HANDOFF_ACTION}:"))
    async def handoff_button(ack: AsyncAck, body: Json) -> None:
        click = Click.of(body)
        conversation, _, handoff = click.value.partition(" ")
        job = Job(
            kind=click.action,
            user=click.user,
            channel=click.channel,
            thread_ts="",
            ts=click.ts,
            value=handoff,
            surface=click.surface,
        )
        await clicks.queue(ack, click, f"in:{conversation}", job)


def _listen_to_tool_forms(app: AsyncApp, clicks: Clicks) -> None:
    @app.view("tool")
    async def tool_form(ack: AsyncAck, body: Json, view: Json) -> None:
        lane, job, language = orjson.loads(view["private_metadata"])
        if tool := clicks.bot.desk.toolbox.tools.get(job["value"]):
            arguments = tool_arguments(tool, view)
            if faults := tool.faults(arguments):
                first = next(iter(tool.fields))
                errors = {name or first: clip(fault, 150) for name, fault in faults.items()}
                await ack(response_action="errors", errors=errors)
                return
            job["value"] += f"|{json.dumps(arguments)}"
        await clicks.queue_form(ack, view, lane, job | {"user": body["user"]["id"]}, language)
