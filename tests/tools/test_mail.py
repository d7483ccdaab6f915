"""The mailer, against a real SMTP server on loopback."""

import asyncio
import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from bot.errors import SetupError
from bot.health.mail import check_mail
from bot.settings import load_settings
from bot.standin.mail import Mail, MailCatcher
from tools import mail
from tools.mail import Mailer, MailFailed, MailServer

SENDER = "Tea Room <help@shop.example>"
PASSWORD = "Bq/7+z#@x"


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return context


def log_in(server, session, envelope, mechanism, given):
    return AuthResult(success=tuple(given) == (b"shop", PASSWORD.encode()), handled=False)


def running(catcher, scheme, certificate):
    if scheme == "smtps":
        return catcher.running(certificate, authenticator=log_in, auth_require_tls=False)
    return catcher.running(
        tls_context=certificate, require_starttls=True, authenticator=log_in, auth_required=True
    )


def mailer(catcher, scheme="smtp", password=PASSWORD):
    return Mailer(MailServer.parse(f"{scheme}://shop:{password}@127.0.0.1:{catcher.port}"), SENDER)


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
@pytest.mark.parametrize("password", [PASSWORD, "Bq%2F7+z%23%40x"])
async def test_mail_goes_encrypted_and_logged_in(certificate, scheme, password):
    async with running(catcher := MailCatcher(), scheme, certificate):
        await mailer(catcher, scheme, password).send("josé@example.com", "Tu\ncódigo", "Aquí está")
    assert catcher.mails == [Mail("josé@example.com", SENDER, "Tu código", "Aquí está")]


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
async def test_failures_name_their_cause_and_no_secret(certificate, scheme, monkeypatch):
    async with running(catcher := MailCatcher(), scheme, certificate):
        with pytest.raises(MailFailed, match="user name or password") as refused:
            await mailer(catcher, scheme, "hunter2").check()
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(MailFailed, match="no trusted certificate"):
            await mailer(catcher, scheme).check()
    with pytest.raises(MailFailed, match="cannot be reached"):
        await mailer(catcher, scheme).check()
    assert "hunter2" not in f"{refused.value} {mailer(catcher, scheme, 'hunter2').server}"


async def test_nothing_goes_to_another_machine_unencrypted(monkeypatch):
    monkeypatch.setattr(mail, "_THIS_MACHINE", ())
    async with (catcher := MailCatcher()).running(authenticator=log_in, auth_require_tls=False):
        with pytest.raises(MailFailed, match="no STARTTLS"):
            await mailer(catcher).send("jo@example.com", "Code", "123456")
    assert catcher.mails == []


async def test_a_refusal_does_not_repeat_the_address():
    class Refusing(MailCatcher):
        async def handle_RCPT(self, server, session, envelope, address, options):
            return f"550 no such user {address}"

    async with (catcher := Refusing()).running():
        with pytest.raises(MailFailed, match="refused the recipient") as refused:
            await Mailer(MailServer.parse(catcher.url), SENDER).send("jo@example.com", "Code", "1")
    assert "jo@" not in str(refused.value)


async def test_a_server_that_hangs_is_given_up(monkeypatch):
    class Hanging(MailCatcher):
        async def handle_DATA(self, *_):
            await asyncio.Event().wait()

    monkeypatch.setattr(mail, "DEADLINE_SECONDS", 0.3)
    async with (catcher := Hanging()).running():
        with pytest.raises(MailFailed, match="in time"):
            await Mailer(MailServer.parse(catcher.url), SENDER).send("jo@example.com", "Code", "1")


@pytest.mark.parametrize(
    ("url", "sender", "named"),
    [
        ("https://shop:hunter2@mail.example", SENDER, "DESKHAND_SMTP_URL"),
        ("smtp://shop:hunter2", SENDER, "DESKHAND_SMTP_URL"),
        ("smtp://hunter2@mail.example", SENDER, "DESKHAND_SMTP_URL"),
        ("mail.example:587", SENDER, "DESKHAND_SMTP_URL"),
        ("smtp://shop:hunter2@mail.example", "", "DESKHAND_MAIL_FROM"),
        ("smtp://shop:hunter2@mail.example", "Tea Room", "DESKHAND_MAIL_FROM"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(tmp_path, url, sender, named):
    with pytest.raises(SetupError, match=named) as error:
        load_settings(tmp_path, smtp_url=url, mail_from=sender)
    assert "hunter2" not in str(error.value)


async def test_doctor_tries_the_server_and_sends_nothing(tmp_path):
    async with (catcher := MailCatcher()).running():
        settings = load_settings(tmp_path, smtp_url=catcher.url, mail_from=SENDER)
        assert [result.verdict async for result in check_mail(settings)] == ["ok"]
    [result] = [result async for result in check_mail(settings)]
    assert result.verdict == "FAIL" and "DESKHAND_SMTP_URL" in result.detail
    assert catcher.mails == []
