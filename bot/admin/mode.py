"""`mode draft` and `mode live`: whether staff see each answer before the customer does."""

from bot.admin.request import AdminRequest, CommandError
from bot.support.slack_bot import SlackBot

_DRAFT = (
    ":memo: *Draft mode.* Each answer to a question waits in <#{channel}> for Send, Edit or "
    "Discard. `/deskhand mode live` ends it."
)
_LIVE = "*Live mode.* Answers go straight to customers. `/deskhand mode draft` holds them back."


async def switch(request: AdminRequest) -> None:
    bot, wanted = request.bot, request.text.lower()
    if wanted == "draft":
        request.batch.run("SET", bot.key("draft_mode"), 1)
        request.say(_DRAFT.format(channel=bot.workspace.managers_channel))
    elif wanted == "live":
        request.batch.run("DEL", bot.key("draft_mode"))
        left = await bot.desk.redis.exists(bot.key("drafts"))
        request.say(_LIVE + (" Earlier drafts still wait in `/deskhand pending`." if left else ""))
    elif wanted:
        raise CommandError("The mode is `draft` or `live`, so nothing was changed.")
    else:
        request.say(await draft_notice(bot) or _LIVE)


async def draft_notice(bot: SlackBot) -> str:
    """Empty in live mode."""
    is_on = await bot.desk.redis.exists(bot.key("draft_mode"))
    return _DRAFT.format(channel=bot.workspace.managers_channel) if is_on else ""
