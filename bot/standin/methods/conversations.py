"""Listing channels and reading them back."""

from bisect import bisect_left, bisect_right
from decimal import Decimal, InvalidOperation

from bot.standin.content import Json
from bot.standin.errors import ApiError
from bot.standin.methods.request import SCOPE_FAMILY, ApiRequest, Method
from bot.standin.model import Channel, Message

_KINDS = {"public_channel": "public", "private_channel": "private", "im": "im", "mpim": "mpim"}


def list_all(request: ApiRequest) -> Json:
    bot = request.workspace.bot.id
    channels = [c for c in _of_types(request) if c.kind == "public" or bot in c.members]
    return request.page("channels", channels, lambda channel: _wire(request, channel))


def list_joined(request: ApiRequest) -> Json:
    bot = request.workspace.bot.id
    members = {bot, request.text("user") or bot}
    channels = [channel for channel in _of_types(request) if members <= channel.members]
    return request.page("channels", channels, lambda channel: _wire(request, channel))


def info(request: ApiRequest) -> Json:
    channel = request.channel()
    request.needs(f"{SCOPE_FAMILY[channel.kind]}:read")
    return {"channel": _wire(request, channel)}


def members(request: ApiRequest) -> Json:
    channel = request.channel()
    request.needs(f"{SCOPE_FAMILY[channel.kind]}:read")
    return request.page("members", sorted(channel.members), str)


def history(request: ApiRequest) -> Json:
    return _page(request, _in_range(request, _readable(request).top_level)[::-1])


def replies(request: ApiRequest) -> Json:
    channel = _readable(request)
    parent = channel.by_ts.get(request.required("ts"))
    if parent is None:
        raise ApiError("thread_not_found")
    # The parent comes first whatever the range.
    return _page(request, [parent, *_in_range(request, channel.replies.get(parent.ts, []))])


def open_dm(request: ApiRequest) -> Json:
    request.needs("im:write")
    workspace, user = request.workspace, request.user("users")
    shared = (channel for channel in workspace.channels.values() if channel.shared)
    if user.outsider and not any({user.id, workspace.bot.id} <= c.members for c in shared):
        raise ApiError("user_not_visible")
    return {"channel": {"id": workspace.dm(user).id}}


def _of_types(request: ApiRequest) -> list[Channel]:
    names = (request.text("types") or "public_channel").split(",")
    if not _KINDS.keys() >= set(names):
        raise ApiError("invalid_types")
    kinds = {_KINDS[name] for name in names}
    for kind in sorted(kinds):
        request.needs(f"{SCOPE_FAMILY.get(kind, kind)}:read")
    channels = (c for c in request.workspace.channels.values() if c.kind in kinds)
    return [c for c in channels if not (c.archived and request.flag("exclude_archived"))]


def _readable(request: ApiRequest) -> Channel:
    channel = request.joined_channel()
    request.needs(f"{SCOPE_FAMILY[channel.kind]}:history")
    return channel


def _in_range(request: ApiRequest, messages: list[Message]) -> list[Message]:
    def position(name: str, after: bool, default: int) -> int:
        try:
            bound = Decimal(request.text(name) or 0)
        except InvalidOperation:
            raise ApiError(f"invalid_ts_{name}") from None
        find = bisect_right if after else bisect_left
        return find(messages, bound, key=lambda m: Decimal(m.ts)) if bound else default

    inclusive = request.flag("inclusive")
    start = position("oldest", not inclusive, 0)
    end = position("latest", inclusive, len(messages))
    return [message for message in messages[start:end] if message.only_for is None]


def _page(request: ApiRequest, messages: list[Message]) -> Json:
    with_metadata = request.flag("include_all_metadata")
    return request.page("messages", messages, lambda m: m.to_wire(with_metadata=with_metadata))


def _wire(request: ApiRequest, channel: Channel) -> Json:
    bot = request.workspace.bot.id
    if channel.kind == "im":
        [user] = channel.members - {bot}
        return {"id": channel.id, "is_im": True, "is_archived": False, "user": user}
    return {
        "id": channel.id,
        "name": channel.name,
        "is_channel": True,
        "is_im": False,
        "is_private": channel.kind == "private",
        "is_archived": channel.archived,
        "is_shared": channel.shared,
        "is_ext_shared": channel.shared,
        "is_pending_ext_shared": False,
        "is_member": bot in channel.members,
        "num_members": len(channel.members),
    }


METHODS: dict[str, Method] = {
    "conversations.list": list_all,
    "users.conversations": list_joined,
    "conversations.info": info,
    "conversations.members": members,
    "conversations.history": history,
    "conversations.replies": replies,
    "conversations.open": open_dm,
}
