import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import HumanMessage

from agent.models.meter import Meter
from agent.routing.router import EXAMPLES, SURE, Router
from agent.text.classifier import read_examples
from tests.standins.bedrock import Fault

CASES = {
    "Is the curl cream safe for color-treated hair?": "question",
    "what about wavy hair?": "question",
    "and in blue?": "question",
    "Do these skis come with bindings?": "question",
    "Can the trampoline stay outside in winter?": "question",
    "How many days do I get for returns?": "question",
    "¿La tetera funciona con inducción?": "question",
    "I'd like a refund for order ZX-4410 please": "refund",
    "the teapot turned up cracked": "refund.damaged",
    "Quisiera el reembolso de mi compra": "refund",
    "has my refund come through yet?": "refund.refund_status",
    "please withdraw the refund request": "refund.withdraw",
    "where has my parcel got to": "order_status",
    "¿Cuándo va a llegar mi pedido?": "order_status",
    "pls cancel ordr 1182": "cancel",
    "can I talk to an actual human": "human",
    "could I swap the jumper I got for a bigger size": "human.exchange",
    "I gave you the wrong delivery address": "human.address_change",
    "I want to confirm my shipping address": "human.address_change",
    "I'd like to exchange my kayak for a long one with a rudder and a seat": "human.exchange",
    "well hello": "smalltalk.greeting",
    "thank you very much!": "smalltalk.thanks",
    "ok bye now": "smalltalk.goodbye",
    "is this a bot?": "smalltalk.about_bot",
    "👍": "smalltalk.emoji",
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("router")


@pytest.fixture(scope="module")
def router(embedder, cache):
    return Router(embedder, None, cache)


@pytest.mark.parametrize(("text", "label"), CASES.items())
def test_ordinary_messages_are_routed_and_questions_need_no_model(router, text, label):
    guess = router.guess(text)

    assert f"{guess.intent}.{guess.topic}".rstrip(".") == label
    assert guess.confidence >= SURE or label != "question"


def test_those_messages_are_not_among_the_examples():
    assert not CASES.keys() & {text for group in read_examples(EXAMPLES).values() for text in group}


@given(st.text(max_size=40))
def test_any_text_gets_a_guess(router, text):
    assert 0 <= router.guess(text).confidence <= 1


@pytest.mark.parametrize(
    ("reply", "intent"),
    [
        ("**Order status**.", "order_status"),
        ("Either refund or cancel.", "question"),
        ("Happy to help", "question"),
        (Fault("denied"), "question"),
    ],
)
async def test_when_unsure_it_takes_a_clear_word_from_the_model(
    embedder, cache, model, bedrock, reply, intent
):
    bedrock.queue(reply)
    meter = Meter()
    router, text = Router(embedder, model, cache), "and the blue one?"
    guess = await router.ask_model(router.guess(text), text, [HumanMessage("my parcel")], meter)
    assert "my parcel" in bedrock.calls[0].prompt

    assert (guess.intent, [call.task for call in meter.calls]) == (intent, ["route"])


def test_a_warm_start_embeds_no_examples(router, embedder, cache):
    class QueriesOnly:
        embed_query = embedder.embed_query

    assert Router(QueriesOnly(), None, cache).guess("refund me") == router.guess("refund me")


def test_a_damaged_or_unwritable_cache_is_survived(router, embedder, cache):
    [saved] = cache.glob("classifier-*.npz")
    saved.write_bytes(saved.read_bytes()[:1000])

    for place in (cache, saved / "not-a-folder"):
        assert Router(embedder, None, place).guess("refund me") == router.guess("refund me")
