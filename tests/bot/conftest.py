import pytest
import structlog

from bot.sample.write import write_sample_shop
from bot.standin.slack import SlackStandIn
from tests.desk import Harness


@pytest.fixture(autouse=True)
def plain_tracebacks():
    """The default ones print every local variable, which stalls the loop for seconds."""
    renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    structlog.configure(processors=[renderer])


@pytest.fixture(scope="session")
def sample_shop(tmp_path_factory):
    """Shared, with its caches. A test that changes files calls `own_shop` first."""
    shop = tmp_path_factory.mktemp("sample")
    write_sample_shop(shop)
    return shop


@pytest.fixture
async def harness(request, sample_shop, namespace):
    """Not started yet. It runs on both savers in a test that also asks for `any_redis_url`."""
    both = "any_redis_url" in request.fixturenames
    url = request.getfixturevalue("any_redis_url" if both else "redis_url")
    async with SlackStandIn() as slack:
        harness = Harness(slack, sample_shop, url, namespace)
        yield harness
        await harness.stop()


@pytest.fixture
async def shop(harness):
    """The desk, running with default settings."""
    return await harness.start()
