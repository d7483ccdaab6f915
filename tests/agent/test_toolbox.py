"""Loading a shop's tools.py, and running what is in it."""

import gc
import subprocess
import sys
from contextlib import AsyncExitStack
from textwrap import dedent

import pytest
from langchain_core.tools import StructuredTool

from agent.shop_tools import toolbox
from agent.shop_tools.tool import ShopTool
from agent.shop_tools.toolbox import Toolbox
from bot.health.shop_tools import check_tools
from bot.settings import load_settings
from tools.customer import ProvedCustomer, ToolResult

JORDAN = ProvedCustomer("jordan@example.com", "Jordan Lee", ("LLM-1001",), "U1", "profile")
IMPORTS = "import asyncio, sys, time\nfrom langchain.tools import *\n"
HELLO = '''
@tool
def hello(runtime: ToolRuntime) -> str:
    """Greet."""
    return f"Hello {runtime.context.name}"
'''


@pytest.fixture
async def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    async with AsyncExitStack() as stack:

        async def load(*parts):
            (tmp_path / "tools.py").write_text(IMPORTS + "".join(map(dedent, parts)))
            await stack.enter_async_context((box := Toolbox()).holding(tmp_path))
            return box

        yield load


def doing(body, define="def"):
    return f'@tool\n{define} act() -> str:\n    """Act."""\n    {body}\n'


async def test_a_tool_gets_the_customer_and_no_argument_can_name_another(load):
    box = await load(
        HELLO,
        '''
        @tool
        async def points(customer_email: str, year: int = 2026) -> dict:
            """Points."""
            return {"of": customer_email, "year": year}
        ''',
    )
    assert [list(tool.fields) for tool in box.tools.values()] == [[], ["year"]]
    assert await box.run("hello", {}, JORDAN) == ToolResult("done", "Hello Jordan Lee")
    assert "jordan@example.com" in (await box.run("points", {}, JORDAN)).text
    for name, forged in (("hello", {"runtime": {}}), ("points", {"customer_email": "a@b.example"})):
        assert (await box.run(name, forged, JORDAN)).status == "refused"


async def test_the_file_hides_no_package_and_may_import_its_neighbours(load, tmp_path):
    (tmp_path / "tea_room_names.py").write_text("WORD = 'Hi'")
    box = await load("import tools.access, tea_room_names\n", doing("return tea_room_names.WORD"))
    assert (await box.run("act", {}, JORDAN)).text == "Hi"
    command = [sys.executable, "-m", "bot", "messages"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("def broken(:\n", "SyntaxError"),
        ("import no_such_module\n", "line 3: ModuleNotFoundError"),
        ("sys.exit(1)\n", "line 3: SystemExit"),
        ("time.sleep(3)\n", "did not load in"),
        ("def plain(): pass\n", "has no tools"),
    ],
)
async def test_doctor_names_a_broken_file(load, tmp_path, monkeypatch, source, named):
    if "sleep" in source:
        monkeypatch.setattr(toolbox, "LOAD_SECONDS", 0.2)
    assert (await load(source)).tools == {}
    [result] = [result async for result in check_tools(load_settings(tmp_path))]
    assert result.verdict == "FAIL" and "tools.py" in result.detail and named in result.detail


async def test_a_fault_in_one_tool_or_server_leaves_the_others(load):
    box = await load(
        HELLO,
        '''
        @tool
        def balance(email: str) -> str:
            """Anyone's balance."""
        balance.metadata = {"readOnlyHint": True}

        async def load_tools():
            raise ConnectionError("the server is down")
        ''',
    )
    assert list(box.tools) == ["hello"] and not box.tools["hello"].read_only
    assert "another person's `email`" in box.problems[0] and "is down" in box.problems[1]


@pytest.mark.parametrize("define", ["def", "async def"])
@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("raise ToolException('No plan.')", ToolResult("refused", "No plan.")),
        ("raise KeyError('secret')", ToolResult("unknown", "It raised KeyError.")),
        ("sys.exit(1)", ToolResult("unknown", "It raised RuntimeError.")),
        ("return 'x' * 9999", ToolResult("done", "x" * 1999 + "…")),
    ],
)
async def test_whatever_a_tool_does_is_a_result(load, define, body, result):
    box = await load(HELLO, doing(body, define))
    assert await box.run("act", {}, JORDAN) == result
    assert (await box.run("hello", {}, JORDAN)).status == "done"


@pytest.mark.parametrize("define", ["def", "async def"])
async def test_a_tool_that_blocks_does_not_hold_the_desk(load, monkeypatch, define):
    box = await load("import threading\nFREE = threading.Event()\n", doing("FREE.wait(20)", define))
    monkeypatch.setattr(toolbox, "WRITE_SECONDS", 0.2)
    assert await box.run("act", {}, JORDAN) == ToolResult("unknown", "It did not answer in time.")
    for name in [name for name in sys.modules if name.startswith("shop_tools_")]:
        if free := getattr(sys.modules[name], "FREE", None):
            free.set()


async def test_a_tool_that_timed_out_leaves_no_error_behind(load, monkeypatch, caplog):
    box = await load(HELLO, doing("await asyncio.sleep(20)", "async def"))
    with monkeypatch.context() as patch:
        patch.setattr(toolbox, "WRITE_SECONDS", 0.2)
        assert (await box.run("act", {}, JORDAN)).status == "unknown"
    assert (await box.run("hello", {}, JORDAN)).status == "done"
    gc.collect()
    assert "never retrieved" not in caplog.text


async def test_the_playground_runs_nothing_that_writes(load):
    box = await load(doing("raise AssertionError"))
    box.only_reads = True
    assert (await box.run("act", {}, JORDAN)).status == "refused"


@pytest.mark.parametrize(
    ("name", "is_nested"),
    [("account_number", False), ("clientId", False), ("email", True), ("order_id", True)],
)
def test_a_read_only_tool_cannot_be_asked_about_someone_else(name, is_nested):
    schema = {"type": "object", "properties": {name: {"type": "string"}}}
    if is_nested:
        schema = {"type": "object", "properties": {"queries": {"type": "array", "items": schema}}}
    tool = StructuredTool(name="look_up", description="Look it up.", args_schema=schema)
    assert not ShopTool(tool).read_only
    tool.metadata = {"readOnlyHint": True}
    with pytest.raises(ValueError, match=f"`{name}`"):
        ShopTool(tool)
