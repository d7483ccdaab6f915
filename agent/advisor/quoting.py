"""Answers without a model: the documents' own words, buttons when less sure, or "I don't know"."""

from agent.pacing import give_way
from agent.returns.flows import offer_flows
from agent.turn import Paragraph, Turn
from kb.findings import Findings

_ASKED_KEPT = 12
_LONGEST_KEPT = 400


async def look_up(turn: Turn, question: str = "") -> Findings:
    """What the documents say to the message, or to the button that it presses."""
    await give_way()
    pressed, earlier = turn.reading.pressed, turn.asked[-1] if turn.asked else ""
    action, value = (pressed["action"], pressed["value"]) if pressed else ("", "")
    if action == "section":
        question, findings = earlier, turn.library.section(value)
    elif action == "choose":
        question = f"{earlier} ({value})"
        findings = await turn.library.find(question, (value,))
    else:
        question = question or value or turn.text
        # A follow-up button was offered for the answer that the search alone gives.
        findings = await turn.library.find(question, turn.focus, earlier, rerank=action != "ask")
    if action == "ask":
        # A click leaves no message of its own, so the thread would not show what was asked.
        turn.paragraphs.append(Paragraph(f"> {question}"))
    turn.question = (findings.restated or question)[:_LONGEST_KEPT]
    turn.about = list(findings.about)
    turn.used_tool("search", turn.question, findings.passages)
    if turn.question and turn.question != earlier:
        turn.asked = [*turn.asked, turn.question][-_ASKED_KEPT:]
    return findings


def quote(turn: Turn, findings: Findings) -> None:
    turn.paragraphs.append(Paragraph(" ".join([findings.quote, *map(turn.voice, findings.notes)])))
    turn.sources += findings.sources
    turn.left_open = list(findings.unanswered)
    turn.focus = list(findings.focus)
    for recall in findings.recalls:
        turn.warn(recall)


async def reply(turn: Turn, findings: Findings) -> None:
    guess = turn.reading.guess
    if turn.urgent:  # a product's description is no reply to an injury
        turn.question = ""
    elif findings.answerable and not _only_resembles(turn, findings):
        quote(turn, findings)
        turn.intent = "question" if turn.intent == "smalltalk" else turn.intent
        await turn.suggest()
        offer_flows(turn, guess)
        if turn.reading.concern == "problem" and not turn.caller.bystander:
            turn.offer_person("problem")  # a passage on the subject may not fix their trouble
    elif turn.caller.bystander:
        turn.question = ""
    elif findings.choices:
        choices = list(findings.choices)
        turn.say("which_product", choices=turn.voice.either(choices))
        for choice in choices:
            turn.button(choice, "choose", choice)
        turn.asking, turn.question = "product", ""
    else:
        _offer_the_nearest(turn, findings)


def _only_resembles(turn: Turn, findings: Findings) -> bool:
    """A passage on payments seldom fixes a failed one. An FAQ written for that trouble does."""
    is_asked_for = turn.reading.pressed or findings.taught
    return turn.reading.concern == "problem" and not is_asked_for


def _offer_the_nearest(turn: Turn, findings: Findings) -> None:
    turn.focus = list(findings.focus)
    turn.offer_tools()
    offer_flows(turn, turn.reading.guess)
    is_a_wish = turn.reading.guess.intent != "question" or bool(turn.reading.tools)
    unsure_of_flow = bool(turn.buttons) and is_a_wish and not turn.reading.concern
    for offer in findings.offers or findings.instead:
        turn.button(offer.title, "section", offer.id)
    if unsure_of_flow:
        turn.say("which_flow")
    elif findings.offers and turn.reading.concern != "problem":
        turn.say("may_answer")
    else:
        turn.say_unknown()
        if turn.buttons:
            turn.say("nearest")
    for recall in findings.recalls:
        turn.warn(recall)
    if unsure_of_flow:
        turn.question, turn.asking = "", "problem"
        turn.offer_person("asked")
    else:
        turn.got_nowhere("problem" if turn.reading.concern == "problem" else "unanswered")
