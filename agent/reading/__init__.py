"""Reads the short replies that carry a conversation on, in English and Spanish."""
