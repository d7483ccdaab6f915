"""Gaps and staff's replies become FAQ entries, once an admin has edited and confirmed them."""

import asyncio
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz, process

from bot.admin import forms
from bot.admin.formatting import code
from bot.admin.gaps import LONGEST_QUESTION
from bot.admin.request import AdminRequest, CommandError
from bot.insights.anonymity import anonymous_answer, anonymous_question
from bot.insights.gaps import Gaps
from bot.listeners.clicks import Click
from bot.slack import blocks
from bot.slack.api import Json, SlackRefused
from bot.slack.blocks import escape
from bot.support.records import ConversationRecord
from bot.support.slack_bot import SlackBot, read_records
from kb.errors import KnowledgeError
from kb.settings import DocumentSettings

_GAPS_RECHECKED = 20
_PHRASINGS_OFFERED = 10


async def gap_form(bot: SlackBot, gaps: Gaps, click: Click) -> Json:
    if (gap := await gaps.get(click.value)) is None:
        raise CommandError(
            "That gap has been closed already. `/deskhand gaps` has those that are left."
        )
    askers = {ask.text: ask.user for ask in gap.asks}
    texts = gap.phrasings[:_PHRASINGS_OFFERED]
    users = list({askers[text] for text in texts})
    names = dict(zip(users, await asyncio.gather(*(_names(bot, u) for u in users)), strict=True))
    phrasings = _distinct(_anonymous(bot, text, names[askers[text]]) for text in texts)
    return _form(click.channel, gap.id, phrasings, gap.products)


async def handoff_form(bot: SlackBot, click: Click) -> Json:
    """For what staff wrote in a hand-off, or in place of a draft."""
    conversation, _, name = click.value.partition(" ")
    record = (await read_records(bot, [conversation])).get(conversation)
    if not (record and (reply := _staff_replies(record).get(name))):
        raise CommandError("I no longer have that reply. `/deskhand kb add` takes it as text.")
    customer, question, written = reply
    names = await _names(bot, customer)
    answer, left_out = anonymous_answer(written, names, bot.desk.knowledge.library.documents)
    phrasings = _distinct([_anonymous(bot, question, names)])
    exchanges = session["exchanges"] if (session := record.get("session")) else []
    about = {each["question"]: each.get("about", []) for each in exchanges}
    return _form(click.channel, "", phrasings, about.get(question, []), answer, left_out)


def _staff_replies(record: ConversationRecord) -> dict[str, tuple[str, str, str]]:
    """By the id of a draft or hand-off: who asked, the question, and the answer."""
    replies = {
        draft["id"]: (draft["user"], draft["reply"]["question"] or draft["asked"], draft["answer"])
        for draft in record.get("drafts", [])
    }
    if handoff := record["handoff"]:
        replies[handoff["id"]] = (record["customer"], handoff["question"], handoff["answer"])
    return replies


def form_errors(form: dict[str, str]) -> dict[str, str]:
    errors = {} if form["answer"] else {"answer": "Write the answer."}
    if not anonymous_question(form["question"]):
        errors["question"] = "Write the question in words."
    return errors


async def save(request: AdminRequest) -> None:
    form = request.form
    typed = [form["question"], *form["also_asked"].splitlines()]
    phrasings = _distinct(_anonymous(request.bot, text) for text in typed)
    question = phrasings[0]
    products = _distinct(map(str.strip, form.get("products", "").splitlines()))
    title = f"{', '.join(products)}: {question}" if products else question
    settings = DocumentSettings(
        kind="faq", title=title, also_asked=tuple(phrasings), products=tuple(products)
    )
    content = f"# {title}\n\n{form['answer']}\n".encode()
    path, verb = await store_document(request, f"faq {title}.md", content, settings)
    left = await answered_gaps(request, path, question)
    found = await request.bot.desk.knowledge.library.find(question, products[:1])
    words = f"{verb} {code(path)}. "
    if path not in found.sources:
        rivals = ", ".join(map(code, found.sources))
        advice = "Check the products' names." if products else "Try wording it more fully."
        words += ":warning: I tried the question and did not give this answer, so no gap closes. "
        words += f"It came from {rivals}, so correct that." if rivals else advice
        request.say(words)
        return
    if gap := await request.insights.gaps.get(form["about"]):
        # Loosely, since the form's copies have lost the askers' names.
        removed = [
            text
            for text in gap.phrasings
            if not process.extractOne(text, phrasings, scorer=fuzz.partial_ratio, score_cutoff=92)
        ]
        left[gap.id] = await _not_answered(request, path, removed, gap.products)
    words += "The next customer who asks gets this answer."
    request.say_after({"kind": "narrow", "gaps": left}, words)


async def store_document(
    request: AdminRequest, name: str, content: bytes, settings: DocumentSettings
) -> tuple[str, str]:
    """Its path, and "Added" or "Replaced". This replica answers from it by then."""
    desk = request.bot.desk
    before = await desk.added.stamps()
    try:
        path = await desk.added.add(name, content, settings, request.user)
    except KnowledgeError as error:
        raise CommandError(
            f"{code(name)} was not added: {escape(str(error)).rstrip('.')}."
        ) from None
    await desk.knowledge.refresh()
    return path, "Replaced" if path in before else "Added"


async def answered_gaps(
    request: AdminRequest, path: str, subject: str = ""
) -> dict[str, list[str]]:
    """The gaps that a document answers, each with the phrasings that it does not.

    Only the commonest are tried, and those near the subject.
    """
    gaps = request.insights.gaps
    candidates = await gaps.commonest(_GAPS_RECHECKED)
    candidates += await gaps.related(subject, _GAPS_RECHECKED) if subject else []
    return {
        gap.id: await _not_answered(request, path, gap.phrasings[1:], gap.products)
        for gap in {gap.id: gap for gap in candidates}.values()
        if not await _not_answered(request, path, gap.phrasings[:1], gap.products)
    }


async def _not_answered(
    request: AdminRequest, path: str, questions: list[str], products: Sequence[str]
) -> list[str]:
    library, left = request.bot.desk.knowledge.library, []
    for question in questions:
        await asyncio.sleep(0)  # a search does not yield, and customers come first
        if path not in (await library.find(question, products)).sources:
            left.append(question)
    return left


def _form(
    channel: str,
    gap_id: str,
    phrasings: list[str],
    products: Sequence[str],
    answer: str = "",
    left_out: Sequence[str] = (),
) -> Json:
    def field(name: str, label: str, value: str, hint: str, **options: object) -> Json:
        block = blocks.text_input(
            name, label, hint=hint, optional=name in ("also_asked", "products"), value=value
        )
        block["element"] |= options
        return block

    phrasings = [text[:LONGEST_QUESTION] for text in phrasings]
    long = {"multiline": True, "max_length": forms.LONGEST_TEXT}
    body = [
        field("question", "Question", "".join(phrasings[:1]), "", max_length=LONGEST_QUESTION),
        field("answer", "Answer", answer, "Any customer may be told this.", **long),
        field(
            "also_asked",
            "Also asked as",
            "\n".join(phrasings),
            "One a line. Remove any that this does not answer, and any personal detail I missed.",
            **long,
        ),
        field(
            "products",
            "Only for these products",
            "\n".join(products),
            "One a line. Leave it empty if the answer holds for the whole shop.",
            **long,
        ),
    ]
    if left_out:
        note = "Left out for their contact details or numbers. Type the shop's own back in:"
        body.insert(2, blocks.plain_section("\n".join([note, *left_out])))
    return forms.form("save faq", "Save as an FAQ", "Save", channel, body, gap_id)


def _anonymous(bot: SlackBot, question: str, names: Iterable[str] = ()) -> str:
    return anonymous_question(question, names, bot.desk.knowledge.library.documents)


async def _names(bot: SlackBot, user: str) -> list[str]:
    try:
        profile = (await bot.workspace.profile(user)).get("profile", {})
    except SlackRefused:  # Slack has no such person any more
        return []
    return [profile.get(key) or "" for key in ("real_name", "display_name")]


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))
