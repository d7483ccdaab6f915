"""What the tools need to know about people in the workspace."""

from typing import Protocol


class Directory(Protocol):
    async def email_of(self, user: str) -> str | None:
        """The address on the user's profile, if it can be seen."""

    async def is_manager(self, user: str) -> bool:
        """Whether the user may decide requests at this moment."""
