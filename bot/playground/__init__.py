"""A page that looks like Slack, over the real bot and the Slack stand-in."""
