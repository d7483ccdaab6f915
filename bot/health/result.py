"""What one check found."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal

from bot.errors import explain


@dataclass(frozen=True)
class Result:
    """Unless all is well, `detail` ends with the fix."""

    verdict: Literal["ok", "warn", "FAIL"]
    subject: str
    detail: str


async def contained(subject: str, checks: AsyncIterator[Result]) -> list[Result]:
    """The results so far and the error as one more, so that it hides no other check."""
    results = []
    try:
        async for result in checks:
            results.append(result)
    except Exception as error:
        results.append(Result("FAIL", subject, explain(error)))
    return results
