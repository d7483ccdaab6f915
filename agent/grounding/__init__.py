"""Checks each sentence of a model's answer against the passages that it was shown."""
