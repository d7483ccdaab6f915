"""How shoppers anywhere put the usual subjects, learned from the messages in examples/."""
