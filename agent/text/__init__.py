"""Reading text in-process: its label among examples, and its language."""
