"""Real `deskhand serve` processes, for tests and benchmarks.

async with Replica(shop, harness.settings) as replica:
    ...  # it is ready: replica.url, replica.pid, replica.logs
"""

import asyncio
import contextlib
import json
import os
import signal
import sys
from pathlib import Path

from bot.settings import variable

ROOT = Path(__file__).parents[1]
START_SECONDS = 150
_NOT_INHERITED = ("SLACK_", "DESKHAND_", "AWS_", "STRIPE_", "SHOPIFY_", "LANGSMITH_", "REDIS_URL")


def environment(settings, extra=None):
    """This process's environment without any real account, plus settings by their field names."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name == "DESKHAND_CACHE_DIR" or not name.startswith(_NOT_INHERITED)
    }
    named = {variable(field): str(value) for field, value in settings.items()}
    usual = {"AWS_EC2_METADATA_DISABLED": "true", "DESKHAND_RERANK": "false"}
    return inherited | usual | named | (extra or {})


async def run_command(shop, settings, *arguments):
    """Runs `deskhand ARGUMENTS` to its end. Gives its exit status, output and errors."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", *arguments, "--shop", shop),
        cwd=ROOT,
        env=environment(settings),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), START_SECONDS)
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    return process.returncode, output.decode(), errors.decode()


class Replica:
    """One server, which can be killed and started again. `logs` holds the lines of every life."""

    def __init__(self, shop, settings, *, env=None, port=0, program=("-m", "bot")):
        """`program` is what Python runs: a wrapper around the command line may take its place."""
        self.shop, self.settings, self.env, self.program = shop, settings, env, program
        self.port = port
        self.logs = []
        self._asked_port = port
        self._process = None

    async def __aenter__(self):
        return await self.start()

    async def __aexit__(self, *_):
        await self.kill()

    @property
    def pid(self):
        return self._process.pid

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def is_running(self):
        return self._process is not None and self._process.returncode is None

    @property
    def events(self):
        return [json.loads(line) for line in self.logs if line.startswith("{")]

    async def start(self):
        """Returns once it has logged that it is ready."""
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, *self.program, "serve", "--shop", self.shop),
            *("--port", str(self._asked_port)),
            cwd=ROOT,
            env=environment(self.settings, self.env),
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        ready = asyncio.Event()
        self._reading = asyncio.create_task(self._read(self._process.stdout, ready))
        try:
            await asyncio.wait_for(ready.wait(), START_SECONDS)
            if self._reading.done():
                raise RuntimeError("\n".join(["The server did not start:", *self.logs[-10:]]))
        except BaseException:
            await self.kill()
            raise
        return self

    def signal(self, number):
        if self.is_running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    async def wait(self):
        """Its exit status, once it has ended and all that it logged has been read."""
        await asyncio.shield(self._reading)
        return await self._process.wait()

    async def stop(self):
        self.signal(signal.SIGTERM)
        return await self.wait()

    async def kill(self):
        if self._process:
            self.signal(signal.SIGKILL)
            await self.wait()

    async def _read(self, output, ready):
        async for raw in output:
            self.logs.append(line := raw.decode().rstrip())
            if '"event": "ready"' in line:
                self.port = json.loads(line)["port"]
                ready.set()
        ready.set()
