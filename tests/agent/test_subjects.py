"""Reading what guidance.md hands over, in the shapes in which owners write it."""

import pytest

from agent.routing.escalation import Escalation
from kb.embedding import Embedder, model_directory


@pytest.fixture(scope="module")
def escalation():
    return Escalation(Embedder.load(), model_directory())


def holds(match):
    return bool(match) and match.holds(is_covered=False)


@pytest.mark.parametrize(
    "guidance",
    [
        "Be brief. Hand over wholesale and press enquiries. Never mention rivals.",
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
    match = escalation.subject("I'd like my money back for this", f"Hand over {subject}.")
    assert holds(match) == is_given_up


def test_the_shops_goods_do_not_drown_a_subject(escalation):
    said, guidance = "Need 18 sleeping bags for our bunkhouse", "Hand over bulk orders."
    assert holds(escalation.subject(said, guidance, {"sleeping", "bags"}.__contains__))
    assert not holds(escalation.subject("Are the bags warm?", guidance, {"bags"}.__contains__))


@pytest.mark.parametrize(("phrase", "subject"), [("trade", "wholesale"), ("teaching jobs", "jobs")])
def test_a_phrase_that_holds_a_subjects_name_gets_its_examples(escalation, phrase, subject):
    assert subject in escalation.subjects.named_in(f"Escalate these:\n- {phrase}")[phrase]
