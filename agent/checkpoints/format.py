"""Where Redis records the format of its data. Commands read it without loading LangGraph."""

from typing import Literal

SaverKind = Literal["redis", "plain"]


def format_key(namespace: str) -> str:
    """A hash with the stored data's format `version`, and the `saver` of its checkpoints."""
    return f"{namespace}:format"
