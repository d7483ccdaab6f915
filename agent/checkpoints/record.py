"""Where Redis records the format of its data and which saver wrote the checkpoints."""

from typing import Literal

SaverKind = Literal["redis", "plain"]


def record_key(namespace: str) -> str:
    """A hash with the fields `version` and `saver`."""
    return f"{namespace}:format"
