"""The two ways in which Slack says no."""


class ApiError(Exception):
    """The Web API answers the app with `ok: false`."""

    def __init__(self, code: str, detail: str = "", **fields: str) -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.detail = detail
        self.fields = fields


class NotPossible(Exception):
    """Slack's own interface would not let a person do this."""
