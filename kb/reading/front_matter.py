"""A document's front matter, as people type it."""

import json
import re
from difflib import get_close_matches
from typing import Any

import yaml
from pydantic import ValidationError

from kb.errors import KnowledgeError
from kb.settings import DocumentSettings

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\s*(?:#.*\n\s*)*[\w -]+:)")
_FRONT_MATTER_END = re.compile(r"^[ \t]*(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_MAX_FRONT_MATTER = 200_000
_MAX_DEPTH = 20
_OTHER_KEYS = {
    "valid_until": r"valid_(?:to|till?|through)|until|(?:ends?|expir\w+)(?:_(?:on|at|date))?",
    "valid_from": r"(?:starts?|begins?)(?:_(?:on|at|date))?",
}
_PLAIN_TITLE = re.compile(r"(?im)^(title: +)([^\s\"'].*: .*)$")


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    if not (start := _FRONT_MATTER.match(text)):
        return {}, text
    if not (end := _FRONT_MATTER_END.search(text, start.end(), _MAX_FRONT_MATTER)):
        limit = f" in its first {_MAX_FRONT_MATTER:,} characters" * (len(text) > _MAX_FRONT_MATTER)
        raise KnowledgeError(f"its front matter has no closing --- line{limit}")
    source = text[start.end() : end.start()].expandtabs(2)
    source = _PLAIN_TITLE.sub(lambda title: title[1] + json.dumps(title[2].strip()), source)
    try:
        _refuse_excess(source)
        # The pure-Python loader refuses a question mark in a list: [Where is it?].
        keys = yaml.load(source, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        raise KnowledgeError(f"its front matter is not valid YAML: {cause}") from error
    if not isinstance(keys, dict):
        raise KnowledgeError("its front matter must be lines of `key: value`")
    return _tidy(keys), text[end.end() :]


def _refuse_excess(source: str) -> None:
    """Aliases can unfold a few lines into gigabytes, and deep nesting overflows the C stack."""
    depth = 0
    for event in yaml.parse(source, yaml.CSafeLoader):
        if isinstance(event, yaml.AliasEvent):
            raise KnowledgeError("its front matter uses a YAML alias; write the value out")
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _MAX_DEPTH:
            raise KnowledgeError(f"its front matter is nested more than {_MAX_DEPTH} deep")


def _tidy(typed: dict[Any, Any]) -> dict[str, Any]:
    keys = {re.sub(r"[- ]", "_", str(k).lower()): v for k, v in typed.items() if v is not None}
    # On an event's page, `start` and `end` are the event's, not the page's.
    is_sale = keys.keys() & {"percent_off", "prices"} or keys.get("kind") == "promotion"
    for key in [key for key in keys if is_sale or key.startswith(("valid", "expir"))]:
        for known, other in _OTHER_KEYS.items():
            if re.fullmatch(other, key):
                keys.setdefault(known, keys.pop(key))
    return keys


def settings_of(keys: dict[str, Any], overrides: DocumentSettings | None) -> DocumentSettings:
    known = DocumentSettings.model_fields
    # A site generator's own keys are harmless; a misspelt end date would keep a sale alive.
    for key in keys.keys() - known.keys() - {"price"}:
        if close := get_close_matches(key, known, 1, cutoff=0.8):
            raise KnowledgeError(f"its front matter has `{key}`; did you mean `{close[0]}`?")
    if keys.get("draft") is True or keys.get("published") is False:
        raise KnowledgeError("its front matter marks it as a draft")
    values = {key: value for key, value in keys.items() if key in known}
    try:
        return DocumentSettings.model_validate(
            values | (overrides.model_dump(exclude_defaults=True) if overrides else {})
        )
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its dates"
        cause = "write the date as 2027-07-04" if "date" in first["type"] else first["msg"]
        raise KnowledgeError(f"{where}: {cause.removeprefix('Value error, ')}") from error
