from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.conformance import checkpointer_test, validate

from agent.checkpoints.threads import open_threads


async def test_the_plain_saver_passes_langgraphs_conformance_suite(redis_url, redis, namespace):
    @checkpointer_test(name="plain")
    async def plain_saver():
        async with open_threads(redis_url, redis, namespace) as threads:
            yield threads.saver

    report = await validate(plain_saver)

    assert [failure for result in report.results.values() for failure in result.failures] == []
    assert report.passed_all_base()


async def test_listing_without_a_thread_covers_the_namespace_only(redis_url, redis, namespace):
    async with (
        open_threads(redis_url, redis, f"{namespace}*") as ours,
        open_threads(redis_url, redis, f"{namespace}-other") as theirs,
    ):
        for threads, thread_id in [(ours, "a"), (ours, "b"), (theirs, "c")]:
            await threads.saver.aput(threads.config(thread_id), empty_checkpoint(), {}, {})
        listed = [saved.config["configurable"] async for saved in ours.saver.alist(None)]

    assert [place["thread_id"] for place in listed] == ["b", "a"]
