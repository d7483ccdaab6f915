"""`deskhand init`: writes a new shop, or the sample, and never overwrites a file."""

import os
import re
import secrets
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import partial
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from zoneinfo import available_timezones

import tomli_w
import typer
import yaml
from babel.numbers import is_currency

from bot.commands.output import note, say
from bot.errors import SetupError
from bot.sample.write import write_sample_shop
from bot.storage.owner import ID_FILE

_SETTINGS = "deskhand.toml"
_POLICY = "returns-policy.md"
_LONGEST_WINDOW = 36_500
_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Answers:
    """As the options gave them."""

    name: str | None
    policy: Path | None
    window_days: str | None
    timezone: str | None
    currency: str | None
    send_back: str | None = None


@dataclass(frozen=True)
class Known:
    """What the shop's web site says, where the options do not."""

    name: str = ""
    currency: str = ""
    policy: Path | None = None
    rules: dict[str, Any] = field(default_factory=dict)


def run(folder: Path, answers: Answers, *, sample: bool) -> None:
    if sample and any(answer is not None for answer in astuple(answers)):
        raise SetupError("--sample writes the sample shop as it is; leave out the other options.")
    refuse_occupied(folder)
    write_shop(folder, _sample_shop() if sample else own_shop(folder, answers), sample=sample)
    show_next_steps(folder, sample=sample)


def refuse_occupied(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise SetupError(f"{folder} is a file. Name a folder for the shop.")
    _refuse_existing(folder / _SETTINGS)


def check_options(given: Answers) -> None:
    """Before something slow, so that a typing slip does not waste it."""
    readers = {"policy": _policy, "window_days": _days, "timezone": _zone, "currency": _currency}
    for name, read in (readers | {"send_back": _send_back}).items():
        if (value := getattr(given, name)) is not None:
            _settle(f"--{name.replace('_', '-')}", value, "", "", read)


def write_shop(folder: Path, contents: dict[str, bytes], *, sample: bool = False) -> None:
    for name in contents:
        _refuse_existing(folder / name)
    starters = {
        ".env": (files("bot.commands") / "starter.env").read_bytes(),
        ID_FILE: f"{secrets.token_hex(8)}\n".encode(),
        ".gitignore": b".env\n.deskhand/\n" + (b"" if sample else b"orders/\n"),
    }
    contents |= {
        name: text for name, text in starters.items() if not os.path.lexists(folder / name)
    }
    for name in ("docs", "orders"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(0o600 if name == ".env" else 0o666, exist_ok=False)
        (folder / name).write_bytes(content)


def show_next_steps(folder: Path, *, sample: bool = False) -> None:
    shop = f"--shop {shlex.quote(str(folder))}"
    if sample:
        say(f"Wrote the sample shop to {folder}. Try:")
        say(f"  deskhand ask {shop}")
        say(f"  deskhand eval {shop} {shlex.quote(str(folder / 'eval.csv'))}")
    else:
        say(f"Wrote a shop to {folder}. Put documents in docs/ and exports in orders/, then:")
        say(f"  deskhand kb check {shop}")
    say(f"  deskhand demo {shop}")


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise SetupError(f"{path} exists already, so nothing was written. Name another folder.")


def _sample_shop() -> dict[str, bytes]:
    with TemporaryDirectory() as scratch:
        write_sample_shop(Path(scratch))
        written = (path for path in Path(scratch).rglob("*") if path.is_file())
        return {str(path.relative_to(scratch)): path.read_bytes() for path in written}


def own_shop(
    folder: Path, given: Answers, known: Known | None = None, *, ask: bool = True
) -> dict[str, bytes]:
    known, settle = known or Known(), partial(_settle, ask=ask)
    docs = folder.resolve() / "docs"
    present = str(docs / _POLICY) if (docs / _POLICY).is_file() else ""
    asking = "Returns policy: its file (Markdown, PDF, Word...) or its words; Enter for none"
    policy = settle("--policy", given.policy or known.policy, asking, present, _policy)
    asking = "Return window, in days from the order; Enter for none"
    confirmed = known.rules.get("window_days") if given.window_days is None else given.window_days
    days = settle("--window-days", confirmed, asking, "", _days)
    stated = _rules_of(policy) if isinstance(policy, Path) else {}
    rules = stated | known.rules | ({} if days is None else {"window_days": days})
    if given.send_back is not None or ((policy or rules) and "send_back" not in rules):
        asking = 'Must goods come back before a refund? Type what to tell the customer, or "no"'
        if send_back := settle("--send-back", given.send_back, asking, "", _send_back):
            rules["send_back"] = send_back
        elif "send_back" not in rules:
            note("`send_back` is not set, so Approve refunds without waiting for the goods.")
    settings: dict[str, Any] = {
        "timezone": settle("--timezone", given.timezone, "Time zone", _local_zone(), _zone),
        "currency": settle(
            "--currency", given.currency, "Currency", known.currency or "USD", _currency
        ),
    }
    if given.timezone is None and settings["timezone"].endswith("UTC"):  # a server's, most likely
        note(f"Return windows count days in UTC. Set the shop's own `timezone` in {_SETTINGS}.")
    if name := settle(
        "--name", given.name, "The shop's name, as customers know it", known.name, str
    ):
        settings = {"name": name, **settings}

    contents: dict[str, bytes] = {}
    if isinstance(policy, Path):
        in_place = policy.is_relative_to(docs)
        path = str(policy.relative_to(docs)) if in_place else f"returns-policy{policy.suffix}"
        if not in_place:
            contents[f"docs/{path}"] = policy.read_bytes()
        settings["policy"] = path
        if rules != stated:
            settings["documents"] = {path: {"returns": rules}}
    elif policy or rules:
        contents[f"docs/{_POLICY}"] = _policy_document(policy, rules).encode()
    if "window_days" not in rules:
        note("No return window is set, so every refund request goes to a manager unchecked.")
    return {**contents, _SETTINGS: tomli_w.dumps(settings).encode()}


def _settle(
    option: str,
    given: object,
    question: str,
    default: str,
    read: Callable[[str], _Answer],
    *,
    ask: bool = True,
) -> _Answer:
    """The option's value, else the answer to the question, else without a terminal the default."""
    asking = ask and given is None and sys.stdin.isatty()
    while True:
        text = default if given is None else str(given)
        if asking:
            text = typer.prompt(question, default, show_default=bool(default), err=True)
        try:
            return read(text.strip())
        except ValueError as error:
            if not asking:
                raise SetupError(f"{option}: {error}.") from None
            note(f"Try again: {error}.")


def _policy(text: str) -> Path | str:
    """A file that Deskhand can read, or the policy's own words."""
    # A file dragged into a terminal arrives quoted, or with its spaces escaped.
    for spelling in (text, text.strip("'\"").replace("\\ ", " ")):
        if os.path.isfile(path := os.path.expanduser(spelling)):  # noqa: PTH111, PTH113
            _rules_of(Path(path))
            return Path(path).resolve()
    if text and (len(text.split()) < 3 or re.search(r"^['\"]?[~/]|\.[a-z]{2,8}['\"]?$", text)):
        raise ValueError(f"there is no file {text}")
    return text


def _rules_of(policy: Path) -> dict[str, Any]:
    from kb.errors import KnowledgeError
    from kb.reading.documents import check_size, read_safely
    from kb.reading.sandbox import Sandbox

    try:
        check_size(policy.stat().st_size)
        with Sandbox() as sandbox:
            document = read_safely(sandbox, policy.name, policy.read_bytes(), "USD")
        return document.settings.returns or {}
    except KnowledgeError as error:
        raise ValueError(f"{policy} cannot be read: {str(error).rstrip('.')}") from None


def _policy_document(words: str, rules: dict[str, Any]) -> str:
    if (days := rules.get("window_days")) is not None:
        rules = {"window_days": days, "window_from": "order"} | rules
        words = words or f"You can return a product for a refund within {days} days of your order."
    keys = {"kind": "policy"} | ({"returns": rules} if rules else {})
    front_matter = yaml.safe_dump(keys, sort_keys=False, allow_unicode=True)
    return f"---\n{front_matter}---\n\n# Returns policy\n\n{words}\n"


def _send_back(text: str) -> str:
    if text.lower() in ("n", "no", "none", "false"):
        return "no"
    if text.lower() in ("y", "yes", "true"):
        raise ValueError('say how, such as "Post it to 4 Mill Road, with your order number"')
    return text


def _days(text: str) -> int | None:
    number = re.fullmatch(r"([0-9]{1,5}) ?(?:days?)?", text.lower())
    if text and not (number and int(number[1]) <= _LONGEST_WINDOW):
        raise ValueError("give a number of days, such as 30")
    return int(number[1]) if number else None


def _zone(text: str) -> str:
    """A zone's name in any letter case, or its city alone."""
    wanted, zones = text.casefold().replace(" ", "_"), sorted(available_timezones())
    exact = [zone for zone in zones if zone.casefold() == wanted]
    cities = [zone for zone in zones if zone.casefold().endswith(f"/{wanted}")]
    if not exact and len(cities) != 1:
        raise ValueError("give a time zone such as America/New_York")
    return (exact or cities)[0]


def _local_zone() -> str:
    from tzlocal import get_localzone_name

    with suppress(LookupError, ValueError):
        return _zone(get_localzone_name() or "")
    return "UTC"


def _currency(text: str) -> str:
    if not is_currency(text.upper()):
        raise ValueError("give a currency code such as USD or EUR")
    return text.upper()
