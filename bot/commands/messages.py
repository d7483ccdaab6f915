"""`deskhand messages`: the fixed messages, as a table for deskhand.toml."""

import tomli_w

from agent.wording import Wording, WordingError
from bot.errors import SetupError
from bot.settings import SETTINGS_FILE, Settings


def run(settings: Settings, language: str) -> None:
    language = language or settings.language
    try:
        # A language that the shop has yet to translate starts from English.
        wording = Wording(settings.name, settings.timezone, {language: {}, **settings.messages})
    except WordingError as error:
        raise SetupError(f"{error}.") from None
    print(f"# Copy those that you reword to the end of {SETTINGS_FILE}, under this heading.")
    print("# A message may use its own {placeholders} or fewer, and {shop}.")
    templates = dict(wording.voice(language).templates)
    print(tomli_w.dumps({"messages": {language: templates}}), end="")
