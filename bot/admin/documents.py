"""`kb list`, `add`, `remove`, `check` and `sync`."""

import re
from datetime import date
from decimal import Decimal
from pathlib import PurePosixPath

from bot.admin import forms
from bot.admin.faqs import answered_gaps, store_document
from bot.admin.formatting import bullets, code
from bot.admin.request import AdminRequest, CommandError
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape, without_markup
from bot.wiring import Desk
from kb.checks import Finding, gives_percent_off
from kb.errors import KnowledgeError
from kb.reading.documents import Document
from kb.sentences import clip
from kb.settings import DocumentSettings
from tools.text import counted

_MOST_LISTED = 60
_KINDS = {
    "faq": "Information or FAQ",
    "product": "Product",
    "promotion": "Promotion",
    "recall": "Recall",
    "policy": "Policy (sets no return rules)",
}


async def show(request: AdminRequest) -> None:
    library, wanted = request.bot.desk.knowledge.library, without_markup(request.text).casefold()
    found = [d for d in library.documents if wanted in f"{d.path} {d.title}".casefold()]
    found.sort(key=lambda document: not document.added)
    lines = [
        f"{code(problem.path)} :warning: cannot be read: {escape(clip(problem.cause, 200))}"
        for problem in library.problems
        if wanted in problem.path.casefold()
    ]
    lines += [_describe(document, library.today) for document in found]
    title = counted(len(found), "document") + (f" with {code(wanted)}" if wanted else "")
    narrow = "\n`/deskhand kb list WORD` narrows the list." if len(lines) > _MOST_LISTED else ""
    request.say(f"*{title}*\n{bullets(lines, _MOST_LISTED)}{narrow}")


def add_form(channel: str) -> Json:
    kinds = "Markdown, text, HTML, PDF, Word, or a product export."
    hint = "Needed for text. A document added earlier under this name is replaced."
    body = [
        forms.file_input("File", kinds, optional=True),
        blocks.text_input(
            "text", "Or text", optional=True, multiline=True, max_length=forms.LONGEST_TEXT
        ),
        blocks.text_input("title", "Title", hint=hint, optional=True, max_length=150),
        forms.choice_input("kind", "Kind", "If it is empty, I judge by the content.", _KINDS),
        blocks.text_input(
            "percent_off",
            "Percent off",
            hint="For a promotion that lowers prices, such as 20.",
            optional=True,
            max_length=8,
        ),
        blocks.text_input(
            "products",
            "Products",
            hint="What a promotion or recall covers, one a line. Empty: what the text names.",
            optional=True,
            multiline=True,
            max_length=forms.LONGEST_TEXT,
        ),
        forms.date_input("valid_from", "Valid from", "If it is empty, from today."),
        forms.date_input("valid_until", "Valid until", "The last day. If it is empty, for good."),
    ]
    return forms.form("kb add", "Add a document", "Add", channel, body)


def form_errors(form: dict[str, str]) -> dict[str, str]:
    errors = {}
    if bool(form["file"]) == bool(form["text"]):
        errors["text"] = "Give either a file or text."
    elif form["text"] and not form["title"]:
        errors["title"] = "Give the text a title."
    if form["valid_until"] and form["valid_until"] < form["valid_from"]:
        errors["valid_until"] = "This is before the first day."
    percent, may_be_a_sale = form.get("percent_off", ""), form["kind"] in ("", "promotion")
    if percent and not may_be_a_sale:
        errors["percent_off"] = "Only a promotion takes a percentage."
    elif percent and not _is_percentage(percent):
        errors["percent_off"] = "Give a number from 1 to 100, such as 20."
    elif not percent and may_be_a_sale and gives_percent_off(form["text"]):
        errors["percent_off"] = (
            "Give the percentage, so that the prices I quote follow it. If it is not for every "
            "customer, as with a code, choose the kind Information instead."
        )
    return errors


def _is_percentage(text: str) -> bool:
    number = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?%?", text)
    return number is not None and 1 <= Decimal(number[1]) <= 100


async def add(request: AdminRequest) -> None:
    form, desk = request.form, request.bot.desk
    name, content = f"{form['title']}.md", form["text"].encode()
    if form["file"]:
        name, content = await request.uploaded_file()
        name = form["title"] + PurePosixPath(name).suffix if form["title"] else name
    path, verb = await store_document(request, name, content, _settings(form))
    library = desk.knowledge.library
    lines = [f"{verb} {_describe(d, library.today)}." for d in library.documents if d.path == path]
    lines += [f":warning: {_finding(each)}" for each in library.check() if each.path == path][:10]
    if closed := await answered_gaps(request, path):
        lines.append(f"It answers {counted(len(closed), 'gap')}.")
    request.say_after(
        {"kind": "narrow", "gaps": closed}, "\n".join(lines) or f"{verb} {code(path)}."
    )


def _settings(form: dict[str, str]) -> DocumentSettings:
    keys = ("title", "kind", "valid_from", "valid_until", "percent_off")
    given = {key: form[key] for key in keys if form.get(key)}
    if "percent_off" in given:
        given["kind"] = "promotion"
    products = [name.strip() for name in form.get("products", "").splitlines() if name.strip()]
    return DocumentSettings.model_validate(given | ({"products": products} if products else {}))


async def remove(request: AdminRequest) -> None:
    desk, typed = request.bot.desk, without_markup(request.text).strip("`*\"'“”")
    if not typed:
        raise CommandError("Name the document as `/deskhand kb list` shows it.")
    titles = {document.path: document.title for document in desk.knowledge.library.documents}
    added = await desk.added.stamps()

    def is_meant(path: str) -> bool:
        file = PurePosixPath(path)
        names = (path, f"docs/{path}", file.name, file.stem, titles.get(path, ""))
        return typed.casefold() in map(str.casefold, names)

    paths = [typed] if typed in added else sorted(filter(is_meant, added))
    if len(paths) > 1:
        raise CommandError(f"Which one? Nothing was removed.\n{bullets([code(p) for p in paths])}")
    if not paths and (own := next(filter(is_meant, titles), None)):
        raise CommandError(
            f"{code(own)} is a file in the shop's `docs` folder, which I never change. "
            "Delete it there, and I stop using it within seconds."
        )
    if not paths:
        raise CommandError(
            f"There is no document {code(typed)}. `/deskhand kb list` has their names."
        )
    await desk.added.remove(paths[0])
    await desk.knowledge.refresh()
    request.say(f"Removed {code(paths[0])}. I no longer answer from it.")


async def check(request: AdminRequest) -> None:
    library = request.bot.desk.knowledge.library
    if findings := [_finding(finding) for finding in library.check()]:
        request.say(f"*{counted(len(findings), 'finding')}*\n{bullets(findings, _MOST_LISTED)}")
    else:
        request.say(f"I found nothing wrong in {counted(len(library.documents), 'document')}.")


async def sync(request: AdminRequest) -> None:
    desk = request.bot.desk
    await desk.knowledge.refresh()
    library = desk.knowledge.library
    lines = [f"I am up to date with {counted(len(library.documents), 'document')}."]
    if library.problems:
        lines.append(f"{len(library.problems):,} more cannot be read: see `/deskhand kb check`.")
    if desk.settings.knowledge_base_id and desk.syncs_knowledge_base:
        lines.append(await _sync_knowledge_base(desk))
    request.say("\n".join(lines))


async def _sync_knowledge_base(desk: Desk) -> str:
    from bot.knowledge_base import sync_alone

    try:
        _, report = await sync_alone(
            desk.knowledge, desk.settings.knowledge_base_id, desk.redis, desk.namespace
        )
    except KnowledgeError as error:
        return f":warning: The Knowledge Base was not synced: {escape(str(error))}"
    failed = [f"{code(problem.path)}: {escape(problem.cause)}" for problem in report.failed]
    return (
        f"Knowledge Base: {report.uploaded:,} uploaded, {report.removed:,} removed, "
        f"{report.unchanged:,} unchanged, {len(failed):,} failed.\n{bullets(failed, 10)}"
    )


def _describe(document: Document, today: date) -> str:
    facts = [escape(clip(document.title, 80))]
    facts += [document.kind] if document.kind else []
    facts += [f"from {document.valid_from}"] if document.valid_from else []
    facts += [f"until {document.valid_until}"] if document.valid_until else []
    if not document.is_valid(today):
        expired = document.valid_until is not None and document.valid_until < today
        facts.append("*expired*" if expired else "*not valid yet*")
    return f"{code(document.path)}: {', '.join(facts)}"


def _finding(finding: Finding) -> str:
    return f"{code(finding.path)}: {escape(clip(finding.message, 500))}"
