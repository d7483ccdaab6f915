"""The one error that this package raises on purpose, and a safe name for any other."""


class KnowledgeError(Exception):
    """A document or the embedding model cannot be used. The message gives the cause."""


def error_code(error: Exception) -> str:
    """A name for the failure that is safe to log: a provider's message may quote the prompt."""
    response = getattr(error, "response", None)
    code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
    return str(code or type(error).__name__)
