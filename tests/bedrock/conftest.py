import pytest

from bot import knowledge_base
from kb.bedrock import ingestion, stack
from tests.standins.knowledge_base import KnowledgeBase


@pytest.fixture
def aws(monkeypatch):
    for module in (stack, ingestion):
        monkeypatch.setattr(module, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(knowledge_base, "WATCH_SECONDS", 0.005)
    monkeypatch.setattr(knowledge_base, "RETRY_SECONDS", 0.005)
    with KnowledgeBase() as standin:
        for name, value in standin.env.items():
            monkeypatch.setenv(name, value)
        yield standin


@pytest.fixture
def provisioned(aws):
    return stack.Stack("Test Shop").create()
