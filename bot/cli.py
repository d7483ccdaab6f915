"""The command line. Commands import what they need when they run, so that --help is instant."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.errors import SetupError

app = typer.Typer(
    help="A support desk for online shops that lives in Slack.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Shop = Annotated[Path, typer.Option(help="The shop's folder.")]


@app.command()
def demo(
    shop: Annotated[Path | None, typer.Option(help="Your shop, in place of the sample.")] = None,
    port: int = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """Open the playground in a browser. It never moves money."""
    from bot.commands import demo

    demo.run(shop, port, browser)


@app.command()
def serve(shop: Shop = Path(), host: str = "127.0.0.1", port: int = 3000) -> None:
    """Run the bot."""
    import asyncio

    from bot.commands.serve import serve
    from bot.logs import configure_logs
    from bot.settings import load_settings

    configure_logs()
    asyncio.run(serve(load_settings(shop), host, port))


def main() -> None:
    try:
        app()
    except SetupError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
