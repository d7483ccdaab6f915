"""Errors that the command line prints as one line."""

import typer


class SetupError(Exception):
    """Something about the set-up is wrong. The message names it and says how to fix it."""


def explain(error: Exception) -> str:
    if isinstance(error, typer.TyperException):
        return str(getattr(error, "format_message", error.__str__)())

    from redis.exceptions import RedisError

    from kb.errors import KnowledgeError
    from tools.orders.model import OrderSourceError

    said = " ".join(str(error).split())
    if isinstance(error, SetupError | KnowledgeError | OrderSourceError):
        return said
    if isinstance(error, RedisError):
        return f"Redis failed: {said.rstrip('.')}. Check REDIS_URL and that the server is running."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"Unexpected {type(error).__name__}: {said} (DESKHAND_TRACEBACK=1 shows where)"
