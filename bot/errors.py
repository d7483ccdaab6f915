"""Errors that the command line prints as one line."""


class SetupError(Exception):
    """Something about the set-up is wrong. The message names it and says how to fix it."""
