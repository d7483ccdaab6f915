"""The mail server that sends customers their codes."""

from collections.abc import AsyncIterator

from bot.health.result import Result
from bot.settings import Settings
from tools.mail import MailFailed


async def check_mail(settings: Settings) -> AsyncIterator[Result]:
    if (mailer := settings.mailer) is None:
        detail = "none, so typed details prove an order. Set DESKHAND_SMTP_URL to mail codes"
        yield Result("ok", "Mail", detail)
        return
    try:
        await mailer.check()
    except MailFailed as error:
        yield Result("FAIL", "Mail", f"{error} Correct DESKHAND_SMTP_URL or DESKHAND_MAIL_FROM.")
    else:
        yield Result("ok", "Mail", f"{mailer.server.host} takes mail from {settings.mail_from}")
