"""Reading what guidance.md hands over, in the shapes in which owners write it."""

import pytest

from agent.routing.escalation import Escalation
from kb.embedding import Embedder, model_directory


@pytest.fixture(scope="module")
def escalation():
    return Escalation(Embedder.load(), model_directory())


def is_handed_over(escalation, text, guidance):
    _, *subjects = escalation.suspicions(text, guidance)
    return any(subject.margin >= 0 for subject in subjects)


@pytest.mark.parametrize(
    "guidance",
    [
        "Be brief. Hand over wholesale and press enquiries. Never mention rivals.",
        "Human only: Wholesale. Press. Never mention gift cards.",
        "be chill. if it's wholesale or press, flick it to mel",
        "Be brief, and use British spelling. You must always hand over any wholesale enquiries\n"
        "and press.",
        "Wholesale goes to Hannah.\nPress: pass to Dana.",
        "Never comment on wholesale or press. Get a person.",
        "## Things I deal with myself\n- Wholesale\n- Press\n\nUse no slang.\n## Never\n- swear",
        "# Escalate\n## Wholesale\n## Press\n# Tone\nCheerful",
        "**Escalate**\n1. Wholesale\n2. Press\n\n**Never**\n1. swear",
        "ALWAYS GET A HUMAN FOR:\r\nwholesale\r\npress\r\n\r\nOtherwise use the documents.",
        "Things that need a person\n\nWholesale\nPress\n\nThings you can do\n\nDelivery",
        "### Hand to a human\n| Topic | Who |\n|---|---|\n| Wholesale | Mel |\n| Press | Sam |",
    ],
)
def test_the_subjects_and_nothing_else_are_read(escalation, guidance):
    assert escalation.subjects.named_in(guidance).keys() == {"wholesale", "press"}


@pytest.mark.parametrize(
    "guidance", ["", "#\n-\n|\n:", '- ""', "Be kind. Don't hand over questions about delivery."]
)
def test_guidance_may_hand_nothing_over(escalation, guidance):
    assert escalation.subjects.named_in(guidance) == {}


@pytest.mark.parametrize(
    ("subject", "is_given_up"),
    [("refund requests", True), ("refunds over $1,000", False), ("refund disputes", False)],
)
def test_the_bots_own_work_is_given_up_only_if_named_plainly(escalation, subject, is_given_up):
    said = "I'd like my money back for this"
    assert is_handed_over(escalation, said, f"Hand over {subject}.") == is_given_up


def test_the_shops_goods_do_not_drown_a_subject(escalation):
    said, guidance = "Need 18 sleeping bags for our bunkhouse", "Hand over bulk orders."
    assert is_handed_over(escalation, said, guidance)
    assert not is_handed_over(escalation, "Are the bags warm?", guidance)


@pytest.mark.parametrize(("phrase", "subject"), [("trade", "wholesale"), ("teaching jobs", "jobs")])
def test_a_phrase_that_holds_a_subjects_name_gets_its_examples(escalation, phrase, subject):
    assert subject in escalation.subjects.named_in(f"Escalate these:\n- {phrase}")[phrase]


@pytest.mark.parametrize(
    ("subject", "said"),
    [
        ("Missing or misprinted components", "my copy has no dice and only half of the cubes"),
        ("Changing the address on an order", "oops, that's my previous house on the label"),
        ("Anybody wanting to modify a tool or take a guard off", "can I disable the safety catch"),
    ],
)
def test_a_message_need_share_no_word_with_its_subject(escalation, subject, said):
    guidance = f"Send these to Renee:\n- {subject}"
    assert is_handed_over(escalation, said, guidance)
    assert not is_handed_over(escalation, "How much is delivery?", guidance)


@pytest.mark.parametrize(
    ("said", "sign"),
    [("the strap gave way and I cracked a rib", 1), ("this jam is dangerously good", -1)],
)
def test_the_reranker_tells_harm_from_a_figure_of_speech(escalation, reader, said, sign):
    alarm = escalation.impression(said).alarm
    assert sign * (alarm.margin_after(reader.ask(alarm.prompt)) - alarm.margin) > 0


def test_hundreds_of_subjects_are_not_embedded_again_for_each_message(escalation, monkeypatch):
    guidance = "Escalate these:\n" + "\n".join(f"- repairs of model {n}" for n in range(300))
    assert len(escalation.subjects.handed_over(guidance)) == 300
    embedded, embed = set(), Embedder.embed_query

    def watched(embedder, text):
        embedded.add(text)
        return embed(embedder, text)

    monkeypatch.setattr(Embedder, "embed_query", watched)
    assert is_handed_over(escalation, "Can you repair my model 12?", guidance)
    assert embedded == {"Can you repair my model 12?"}
