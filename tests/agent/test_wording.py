import re
from pathlib import Path
from typing import get_args
from zoneinfo import ZoneInfo

import pytest

from agent.wording import Wording, WordingError, placeholders, read_locales
from tools.ledger.quote import RefusalReason

ROOT = Path(__file__).parents[2]
LOCALES = read_locales()


def wording(**reworded):
    return Wording("Shop", ZoneInfo("UTC"), reworded)


def test_every_message_has_the_same_placeholders_in_every_language():
    english = {key: placeholders(text) for key, text in LOCALES["en"].items()}
    for messages in LOCALES.values():
        assert {key: placeholders(text) for key, text in messages.items()} == english


def test_every_message_that_the_code_names_exists():
    source = "".join(p.read_text() for top in ("agent", "bot") for p in (ROOT / top).rglob("*.py"))
    named = set(re.findall(r'(?:\bsay|(?<!wording\.)voice)\(\s*"(\w+)"', source))
    assert len(named) > 30
    assert {*named, *get_args(RefusalReason)} <= LOCALES["en"].keys()


def test_a_language_without_messages_gets_english_and_a_shop_can_add_one():
    assert wording().voice("fr")("thanks") == "You're welcome!"
    french = wording(fr={"thanks": "De rien !"}).voice("fr")
    assert (french("thanks"), french("goodbye")) == ("De rien !", "Goodbye!")


@pytest.mark.parametrize(
    ("reworded", "cause"),
    [
        ({"thank": "Hi"}, "no such message"),
        ({"thanks": " "}, "cannot be empty"),
        ({"thanks": "Hi {name}"}, "cannot use {name}"),
        ({"thanks": "Hi {shop.__class__}"}, "cannot use"),
        ({"thanks": "Hi {"}, "messages.en.thanks"),
    ],
)
def test_a_bad_rewording_is_named(reworded, cause):
    with pytest.raises(WordingError, match=re.escape(cause)):
        wording(en=reworded)
