"""Who takes a message: the `classify` node, by a button, an intent or an urgent concern."""
