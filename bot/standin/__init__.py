"""A Slack workspace on loopback that speaks Slack's wire protocol. Start at `slack.py`."""
