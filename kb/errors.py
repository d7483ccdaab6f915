"""The one error that this package raises on purpose."""


class KnowledgeError(Exception):
    """A document or the embedding model cannot be used. The message gives the cause."""
