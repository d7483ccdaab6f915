"""Reading text in-process: its label among examples, its language, its personal details."""
