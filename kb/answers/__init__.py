"""From a question to what the documents say about it."""
