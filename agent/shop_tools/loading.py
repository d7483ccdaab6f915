"""Reads a shop's `tools.py`. A fault in it is reported, and stops nothing else."""

import asyncio
import hashlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

from langchain_core.tools import BaseTool

from agent.shop_tools.tool import ShopTool

MOST_TOOLS = 20


async def load_tools(path: Path, tools: dict[str, ShopTool], problems: list[str]) -> None:
    """Fills `tools` as it goes, so that a server which hangs costs only its own."""
    try:
        module = await asyncio.to_thread(_import, path)
        public = [value for name, value in vars(module).items() if not name.startswith("_")]
        _add([value for value in public if isinstance(value, BaseTool)], tools, problems)
        if more := getattr(module, "load_tools", None):
            _add(await more(), tools, problems)
    except (Exception, SystemExit) as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f", line {lines[-1]}" if lines else ""
        problems.append(f"{path.name}{place}: {type(error).__name__}: {error}")
    if not (tools or problems):
        problems.append(f"{path.name} has no tools. Mark each function with `@tool`")


def _import(path: Path) -> ModuleType:
    """Under a name of its own, since `tools` is one of Deskhand's packages."""
    module = ModuleType(f"shop_tools_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for modules beside it; last, so that they hide nothing
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _add(found: list[BaseTool], tools: dict[str, ShopTool], problems: list[str]) -> None:
    for tool in {id(tool): tool for tool in found}.values():
        try:
            if tool.name in tools:
                raise ValueError("another tool has that name")
            if len(tools) == MOST_TOOLS:
                raise ValueError(f"a shop can have {MOST_TOOLS} tools")
            tools[tool.name] = ShopTool(tool)
        except Exception as error:
            problems.append(f"tools.py: `{tool.name}` is left out: {error}")
