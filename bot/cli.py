"""The command line. Commands import what they need when they run, so that --help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bot.commands.process import exit_status, is_shop, load_shop

app = typer.Typer(
    help="A support desk for online shops that lives in Slack. Start with `deskhand demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
kb = typer.Typer(
    help="Import, list and check documents, or put them in Bedrock.", no_args_is_help=True
)
app.add_typer(kb, name="kb")

Shop = Annotated[Path, Option(metavar="DIR", help="The shop's folder.")]
Words = Annotated[list[str] | None, Argument(metavar="TEXT", help="Without it, reads lines.")]
Json = Annotated[bool, Option("--json", help="Print a JSON list.")]
JsonLines = Annotated[bool, Option("--jsonl", help="Read and write one JSON object a line.")]
Port = Annotated[int, Option(min=0, max=65535, metavar="N", help="0 picks a free one.")]
From = Annotated[str | None, Option("--from", metavar="URL", help="The shop's web site.")]
AcceptRules = Annotated[bool, Option("--accept-rules", help="Use the return rules that it finds.")]
IgnoreRobots = Annotated[bool, Option("--ignore-robots", help="It is your site: read all of it.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"deskhand {version('deskhand')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    shop: Annotated[Path | None, Option(metavar="DIR", help="Yours, not the sample.")] = None,
    site: From = None,
    ignore_robots: IgnoreRobots = False,
    port: Port = 8765,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Open the playground in a browser. It never moves money."""
    from bot.commands import demo

    _only_one({"--shop": shop, "--from": site})
    if site is not None:
        demo.run_from_site(site, port, browser, ignore_robots=ignore_robots)
        return
    if shop or is_shop(Path()):
        load_shop(shop or Path(), may_be_empty=True)
    demo.run(shop, port, browser)


@app.command()
def init(
    folder: Annotated[Path | None, Argument(metavar="DIR", help="As --shop.")] = None,
    shop: Shop = Path(),
    sample: Annotated[bool, Option("--sample", help="Write the sample shop.")] = False,
    site: From = None,
    accept_rules: AcceptRules = False,
    ignore_robots: IgnoreRobots = False,
    name: Annotated[str | None, Option(help="The shop's name.")] = None,
    policy: Annotated[Path | None, Option(metavar="FILE", help="The returns policy.")] = None,
    window_days: Annotated[str | None, Option(metavar="N", help="The return window.")] = None,
    send_back: Annotated[
        str | None, Option(metavar="TEXT", help='How to send goods back before a refund, or "no".')
    ] = None,
    timezone: Annotated[str | None, Option(help="Such as America/New_York.")] = None,
    currency: Annotated[str | None, Option(help="Such as USD.")] = None,
) -> None:
    """Write a new shop. In a terminal, it asks for what the options leave out."""
    from bot.commands import init

    answers = init.Answers(name, policy, window_days, timezone, currency, send_back)
    _only_one({"--sample": sample, "--from": site})
    if site is None:
        init.run(folder or shop, answers, sample=sample)
        return
    from bot.commands import site_import

    options = site_import.ImportOptions(site, accept_rules, ignore_robots)
    site_import.new_shop(folder or shop, answers, options)
    init.show_next_steps(folder or shop)


@app.command()
def serve(
    shop: Shop = Path(),
    host: Annotated[str, Option(help="For health checks, metrics and HTTP mode.")] = "127.0.0.1",
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="3000, if not given.")
    ] = None,
) -> None:
    """Run the bot."""
    from bot.commands.serve import serve
    from bot.logs import configure_logs

    settings = load_shop(shop, may_be_empty=True)
    configure_logs()
    serve(settings, host, port)


@app.command()
def ask(
    words: Words = None,
    shop: Shop = Path(),
    jsonl: JsonLines = False,
    thread: Annotated[str, Option(metavar="NAME", help="A conversation to continue.")] = "",
) -> None:
    """Talk to the desk. It is a rehearsal: no manager hears of it."""
    from bot.commands import ask

    _only_one({"TEXT": words, "--jsonl": jsonl})
    raise typer.Exit(ask.run(load_shop(shop), words, thread, jsonl=jsonl))


@app.command()
def search(words: Words = None, shop: Shop = Path(), jsonl: JsonLines = False) -> None:
    """Show what the knowledge base finds."""
    from bot.commands import search

    _only_one({"TEXT": words, "--jsonl": jsonl})
    raise typer.Exit(search.run(load_shop(shop), words, jsonl=jsonl))


@app.command()
def orders(
    number: Annotated[list[str] | None, Argument(metavar="NUMBER", help="One order.")] = None,
    shop: Shop = Path(),
    json: Json = False,
) -> None:
    """Show the orders as Deskhand reads them."""
    from bot.commands import orders

    raise typer.Exit(orders.run(load_shop(shop), " ".join(number or ()), json=json))


@app.command()
def refunds(
    month: Annotated[list[str] | None, Argument(metavar="MONTH", help="As 2027-06.")] = None,
    shop: Shop = Path(),
    json: Json = False,
    csv: Annotated[bool, Option("--csv", help="Print finance's CSV.")] = False,
) -> None:
    """Show the requests that move money."""
    from bot.commands import refunds

    _only_one({"--json": json, "--csv": csv})
    refunds.run(load_shop(shop), " ".join(month or ()), json=json, csv=csv, money=True)


@app.command()
def requests(
    month: Annotated[list[str] | None, Argument(metavar="MONTH", help="As 2027-06.")] = None,
    shop: Shop = Path(),
    json: Json = False,
) -> None:
    """Show the whole ledger: returns, exchanges, changes and claims."""
    from bot.commands import refunds

    refunds.run(load_shop(shop), " ".join(month or ()), json=json, money=False)


@app.command("eval")
def evaluate(
    file: Annotated[Path, Argument(metavar="FILE", help="A CSV or Excel sheet.")],
    shop: Shop = Path(),
) -> None:
    """Ask the shop's own questions, and print the misses.

    FILE has the columns question and expect (facts, separated by semicolons), and optionally
    never, answered, source, intent and thread.
    """
    from bot.commands import evaluate

    raise typer.Exit(evaluate.run(load_shop(shop), file))


@app.command()
def doctor(shop: Shop = Path()) -> None:
    """Check Slack, Redis, models, documents and orders, and say what to fix."""
    from bot.commands import doctor

    raise typer.Exit(doctor.run(load_shop(shop)))


@app.command()
def manifest(
    shop: Shop = Path(),
    url: Annotated[str, Option(help="The bot's public address, for HTTP mode.")] = "",
) -> None:
    """Print the Slack app's manifest."""
    import json

    from bot.slack.manifest import app_manifest

    print(json.dumps(app_manifest(load_shop(shop, may_be_empty=True).name, url), indent=2))


@app.command()
def messages(
    shop: Shop = Path(),
    language: Annotated[str, Option(metavar="CODE", help="Default: the shop's.")] = "",
) -> None:
    """Print the fixed messages, ready to reword in deskhand.toml."""
    from bot.commands import messages

    messages.run(load_shop(shop, may_be_empty=True), language)


@app.command()
def backup(
    file: Annotated[Path, Argument(metavar="FILE", help="A new file.")], shop: Shop = Path()
) -> None:
    """Save the ledger and what was added from Slack."""
    from bot.commands import backup

    backup.save(load_shop(shop), file)


@app.command()
def restore(
    file: Annotated[Path, Argument(metavar="FILE", help="From `backup`.")],
    shop: Shop = Path(),
    claim: Annotated[bool, Option("--claim", help="It is this shop's, by another name.")] = False,
) -> None:
    """Load a backup into this shop's Redis. It overwrites nothing."""
    from bot.commands import backup

    backup.load(load_shop(shop), file, claim=claim)


@app.command()
def claim(shop: Shop = Path(), yes: Yes = False) -> None:
    """Keep the data in Redis after renaming the shop or changing its Slack workspace."""
    from bot.commands import claim

    raise typer.Exit(claim.run(load_shop(shop), yes))


@kb.command("import")
def import_site(
    url: Annotated[str, Argument(metavar="URL", help="A shop's site or its help centre.")],
    shop: Shop = Path(),
    accept_rules: AcceptRules = False,
    ignore_robots: IgnoreRobots = False,
    restore: Annotated[bool, Option("--restore", help="Bring back pages you deleted.")] = False,
    trust_site: Annotated[
        bool, Option("--trust-site", help="Follow the site even if it looks broken.")
    ] = False,
) -> None:
    """Read a web site into docs/. Run again, it updates what changed."""
    from bot.commands import site_import

    options = site_import.ImportOptions(url, accept_rules, ignore_robots, restore, trust_site)
    raise typer.Exit(site_import.run(load_shop(shop), options))


@kb.command("list")
def list_documents(shop: Shop = Path()) -> None:
    """List the documents."""
    from bot.commands import documents

    raise typer.Exit(documents.show(load_shop(shop)))


@kb.command("check")
def check_documents(shop: Shop = Path()) -> None:
    """Report what in the documents would mislead a customer."""
    from bot.commands import documents

    raise typer.Exit(documents.check(load_shop(shop)))


@kb.command()
def provision(shop: Shop = Path(), yes: Yes = False) -> None:
    """Create a Bedrock Knowledge Base, and print its id."""
    from bot.commands import bedrock

    bedrock.provision(load_shop(shop), yes)


@kb.command()
def sync(shop: Shop = Path()) -> None:
    """Upload what changed to the Knowledge Base."""
    from bot.commands import bedrock

    bedrock.sync(load_shop(shop))


@kb.command()
def destroy(shop: Shop = Path(), yes: Yes = False) -> None:
    """Delete what `kb provision` created."""
    from bot.commands import bedrock

    bedrock.destroy(load_shop(shop), yes)


def _only_one(given: dict[str, object]) -> None:
    if all(given.values()):
        raise typer.BadParameter(f"give {' or '.join(given)}, not both.")


def main() -> None:
    sys.exit(exit_status(lambda: app(prog_name="deskhand", standalone_mode=False)))
