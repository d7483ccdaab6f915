"""Where the graphs keep their state: in Redis, with or without its modules."""
