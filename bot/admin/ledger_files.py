"""The CSV files of the ledger that admins are sent. They hold reasons, so `forget` deletes them."""

from collections.abc import Sequence
from datetime import datetime

import aiohttp
from slack_sdk.errors import SlackApiError

from bot.admin.request import AdminRequest
from bot.slack.api import SlackRefused, SlackUnreachable
from bot.support.slack_bot import SlackBot
from tools.ledger.request import Request


async def send_ledger_file(
    request: AdminRequest, name: str, content: bytes, comment: str, span: Sequence[datetime]
) -> None:
    """By direct message, since an ephemeral message cannot hold a file.

    `span` is from when and until when its requests were made; empty for all of them.
    """
    api = request.bot.workspace.api
    try:
        direct = (await api.read("conversations.open", users=request.user))["channel"]["id"]
        sent = await api.client.files_upload_v2(
            channel=direct, filename=name, title=name, file=content, initial_comment=comment
        )
    except (SlackApiError, aiohttp.ClientError) as error:
        # The SDK's message repeats the whole response, which must not reach a log.
        data = getattr(getattr(error, "response", None), "data", None)
        if isinstance(data, dict) and data.get("error"):
            raise SlackRefused("upload", data["error"]) from None
        raise SlackUnreachable("upload") from None
    now = (await request.bot.desk.ledger.now()).timestamp()
    since, until = [moment.timestamp() for moment in span] or (0, now)
    request.batch.run(
        "HSET", _key(request.bot), sent["files"][0]["id"], f"{since} {min(until, now)}"
    )


async def delete_ledger_files(bot: SlackBot, requests: Sequence[Request]) -> None:
    """Those that list any of these."""
    redis = bot.desk.redis
    for file, span in (await redis.hgetall(_key(bot))).items():
        since, until = map(float, span.split())
        if any(since <= request.created_at.timestamp() <= until for request in requests):
            try:
                await bot.workspace.api.read("files.delete", file=file)
            except SlackRefused as refusal:
                if refusal.error not in ("file_not_found", "file_deleted"):
                    raise
            await redis.hdel(_key(bot), file)


def _key(bot: SlackBot) -> str:
    """Among the cards, which a backup carries. It never expires, since Slack keeps the files."""
    return bot.key("cards", "ledger_files")
