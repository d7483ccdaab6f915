"""The shop's own `tools.py`. It is loaded, and no tool is run."""

from collections.abc import AsyncIterator

from agent.shop_tools.toolbox import Toolbox
from bot.health.result import Result
from bot.settings import Settings


async def check_tools(settings: Settings) -> AsyncIterator[Result]:
    async with (toolbox := Toolbox()).holding(settings.shop):
        tools, problems = toolbox.tools, toolbox.problems
    for problem in problems:
        yield Result("FAIL", "Tools", f"{problem.rstrip('.')}. Correct it, then restart the desk.")
    for tool in tools.values():
        how = "runs at once" if tool.read_only else "waits for a manager"
        yield Result("ok", "Tools", f"{tool.name} {how}")
