from datetime import UTC, datetime

import pytest

from bot.errors import SetupError
from bot.hours import Hours
from bot.settings import load_settings


def test_the_environment_beats_the_env_file_which_beats_the_toml(tmp_path, monkeypatch):
    toml = 'name = "a"\nlanguage = "es"\nmodel = "a"\nredis_url = "redis://a"\nadmins = ["U1"]\n'
    (tmp_path / "deskhand.toml").write_text(toml)
    (tmp_path / ".env").write_text("DESKHAND_NAME=b\nDESKHAND_MODEL=b\nREDIS_URL=redis://b\nX=1\n")
    monkeypatch.setenv("DESKHAND_MODEL", "c")
    monkeypatch.setenv("DESKHAND_SUPPORT_CHANNELS", "#help, C123 ")
    settings = load_settings(tmp_path)
    assert (settings.language, settings.name, settings.model) == ("es", "b", "c")
    assert settings.redis_url.get_secret_value() == "redis://b"
    assert (settings.support_channels, settings.admins) == (("#help", "C123"), ("U1",))


@pytest.mark.parametrize(
    ("toml", "named"),
    [
        ('timezone = "Mars/Base"', "DESKHAND_TIMEZONE"),
        ('currency = "dollars"', "DESKHAND_CURRENCY"),
        ('hours = "weekdays"', "DESKHAND_HOURS"),
        ('timzone = "UTC"', "did you mean timezone"),
        ('payout = "stripe"', "STRIPE_API_KEY"),
        ("[orders]\ndate_order = 3", "orders.date_order"),
        ('support_channels = "help,"', "ends with a comma"),
        ("name = ", "deskhand.toml"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(tmp_path, toml, named):
    (tmp_path / "deskhand.toml").write_text(toml)
    with pytest.raises(SetupError, match=named) as raised:
        load_settings(tmp_path)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"slack_bot_token": "xoxb-wrong"}, "SLACK_BOT_TOKEN"),
        ({"slack_app_token": "xapp-wrong"}, "SLACK_APP_TOKEN"),
        ({"support_channels": "nowhere"}, "DESKHAND_SUPPORT_CHANNELS"),
        ({"managers_channel": "support"}, "must be private"),
        ({"customer_channels": "support"}, "#support must be private"),
        ({"admins": "nobody"}, "DESKHAND_ADMINS"),
        ({"model": "nonsense:model"}, "DESKHAND_MODEL"),
    ],
)
async def test_a_setting_that_slack_or_a_provider_refuses_is_named(harness, settings, named):
    with pytest.raises(SetupError, match=named):
        await harness.start(**settings)


async def test_channels_and_people_go_by_name_or_id(harness):
    await harness.start(
        support_channels=harness.support.id, managers_channel="#Managers", admins="@sam.rivera"
    )
    assert harness.desk.workspace.managers_channel == harness.managers.id
    assert await harness.desk.workspace.admins() == [harness.sam.id]


@pytest.mark.parametrize(
    ("hours", "moment", "is_open"),
    [
        ("Mon-Fri 9:00-17:00", "2027-01-04 09:00", True),
        ("Mon-Fri 9:00-17:00", "2027-01-04 17:00", False),
        ("monday to friday 9am–5pm; Sat 10-14", "2027-01-02 13:59", True),
        ("Mon-Fri 9:00-17:00", "2027-01-02 12:00", False),
        ("Fri-Sun 22:00-2:00", "2027-01-04 01:00", True),
    ],
)
def test_opening_hours(hours, moment, is_open):
    assert Hours.parse(hours).open_at(datetime.fromisoformat(moment).replace(tzinfo=UTC)) is is_open


def test_nine_to_five_is_not_read_as_overnight():
    with pytest.raises(ValueError, match="17:00"):
        Hours.parse("Mon-Fri 9-5")
