import asyncio
from contextlib import AsyncExitStack

import pytest
from langchain_core.messages import AIMessageChunk

from agent.models.streaming import Stream
from agent.pacing import TurnPacer, give_way


async def test_a_crowds_sentences_are_handed_over_one_to_a_round_of_the_loop():
    rounds, seen = 0, []

    async def count_rounds():
        nonlocal rounds
        while True:
            rounds += 1
            await asyncio.sleep(0)

    async def answer():
        stream = Stream(lambda: (AIMessageChunk(text) for text in ("One. ", "Two. ", "Three.")))
        deadline, said = asyncio.get_running_loop().time() + 60, ""
        while isinstance(sentence := await stream.next(deadline), str):
            seen.append(rounds)
            said += sentence
        return said

    counting = asyncio.create_task(count_rounds())
    assert await asyncio.gather(*(answer() for _ in range(30))) == ["One. Two. Three."] * 30
    counting.cancel()
    assert len(set(seen)) == 90


async def test_steps_keep_their_order_and_a_cancelled_one_holds_up_none():
    done = []

    async def step(number):
        await give_way()
        done.append(number)

    tasks = [asyncio.create_task(step(number)) for number in range(5)]
    await asyncio.sleep(0)
    tasks[0].cancel()
    tasks[2].cancel()
    await asyncio.wait(tasks)
    assert done == [1, 3, 4]


@pytest.mark.parametrize(("under_way", "goes_first"), [(0, True), (64, False)])
async def test_a_turn_begins_ahead_of_waiting_steps_unless_many_are_under_way(
    under_way, goes_first
):
    pacer, done = TurnPacer(), []

    async def step():
        await give_way()
        done.append(True)

    async with AsyncExitStack() as turns:
        for _ in range(under_way):
            await turns.enter_async_context(pacer.turn())
        steps = asyncio.gather(*(step() for _ in range(2000)))
        await asyncio.sleep(0)
        async with pacer.turn():
            assert (len(done) < 2000) == goes_first
        await steps
