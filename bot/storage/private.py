"""A shop's own Redis server, shared by every command that is running for that shop.

Three file locks keep order, and the kernel releases them however their holder dies:

- `turn`: held while a command arrives or leaves, or restarts the server.
- `users`: shared by the commands. Whoever can take it alone is the last.
- `server`: held by the server itself. A second server would take over its socket and files.
"""

import fcntl
import hashlib
import os
import stat
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import structlog
from redis import Redis
from redis.exceptions import BusyLoadingError, RedisError

from bot.errors import SetupError
from bot.storage.program import redis_program

LONGEST_SOCKET_PATH = 100  # Bytes. The kernel's limit is 107 on Linux and 103 on macOS.
ANSWER_SECONDS = 20
WATCH_SECONDS = 0.25
RETRY_SECONDS = 5
OPTIONS = {
    "port": "0",
    "unixsocketperm": "700",
    "save": "",
    "appendonly": "yes",
    "appendfsync": "always",
    # Without the snapshot preamble, an older redis-server can still read the files.
    "aof-use-rdb-preamble": "no",
    "maxmemory-policy": "noeviction",
    "pidfile": "redis.pid",
    "loglevel": "warning",
}


@contextmanager
def private_redis(state_dir: Path) -> Iterator[str]:
    """The URL of the server for `state_dir`, which is kept running until its last user leaves."""
    with ExitStack() as stack:
        try:
            server = _Server(state_dir.resolve() / "redis")
            stack.enter_context(server.used())
        except OSError as error:
            raise SetupError(
                f"Cannot run Redis in {state_dir}: {error}. "
                "Set DESKHAND_STATE_DIR to a folder that you can write to, or set REDIS_URL."
            ) from error
        stack.enter_context(_watched(server))
        yield server.url


class _Server:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._log = folder / "redis.log"
        self._socket = _socket_path(folder)
        self.url = f"unix://{quote(str(self._socket))}"

    @contextmanager
    def used(self) -> Iterator[None]:
        with self._lock("turn"):
            presence = self._lock("users", fcntl.LOCK_SH)
        try:
            self.ensure_running()
            yield
        finally:
            # Someone may have deleted the shop meanwhile, locks and all.
            with presence, suppress(FileNotFoundError), self._lock("turn"):
                presence.close()
                if not self._is_held("users", fcntl.LOCK_EX):
                    self._stop()

    def is_running(self) -> bool:
        return self._is_held("server", fcntl.LOCK_SH)

    def ensure_running(self) -> None:
        with self._lock("turn"):
            if self._answers():
                return
            self._start()
            if not self._answers():
                last_words = " ".join(self._log.read_text(errors="replace").splitlines()[-1:])
                raise SetupError(f"The shop's Redis did not start: {last_words} (see {self._log})")

    def _answers(self) -> bool:
        """Waits until the server answers or is gone."""
        deadline = time.monotonic() + ANSWER_SECONDS
        with self._client() as client:
            while self.is_running():
                try:
                    return bool(client.ping())
                except BusyLoadingError:
                    deadline = time.monotonic() + ANSWER_SECONDS
                except RedisError as error:
                    if time.monotonic() > deadline:
                        raise SetupError(
                            f"The shop's Redis is running but does not answer ({error}). End the "
                            f"process named in {self._folder / OPTIONS['pidfile']} and try again."
                        ) from error
                time.sleep(0.005)
        return False

    def _start(self) -> None:
        options = {**OPTIONS, "unixsocket": str(self._socket)}
        words = [word for name, value in options.items() for word in (f"--{name}", value)]
        program = redis_program().absolute()
        with self._lock("server") as held, self._log.open("w") as log:
            process = subprocess.Popen(
                [program, *words],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[held.fileno()],
                umask=0o077,
                # Ctrl-C must not reach it while the bot is finishing its turns.
                start_new_session=True,
            )
        threading.Thread(target=process.wait, name="redis-reaper", daemon=True).start()

    def _stop(self) -> None:
        with self._client() as client, suppress(RedisError):
            client.shutdown()
            self._lock("server").close()

    def _client(self) -> Redis:
        return Redis.from_url(self.url, socket_timeout=ANSWER_SECONDS)

    def _lock(self, name: str, mode: int = fcntl.LOCK_EX) -> IO[bytes]:
        """Takes a lock, which lasts until the returned file is closed."""
        file = (self._folder / f"{name}.lock").open("a+b")
        try:
            fcntl.flock(file, mode)
        except BaseException:
            file.close()
            raise
        return file

    def _is_held(self, name: str, against: int) -> bool:
        try:
            self._lock(name, against | fcntl.LOCK_NB).close()
        except BlockingIOError:
            return True
        return False


@contextmanager
def _watched(server: _Server) -> Iterator[None]:
    leaving = threading.Event()

    def restart_when_gone() -> None:
        while not leaving.wait(WATCH_SECONDS):
            try:
                if not server.is_running():
                    structlog.get_logger().warning("private_redis_restarting")
                    server.ensure_running()
            except (OSError, SetupError) as error:
                structlog.get_logger().error("private_redis_down", cause=str(error))
                leaving.wait(RETRY_SECONDS)

    watcher = threading.Thread(target=restart_when_gone, name="redis-watcher", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        leaving.set()
        watcher.join()


def _socket_path(folder: Path) -> Path:
    beside_data = folder / "redis.sock"
    if len(bytes(beside_data)) <= LONGEST_SOCKET_PATH:
        return beside_data
    # Not TMPDIR: it may be long too, and two commands may disagree about it.
    sockets = Path(f"/tmp/deskhand-{os.getuid()}")
    sockets.mkdir(mode=0o700, exist_ok=True)
    found = sockets.lstat()
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        raise PermissionError(f"{sockets} is not a private folder of this user")
    return sockets / f"{hashlib.sha256(bytes(folder)).hexdigest()[:24]}.sock"
