"""What every command shares: its shop, its environment, and how it ends."""

import io
import logging
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bot.errors import SetupError, explain

if TYPE_CHECKING:
    from bot.settings import Settings

CANNOT_RUN = 2
_KILLED = 128  # plus the signal's number, as a shell reports it


def is_shop(folder: Path) -> bool:
    return any((folder / mark).exists() for mark in ("deskhand.toml", "docs", "orders"))


def load_shop(folder: Path, *, may_be_empty: bool = False) -> "Settings":
    """The shop's settings. From here on, only warnings are logged."""
    from dotenv import dotenv_values

    from bot.logs import configure_logs
    from bot.settings import load_settings

    configure_logs(logging.WARNING)
    settings = load_settings(folder)
    elsewhere = settings.redis_url or settings.knowledge_base_id or settings.shopify_shop
    if not (may_be_empty or elsewhere or is_shop(folder)):
        raise SetupError(
            f"{settings.shop} is not a shop. Name one with --shop DIR, or make one with "
            "`deskhand init DIR` (add --sample to try Deskhand)."
        )
    # boto3 and the other providers read only the environment.
    for name, value in dotenv_values(folder / ".env", encoding="utf-8-sig").items():
        if value and not os.environ.get(name):
            os.environ[name] = value
    return settings


def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command. Whatever goes wrong is one line on standard error."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            # Unwinding is what stops the private Redis.
            signal.signal(number, lambda received, _: sys.exit(_KILLED + received))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = command() or 0
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        return _KILLED + signal.SIGINT
    except Exception as error:
        if os.environ.get("DESKHAND_TRACEBACK"):
            raise
        if not isinstance(error, BrokenPipeError):
            print(explain(error), file=sys.stderr)
        if isinstance(error, OSError):
            _abandon_output()
        return CANNOT_RUN
    return status


def _abandon_output() -> None:
    """Python flushes standard output again as it exits, and would complain if that failed."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
