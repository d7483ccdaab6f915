"""`deskhand kb import`, and the part of `init --from` and `demo --from` that reads the site."""

import asyncio
import shlex
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomlkit
import typer

from bot.commands import init
from bot.commands.output import note, say
from bot.commands.process import load_shop
from bot.commands.site_summary import show_answers, show_barred, show_import
from bot.progress import ConsoleProgress
from bot.settings import SETTINGS_FILE, Settings
from kb.reading.documents import read_safely
from kb.reading.sandbox import Sandbox
from kb.site.addresses import Site
from kb.site.importer import Imported, bars_policies, import_site
from kb.site.proposals import ProposedRule, proposed_rules, returns_policy, shop_currency, shop_name


@dataclass(frozen=True)
class ImportOptions:
    address: str
    accept_rules: bool = False
    ignore_robots: bool = False
    restore: bool = False
    trust_site: bool = False


@dataclass(frozen=True)
class ImportedShop:
    folder: str
    """Under docs/."""
    imported: Imported
    name: str
    currency: str
    policy: str
    """Its path under docs/, or "" if the site has none."""


def read_site(shop: Path, options: ImportOptions, own_policy: str = "") -> ImportedShop:
    site = Site.at(options.address)
    note(f"Reading {site.start}")
    folder = shop / "docs" / site.folder
    done = asyncio.run(
        import_site(
            site,
            folder,
            ignore_robots=options.ignore_robots or _owner_allows(site, folder),
            restore=options.restore,
            trust_site=options.trust_site,
            policy=own_policy,
            progress=ConsoleProgress("Reading pages"),
        )
    )
    policy = returns_policy(done.pages)
    found = ImportedShop(
        site.folder,
        done,
        shop_name(done.home, done.pages),
        shop_currency(done.home, done.pages),
        f"{site.folder}/{policy}" if policy else "",
    )
    show_import(done, folder)
    say(f"\nName: {found.name or 'not found'}")
    say(f"Currency: {found.currency or 'not found'}")
    say(f"Returns policy: {f'docs/{found.policy}' if policy else 'not found'}")
    return found


def _owner_allows(site: Site, folder: Path) -> bool:
    if not (sys.stdin.isatty() and asyncio.run(bars_policies(site, folder))):
        return False
    note("Its robots.txt bars /policies/, where Shopify keeps the refund and shipping policies.")
    return typer.confirm("Is this your own site, so that all of it may be read?", err=True)


def _import_again(shop: Path, options: ImportOptions) -> str:
    return shlex.join(["deskhand", "kb", "import", options.address, "--shop", str(shop)])


def confirmed_rules(
    shop: Path, policy: str, options: ImportOptions, *, ask: bool
) -> dict[str, Any]:
    """Shows each proposed rule with its sentence, and returns those that the owner accepts."""
    with Sandbox() as sandbox:
        document = read_safely(sandbox, policy, (shop / "docs" / policy).read_bytes(), "USD")
    proposals = list(proposed_rules(document))
    rules: dict[str, Any] = {}
    asking = ask and sys.stdin.isatty() and not options.accept_rules
    for proposal in proposals:
        _show(proposal)
        if options.accept_rules or (asking and typer.confirm("  Use this rule?", err=True)):
            rules |= proposal.keys
    if proposals and ask and not (asking or options.accept_rules):
        again = _import_again(shop, options)
        say(
            f"\nThese rules are not used until you confirm them. Run this in a terminal:\n  {again}"
        )
        say("or add --accept-rules to take them all.")
    elif proposals and not ask:
        say("\nThese rules are not used: `deskhand init DIR --from URL` asks you to confirm them.")
    return rules


def _show(proposal: ProposedRule) -> None:
    say(f"\nProposed rule: {proposal.meaning}.")
    for sentence in proposal.sentences:
        say(f"  “{sentence}”")
    sys.stdout.flush()


def new_shop(
    folder: Path, given: init.Answers, options: ImportOptions, *, ask: bool = True
) -> None:
    init.refuse_occupied(folder)
    init.check_options(given)
    found = read_site(folder, options)
    has_own = given.policy or (folder / "docs" / Settings.model_fields["policy"].default).exists()
    known = init.Known(found.name, found.currency)
    if found.policy and not has_own:
        rules = confirmed_rules(folder, found.policy, options, ask=ask)
        known = replace(known, policy=folder / "docs" / found.policy, rules=rules)
    init.write_shop(folder, init.own_shop(folder, given, known, ask=ask))
    show_answers(load_shop(folder), found.folder, found.imported)
    demo = shlex.join(["deskhand", "demo", "--from", options.address])
    show_barred(found.imported, _import_again(folder, options) if ask else demo)
    say()


def run(settings: Settings, options: ImportOptions) -> int:
    found = read_site(settings.shop, options, settings.policy)
    if found.currency not in ("", settings.currency):
        note(f"The site's prices are in {found.currency}, but `currency` is {settings.currency}.")
    if found.policy and _lacks_rules(settings, found.policy):
        rules = confirmed_rules(settings.shop, found.policy, options, ask=True)
        if rules:
            _save_rules(settings.shop / SETTINGS_FILE, found.policy, rules)
            say(f"\nSaved the rules in {SETTINGS_FILE}. A running bot uses them after a restart.")
    show_answers(settings, found.folder, found.imported)
    show_barred(found.imported, _import_again(settings.shop, options))
    return int(bool(found.imported.incomplete))


def _lacks_rules(settings: Settings, found: str) -> bool:
    """A policy or rules that the owner has set are never replaced."""
    path = settings.policy.removeprefix("docs/")
    file = settings.shop / "docs" / path
    if path != found:
        return not file.exists()
    with Sandbox() as sandbox:
        stated = settings.documents.get(path)
        return not read_safely(sandbox, path, file.read_bytes(), "USD", stated).settings.returns


def _save_rules(file: Path, policy: str, rules: dict[str, Any]) -> None:
    """The owner's comments and layout stay."""
    written = tomlkit.parse(file.read_text("utf-8-sig") if file.exists() else "")
    written["policy"] = policy
    documents = written.setdefault("documents", tomlkit.table(is_super_table=True))
    documents.setdefault(policy, tomlkit.table(is_super_table=True))["returns"] = rules
    file.write_text(tomlkit.dumps(written), "utf-8")
