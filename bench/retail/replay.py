"""Times two recorded runs through the Slack stand-in, with its rate limits on."""

import asyncio
import json
import os
from collections import deque
from statistics import mean
from unittest.mock import patch

from bench.compare import compared
from bench.play.calls import current_conversation, purpose_of
from bench.play.customer import STOP
from bench.play.report import verdict_of
from bench.play.run import open_visits
from bench.speed.model import START_SECONDS, WORD_SECONDS
from bench.speed.report import machine, progress, table
from tests.standins.bedrock import MODEL, Bedrock, UseTool

READING_SECONDS = 3  # before each of a customer's moves; not part of their wait
_DEADLINE = 60


class RecordedModel(Bedrock):
    def __init__(self):
        super().__init__(self._reply, start_delay=START_SECONDS, word_delay=WORD_SECONDS)
        self.left = {}  # the calls still to come, by desk and conversation
        self.strayed = set()

    def serve(self, desk):
        """Makes the desk's requests say whose they are."""

        def label(params, **_):
            params["requestMetadata"] = {"chat": _chat(desk, current_conversation())}

        events = desk.model.chat.client.meta.events
        events.register("provide-client-params.bedrock-runtime", label)

    async def _reply(self, call):
        chat = call.body["requestMetadata"]["chat"]
        left = self.left.get(chat)
        if not left or left[0].purpose != purpose_of(call.system):
            self.strayed.add(chat)
            return "I don't know."  # an error would open the breaker for the other customers too
        reply = left.popleft()
        # The stand-in times only text, but a tool's arguments are written word by word too.
        words = sum(len(json.dumps(use).split()) for use in reply.tools)
        await asyncio.sleep(self.word_delay * words)
        return [UseTool(use["name"], use["args"], reply.text) for use in reply.tools] or reply.text


class RecordedCustomer:
    def __init__(self, moves):
        self._moves = iter(moves)

    async def move(self, brief, lines):
        move = next(self._moves, STOP)
        await asyncio.sleep(READING_SECONDS if lines and move != STOP else 0)
        return move


async def waits_of(recording, open_desk, shop, scenarios, at_once):
    """Each customer's total wait, in the tasks that went as they were recorded."""
    room, waits = asyncio.Semaphore(at_once), {}

    async def replay(visit):
        id, chat = visit.played.scenario.id, _chat(visit.desk, visit.conversation)
        task = recording.tasks[id]
        model.left[chat] = deque(task.calls)
        async with room:
            played = await visit.play(RecordedCustomer(task.moves), len(task.moves))
        if verdict_of(played).right and not model.left[chat] and chat not in model.strayed:
            waits[id] = played.waited

    async with RecordedModel() as model:
        with patch.dict(os.environ, model.env):
            async with open_visits(open_desk, shop, scenarios, MODEL, _DEADLINE, True) as visits:
                for desk in {visit.desk for visit in visits}:
                    model.serve(desk)
                await asyncio.gather(*map(replay, visits))
    return waits


def print_comparison(deskhand, stock, desks, shop, scenarios, at_once):
    """`desks` opens each bot's desk, by its name in a recording."""
    recordings, where = (stock, deskhand), machine()
    waits = []
    for recording in recordings:
        progress(f"Replaying {len(scenarios)} tasks: {recording.bot}")
        waits.append(
            asyncio.run(waits_of(recording, desks[recording.bot], shop, scenarios, at_once))
        )
    ids = [scenario.id for scenario in scenarios]
    timed = [id for id in ids if all(id in each for each in waits)]
    figures = _costs([[each.tasks[id].calls for id in ids] for each in recordings])
    if timed:
        runs = [[each[id] for id in timed] for each in waits]
        figures.append(
            compared(runs, "The customer's total wait", "{:.1f} s", mean, "less", times=2)
        )
    header = ["For each finished order task", "Baseline", "Deskhand", "Gain", "Target"]
    print(table(header, [figure.row() for figure in figures]), end="\n\n")
    for each in recordings:
        finished = sum(task.finished for task in each.tasks.values())
        print(f"{each.bot} finished {finished} of {len(each.tasks)} tasks, with {each.model}.")
    print(f"Means over the {len(ids)} that both finished. Calls and tokens are as recorded.")
    if strayed := [id for id in ids if id not in timed]:
        print(f"Left out of the wait, since they did not go as recorded: {', '.join(strayed)}.")
    print(
        f"Replies take {START_SECONDS} s to start and {WORD_SECONDS * 1000:g} ms a word. Slack's "
        f"limits are on, with {at_once} customers at a time. {where}"
    )


def _costs(runs):
    def cost(name, form, of_call, better="fewer", **target):
        def measure(tasks):
            return mean(sum(map(of_call, calls)) for calls in tasks)

        return compared(
            runs, name, form, measure, better if all(map(measure, runs)) else "", **target
        )

    return [
        cost("Model calls", "{:.1f}", lambda call: 1, times=2.2),
        cost("Model calls that a button caused", "{:.2f}", lambda c: c.by_button, at_most=0),
        cost("Input tokens, cached ones at a tenth", "{:,.0f}", lambda c: c.charged, times=4),
        cost(
            "The same if both cached the history too", "{:,.0f}", lambda c: c.charged_with_history
        ),
    ]


def _chat(desk, conversation):
    """Each stand-in numbers its channels from one."""
    return f"{id(desk)}-{conversation}"
