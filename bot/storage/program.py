"""Finds `redis-server`, or fetches conda-forge's build once per user."""

import asyncio
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from bot.errors import SetupError
from kb.cache import cache_directory

OLDEST_MAJOR_VERSION = 7
CONDA_PACKAGE = "redis-server 8.*"


def redis_program() -> Path:
    """The `redis-server` on PATH if it is recent enough, else the fetched one."""
    found = shutil.which("redis-server")
    if found and _major_version(found) >= OLDEST_MAJOR_VERSION:
        return Path(found)
    return fetched_redis_program()


def fetched_redis_program() -> Path:
    """conda-forge's Redis 8, downloaded into the user's cache on first use."""
    cache = cache_directory()
    prefix = cache.absolute() / "redis-8"
    complete = prefix / ".complete"
    if not complete.exists():
        try:
            prefix.mkdir(parents=True, exist_ok=True)
            with FileLock(cache / "redis-8.lock"):
                if not complete.exists():
                    _download(prefix)
                    complete.touch()
        except Exception as error:  # rattler's errors share no base class.
            raise SetupError(
                f"Could not fetch Redis from conda-forge ({' '.join(str(error).split())}). "
                "Check the network and try again, install redis-server 7 or newer, "
                "or set REDIS_URL."
            ) from error
    return prefix / "bin" / "redis-server"


def _major_version(program: str) -> int:
    banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"v=(\d+)", banner)
    return int(version[1]) if version else 0


def _download(prefix: Path) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], [CONDA_PACKAGE], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=sys.stderr.isatty())

    print("Fetching Redis from conda-forge (once, about 20 MB)...", file=sys.stderr)
    # On a thread of its own, because the caller may be inside a running event loop.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, install()).result()
