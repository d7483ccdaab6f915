"""Posting, editing and streaming messages, a thread's status, and replies to a response_url."""

import time

from bot.standin.content import Json, nodes
from bot.standin.errors import ApiError
from bot.standin.methods.request import ApiRequest, Method
from bot.standin.model import Channel, Message
from bot.standin.validation import MAX_MARKDOWN, checked_blocks
from bot.standin.workspace import Grant

MAX_TEXT = 40_000
MAX_UPDATED_TEXT = 4_000


def post_message(request: ApiRequest) -> Json:
    channel = _destination(request)
    message = request.workspace.post(
        channel,
        request.workspace.bot,
        request.text("thread_ts"),
        metadata=_metadata(request),
        **_content(request),
    )
    return _receipt(message)


def post_ephemeral(request: ApiRequest) -> Json:
    channel, user = _destination(request), request.user()
    if user.id not in channel.members:
        raise ApiError("user_not_in_channel")
    workspace = request.workspace
    thread_ts = request.text("thread_ts")
    message = workspace.post(channel, workspace.bot, thread_ts, only_for=user, **_content(request))
    return {"message_ts": message.ts}


def update(request: ApiRequest) -> Json:
    message = _own_message(request, "cant_update_message")
    if message.streaming:
        raise ApiError("streaming_state_conflict")
    if len(request.text("text")) > MAX_UPDATED_TEXT:
        raise ApiError("msg_too_long")
    # Streamed words become rich text, and only rich text can replace a message of nothing else.
    if message.streamed and _is_rich(message.blocks) and not _is_rich(_blocks(request)):
        raise ApiError("block_mismatch")
    metadata = _metadata(request) or message.metadata
    _replace(request, message)
    message.metadata = metadata
    request.workspace.changed("edited", message)
    return _receipt(message)


def delete(request: ApiRequest) -> Json:
    message = _own_message(request, "cant_delete_message")
    request.workspace.delete(message)
    return {"channel": message.channel.id, "ts": message.ts}


def get_permalink(request: ApiRequest) -> Json:
    message = request.channel().by_ts.get(request.required("message_ts"))
    if message is None:
        raise ApiError("message_not_found")
    return {"channel": message.channel.id, "permalink": request.workspace.permalink(message)}


def start_stream(request: ApiRequest) -> Json:
    channel = _destination(request)
    if request.required("thread_ts") not in channel.by_ts:
        raise ApiError("invalid_thread_ts")
    for name in ("recipient_user_id", "recipient_team_id") if channel.kind != "im" else ():
        if not request.text(name):
            raise ApiError(f"missing_{name}")
    text = _streamed_text(request, "")
    message = request.workspace.post(
        channel,
        request.workspace.bot,
        request.text("thread_ts"),
        text=text,
        blocks=_markdown(text),
        streaming=True,
        streamed=True,
    )
    return {"channel": channel.id, "ts": message.ts}


def append_stream(request: ApiRequest) -> Json:
    message = _open_stream(request)
    if not (request.text("markdown_text") or request.args.get("chunks")):
        raise ApiError("invalid_arguments", "missing required field: markdown_text")
    message.text = _streamed_text(request, message.text)
    message.blocks = _markdown(message.text)
    request.workspace.changed("streamed", message)
    return {"channel": message.channel.id, "ts": message.ts}


def stop_stream(request: ApiRequest) -> Json:
    message = _open_stream(request)
    text = _streamed_text(request, message.text)
    blocks, metadata = _blocks(request), _metadata(request)
    message.text, message.blocks, message.metadata = text, _markdown(text) + blocks, metadata
    message.streaming = False
    request.workspace.changed("edited", message)
    return _receipt(message)


def set_status(request: ApiRequest) -> Json:
    request.needs("chat:write")
    channel = request.joined_channel("channel_id")
    if request.required("thread_ts") not in channel.by_ts:
        raise ApiError("invalid_thread_ts")
    thread = channel.id, request.text("thread_ts")
    if status := request.text("status"):
        request.workspace.statuses[thread] = status
    else:
        request.workspace.statuses.pop(thread, None)
    request.workspace.changed("status")
    return {}


def respond(request: ApiRequest, grant: Grant | None) -> None:
    """A post to a response_url, or the body of a slash command's ack."""
    if grant is None or grant.channel is None or time.monotonic() > grant.expires:
        raise ApiError("expired_url")
    if grant.uses_left == 0:
        raise ApiError("used_url")
    grant.uses_left -= 1
    workspace, original = request.workspace, grant.message
    if original and request.flag("delete_original"):
        workspace.delete(original)
    # After a click, Slack replaces the clicked message unless it is told not to.
    elif original and request.args.get("replace_original", True):
        _replace(request, original)
        workspace.changed("edited", original)
    else:
        only_for = None if request.text("response_type") == "in_channel" else grant.user
        thread_ts = request.text("thread_ts")
        content = _content(request)
        workspace.post(grant.channel, workspace.bot, thread_ts, only_for=only_for, **content)


def _destination(request: ApiRequest) -> Channel:
    request.needs("chat:write")
    if user := request.workspace.users.get(request.text("channel")):
        return request.workspace.dm(user)
    channel = request.joined_channel()
    if channel.archived:
        raise ApiError("is_archived")
    return channel


def _own_message(request: ApiRequest, refusal: str) -> Message:
    message = _destination(request).by_ts.get(request.required("ts"))
    if message is None:
        raise ApiError("message_not_found")
    if not message.from_bot:
        raise ApiError(refusal)
    return message


def _open_stream(request: ApiRequest) -> Message:
    message = _own_message(request, "message_not_owned_by_app")
    if not message.streaming:
        raise ApiError("message_not_in_streaming_state")
    return message


def _streamed_text(request: ApiRequest, so_far: str) -> str:
    chunks = request.structure("chunks") or []
    text = so_far + request.text("markdown_text")
    text += "".join(chunk["text"] for chunk in chunks if chunk.get("type") == "markdown_text")
    if len(text) > MAX_MARKDOWN:
        raise ApiError("msg_too_long")
    return text


def _markdown(text: str) -> list[Json]:
    return [{"type": "markdown", "block_id": "markdown_text", "text": text}] if text else []


def _is_rich(blocks: list[Json]) -> bool:
    return all(block["type"] in ("markdown", "rich_text") for block in blocks)


def _content(request: ApiRequest) -> Json:
    text, blocks = request.text("text")[:MAX_TEXT], _blocks(request)
    if request.text("markdown_text"):
        if text or blocks:
            raise ApiError("markdown_text_conflict")
        text = _streamed_text(request, "")
        blocks = _markdown(text)
    if not text and not blocks:
        raise ApiError("no_text")
    return {"text": text, "blocks": blocks}


def _replace(request: ApiRequest, message: Message) -> None:
    content = _content(request)
    message.text, message.blocks, message.edited = content["text"], content["blocks"], True


def _blocks(request: ApiRequest) -> list[Json]:
    blocks = checked_blocks(request.structure("blocks") or [])
    files = request.workspace.files
    for image in (node["slack_file"] for node in nodes(blocks) if "slack_file" in node):
        file = files.get(image.get("id") or image.get("url", "/").split("/")[-2])
        if not file or file.state != "complete" or not file.mimetype.startswith("image/"):
            raise ApiError("invalid_blocks", "invalid slack file")
    return blocks


def _metadata(request: ApiRequest) -> Json | None:
    metadata = request.structure("metadata")
    if not metadata:
        return None
    if not (metadata.get("event_type") and isinstance(metadata.get("event_payload"), dict)):
        raise ApiError("invalid_metadata_format")
    return dict(metadata)


def _receipt(message: Message) -> Json:
    return {"channel": message.channel.id, "ts": message.ts, "message": message.to_wire()}


METHODS: dict[str, Method] = {
    "chat.postMessage": post_message,
    "chat.postEphemeral": post_ephemeral,
    "chat.update": update,
    "chat.delete": delete,
    "chat.getPermalink": get_permalink,
    "chat.startStream": start_stream,
    "chat.appendStream": append_stream,
    "chat.stopStream": stop_stream,
    "assistant.threads.setStatus": set_status,
}
