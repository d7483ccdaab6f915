"""Sends the shop's mail over SMTP."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from ssl import SSLError
from typing import Self
from urllib.parse import unquote, urlsplit

import aiosmtplib

from tools.text import EMAIL

DEADLINE_SECONDS = 10.0
_PORTS = {"smtp": 587, "smtps": 465}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
# The first that fits names the cause.
_CAUSES: dict[type[BaseException], str] = {
    aiosmtplib.SMTPAuthenticationError: "refused the user name or password",
    aiosmtplib.SMTPSenderRefused: "refused the sender",
    aiosmtplib.SMTPRecipientsRefused: "refused the recipient",
    aiosmtplib.SMTPResponseException: "refused the mail",
    TimeoutError: "did not answer in time",
    SSLError: "has no trusted certificate, or does not speak TLS on that port",
    OSError: "cannot be reached",
    aiosmtplib.SMTPNotSupported: "cannot take that address",
    aiosmtplib.SMTPException: "offers no STARTTLS, or no way to log in",
    ValueError: "cannot take that address",
}


class MailFailed(Exception):
    """Its message is safe to show: a server's own words may quote an address, and are left out."""

    def __init__(self, message: str, *, logged_in: bool) -> None:
        super().__init__(message)
        self.logged_in = logged_in  # so the server has heard of the mail, and may yet deliver it


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    implicit_tls: bool
    username: str | None = field(repr=False)
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises a ValueError that does not quote the URL."""
        scheme, _, rest = url.strip().partition("://")
        # By hand, since the passwords that SES issues hold slashes and people paste them as is.
        login, _, place = rest.rpartition("@")
        username, _, password = map(unquote, login.partition(":"))
        try:
            parts, usual_port = urlsplit(f"//{place}"), _PORTS[scheme.lower()]
            host, port = parts.hostname, parts.port or usual_port
        except (ValueError, KeyError):
            host = None
        if not host or bool(username) != bool(password):
            raise ValueError("write it as smtp://user:password@host:587, or smtps:// for port 465")
        return cls(host, port, scheme.lower() == "smtps", username or None, password or None)

    @property
    def start_tls(self) -> bool | None:
        """Required, except on this machine, where it is used if the server offers it."""
        if self.implicit_tls:
            return False
        return None if self.host in _THIS_MACHINE else True


def sender_address(sender: str) -> str:
    """The address in `Shop <help@shop.example>`. Raises ValueError."""
    address = parseaddr(sender)[1]
    if not (EMAIL.fullmatch(address) and sender.isprintable()):
        raise ValueError("give an address, such as help@shop.example or Shop <help@shop.example>")
    return address


class Mailer:
    """Its methods raise MailFailed."""

    def __init__(self, server: MailServer, sender: str) -> None:
        self.server = server
        self._sender, self._address = sender, sender_address(sender)

    async def send(self, to: str, subject: str, text: str) -> None:
        async with self._session() as smtp:
            mail = EmailMessage()
            mail["From"], mail["To"], mail["Subject"] = self._sender, to, " ".join(subject.split())
            mail["Date"], mail["Auto-Submitted"] = formatdate(usegmt=True), "auto-generated"
            mail["Message-ID"] = make_msgid(domain=self._address.rpartition("@")[2])
            mail.set_content(text, cte="quoted-printable")
            await smtp.send_message(mail, sender=self._address, recipients=[to])

    async def check(self) -> None:
        """Connect, log in and name the sender. No mail is sent."""
        async with self._session() as smtp:
            await smtp.mail(self._address)

    @asynccontextmanager
    async def _session(self) -> AsyncIterator[aiosmtplib.SMTP]:
        server = self.server
        smtp = aiosmtplib.SMTP(
            hostname=server.host,
            port=server.port,
            username=server.username,
            password=server.password,
            use_tls=server.implicit_tls,
            start_tls=server.start_tls,
        )
        logged_in = False
        try:
            async with asyncio.timeout(DEADLINE_SECONDS), smtp:
                logged_in = True
                yield smtp
        except tuple(_CAUSES) as error:
            fault = error.__cause__ if isinstance(error.__cause__, SSLError) else error
            cause = next(words for kind, words in _CAUSES.items() if isinstance(fault, kind))
            message = f"The mail server at {server.host}:{server.port} {cause}."
            raise MailFailed(message, logged_in=logged_in) from None
        finally:
            smtp.close()
