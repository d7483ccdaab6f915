"""How commands start and end."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bot.settings import Settings, variable
from tests.redis_servers import redis_server

DESKHAND = [sys.executable, "-m", "bot"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        (["--help"], {"pydantic", "redis", "rich", "structlog"}),
        (["orders"], {"langgraph", "numpy"}),
        (["refunds"], {"langgraph", "numpy"}),
        (["search", "shipping"], {"langgraph"}),
    ],
)
def test_a_command_loads_only_what_it_needs(environment, sample, command, unwanted):
    timed = [sys.executable, "-X", "importtime", *DESKHAND[1:], *command]
    ran = subprocess.run(timed, cwd=sample, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_replies_follow_changed_files_and_a_signal_stops_the_private_redis(own_sample, number):
    def heed_ctrl_c():  # a job in the background inherits it as ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def parking_is_known():
        process.stdin.write(b'{"text": "Is parking free?"}\n')
        process.stdin.flush()
        results = json.loads(process.stdout.readline())["results"]
        return "parking.md" in [result["source"] for result in results]

    command = [*DESKHAND, "search", "--jsonl"]
    with subprocess.Popen(command, cwd=own_sample, preexec_fn=heed_ctrl_c, **PIPES) as process:
        assert not parking_is_known()
        (own_sample / "docs" / "parking.md").write_text("# Parking\n\nParking is free.")
        assert any(parking_is_known() for _ in range(10_000))
        pid_file = own_sample / ".deskhand" / "redis" / "redis.pid"
        assert pid_file.exists()
        process.send_signal(number)
        assert process.wait() == 128 + number
        assert b"Traceback" not in process.stderr.read()
    assert not pid_file.exists()


def test_output_is_utf_8_whatever_the_locale(environment, sample):
    environment["PYTHONIOENCODING"] = "ascii"
    command = [*DESKHAND, "messages", "--language", "es"]
    assert "¡De nada!" in subprocess.check_output(command, cwd=sample).decode()


def test_a_closed_pipe_ends_it_without_a_word(environment, sample):
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run([*DESKHAND, "orders"], cwd=sample, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode != 0, ran.stderr) == (True, b"")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["refunds", "--json", "--csv"], "not both"),
        (["orders", "--jsno"], "--json"),
        (["serve"], "SLACK_BOT_TOKEN"),
        (["eval", "missing.csv"], "missing.csv: No such file"),
        (["restore", "deskhand.toml"], "not a file from `deskhand backup`"),
        (["kb", "sync"], "DESKHAND_KNOWLEDGE_BASE_ID"),
        (["manifest", "--url", "http://desk.example.com"], "--url"),
        (["orders", "--shop", "missing"], "not a folder"),
    ],
)
def test_an_error_is_one_line(deskhand, sample, monkeypatch, command, cause):
    monkeypatch.chdir(sample)
    ran = deskhand(*command)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


def test_a_stopped_redis_is_named(deskhand, environment, sample):
    with redis_server() as server:
        environment["REDIS_URL"] = server.url
        server.kill()
        ran = deskhand("refunds", "--shop", sample)
    assert (ran.status, ran.err.count("\n"), "REDIS_URL" in ran.err) == (2, 1, True)


def test_a_folder_that_is_no_shop_is_left_alone(deskhand, environment, tmp_path):
    del environment["REDIS_URL"]
    assert "deskhand init" in deskhand("ask", "--shop", tmp_path, "hello").err
    assert list(tmp_path.iterdir()) == []


def test_the_real_environment_wins_over_dot_env(deskhand, environment, tmp_path):
    (tmp_path / ".env").write_text("AWS_ACCESS_KEY_ID=other\nAWS_REGION=eu-west-1\n")
    deskhand("manifest", "--shop", tmp_path)
    assert (environment["AWS_ACCESS_KEY_ID"], environment["AWS_REGION"]) == ("testing", "eu-west-1")


def test_the_manual_names_every_setting():
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    named = [n for n in Settings.model_fields if variable(n) in manual or f"`[{n}" in manual]
    assert set(Settings.model_fields) - set(named) == {"shop"}
