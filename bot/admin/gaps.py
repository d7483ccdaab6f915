"""`gaps`: the questions that lack an answer, and the conversations that failed."""

from datetime import UTC, datetime

from bot.admin.formatting import bullets
from bot.admin.request import AdminRequest
from bot.insights.figures import LISTED_DAYS
from bot.insights.gaps import Gap
from bot.slack import blocks
from bot.slack.api import Json
from bot.slack.blocks import escape
from bot.slack.intake import is_direct
from kb.sentences import clip
from tools.text import counted

ANSWER_ACTION = "learn:gap"
DISMISS_ACTION = "learn:dismiss"
LONGEST_QUESTION = 250
_GAPS_SHOWN = 12
_FAILURES_SHOWN = 20


async def show(request: AdminRequest) -> None:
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


async def _failed_conversations(request: AdminRequest) -> list[Json]:
    figures, lines = request.insights.figures, []
    latest, total = await figures.failures.latest(await figures.today(), _FAILURES_SHOWN)
    for each in latest:
        channel = each.conversation.partition(":")[0]
        link = request.bot.workspace.link(channel, each.thread_ts)
        what = "Left in the middle" if each.failure == "left" else each.failure.capitalize()
        place = " in a direct message" if is_direct(channel) else ""
        when = blocks.moment(datetime.fromtimestamp(float(each.thread_ts), UTC))
        lines.append(f"<{link}|{what}>: <@{each.customer}>{place}, {when}")
    title = f"*{counted(total, 'failed conversation')} in {LISTED_DAYS} days*, newest first"
    return blocks.mrkdwn_sections(f"{title}\n{bullets(lines)}") if lines else []


async def dismiss(request: AdminRequest) -> None:
    work = {"kind": "narrow", "gaps": {request.form["about"]: []}}
    request.say_after(work, "Dismissed. It comes back if someone asks it again.")


def _gap_blocks(gap: Gap) -> list[Json]:
    first, *others = (clip(text, LONGEST_QUESTION) for text in gap.phrasings)
    counts = {"unanswered": gap.unanswered, "voted down": gap.voted_down}
    facts = [f"{counted(count, 'time')} {what}" for what, count in counts.items() if count]
    about = [f"About {escape(', '.join(gap.products))}"] if gap.products else []
    last = blocks.moment(datetime.fromtimestamp(gap.last, UTC))
    link = [f"<{ask.link}|Open the thread>" for ask in gap.asks if ask.link][-1:]
    return [
        blocks.plain_section("\n".join([first, *(f"Also: {text}" for text in others[:3])])),
        blocks.context(" · ".join([*about, *facts, f"last {last}", *link])),
        *blocks.actions(
            [
                blocks.button("Answer this", ANSWER_ACTION, gap.id, "primary"),
                blocks.button("Dismiss", DISMISS_ACTION, gap.id),
            ]
        ),
    ]
