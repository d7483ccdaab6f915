import asyncio
import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from bot.knowledge_base import keep_synced
from kb.bedrock.ingestion import NotProvisioned
from kb.bedrock.retriever import BedrockRetriever
from kb.bedrock.sync import Report, sync
from kb.errors import KnowledgeError
from kb.knowledge import Knowledge
from kb.reading.documents import Problem
from tests.standins.aws_wire import Refusal
from tests.standins.knowledge_base import ID

SHIPPING = "# Shipping\n\nParcels take three days to arrive."
WRAPPING = "---\nvalid_until: 2027-07-04\n---\n# Gift wrapping\n\nGift wrapping is free this week."


class Shop:
    def __init__(self, folder, embedder):
        self.docs = folder / "docs"
        self.docs.mkdir()
        self.now = datetime(2027, 7, 4, tzinfo=UTC)
        self.knowledge = Knowledge(
            self.docs,
            folder / "cache",
            embedder,
            timezone=ZoneInfo("UTC"),
            currency="USD",
            policy_path="returns-policy.md",
            documents={},
            retriever=BedrockRetriever(ID, deadline=30),
            now=lambda: self.now,
        )

    async def save(self, documents):
        for path, text in documents.items():
            file = self.docs / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text) if text else file.unlink()
        await self.knowledge.refresh()

    async def sync(self, progress=None):
        return await sync(self.knowledge.library, ID, progress)

    async def shown(self, question):
        return " ".join(
            each.text for each in (await self.knowledge.library.find(question)).passages
        )


@pytest.fixture
async def shop(aws, tmp_path, embedder):
    shop = Shop(tmp_path, embedder)
    await shop.save({"shipping.md": SHIPPING, "offers/envolver ñ & más.md": WRAPPING})
    return shop


@pytest.fixture
def replica(shop, redis, namespace):
    @asynccontextmanager
    async def serving(told):
        async def tell(message):
            told.append(message)

        task = asyncio.create_task(keep_synced(shop.knowledge, ID, redis, namespace, tell))
        yield
        assert task.cancel()
        await asyncio.wait([task])

    return serving


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


def texts(aws):
    return " ".join(body.decode() for key, body in aws.objects.items() if key.endswith(".md"))


def ingested(aws, text):
    return any(job["status"] == "COMPLETE" and text in str(seen) for job, seen in aws.jobs)


async def test_synced_documents_are_found_under_their_own_path(aws, provisioned, shop):
    steps = []
    assert await shop.sync(lambda *step: steps.append(step)) == Report(2, 0, 0, ())

    [found] = await BedrockRetriever(ID, 30).retrieve("gift wrapping", 1)

    assert (found.source, found.title) == ("offers/envolver ñ & más.md", "Gift wrapping")
    assert found.version == shop.knowledge.library.documents[0].version
    assert steps == [("Uploading", 2, 2), ("Ingesting", 0, 2)]
    sidecars = [json.loads(body) for key, body in aws.objects.items() if key.endswith(".json")]
    assert "2027-07-04" in [each["metadataAttributes"].get("valid_until") for each in sidecars]


async def test_only_what_changed_is_uploaded(aws, provisioned, shop):
    await shop.save({f"care-{n}.md": f"# Care {n}\n\nRinse it {n} times." for n in range(6)})
    await shop.sync()
    assert await shop.sync() == Report(0, 0, 8, ())
    assert len(aws.jobs) == 1

    aws.calls.clear()
    await shop.save({"shipping.md": SHIPPING.replace("three", "fourteen")})

    assert await shop.sync() == Report(1, 1, 7, ())
    assert len(aws.called("PutObject")) == 2
    assert "fourteen days" in texts(aws)
    assert "three days" not in texts(aws)


async def test_deleted_documents_go_and_other_peoples_files_stay(aws, provisioned, shop):
    theirs = {"manuals/care.md": b"Theirs.", "deskhand/notes.md": b"Also theirs."}
    aws.objects |= theirs
    await shop.sync()
    await shop.save({"shipping.md": None, "offers/envolver ñ & más.md": None})
    assert await shop.sync() == Report(0, 2, 0, ())
    assert aws.objects == theirs


async def test_changes_deletions_and_dates_hold_while_ingestion_lags(aws, provisioned, shop):
    await shop.sync()
    assert "is free" in await shop.shown("Is gift wrapping free?")

    shop.now = datetime(2027, 7, 5, tzinfo=UTC)
    assert "is free" not in await shop.shown("Is gift wrapping free?")

    await shop.save({"shipping.md": SHIPPING.replace("three", "fourteen")})
    shown = await shop.shown("How many days do parcels take to arrive?")
    assert ("fourteen days" in shown, "three days" in shown) == (True, False)

    await shop.save({"shipping.md": None})
    assert await shop.shown("How many days do parcels take to arrive?") == ""
    assert len(aws.called("Retrieve")) == 4


async def test_a_document_is_in_the_knowledge_base_only_while_it_is_valid(aws, provisioned, shop):
    await shop.save({"sale.md": "---\nvalid_from: 2027-07-05\n---\n# Sale\n\nA secret sale."})
    await shop.sync()
    assert ("secret" in texts(aws), "is free" in texts(aws)) == (False, True)
    shop.now = datetime(2027, 7, 5, tzinfo=UTC)
    await shop.sync()
    assert ("secret" in texts(aws), "is free" in texts(aws)) == (True, False)


async def test_a_sync_queues_behind_running_jobs(aws, provisioned, shop):
    aws.ingestion_paused = True
    first = asyncio.create_task(shop.sync())
    await until(lambda: aws.jobs)
    await shop.save({"shipping.md": SHIPPING.replace("three", "fourteen")})
    steps = []
    second = asyncio.create_task(shop.sync(lambda step, *_: steps.append(step)))
    await until(lambda: "Waiting for another job" in steps)

    aws.busy_elsewhere, aws.ingestion_paused = 2, False
    await asyncio.gather(first, second)

    assert ingested(aws, "fourteen days")


@pytest.mark.parametrize("operation", ["PutObject", "StartIngestionJob", "GetIngestionJob"])
async def test_a_sync_that_broke_off_is_finished_by_the_next(aws, provisioned, shop, operation):
    await shop.sync()
    await shop.save({"shipping.md": SHIPPING.replace("three", "fourteen")})
    aws.faults[operation] = Refusal(403, "AccessDeniedException", "The token has expired.")
    with pytest.raises(KnowledgeError, match="The token has expired"):
        await shop.sync()

    aws.faults.clear()
    await shop.sync()

    assert ingested(aws, "fourteen days")
    assert len(aws.jobs) == 2


async def test_failed_documents_are_named_although_the_job_completed(aws, provisioned, shop):
    aws.unreadable = "Parcels"
    long_path = "/".join(["x" * 240] * 4) + ".md"
    await shop.save({long_path: "# Care\n\nRinse well."})
    assert (await shop.sync()).failed == (
        Problem(long_path, "its path is too long for Bedrock; shorten it"),
        Problem("shipping.md", "The file could not be parsed."),
    )


async def test_a_failed_job_is_an_error_and_is_run_again(aws, provisioned, shop):
    aws.job_outcome = "FAILED"
    with pytest.raises(KnowledgeError, match="FAILED"):
        await shop.sync()
    aws.job_outcome = "COMPLETE"
    await shop.sync()
    assert ingested(aws, "three days")


async def test_someone_elses_knowledge_base_is_never_written_to(aws, shop, replica):
    with pytest.raises(NotProvisioned):
        await shop.sync()
    told = []
    async with replica(told):
        await until(lambda: len(aws.calls) == 2)
        await shop.save({"shipping.md": None})
    assert ({name for name, _ in aws.calls}, told) == ({"ListDataSources"}, [])


async def test_replicas_take_turns_and_upload_each_change_once(aws, provisioned, shop, replica):
    told = []
    async with replica(told), replica(told), replica(told):
        await until(lambda: ingested(aws, "three days"))
        await shop.save({"shipping.md": SHIPPING.replace("three", "fourteen")})
        await until(lambda: ingested(aws, "fourteen days"))
    assert (len(aws.called("PutObject")), len(aws.jobs), told) == (6, 2, [])


async def test_admins_hear_of_a_failure_once_and_it_is_retried(aws, provisioned, shop, replica):
    aws.faults["ListObjectsV2"] = Refusal(403, "AccessDenied", "Access Denied")
    told = []
    async with replica(told), replica(told):
        await until(lambda: len(aws.called("ListObjectsV2")) >= 4)
        aws.unreadable = "Parcels"
        aws.faults.clear()
        await until(lambda: len(told) == 2)
    assert "Access Denied" in told[0]
    assert "shipping.md: The file could not be parsed." in told[1]
