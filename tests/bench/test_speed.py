"""The speed benchmarks at their smallest. Counts are asserted, times never."""

import math
from itertools import chain, islice
from xml.etree import ElementTree

import pytest

from bench import compare, load
from bench.speed.model import answer_from
from bench.speed.questions import conversations
from bench.speed.report import chart, percentile
from bench.speed.rig import DESKHAND, Unsound, open_rig, open_site
from tests.standins.bedrock import Fault


@pytest.fixture(scope="module")
def site():
    with open_site() as site:
        yield site


def test_no_question_is_asked_twice():
    asked = [question.text for question in chain(*islice(conversations(), 200))]
    assert len(set(asked)) == len(asked) == 2000


def test_the_simulated_answer_is_the_passages_whole_sentences():
    answer = answer_from([("Oak Desk", "It costs $24.50. It is 90 cm wide.")])
    assert answer.startswith("Happily, It costs $24.50. Furthermore, It is 90 cm wide. ")


def test_a_percentile_is_a_measured_value():
    assert [percentile(range(60, 0, -1), rank) for rank in (50, 95, 100)] == [30, 57, 60]


def test_a_missed_target_is_reported_and_drawn_to_scale():
    near = compare.Figure("CPU <turn>", "{:.0f} ms", 50, 25, "less", times=2.5)
    assert near.row() == ["CPU <turn>", "50 ms", "25 ms", "2.00x less", "2.5x: **missed**"]
    drawing = ElementTree.fromstring(chart([near], "A note"))
    bars = {bar.get("class"): float(bar.get("width")) for bar in drawing.iterfind("{*}rect")}
    assert bars["baseline"] == 2 * bars["deskhand"]


async def test_both_bots_answer_and_their_costs_are_counted(site):
    figures = await compare.costs(site, count=1)

    def both(name):
        return next((f.baseline, f.deskhand) for f in figures if f.name.startswith(name))

    baseline, deskhand = both("Model calls per answer")
    assert baseline == 3
    assert 1 <= deskhand < 1.5
    assert both("Model calls per refund step") == (None, 0.75)
    assert both("Invented prices") == (1, 0)
    assert both("Answers with suggested questions") == (0, 1)
    for name, times in ("Prompt bytes", 3), ("Redis memory", 6):
        baseline, deskhand = both(name)
        assert baseline > times * deskhand > 0


async def test_a_quotation_does_not_pass_for_the_models_words(site):
    with pytest.raises(Unsound, match="2 of 2 replies"):
        async with open_rig(site, DESKHAND) as rig:
            rig.model.script = lambda call: Fault("denied")
            for questions in islice(conversations(), 2):
                turn = await rig.customer().ask(questions[0])
                assert turn.reply.visible_text
                assert turn.first_words == math.inf


async def test_the_load_benchmark_times_clicks_over_both_interfaces(site):
    assert [name for name, _, _ in await load.clicks(site, count=2)] == [
        "Approve until its card changes, p95 of 2, HTTP",
        "Approve until its card changes, p95 of 2, Socket Mode",
    ]


async def test_the_simulated_model_also_suggests_a_reply_to_staff(site):
    async with open_rig(site, DESKHAND) as rig:
        await rig.customer().say("I want to talk to a person")
        await rig.idle()
        [call] = (each for each in rig.model.calls if not each.is_judge)
        assert await rig.model.script(call)
