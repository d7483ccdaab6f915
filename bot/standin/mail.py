"""An SMTP server on loopback that keeps what it gets, for the playground and the tests."""

import asyncio
import email
import email.policy
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from ssl import SSLContext
from typing import Any

from aiosmtpd.smtp import SMTP, Envelope, Session


@dataclass(frozen=True)
class Mail:
    to: str
    sender: str
    subject: str
    text: str


@dataclass
class MailCatcher:
    port: int = 0
    mails: list[Mail] = field(default_factory=list)
    on_mail: Callable[[], None] = lambda: None

    @property
    def url(self) -> str:
        return f"smtp://127.0.0.1:{self.port}"

    @asynccontextmanager
    async def running(self, ssl: SSLContext | None = None, **options: Any) -> AsyncIterator[None]:
        """`ssl` is for smtps, and `options` go to aiosmtpd."""
        server = await asyncio.get_running_loop().create_server(
            lambda: SMTP(self, hostname="localhost", enable_SMTPUTF8=True, **options),
            "127.0.0.1",
            self.port,
            ssl=ssl,
        )
        self.port = server.sockets[0].getsockname()[1]
        try:
            yield
        finally:
            server.close()

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        mail = email.message_from_bytes(envelope.original_content or b"", policy=email.policy.SMTP)
        text = "\n".join(mail.get_content().splitlines())
        for to in envelope.rcpt_tos:
            self.mails.append(Mail(to, str(mail["From"]), str(mail["Subject"]), text))
        self.on_mail()
        return "250 OK"
