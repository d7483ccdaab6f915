import asyncio
import os
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier

import pytest
from docket import Docket, Worker
from redis import ConnectionError, Redis

from bot.errors import SetupError
from bot.storage.connection import check_redis, connect, redis_cautions
from bot.storage.private import private_redis
from bot.storage.program import fetched_redis_program, redis_program

COMMAND = """
import pathlib, sys
from bot.storage.private import private_redis
with private_redis(pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def run(url, *command):
    with Redis.from_url(url, decode_responses=True) as client:
        return client.execute_command(*command)


def server_pid(url):
    try:
        return run(url, "INFO")["process_id"]
    except ConnectionError:
        return None


def wait_for_another_server(url, dead):
    while server_pid(url) in (None, dead):
        time.sleep(0.02)


@contextmanager
def other_command(state_dir):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", COMMAND, state_dir], **pipes) as process:
        yield process, process.stdout.readline().strip()


@pytest.mark.parametrize("folder", ["s", "é #?%'\" x", "long/" * 40])
def test_data_outlives_the_server_wherever_the_shop_is(tmp_path_factory, folder):
    state_dir = tmp_path_factory.mktemp("s") / folder
    with private_redis(state_dir) as url:
        run(url, "SET", "refund", "paid")
    assert server_pid(url) is None
    with private_redis(state_dir) as url:
        assert run(url, "GET", "refund") == "paid"


async def test_only_its_user_can_reach_it_and_every_write_is_synced(tmp_path):
    with private_redis(tmp_path) as url:
        async with connect(url) as redis:
            config = await redis.config_get("*")
            assert await check_redis(redis) == await redis_cautions(redis) == []
        socket = Path(config["unixsocket"])
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (socket, tmp_path / "redis")]
    assert modes == [0o700, 0o700]
    assert (config["port"], config["appendfsync"]) == ("0", "always")


def test_commands_share_one_server_and_the_last_to_leave_stops_it(tmp_path):
    with other_command(tmp_path) as (first, first_url), private_redis(tmp_path) as url:
        pid = server_pid(first_url)
        first.communicate()
        assert server_pid(url) == pid is not None
    assert server_pid(url) is None


def test_commands_that_start_together_start_one_server(tmp_path):
    together = Barrier(5)

    def command(_):
        with private_redis(tmp_path) as url:
            together.wait()
            return server_pid(url)

    with ThreadPoolExecutor(5) as threads:
        [pid] = set(threads.map(command, range(5)))
    assert pid is not None


def test_a_killed_commands_server_is_taken_over_by_the_next(tmp_path):
    with other_command(tmp_path) as (killed, url):
        run(url, "SET", "refund", "paid")
        pid = server_pid(url)
        killed.kill()
    with private_redis(tmp_path) as url:
        assert (server_pid(url), run(url, "GET", "refund")) == (pid, "paid")
    assert server_pid(url) is None


async def test_a_killed_server_comes_back_with_its_data(tmp_path):
    with private_redis(tmp_path) as url:
        async with connect(url) as redis:
            for kills in range(2):
                assert await redis.incr("writes") == kills + 1
                pid = server_pid(url)
                os.kill(pid, signal.SIGKILL)
                await asyncio.to_thread(wait_for_another_server, url, pid)
            assert await redis.get("writes") == "2"


def test_a_power_cut_in_the_middle_of_a_write_loses_only_that_write(tmp_path):
    with other_command(tmp_path) as (killed, url):
        run(url, "SET", "refund", "paid")
        pid = server_pid(url)
        killed.kill()
        killed.wait()
        os.kill(pid, signal.SIGKILL)
    with next(tmp_path.rglob("*.incr.aof")).open("ab") as log:
        log.write(b"*3\r\n$3\r\nSET\r\n$6\r\nref")
    with private_redis(tmp_path) as url:
        assert run(url, "GET", "refund") == "paid"


def test_damaged_files_are_reported_and_left_alone(tmp_path):
    with private_redis(tmp_path) as url:
        run(url, "SET", "refund", "paid")
    log = next(tmp_path.rglob("*.incr.aof"))
    damaged = b"nonsense\n" + log.read_bytes()
    log.write_bytes(damaged)
    with pytest.raises(SetupError, match=r"did not start.*append only"), private_redis(tmp_path):
        pass
    assert log.read_bytes() == damaged


def test_a_state_folder_that_cannot_be_made_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="DESKHAND_STATE_DIR"), private_redis(tmp_path / "file"):
        pass


async def test_pydocket_runs_tasks_on_it(tmp_path):
    woken = []

    async def wake(thread):
        woken.append(thread)

    with private_redis(tmp_path / "my shop") as url:
        async with Docket(name="deskhand", url=url) as docket, Worker(docket) as worker:
            await docket.add(wake)("C1")
            await worker.run_until_finished()
    assert woken == ["C1"]


@pytest.mark.parametrize(("version", "used"), [("7.0.15", True), ("6.0.16", False)])
def test_the_program_on_path_is_used_unless_it_is_too_old(tmp_path, monkeypatch, version, used):
    program = tmp_path / "redis-server"
    program.write_text(f"#!/bin/sh\necho Redis server v={version} bits=64\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert redis_program() == (program if used else fetched_redis_program())


def test_a_failed_fetch_says_what_to_do(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DESKHAND_CACHE_DIR", str(tmp_path / "file"))
    with pytest.raises(SetupError, match=r"install redis-server.*REDIS_URL"):
        fetched_redis_program()
