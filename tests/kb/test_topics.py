import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb.search.chat import essence
from kb.topics.fit import FITTED_TO, fit, read_examples, recipe
from kb.topics.model import load_topics


def topics_of(topics, embedder, *texts):
    messages = [essence(text) for text in texts]
    return topics.of(messages, embedder.embed([" ".join(words) for words in messages]))


def test_the_shipped_weights_were_fitted_to_the_shipped_examples():
    assert FITTED_TO.read_text().strip() == recipe(), "run `python -m kb.topics.fit`"


@pytest.mark.parametrize(
    ("message", "topic"),
    [
        ("was promised for monday and its friday with no sign of the kettle", "late_delivery"),
        ("could i split the sofa into monthly payments", "pay_in_instalments"),
        ("are you taking on any warehouse staff", "jobs"),
    ],
)
def test_the_shipped_weights_know_a_message_that_is_no_example(embedder, message, topic):
    examples = read_examples()
    assert message not in examples[topic]
    assert list(examples)[topics_of(load_topics(), embedder, message).argmax()] == topic


def test_a_fit_tells_its_topics_apart_in_examples_that_it_did_not_see(embedder):
    examples = {name: read_examples()[name] for name in ("jobs", "warranty", "delivery_cost")}
    topics = fit({name: texts[::2] for name, texts in examples.items()}, embedder)
    for column, texts in enumerate(examples.values()):
        assert np.mean(topics_of(topics, embedder, *texts[1::2]).argmax(axis=1) == column) > 0.8


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=4))
def test_a_message_has_the_same_topics_alone_as_among_others(embedder, texts):
    together = topics_of(load_topics(), embedder, *texts)
    alone = topics_of(load_topics(), embedder, texts[0])
    assert np.allclose(together[0], alone[0], atol=0.01)
    assert np.allclose(np.linalg.norm(together, axis=1), 1, atol=0.001)
