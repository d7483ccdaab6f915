"""`deskhand eval`: asks a shop's own questions and prints the misses."""

import asyncio
from pathlib import Path

from bot.commands.eval_file import EvalCase, read_cases
from bot.commands.output import note, say
from bot.settings import Settings
from tools.text import counted

_PROGRESS_EVERY = 50


def run(settings: Settings, file: Path) -> int:
    """Gives 1 if anything was missed."""
    return asyncio.run(_evaluate(settings, read_cases(file)))


async def _evaluate(settings: Settings, cases: list[EvalCase]) -> int:
    from bot.commands.rehearsal import open_rehearsal

    missed = 0
    async with open_rehearsal(settings) as rehearsal:
        # Not named threads, which would carry one run's memory into the next.
        threads = {case.thread: rehearsal.thread() for case in cases if case.thread}
        for done, case in enumerate(cases, 1):
            thread = threads.get(case.thread) or rehearsal.thread()
            outcome = await rehearsal.say(thread, case.question)
            if faults := case.faults(outcome):
                missed += 1
                say(f"Row {case.row}: {case.question}")
                say(f"  miss:  {'; '.join(faults)}")
                say(f"  reply: {' '.join(outcome['text'].split())}")
            if done % _PROGRESS_EVERY == 0:
                note(f"Asked {done:,} of {len(cases):,}")
    say(f"{len(cases) - missed:,} of {counted(len(cases), 'question')} right.")
    return int(bool(missed))
