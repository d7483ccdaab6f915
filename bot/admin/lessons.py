"""Gaps and staff's replies become FAQ entries, once an admin has edited and confirmed them."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime

from rapidfuzz import fuzz, process

from bot.admin import forms
from bot.admin.phrases import bullets, code, counted
from bot.admin.request import Refusal, Request
from bot.insights.anonymity import anonymous_answer, anonymous_question
from bot.insights.failures import LISTED_DAYS
from bot.insights.gaps import Gap, Gaps
from bot.slack import blocks
from bot.slack.api import Json, SlackRefused
from bot.slack.clicks import Click
from bot.slack.markup import escape
from bot.support.office import Office
from bot.support.talk import read_talks
from kb.errors import KnowledgeError
from kb.settings import DocumentSettings

ANSWER_ACTION = "learn:gap"
DISMISS_ACTION = "learn:dismiss"
_GAPS_SHOWN = 12
_FAILURES_SHOWN = 20
_GAPS_RECHECKED = 20
_PHRASINGS_OFFERED = 10
_LONGEST_QUESTION = 250


async def show_gaps(request: Request) -> None:
    gaps = request.insights.gaps
    shown, total = await gaps.commonest(_GAPS_SHOWN), await gaps.count()
    if shown:
        title = f"{counted(total, 'gap')}, commonest first"
        body = [blocks.header(title), *(block for gap in shown for block in _gap_blocks(gap))]
    else:
        title = "No gaps: no question is left unanswered or voted down."
        body = [blocks.section(title)]
    if total > len(shown):
        more = f"…and {total - len(shown):,} more, which move up as you answer or dismiss these."
        body.append(blocks.context(more))
    request.reply(title, body + await _failed_conversations(request))


async def _failed_conversations(request: Request) -> list[Json]:
    figures, lines = request.insights.figures, []
    latest, total = await figures.failures.latest(await figures.today(), _FAILURES_SHOWN)
    for each in latest:
        channel, _, thread_ts = each.conversation.partition(":")
        link = request.office.workspace.link(channel, each.ts, thread_ts)
        what = "Left in the middle" if each.failure == "left" else each.failure.capitalize()
        place = "" if thread_ts else " in a direct message"
        when = blocks.moment(datetime.fromtimestamp(float(each.ts), UTC))
        lines.append(f"<{link}|{what}>: <@{each.customer}>{place}, {when}")
    title = f"*{counted(total, 'failed conversation')} in {LISTED_DAYS} days*, newest first"
    return blocks.mrkdwn_sections(f"{title}\n{bullets(lines)}") if lines else []


async def dismiss(request: Request) -> None:
    work = {"kind": "narrow", "gaps": {request.form["about"]: []}}
    request.say_after(work, "Dismissed. It comes back if someone asks it again.")


async def gap_form(office: Office, gaps: Gaps, click: Click) -> Json:
    if (gap := await gaps.get(click.value)) is None:
        raise Refusal("That gap has been closed already. `/deskhand gaps` has those that are left.")
    askers = {ask.text: ask.user for ask in gap.asks}
    texts = gap.phrasings[:_PHRASINGS_OFFERED]
    users = list({askers[text] for text in texts})
    names = dict(zip(users, await asyncio.gather(*(_names(office, u) for u in users)), strict=True))
    phrasings = _distinct(_anonymous(office, text, names[askers[text]]) for text in texts)
    return _form(click.channel, gap.id, phrasings, "", [])


async def handoff_form(office: Office, click: Click) -> Json:
    conversation, _, handoff_id = click.value.partition(" ")
    talk = (await read_talks(office, [conversation])).get(conversation)
    if not (talk and (handoff := talk["handoff"]) and handoff["id"] == handoff_id):
        raise Refusal("I no longer have that reply. `/deskhand kb add` takes it as text.")
    names = await _names(office, talk["customer"])
    answer, left_out = anonymous_answer(
        handoff["answer"], names, office.desk.knowledge.library.documents
    )
    phrasings = _distinct([_anonymous(office, handoff["question"], names)])
    return _form(click.channel, "", phrasings, answer, left_out)


def form_errors(form: dict[str, str]) -> dict[str, str]:
    errors = {} if form["answer"] else {"answer": "Write the answer."}
    if not anonymous_question(form["question"]):
        errors["question"] = "Write the question in words."
    return errors


async def save(request: Request) -> None:
    form = request.form
    typed = [form["question"], *form["also_asked"].splitlines()]
    phrasings = _distinct(_anonymous(request.office, text) for text in typed)
    question = phrasings[0]
    settings = DocumentSettings(kind="faq", title=question, also_asked=tuple(phrasings))
    content = f"# {question}\n\n{form['answer']}\n".encode()
    path, verb = await store_document(request, f"faq {question}.md", content, settings)
    left = await answered_gaps(request, path, question)
    if gap := await request.insights.gaps.get(form["about"]):
        # Loosely, since the form's copies have lost the askers' names.
        removed = [
            text
            for text in gap.phrasings
            if not process.extractOne(text, phrasings, scorer=fuzz.partial_ratio, score_cutoff=92)
        ]
        left[gap.id] = await _not_answered(request, path, removed)
    found = await request.office.desk.knowledge.library.find(question)
    words = f"{verb} {code(path)}. "
    if path in found.sources:
        words += "The next customer who asks gets this answer."
    else:
        rivals = ", ".join(map(code, found.sources))
        words += ":warning: I tried the question and did not give this answer. " + (
            f"It came from {rivals}, so correct that." if rivals else "Try wording it more fully."
        )
    request.say_after({"kind": "narrow", "gaps": left}, words)


async def store_document(
    request: Request, name: str, content: bytes, settings: DocumentSettings
) -> tuple[str, str]:
    """Its path, and "Added" or "Replaced". This replica answers from it by then."""
    desk = request.office.desk
    before = await desk.added.stamps()
    try:
        path = await desk.added.add(name, content, settings, request.user)
    except KnowledgeError as error:
        raise Refusal(f"{code(name)} was not added: {escape(str(error)).rstrip('.')}.") from None
    await desk.knowledge.refresh()
    return path, "Replaced" if path in before else "Added"


async def answered_gaps(request: Request, path: str, subject: str = "") -> dict[str, list[str]]:
    """The gaps that a document answers, each with the phrasings that it does not.

    Only the commonest are tried, and those near the subject.
    """
    gaps = request.insights.gaps
    candidates = await gaps.commonest(_GAPS_RECHECKED)
    candidates += await gaps.related(subject, _GAPS_RECHECKED) if subject else []
    return {
        gap.id: await _not_answered(request, path, gap.phrasings[1:])
        for gap in {gap.id: gap for gap in candidates}.values()
        if not await _not_answered(request, path, gap.phrasings[:1])
    }


async def _not_answered(request: Request, path: str, questions: list[str]) -> list[str]:
    library, left = request.office.desk.knowledge.library, []
    for question in questions:
        await asyncio.sleep(0)  # a search does not yield, and customers come first
        if path not in (await library.find(question)).sources:
            left.append(question)
    return left


def _gap_blocks(gap: Gap) -> list[Json]:
    first, *others = (blocks.clip(text, _LONGEST_QUESTION) for text in gap.phrasings)
    counts = {"unanswered": gap.unanswered, "voted down": gap.voted_down}
    facts = [f"{counted(count, 'time')} {what}" for what, count in counts.items() if count]
    last = blocks.moment(datetime.fromtimestamp(gap.last, UTC))
    return [
        blocks.plain_section("\n".join([first, *(f"Also: {text}" for text in others[:3])])),
        blocks.context(" · ".join([*facts, f"last {last}"])),
        *blocks.actions(
            [
                blocks.button("Answer this", ANSWER_ACTION, gap.id, "primary"),
                blocks.button("Dismiss", DISMISS_ACTION, gap.id),
            ]
        ),
    ]


def _form(
    channel: str, gap_id: str, phrasings: list[str], answer: str, left_out: list[str]
) -> Json:
    def field(name: str, label: str, value: str, hint: str, **options: object) -> Json:
        block = blocks.text_input(name, label, hint=hint, optional=name == "also_asked")
        block["element"] |= options | ({"initial_value": value} if value else {})
        return block

    phrasings = [text[:_LONGEST_QUESTION] for text in phrasings]
    long = {"multiline": True, "max_length": forms.LONGEST_TEXT}
    body = [
        field("question", "Question", "".join(phrasings[:1]), "", max_length=_LONGEST_QUESTION),
        field("answer", "Answer", answer, "Any customer may be told this.", **long),
        field(
            "also_asked",
            "Also asked as",
            "\n".join(phrasings),
            "One a line. Remove any that this does not answer, and any personal detail I missed.",
            **long,
        ),
    ]
    if left_out:
        note = "Left out for their contact details or numbers. Type the shop's own back in:"
        body.insert(2, blocks.plain_section("\n".join([note, *left_out])))
    return forms.form("save lesson", "Save as an FAQ", "Save", channel, body, gap_id)


def _anonymous(office: Office, question: str, names: Iterable[str] = ()) -> str:
    return anonymous_question(question, names, office.desk.knowledge.library.documents)


async def _names(office: Office, user: str) -> list[str]:
    try:
        profile = (await office.workspace.profile(user)).get("profile", {})
    except SlackRefused:  # Slack has no such person any more
        return []
    return [profile.get(key) or "" for key in ("real_name", "display_name")]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
