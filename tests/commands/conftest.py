import io
import json
import logging
import os
import shutil
import signal
import sys
from dataclasses import dataclass
from unittest import mock

import pytest
import structlog

from bot.cli import main
from bot.sample.write import write_sample_shop
from bot.standin.slack import SlackStandIn
from tests.desk import Harness


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Shared, with its caches. A test that changes files takes `own_sample`."""
    shop = tmp_path_factory.mktemp("sample")
    write_sample_shop(shop)
    return shop


@pytest.fixture
def own_sample(sample, tmp_path):
    return shutil.copytree(sample, tmp_path / "shop")


@pytest.fixture
def environment(monkeypatch, redis_url, namespace):
    with mock.patch.dict(os.environ, REDIS_URL=redis_url, DESKHAND_NAMESPACE=namespace):
        yield os.environ


@pytest.fixture
def deskhand(environment, capsys, monkeypatch):
    """Runs a command in this process. `lines` are piped to it, and `keys` typed."""

    def run(*arguments, lines=(), keys=None):
        encoded = (json.dumps(line).encode() if isinstance(line, dict) else line for line in lines)
        piped = io.TextIOWrapper(io.BytesIO(b"\n".join(encoded)))
        monkeypatch.setattr(sys, "stdin", piped if keys is None else Keyboard(keys))
        monkeypatch.setattr(sys, "argv", ["deskhand", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Ran(ended.value.code, *capsys.readouterr())

    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    logs = structlog.get_config()
    monkeypatch.setattr(logging.root, "handlers", [])
    yield run
    structlog.configure(**logs)
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
async def harness(sample, redis_url, namespace):
    async with SlackStandIn() as slack:
        harness = Harness(slack, sample, redis_url, namespace)
        yield harness
        await harness.stop()
