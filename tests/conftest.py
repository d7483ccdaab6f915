"""Real Redis servers, the real embedding model, and no way to reach a real account."""

import os
import uuid

import pytest
from hypothesis import HealthCheck, settings

from bot.storage.connection import connect
from tests.redis_servers import redis_server
from tests.standins.bedrock import Bedrock

ACCOUNT_SETTINGS = ("SLACK_", "DESKHAND_", "AWS_", "STRIPE_", "SHOPIFY_", "LANGSMITH_", "REDIS_URL")

settings.register_profile(
    "deskhand",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("deskhand")


def pytest_configure():
    # In os.environ itself, so that the processes which tests start are covered too.
    for name in list(os.environ):
        if name.startswith(ACCOUNT_SETTINGS) and name != "DESKHAND_CACHE_DIR":
            del os.environ[name]
    os.environ.update(
        DESKHAND_RERANK="false",  # a test that wants it says so
        AWS_ACCESS_KEY_ID="testing",
        AWS_SECRET_ACCESS_KEY="testing",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )


@pytest.fixture(scope="session")
def redis_url():
    """A server without modules, like Debian's, Valkey or ElastiCache."""
    with redis_server() as server:
        yield server.url


@pytest.fixture(scope="session")
def modules_redis_url():
    """A server with JSON and Search, like the one in docker-compose.yml."""
    with redis_server(modules=True) as server:
        yield server.url


@pytest.fixture(params=["redis_url", "modules_redis_url"], ids=["plain", "modules"])
def any_redis_url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def namespace():
    return f"test{uuid.uuid4().hex[:12]}"


@pytest.fixture
async def redis(request):
    """A client of the server that the test asked for; of the plain one if it named none."""
    named = (
        name for name in ("any_redis_url", "modules_redis_url") if name in request.fixturenames
    )
    url = request.getfixturevalue(next(named, "redis_url"))
    async with connect(url) as client:
        yield client


@pytest.fixture(scope="session")
def embedder():
    from kb.embedding import Embedder

    return Embedder.load(progress=False)


@pytest.fixture(scope="session")
def reader():
    from kb.reranker.model import AnswerReader

    return AnswerReader()


@pytest.fixture(scope="session")
def reranker(reader):
    from kb.reranker.runner import Reranker

    return Reranker(patient=True, load=lambda: reader)


@pytest.fixture
async def bedrock(monkeypatch):
    async with Bedrock() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
    assert server.refused == []
