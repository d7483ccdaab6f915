"""What both agents put before a model, and the loop that runs it with its tools."""
