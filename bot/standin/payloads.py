"""What Slack sends an app: events, clicks, form submissions and slash commands."""

import secrets
import time

from bot.standin.content import Json, ShownButton
from bot.standin.model import APP_ID, TEAM_ID, Channel, Message, User, View
from bot.standin.workspace import Grant, WorkspaceState

RESPONSE_URL_SECONDS = 1800
RESPONSE_URL_USES = 5

_CHANNEL_TYPES = {"public": "channel", "private": "group", "im": "im"}
_SUBSCRIPTIONS = {"channel": "message.channels", "group": "message.groups", "im": "message.im"}


def subscription_of(event: Json) -> str:
    """The event's name in an app manifest."""
    is_message = event["type"] == "message"
    return _SUBSCRIPTIONS[event["channel_type"]] if is_message else str(event["type"])


def callback(workspace: WorkspaceState, event: Json) -> Json:
    channel = workspace.channels.get(event.get("channel", ""))
    return {
        "type": "event_callback",
        "team_id": TEAM_ID,
        "api_app_id": APP_ID,
        "event": event,
        "event_id": workspace.new_id("Ev"),
        "event_time": int(time.time()),
        "authorizations": [{"team_id": TEAM_ID, "user_id": workspace.bot.id, "is_bot": True}],
        "is_ext_shared_channel": bool(channel and channel.shared),
    }


def message_events(workspace: WorkspaceState, message: Message) -> list[Json]:
    event = message.to_wire() | _place(message.channel, message.ts)
    if (message.channel.shared or message.user.outsider) and message.files:
        event["files"] = [{"id": f.id, "file_access": "check_file_info"} for f in message.files]
    mentions_bot = workspace.bot.mention in message.text and not message.from_bot
    if not mentions_bot or message.channel.kind == "im":
        return [event]
    mention = {key: event[key] for key in event if key not in ("channel_type", "subtype")}
    return [event, mention | {"type": "app_mention"}]


def shared(workspace: WorkspaceState, message: Message) -> Json:
    """A forwarded message, as an attachment of the one that shares it."""
    files = {"files": [file.to_wire() for file in message.files]} if message.files else {}
    return files | {
        "is_share": True,
        "is_msg_unfurl": True,
        "author_id": message.user.id,
        "channel_id": message.channel.id,
        "ts": message.ts,
        "text": message.text,
        "from_url": workspace.permalink(message),
    }


def change_event(workspace: WorkspaceState, message: Message, previous: Json) -> Json:
    ts = workspace.new_ts()
    event = {"type": "message", "hidden": True, "ts": ts, "previous_message": previous}
    event |= _place(message.channel, ts)
    if message.deleted:
        return event | {"subtype": "message_deleted", "deleted_ts": message.ts}
    return event | {"subtype": "message_changed", "message": message.to_wire()}


def click(
    workspace: WorkspaceState, user: User, where: Message | View, button: ShownButton
) -> Json:
    action = {
        "type": button.element["type"],
        "action_id": button.action_id,
        "block_id": button.block_id,
        "text": {"type": "plain_text", "text": button.label},
        "action_ts": workspace.new_ts(),
    }
    if button.value is not None:
        action["value"] = button.value
    payload = _interaction(workspace, "block_actions", user) | {"actions": [action]}
    if isinstance(where, View):
        container: Json = {"type": "view", "view_id": where.id}
        return payload | {"container": container, "view": where.to_wire()}
    container = {
        "type": "message",
        "message_ts": where.ts,
        "channel_id": where.channel.id,
        "is_ephemeral": where.ephemeral,
    }
    # A click in an ephemeral message brings neither that message nor its thread.
    if not where.ephemeral:
        payload["message"] = where.to_wire()
        container |= {"thread_ts": where.thread_ts} if where.thread_ts else {}
    return payload | {
        "container": container,
        "channel": {"id": where.channel.id, "name": where.channel.name},
        "response_url": _response_url(workspace, user, where.channel, where),
        "state": {"values": {}},
    }


def submission(workspace: WorkspaceState, view: View, values: Json) -> Json:
    payload = _interaction(workspace, "view_submission", view.user)
    return payload | {"view": view.to_wire(values), "response_urls": []}


def command(workspace: WorkspaceState, user: User, channel: Channel, name: str, text: str) -> Json:
    return {
        "team_id": TEAM_ID,
        "api_app_id": APP_ID,
        "channel_id": channel.id,
        "channel_name": "directmessage" if channel.kind == "im" else channel.name,
        "user_id": user.id,
        "user_name": user.handle,
        "command": name,
        "text": text,
        "is_enterprise_install": "false",
        "response_url": _response_url(workspace, user, channel, None),
        "trigger_id": _trigger(workspace, user),
    }


def _place(channel: Channel, ts: str) -> Json:
    return {"channel": channel.id, "channel_type": _CHANNEL_TYPES[channel.kind], "event_ts": ts}


def _interaction(workspace: WorkspaceState, kind: str, user: User) -> Json:
    return {
        "type": kind,
        "api_app_id": APP_ID,
        "team": {"id": TEAM_ID},
        "user": {"id": user.id, "username": user.handle, "team_id": user.team_id},
        "is_enterprise_install": False,
        "trigger_id": _trigger(workspace, user),
    }


def _trigger(workspace: WorkspaceState, user: User) -> str:
    id = secrets.token_hex(12)
    workspace.triggers[id] = Grant(user, time.monotonic() + workspace.trigger_lifetime, 1)
    return id


def _response_url(
    workspace: WorkspaceState, user: User, channel: Channel, on: Message | None
) -> str:
    id, expires = secrets.token_hex(12), time.monotonic() + RESPONSE_URL_SECONDS
    workspace.response_urls[id] = Grant(user, expires, RESPONSE_URL_USES, channel, on)
    return f"{workspace.url}/respond/{id}"
