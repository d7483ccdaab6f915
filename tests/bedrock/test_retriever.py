import asyncio

import pytest
from structlog.testing import capture_logs

from kb.bedrock.retriever import BedrockRetriever
from kb.breaker import Breaker
from kb.errors import KnowledgeError
from kb.findings import Passage
from tests.standins.aws_wire import Refusal, service_model, violations
from tests.standins.knowledge_base import ACCOUNT, ID

PATIENT = 30


def result(text, score=0.5, **location):
    found = {"content": {"type": "TEXT", "text": text}, "score": score}
    return found | ({"location": location} if location else {})


@pytest.mark.parametrize("name", [ID, f"arn:aws:bedrock:us-east-1:{ACCOUNT}:knowledge-base/{ID}"])
async def test_an_existing_knowledge_base_is_searched_without_naming_its_bucket(aws, name):
    aws.index("s3://internal-bucket/care/wool.pdf", "Wash wool cold.")
    aws.index("s3://internal-bucket/shipping.md", "We ship daily.")

    passages = await BedrockRetriever(name, PATIENT).retrieve("wash wool", 1)

    assert passages == [Passage("care/wool.pdf", "wool", "Wash wool cold.", 1.0, version="")]


async def test_bedrocks_order_is_kept_and_low_scores_are_not_dropped(aws):
    aws.results = [result("The exact policy.", 0.05), result("Something else.", 0.8)]
    passages = await BedrockRetriever(ID, PATIENT).retrieve("policy", 5)
    assert [(each.text, each.score) for each in passages] == [
        ("The exact policy.", 0.05),
        ("Something else.", 0.8),
    ]


async def test_only_text_is_passed_on_and_only_public_addresses(aws):
    aws.results = [
        {"content": {"type": "IMAGE", "byteContent": "data:image/png;base64,AAAA"}},
        result(" \n"),
        result("A page.", type="WEB", webLocation={"url": "https://example.com/faq"}),
        result("A wiki.", type="CONFLUENCE", confluenceLocation={"url": "https://wiki.example"}),
    ]
    passages = await BedrockRetriever(ID, PATIENT).retrieve("anything", 5)
    assert [each.source for each in passages] == ["https://example.com/faq", "Knowledge Base"]


async def test_a_managed_knowledge_base_is_recognised_once(aws):
    aws.managed = True
    aws.index("s3://b/a.md", "Wash wool cold.")
    retriever = BedrockRetriever(ID, PATIENT)
    assert [len(await retriever.retrieve("wool", 3)) for _ in range(2)] == [1, 1]
    assert len(aws.called("Retrieve")) == 3


async def test_long_and_blank_questions_stay_within_bedrocks_limits(aws):
    aws.index("s3://b/a.md", "Wash wool cold.")
    retriever = BedrockRetriever(ID, PATIENT)
    assert len(await retriever.retrieve("wool " * 8000, 500)) == 1
    assert await retriever.retrieve(" \n", 5) == []
    assert len(aws.called("Retrieve")) == 1


@pytest.mark.parametrize(
    "fault",
    [
        "hang",
        Refusal(429, "ThrottlingException", "Slow down."),
        Refusal(403, "AccessDeniedException", "No."),
        Refusal(500, "InternalServerException", "Could not search for jo@example.com"),
    ],
    ids=["slow", "throttled", "denied", "broken"],
)
async def test_a_failing_knowledge_base_is_not_waited_for_again(aws, fault):
    aws.faults["Retrieve"] = fault
    retriever = BedrockRetriever(ID, 0.2 if fault == "hang" else PATIENT)
    with capture_logs() as logs:
        assert [await retriever.retrieve("jo@example.com", 5) for _ in range(3)] == [None] * 3
    assert len(aws.called("Retrieve")) <= 1
    assert len(logs) == 1
    assert "example.com" not in str(logs)


async def test_a_knowledge_base_that_recovers_is_used_again(aws):
    retriever = BedrockRetriever(ID, PATIENT)
    retriever.breaker = Breaker(cooldown=0)
    aws.faults["Retrieve"] = Refusal(500, "InternalServerException", "Down.")
    assert await retriever.retrieve("wool", 5) is None
    aws.faults.clear()
    assert await retriever.retrieve("wool", 5) == []
    assert not retriever.breaker.is_open


async def test_sixty_customers_search_at_the_same_time(aws):
    aws.faults["Retrieve"] = "hang"
    retriever = BedrockRetriever(ID, 600)
    searches = [asyncio.create_task(retriever.retrieve("wool", 5)) for _ in range(60)]
    while len(aws.called("Retrieve")) < 60:
        await asyncio.sleep(0.01)
    assert [search.cancel() for search in searches] == [True] * 60


def test_wrong_settings_are_named(aws, monkeypatch):
    with pytest.raises(KnowledgeError, match="DESKHAND_KNOWLEDGE_BASE_ID"):
        BedrockRetriever("my-knowledge-base", 1)
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    with pytest.raises(KnowledgeError, match="AWS_REGION"):
        BedrockRetriever(ID, 1)


def test_the_stand_in_checks_what_botocore_skips():
    shape = service_model("bedrock-agent-runtime").operation_model("Retrieve").input_shape
    request = {
        "knowledgeBaseId": "not an id!",
        "retrievalQuery": {"text": "x", "type": "SOUND"},
        "retrievalConfiguration": {"vectorSearchConfiguration": {"numberOfResults": 101}},
    }
    pattern, enum, maximum = violations(shape, request)
    assert "does not match" in pattern
    assert "not one of" in enum
    assert "out of range" in maximum
