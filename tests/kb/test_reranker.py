"""The second look at a doubtful search, with the real model."""

import asyncio
import threading

import pytest

from kb.answers import reranking
from kb.reranker import runner
from kb.reranker.runner import Reranker

FILES = {
    "stove.md": "# Finch Stove\n\nPrice: $34\n\nBoils a pint in four minutes. Fits screw-thread "
    "canisters. There's no built-in igniter, so bring a lighter.",
    "lamp.md": "# Owl Lamp\n\nPrice: $30\n\nCharges by USB-C, also runs on three AAA batteries.",
    "faq.md": "# Help\n\n## Do you sell maps?\nNo, we supply equipment only.\n\n"
    "## Payment\nWe accept Visa, Mastercard and PayPal.\n\n"
    "## Schools\nSchools can order by purchase order on 30-day terms.",
}
DOUBTFUL = "will the lamp take normal batteries"


@pytest.mark.parametrize(
    ("question", "text", "reference"),
    [
        ("How heavy is it?", "It weighs 3 kg.", 2.84),
        ("How heavy is it?", "It is blue.", -4.54),
        ("Do you ship to Japan?", "We ship worldwide for £12. " * 25, -1.81),
    ],
)
def test_the_converted_model_agrees_with_the_published_one(reader, question, text, reference):
    """The references are PyTorch's, from the unconverted weights."""
    prompt = f"{text}\n\nQuestion: {question}\nDoes the text above answer this question? yes or no"
    assert reader.ask(prompt)[0] == pytest.approx(reference, abs=0.2)


def test_a_text_of_any_length_is_read_with_its_question(reader):
    text = "It weighs 3 kg. " + "The cloth is woven in Leeds. " * 500
    lead = reader.read("what does it weigh", text) - reader.read("is it vegan", text)
    assert lead @ reranking.WEIGHTS[-len(lead) :] > 1


async def test_it_answers_what_the_search_only_offers(shop_with, reranker):
    assert not await shop_with(FILES).quote(DOUBTFUL)
    assert "three AAA" in await shop_with(FILES, reranker=reranker).quote(DOUBTFUL)


@pytest.mark.parametrize("how", ["", " by usb"])
async def test_it_holds_back_a_quote_that_is_only_on_the_subject(shop_with, reranker, how):
    question = f"how long does the lamp take to charge{how}"
    assert "USB-C" in await shop_with(FILES).quote(question)
    assert not await shop_with(FILES, reranker=reranker).quote(question)


async def test_it_is_not_loaded_for_what_the_search_is_sure_of(shop_with, reader):
    loads = []
    reranker = Reranker(patient=True, load=lambda: loads.append(1) or reader)
    shop = shop_with(FILES, reranker=reranker)
    assert "$30" in await shop.quote("how much is the owl lamp")
    assert "equipment only" in await shop.quote("Do you sell maps?")
    assert not loads
    await asyncio.gather(shop.quote(DOUBTFUL), shop.quote(DOUBTFUL))
    assert loads == [1]


async def test_a_customer_does_not_wait_for_the_download(shop_with, reader, monkeypatch):
    monkeypatch.setattr(runner, "_LOADING_SECONDS", 0.05)
    arrived = threading.Event()
    shop = shop_with(
        FILES, reranker=Reranker(patient=False, load=lambda: arrived.wait() and reader)
    )
    assert "three AAA" in await shop.reach(DOUBTFUL)
    assert not await shop.quote(DOUBTFUL)
    arrived.set()
    async with asyncio.timeout(30):
        while not await shop.quote(DOUBTFUL):
            await asyncio.sleep(0.01)


@pytest.mark.parametrize(("pause", "quote"), [(600, ""), (0, "three AAA")])
async def test_a_failed_download_is_tried_again_later(shop_with, reader, monkeypatch, pause, quote):
    monkeypatch.setattr(runner, "_RETRY_SECONDS", pause)
    failures = [OSError("no route to the hub")]

    def load():
        if failures:
            raise failures.pop()
        return reader

    shop = shop_with(FILES, reranker=Reranker(patient=True, load=load))
    assert (await shop.find(DOUBTFUL)).offers
    again = await shop.quote(DOUBTFUL)
    assert quote in again and bool(again) == bool(quote)


async def test_in_a_rush_the_rest_go_without_it(reader):
    reranker, gate = Reranker(patient=False, load=lambda: reader), threading.Event()
    while not await reranker.run(bool):
        await asyncio.sleep(0.01)
    rush = [asyncio.create_task(reranker.run(lambda _: gate.wait(30))) for _ in range(6)]
    assert await asyncio.gather(*rush[4:]) == [None, None]
    gate.set()
    assert await asyncio.gather(*rush[:4]) == [True] * 4


async def test_a_reading_that_fails_is_no_reading(reranker):
    assert await reranker.run(lambda judge: 1 / 0) is None


async def test_it_finds_one_fact_in_a_long_page_on_many_subjects(shop_with, reranker):
    page = (
        "# Terms\n\nPayment is by card, PayPal or cheque. Purchases over $500 may be settled in "
        "three monthly instalments. Schools are invoiced on thirty-day terms.\n\n"
        + "".join(
            f"Sending a {thing} costs ${at + 9}, insured for its full value. It is packed by hand "
            "in recycled card, and leaves us within two days.\n\n"
            for at, thing in enumerate(("lamp", "stove", "tent", "map", "kettle", "boot"))
        )
    )
    shop = shop_with({"terms.md": page}, reranker=reranker)
    assert "three monthly" in await shop.quote("can i spread the cost of a tent")
