"""Politeness around a question does not change its answer."""

from importlib.resources import files
from pathlib import Path

from bench.answers import knowledge_of


async def test_a_hesitation_or_a_sign_off_gets_the_plain_questions_answer(tmp_path, embedder):
    docs = Path(str(files("bot.sample"))) / "shop" / "docs"
    knowledge = knowledge_of(docs, tmp_path, embedder)
    await knowledge.refresh()
    for question in ("tell me about the Volume Mousse", "how much is the Silk Conditioner"):
        plain = await knowledge.library.find(f"{question}?")
        assert plain.answerable
        for form in ("{}? Thanks", "{}, please?", "Hmm, {} again?", "{} exactly? Thank you"):
            assert (await knowledge.library.find(form.format(question))).quote == plain.quote
