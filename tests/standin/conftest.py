import pytest
from slack_sdk.web.async_client import AsyncWebClient

from bot.standin.slack import SlackStandIn


@pytest.fixture
async def slack():
    async with SlackStandIn(retry_delays=(0, 0.01)) as slack:
        yield slack


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
def jordan(slack):
    return slack.add_user("Jordan Lee", "jordan@example.com")


@pytest.fixture
def support(slack, jordan):
    return slack.add_channel("support", [jordan])
